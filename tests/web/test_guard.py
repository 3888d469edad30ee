import socket
import threading
import time

import pytest

from targman.errors import UserError
from targman.web import limits, server

ASK = {"q": "king", "source": "en", "target": "syr"}


def status(client, **headers):
    return client.post("/translate", data=ASK, headers=headers).status_code


def connect(client):
    return socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("host", ["localhost:1", "LOCALHOST", "127.0.0.1", "[::1]:8000"])
def test_this_machines_names_are_served(client, host):
    assert status(client, host=host, origin=f"http://{host.lower()}") == 200


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "127.0.0.1.other.test:80"])
def test_a_name_that_another_site_may_own_is_refused(client, host):
    assert status(client, host=host, origin=f"http://{host}") == 403
    assert "--allow-host" in client.get("/api/models", headers={"host": host}).json()["error"]


@pytest.mark.parametrize("origin", ["https://other.test", "null", "http://127.0.0.1:1", ""])
def test_other_pages_are_refused(client, origin):
    assert status(client, origin=origin) == 403
    asking = {"origin": origin, "access-control-request-method": "POST"}
    assert "access-control-allow-origin" not in client.options("/translate", headers=asking).headers


def test_browser_extensions_are_served(client):
    assert status(client, origin="moz-extension://1234") == 200


def test_named_hosts_and_origins_are_let_in(serving, shelf):
    with serving(shelf, ["Desk.test:8000"], ["HTTP://tool.test:3000/app"]) as client:
        assert status(client, host="desk.test:8000") == 200
        origin = {"origin": "http://tool.test:3000"}
        asking = {
            "access-control-request-method": "POST",
            "access-control-request-headers": "content-type",
        }
        for response in (
            client.options("/translate", headers=origin | asking),
            client.post("/translate", json=ASK, headers=origin),
        ):
            assert response.status_code == 200
            assert response.headers["access-control-allow-origin"] == origin["origin"]
        assert status(client, origin="http://tool.test") == 403
    with pytest.raises(UserError, match="name one site"):
        server.allowing([], ["*"])


@pytest.mark.parametrize("path", ["/", "/page/main.js", "/languages", "/missing"])
def test_every_answer_carries_the_policy(client, path):
    headers = client.get(path).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cross-origin-resource-policy"] == "same-origin"


def test_only_the_pages_own_files_are_served(client):
    assert client.get("/page/%2e%2e/app.py").status_code == 404


def test_a_large_body_is_refused_before_it_is_sent(client):
    with connect(client) as connection:
        connection.sendall(
            b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_no_stated_size_is_cut_off(client):
    response = client.post("/translate", content=(b"q" * (1 << 20) for _ in range(3)))
    assert (response.status_code, "2 MiB" in response.json()["error"]) == (413, True)


def test_a_stalled_body_holds_its_place_only_for_a_while(client, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.05)
    with connect(client) as connection:
        connection.sendall(
            b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nq"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_OPEN_REQUESTS", 1), ("MAX_WAITING_CHARACTERS", 6)]
)
def test_a_full_server_says_busy_until_the_client_leaves(client, shelf, monkeypatch, limit, value):
    started, finish = threading.Event(), threading.Event()

    def slow(lines, **options):
        started.set()
        finish.wait(30)
        return list(lines)

    monkeypatch.setattr(limits, limit, value)
    monkeypatch.setattr("targman.web.models._SECONDS_BETWEEN_CHECKS", 0.01)
    monkeypatch.setattr(shelf.models[0].translator, "translate", slow)
    with connect(client) as connection:
        connection.sendall(
            b"POST /translate?q=king&source=en&target=syr HTTP/1.1\r\nHost: localhost\r\n\r\n"
        )
        assert started.wait(30)
        response = client.post("/translate", data=ASK)
        assert (response.status_code, response.headers["retry-after"]) == (429, "1")
    until(lambda: client.get("/health").status_code == 200)
    finish.set()
    until(lambda: status(client) == 200)
