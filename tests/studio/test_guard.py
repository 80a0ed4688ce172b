import base64
import http.client
import socket
from urllib.parse import quote, urlsplit

import nicegui
import psutil
import pytest

from oddsmith.errors import InputError
from oddsmith.studio.server import serve

SOCKET = "_nicegui_ws/socket.io/?EIO=4&transport="
ROUTES = [
    "",
    "dice",
    "vega.js",
    "static/studio.css",
    f"_nicegui/{nicegui.__version__}/static/nicegui.js",
    f"{SOCKET}polling",
    f"{SOCKET}websocket",
]
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": base64.b64encode(bytes(16)).decode(),
}


def get(studio, route, *, prefix=None, **headers):
    address = urlsplit(studio.address)
    connection = http.client.HTTPConnection(address.hostname, address.port, timeout=60)
    headers |= UPGRADE if route.endswith("websocket") else {}
    connection.request("GET", (address.path if prefix is None else prefix) + route, headers=headers)
    response = connection.getresponse()
    body = b"" if response.status == 101 else response.read()
    connection.close()
    return response.status, body.decode()


def test_every_route_needs_the_token_and_the_studios_own_host_and_origin(studio):
    address = urlsplit(studio.address)
    token, port = address.path.strip("/"), address.port
    assert len(token) >= 32
    for route in ROUTES:
        served = 101 if route.endswith("websocket") else 200
        assert get(studio, route)[0] == served
        assert get(studio, route, Origin=f"http://{address.netloc}")[0] == served
        assert get(studio, route, Host=f"localhost:{port}")[0] == served
        for prefix in ("/", "//", f"/{token[:-1]}/", f"/{token}0/", "/%C3%A9/"):
            status, body = get(studio, route, prefix=prefix)
            assert status == 403
            assert token not in body
        for host in (f"games.example:{port}", f"127.0.0.1.example:{port}", "127.0.0.1:1", ""):
            assert get(studio, route, Host=host)[0] == 403
        for origin in (
            "http://games.example",
            "null",
            "http://127.0.0.1:1",
            f"https://{address.netloc}",
        ):
            assert get(studio, route, Origin=origin)[0] == 403


def test_it_listens_on_loopback_alone(studio):
    connections = psutil.Process(studio.process.pid).net_connections()
    assert {each.laddr.ip for each in connections if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(("route", "suffix"), [("model", ".py"), ("economy", ".toml")])
def test_no_path_leads_out_of_the_folder(studio, place, route, suffix):
    outside = studio.root.parent / f"private{suffix}"
    outside.write_text("# hush-hush\n[tables]\n")
    (place / f"link{suffix}").symlink_to(outside)
    (place / "up").symlink_to(outside.parent)
    for name in (
        f"../{outside.name}",
        f"{place.name}/../../{outside.name}",
        str(outside),
        f"{place.name}/link{suffix}",
        f"{place.name}/up/{outside.name}",
    ):
        status, body = get(studio, f"{route}?file={quote(name)}")
        assert status == 403
        assert "outside the studio" in body
        assert "hush-hush" not in body
    for climb in ("..", "%2e%2e"):
        assert get(studio, f"static/{climb}/server.py")[0] == 403
    assert "hush-hush" not in get(studio, "")[1]
    assert get(studio, f"{route}?file=missing{suffix}")[0] == 404
    assert get(studio, f"{route}?file=a%00{suffix}")[0] == 403


def test_a_taken_port_and_a_missing_folder_are_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"Cannot use port {port}.*leave out --port"):
            serve(tmp_path, port, opens_browser=False)
    with pytest.raises(InputError, match="There is no folder"):
        serve(tmp_path / "missing", 0, opens_browser=False)
