"""Middleware that checks each request's token, Host and Origin.

Models are code, so only the browser that was given the address may reach the studio.
"""

from hmac import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HEADERS = {
    # Vue and Vega compile their templates in the browser. Nothing may come from elsewhere.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token is the first part of every path. A cookie would also go to the other ports."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        names = ("127.0.0.1", "localhost")
        self._hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (reason := self._objection(scope)):
            app = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_with_headers)

    def _objection(self, scope: Scope) -> str | None:
        headers, parts = Headers(scope=scope), scope["path"].split("/")
        host = headers.get("host", "").lower()
        if host not in self._hosts or "x-forwarded-prefix" in headers:
            return "The studio answers only at 127.0.0.1 and localhost."
        if any(origin.lower() != f"http://{host}" for origin in headers.getlist("origin")):
            return "The studio answers only its own pages."
        if len(parts) < 2 or not compare_digest(parts[1].encode(errors="replace"), self._token):
            return "Open the whole address that the studio printed. It changes at each start."
        if ".." in parts:
            return "The studio stays inside its folder."
        return None
