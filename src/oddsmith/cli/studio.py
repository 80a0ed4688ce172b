"""`oddsmith studio`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from oddsmith.errors import InputError


def studio(
    folder: Annotated[Path, typer.Argument(help="Your models and economy files.")] = Path(),
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Open a local page: change a number or a rule, and watch the answer move."""
    if not find_spec("nicegui"):
        raise InputError(
            'The studio is an extra. In your clone of oddsmith, run: pip install ".[studio]"'
        )
    from oddsmith.studio.server import serve

    serve(folder, port, opens_browser=not no_browser)
