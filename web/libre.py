"""LibreTranslate's API. `/translate` also takes `model`, `version` and `glossary`."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from targman.errors import UserError
from targman.experiment.glossary import parse_glossary
from targman.text.profile import Profile
from targman.web import limits
from targman.web.detection import detect
from targman.web.fields import Fields, invalid
from targman.web.markup import Markup
from targman.web.models import Model, Options, Shelf

_LINE_END = re.compile(r"\r\n?|\n")

router = APIRouter()


def options_of(fields: Fields, model: Model) -> Options:
    """A request's options. Its glossary is an object, or the text of a glossary file."""
    terms = fields.values.get("glossary") or {}
    if isinstance(terms, str):
        text = _LINE_END.sub("\n", terms)
        terms = parse_glossary(text, "glossary", model.source.code, model.target.code)
    if not (isinstance(terms, dict) and all(isinstance(term, str) for term in terms.values())):
        raise invalid("glossary parameter must map terms to their translations")
    alternatives = fields.count("alternatives", limits.MAX_ALTERNATIVES)
    pointed = fields.values.get("pointed") not in (False, "false", "0")
    return Options(tuple(terms.items()), fields.text("version", ""), alternatives, pointed=pointed)


@router.post("/translate")
async def translate(request: Request) -> JSONResponse:
    """One translation for each text, line for line."""
    shelf: Shelf = request.app.state.shelf
    fields = await Fields.of(request)
    texts, code = fields.texts(), fields.text("source")
    target, kind = shelf.language(fields.text("target")), fields.text("format", "text")
    if kind not in ("text", "html"):
        raise UserError(f"{kind[:20]} format is not supported")
    documents = [Markup(text) for text in texts] if kind == "html" else []
    answer: dict[str, list[Any]] = {}
    if code == "auto":
        plain = [line for document in documents for line in document.lines] or texts
        sources = dict.fromkeys(m.source for m in shelf.models if m.target == target)
        guess, *_ = await detect(request, shelf, plain, list(sources) or shelf.languages)
        code, answer["detectedLanguage"] = guess["language"], [guess] * len(texts)
    model = _choose(shelf, shelf.language(code), target, fields.text("model", ""))
    options = options_of(fields, model)
    if documents:
        readings = [[text] for text in await _markup(request, model, documents, options)]
    else:
        readings = await _plain(request, model, texts, options)
    answer["translatedText"] = [best for best, *_ in readings]
    if options.alternatives:
        answer["alternatives"] = [others for _, *others in readings]
    return JSONResponse(answer if fields.is_batch else {k: v[0] for k, v in answer.items()})


def _choose(shelf: Shelf, source: Profile, target: Profile, name: str) -> Model:
    models = shelf.between(source, target)
    model = shelf.named(name) if name else models[0]
    if model not in models:
        raise UserError(f"{name} does not translate {source.code} into {target.code}")
    return model


async def _plain(
    request: Request, model: Model, texts: Sequence[str], options: Options
) -> list[list[str]]:
    """For each text its translation, then its alternatives."""
    split = [_LINE_END.split(text) for text in texts]
    lines = list(chain.from_iterable(split))
    if options.alternatives:
        explained = [line.whole() for line in await model.explain(request, lines, options)]
        readings = iter([(line.text, *line.alternatives) for line in explained])
    else:
        readings = iter([(text,) for text in await model.translate(request, lines, options)])
    return [_joined(list(islice(readings, len(own)))) for own in split]


def _joined(lines: Sequence[Sequence[str]]) -> list[str]:
    """Whole texts from each line's readings. A line that has run out gives its best."""
    ranks = range(max(map(len, lines)))
    return ["\n".join(line[rank if rank < len(line) else 0] for line in lines) for rank in ranks]


async def _markup(
    request: Request, model: Model, documents: Sequence[Markup], options: Options
) -> list[str]:
    lines = list(dict.fromkeys(line for document in documents for line in document.lines))
    results = await model.explain(request, lines, options._replace(alternatives=0))
    sentences = {line: result.whole() for line, result in zip(lines, results, strict=True)}
    return await run_in_threadpool(lambda: [one.render(sentences) for one in documents])


@router.post("/detect")
async def detect_language(request: Request) -> JSONResponse:
    """The served languages that a text may be in, likeliest first."""
    shelf: Shelf = request.app.state.shelf
    texts = (await Fields.of(request)).texts()
    best, *others = await detect(request, shelf, texts, shelf.languages)
    return JSONResponse([best, *(guess for guess in others if guess["confidence"])])


@router.api_route("/languages", methods=["GET", "POST"])
async def languages(request: Request) -> JSONResponse:
    """Every language, with those that it is translated into."""
    shelf: Shelf = request.app.state.shelf

    def targets(source: Profile) -> list[str]:
        return list(dict.fromkeys(m.target.code for m in shelf.models if m.source == source))

    return JSONResponse([_named(one) | {"targets": targets(one)} for one in shelf.languages])


@router.get("/frontend/settings")
async def settings(request: Request) -> JSONResponse:
    """What clients ask before they translate: the limits, and that no key is needed."""
    first: Model = request.app.state.shelf.models[0]
    return JSONResponse(
        {
            "charLimit": limits.MAX_CHARACTERS,
            "batchLimit": limits.MAX_TEXTS,
            "alternativesLimit": limits.MAX_ALTERNATIVES,
            "frontendTimeout": 500,
            "apiKeys": False,
            "keyRequired": False,
            "suggestions": False,
            "filesTranslation": False,
            "supportedFilesFormat": [],
            "language": {"source": _named(first.source), "target": _named(first.target)},
        }
    )


def _named(language: Profile) -> dict[str, Any]:
    return {"code": language.code, "name": language.name}


@router.get("/health")
async def health() -> JSONResponse:
    """Answers once the models are loaded."""
    return JSONResponse({"status": "ok"})


@router.post("/suggest")
@router.post("/translate_file")
async def switched_off() -> JSONResponse:
    """As LibreTranslate answers when these are switched off."""
    raise HTTPException(403, "This server keeps no files or suggestions; use its page")
