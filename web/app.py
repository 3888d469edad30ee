"""The application: the API, the page, and one shape for every error."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from targman.errors import UserError
from targman.web import libre, workbench
from targman.web.guard import Access, Guard, error_response
from targman.web.models import Shelf

PAGE = Path(__file__).with_name("page")


def create_app(shelf: Shelf, access: Access | None = None) -> ASGIApp:
    """An ASGI application that serves these models."""
    access = access or Access()
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it text, which no module may be
    # Text must stay here: FastAPI's docs pages load remote scripts, and its telemetry can export.
    app = FastAPI(
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.shelf = shelf
    app.include_router(libre.router)
    app.include_router(workbench.router)
    app.add_route("/", lambda _: FileResponse(PAGE / "index.html"))
    app.mount("/page", StaticFiles(directory=PAGE))
    for kind in (UserError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _answer_error)
    guarded = Guard(app, access, workbench.FILE_PATHS)
    if not access.origins:
        return guarded
    return CORSMiddleware(guarded, access.origins, ("GET", "POST"), ("Authorization",))


async def _answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error)
    if isinstance(error, UserError | ClientDisconnect):
        return error_response(HTTPException(400, str(error)))
    return error_response(HTTPException(500, "the server failed; its terminal shows why"))
