"""The studio's routes, and the server on the loopback address."""

import secrets
import socket
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

import uvicorn
from fastapi import FastAPI, Response
from nicegui import app, ui

from oddsmith.errors import InputError, OddsmithError
from oddsmith.report.page import FIT_CHARTS, STYLE, vega_bundle
from oddsmith.studio.dice import DicePage
from oddsmith.studio.folder import Folder
from oddsmith.studio.frame import header
from oddsmith.studio.guard import Guard
from oddsmith.studio.model.page import ModelPage
from oddsmith.studio.model.view import View
from oddsmith.studio.report_view import ErrorLabel
from oddsmith.studio.start import start_page
from oddsmith.studio.worker import prepare_workers

_STATIC = Path(__file__).parent / "static"
_SECONDS_TO_RECONNECT = 30


def serve(root: Path, port: int, opens_browser: bool) -> None:
    folder, token = Folder(root), secrets.token_hex(16)
    with _listener(port) as listener:
        port = listener.getsockname()[1]
        prepare_workers()
        guarded = Guard(_application(folder, token), token, port)
        address = f"http://127.0.0.1:{port}/{token}/"
        print(f"The studio for {folder.root} is at\n  {address}\nCtrl-C stops it.", flush=True)
        if opens_browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        settings = uvicorn.Config(
            guarded, ws="wsproto", log_level="warning", timeout_graceful_shutdown=2, workers=1
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(settings).run([listener])


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {str(error.strerror).partition(' (')[0]}. Give another, "
            "or leave out --port to take any that is free."
        ) from None


def _application(folder: Folder, token: str) -> FastAPI:
    bundle = f"(() => {{{vega_bundle()}\n}})();"  # Its short names would clash with NiceGUI's.
    app.get("/vega.js")(lambda: Response(bundle + FIT_CHARTS, media_type="text/javascript"))
    app.add_static_files("/static", _STATIC)
    ui.add_head_html(
        f'<style>{STYLE}</style><link rel="stylesheet" href="/{token}/static/studio.css">'
        f'<script src="/{token}/vega.js"></script>'
        f'<script src="/{token}/static/studio.js"></script>',
        shared=True,
    )
    _add_pages(folder)
    outer = FastAPI(openapi_url=None)
    ui.run_with(
        outer,
        mount_path=f"/{token}",
        title="oddsmith",
        favicon="🎲",
        dark=None,
        tailwind=False,
        reconnect_timeout=_SECONDS_TO_RECONNECT,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return outer


def _add_pages(folder: Folder) -> None:
    @ui.page("/", response_timeout=30)
    async def start() -> None:
        await start_page(folder)

    @ui.page("/dice")
    def dice(rolls: str = "", fractions: bool = False) -> None:
        DicePage(folder, rolls, fractions)

    @ui.page("/model")
    def model(file: str = "", study: str = "", view: str = "") -> None:
        _open(partial(ModelPage, opening_study=study, view=View.read(view)), folder, file, ".py")

    @ui.page("/economy")
    def economy(file: str = "") -> None:
        from oddsmith.studio.economy.page import economy_page

        _open(economy_page, folder, file, ".toml")


def _open(page: Callable[[Folder, Path], object], folder: Folder, name: str, suffix: str) -> None:
    try:
        path = folder.inside(name)
    except InputError as error:
        return _refuse(error, 403)
    if path.suffix.lower() != suffix or not path.is_file():
        return _refuse(InputError(f"The studio's folder has no {suffix} file {name!r}."), 404)
    try:
        page(folder, path)
    except OddsmithError as error:
        ui.context.client.content.clear()
        _refuse(error, 422)


def _refuse(error: OddsmithError, status: int) -> None:
    ui.status_code(status)
    with header(""):
        pass
    with ui.element().classes("scrolls"), ui.element().classes("sheet"):
        ErrorLabel().tell(error)
        ui.link("Back to the start", "/")
