"""The door: keeps other web pages out, and bounds what a request may send and hold."""

import asyncio
import ipaddress
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from targman.web import limits

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-cache"),
]
# No web page can claim these origins; the user installed whatever has one.
_EXTENSIONS = ("chrome-extension://", "moz-extension://", "safari-web-extension://")


@dataclass(frozen=True)
class Access:
    """Who may call, beyond programs, browser extensions and the server's own page."""

    hosts: Sequence[str] = ()  # names of this server, in lower case
    origins: Sequence[str] = ()

    def check(self, headers: Headers) -> None:
        """Refuse a request from another site, or under a name that another site may own."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not (name in ("", "localhost", *self.hosts) or _is_address(name)):
            raise HTTPException(
                403, f"{name} is not a name of this server; if it is, add --allow-host {name}"
            )
        own = (None, f"http://{host}", f"https://{host}", *self.origins)
        if origin not in own and not str(origin).startswith(_EXTENSIONS):
            raise HTTPException(403, f"pages of {origin} may not call; see --allow-origin")


def _is_address(name: str) -> bool:
    """DNS rebinding needs a name, so an address is safe."""
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def error_response(error: HTTPException) -> JSONResponse:
    """LibreTranslate's shape for every error."""
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


class Guard:
    """ASGI middleware. `file_paths` take large bodies, so few of their requests run at once."""

    def __init__(self, app: ASGIApp, access: Access, file_paths: Collection[str]) -> None:
        self._app, self._access, self._file_paths = app, access, file_paths
        self._open: Counter[bool] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, is_file = Headers(scope=scope), scope["path"] in self._file_paths
        most_bytes = limits.MAX_FILE_BYTES if is_file else limits.MAX_BODY_BYTES
        body = _Body(receive, most_bytes)
        try:
            self._access.check(headers)
            body.check(int(headers.get("content-length", 0)))
            if self._open[is_file] >= (
                limits.MAX_OPEN_FILES if is_file else limits.MAX_OPEN_REQUESTS
            ):
                raise limits.busy()
        except HTTPException as error:
            return await error_response(error)(scope, receive, send_with_policy)
        self._open[is_file] += 1
        try:
            await self._app(scope, body.receive, send_with_policy)
        finally:
            self._open[is_file] -= 1


class _Body:
    """A request's body, cut off when it grows too large or stalls."""

    def __init__(self, receive: Receive, most_bytes: int) -> None:
        self._receive, self._most_bytes = receive, most_bytes
        self._size, self._whole = 0, False

    def check(self, size: int) -> None:
        if size > self._most_bytes:
            limit = f"{self._most_bytes >> 20} MiB"
            raise HTTPException(413, f"larger than the limit of {limit}; send it in parts")

    async def receive(self) -> Message:
        try:
            async with asyncio.timeout(None if self._whole else limits.BODY_SECONDS):
                message = await self._receive()
        except TimeoutError:
            raise HTTPException(408, "the request's body stopped arriving") from None
        self._whole = not message.get("more_body")
        self._size += len(message.get("body", b""))
        self.check(self._size)
        return message
