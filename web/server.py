"""Listening on a port."""

import errno
import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

import uvicorn

from targman.errors import UserError
from targman.web.app import create_app
from targman.web.guard import Access
from targman.web.models import Shelf


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=1024)
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise UserError(f"port {port} is in use or reserved; give another --port") from None
        raise UserError(f"{host} is not an address of this machine; mend --host") from None
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_private(listener: socket.socket) -> bool:
    """Whether only this machine can connect."""
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address(listener: socket.socket) -> str:
    """Where a browser on this machine finds the page."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def allowing(hosts: Iterable[str], origins: Iterable[str]) -> Access:
    """Access for host names and origins as people type them: with a port, a path or capitals."""
    allowed = []
    for origin in origins:
        scheme, _, rest = origin.lower().partition("://")
        if not rest or "*" in origin:
            raise UserError(f"--allow-origin {origin}: name one site, as in http://localhost:3000")
        allowed.append(f"{scheme}://{rest.partition('/')[0]}")
    names = [urlsplit(host if "//" in host else f"//{host}").hostname for host in hosts]
    return Access([name for name in names if name], allowed)


def create_server(shelf: Shelf, access: Access) -> uvicorn.Server:
    """A server to `run` on a socket. It logs no requests, since their addresses may hold text."""
    config = uvicorn.Config(
        create_app(shelf, access),
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
