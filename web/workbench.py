"""What the page asks of the server."""

from dataclasses import asdict
from functools import cache
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from targman.experiment.card import describe
from targman.text.fonts import FAMILIES, HANDS, font_css
from targman.text.keyboards import get_keyboard
from targman.text.profile import Profile
from targman.web import limits
from targman.web.fields import Fields, invalid
from targman.web.libre import options_of
from targman.web.models import Model, Shelf
from targman.web.tracing import traced
from targman.web.transfer import export_rows, read_document

FILE_PATHS = ("/api/read", "/api/export")
_MEDIA_TYPES = {"tsv": "text/tab-separated-values", "tmx": "application/x-tmx+xml"}

router = APIRouter()


@router.get("/api/models")
async def models(request: Request) -> JSONResponse:
    """The models, their languages and the limits."""
    shelf: Shelf = request.app.state.shelf
    return JSONResponse(
        {
            "models": [_model(model) for model in shelf.models],
            "languages": {language.code: _language(language) for language in shelf.languages},
            "limits": {"characters": limits.MAX_CHARACTERS, "file_bytes": limits.MAX_FILE_BYTES},
        }
    )


def _model(model: Model) -> dict[str, Any]:
    translator = model.translator
    return {
        "name": model.name,
        "source": model.source.code,
        "target": model.target.code,
        "engine": translator.manifest.recipe.get("engine", ""),
        "versions": translator.versions,
        "honours_glossary": translator.honours_glossary,
        "glossary_terms": len(model.glossary),
        "points": model.pointer is not None,
        "card": describe(translator.manifest),
    }


def _language(language: Profile) -> dict[str, Any]:
    keyboard = get_keyboard(language.code)
    return {
        "code": language.code,
        "name": language.name,
        "script": language.script,
        "direction": language.direction,
        "hands": HANDS.get(language.script, {}),
        "keyboard": keyboard and asdict(keyboard),
    }


@router.post("/api/explain")
async def explain(request: Request) -> JSONResponse:
    """For each line of `q`, a `Sentence` whose source words are those that were written."""
    fields = await Fields.of(request)
    model: Model = request.app.state.shelf.named(fields.text("model"))
    similar = fields.count("similar", limits.MAX_ALTERNATIVES)
    options = options_of(fields, model)._replace(similar=similar)
    results = await model.explain(request, fields.texts(), options)
    return await run_in_threadpool(
        lambda: JSONResponse([asdict(traced(result.whole(), model.source)) for result in results])
    )


@router.post("/api/read")
async def read(request: Request, name: str = "", language: str = "") -> JSONResponse:
    """The refs and texts of the document in the body."""
    code = request.app.state.shelf.language(language).code
    segments = await run_in_threadpool(read_document, await request.body(), name, code)
    return JSONResponse([segment._asdict() for segment in segments])


@router.post("/api/export")
async def export(request: Request) -> Response:
    """`rows` of ref, source and translation as a corpus file."""
    shelf: Shelf = request.app.state.shelf
    fields = await Fields.of(request)
    source, target = (shelf.language(fields.text(side)) for side in ("source", "target"))
    shelf.between(source, target)
    rows, kind = fields.values.get("rows"), fields.text("format", "tsv")
    if kind not in _MEDIA_TYPES:
        raise invalid("format parameter must be tsv or tmx")
    if not (isinstance(rows, list) and all(map(_is_row, rows))):
        raise invalid("rows parameter must be a list of [ref, source, translation]")
    data = await run_in_threadpool(export_rows, rows, source.code, target.code, f".{kind}")
    return Response(data, media_type=_MEDIA_TYPES[kind])


def _is_row(row: object) -> bool:
    return isinstance(row, list) and [type(cell) for cell in row] == [str] * 3


@router.get("/fonts.css")
async def fonts() -> Response:
    """The bundled fonts, and their families as a variable."""
    return Response(_fonts(), media_type="text/css")


@cache
def _fonts() -> str:
    families = ", ".join(f'"targman {script}"' for script in FAMILIES)
    return f"{font_css()}:root{{--bundled-fonts:{families}}}\n"
