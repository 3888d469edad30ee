"""The models that a server has loaded, and how a request finds and calls one."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from starlette.requests import ClientDisconnect, Request

from targman import progress
from targman.errors import UserError
from targman.experiment.drafting import Details, Drafter, load_pointer
from targman.experiment.translation import Translation
from targman.experiment.translator import Translator
from targman.text.pointing import Pointer
from targman.text.profile import Profile, get_profile
from targman.web.batching import Batcher

_SECONDS_BETWEEN_CHECKS = 1  # that a waiting client is still there


class Options(NamedTuple):
    """How to translate. Requests with equal options can share a batch."""

    glossary: tuple[tuple[str, str], ...] = ()
    version: str = ""
    alternatives: int = 0
    similar: int = 0
    pointed: bool = True
    explained: bool = False


class Model:
    """A translator behind its queue, with the server's own glossary and pointing for it."""

    def __init__(self, name: str, translator: Translator) -> None:
        self.name, self.translator = name, translator
        self.source, self.target = get_profile(translator.source), get_profile(translator.target)
        self.glossary: Mapping[str, str] = {}
        self.pointer: Pointer | None = None
        self._batcher = Batcher(self._work)

    def warm_up(self) -> None:
        """Pay for imports and compiling now, so that the first request does not."""
        for explained in (False, True):
            self._batcher.submit(["a"], Options(explained=explained)).result()

    async def translate(self, client: Request, lines: Sequence[str], options: Options) -> list[str]:
        """One translation for each line."""
        return await self._call(client, lines, options)

    async def explain(
        self, client: Request, lines: Sequence[str], options: Options
    ) -> list[Translation]:
        """One translation for each line, in detail."""
        return await self._call(client, lines, options._replace(explained=True))

    async def _call(self, client: Request, lines: Sequence[str], options: Options) -> list[Any]:
        result = asyncio.wrap_future(self._batcher.submit(lines, options))
        try:
            while not (await asyncio.wait([result], timeout=_SECONDS_BETWEEN_CHECKS))[0]:
                if await client.is_disconnected():
                    raise ClientDisconnect
            return result.result()
        finally:
            result.cancel()

    def _work(self, lines: Sequence[str], options: Options) -> Sequence[Any]:
        drafter = Drafter(
            self.translator,
            Details(alternatives=options.alternatives, similar=options.similar),
            {**self.glossary, **dict(options.glossary)},
            options.version,
            pointer=self.pointer if options.pointed else None,
        )
        return drafter.explain(lines) if options.explained else drafter.translate(lines)


@dataclass(frozen=True)
class Shelf:
    """The loaded models. Where several have one pair, the first answers unless another is named."""

    models: Sequence[Model]

    @classmethod
    def load(
        cls, paths: Sequence[Path], glossary: Path | None = None, point: Path | None = None
    ) -> "Shelf":
        """Open models. `glossary` is for the first one's pair, and `point` for its target."""
        models: dict[str, Model] = {}
        for path in paths:
            name = stem = path.stem if path.is_file() else path.resolve().name
            while name in models:
                name = f"{stem}-{len(models) + 1}" if name == stem else f"{name}+"
            models[name] = Model(name, Translator.load(path))
        shelf = cls(list(models.values()))
        if glossary:
            shelf._add_glossary(glossary)
        if point:
            shelf._add_pointer(point)
        for model in shelf.models:
            with progress.stage(f"Loading {model.name} ({model.source.code}-{model.target.code})"):
                model.warm_up()
        return shelf

    def _add_glossary(self, path: Path) -> None:
        from targman.experiment.glossary import read_glossary

        first, *others = self.between(self.models[0].source, self.models[0].target)
        first.glossary = read_glossary(path, first.source.code, first.target.code)
        for model in others:
            if model.translator.honours_glossary:
                model.glossary = first.glossary
            else:
                progress.warn(f"{model.name} cannot honour a glossary, and translates without it")

    def _add_pointer(self, path: Path) -> None:
        target = self.models[0].target
        pointer = load_pointer(path, target.code)
        for model in self.models:
            if model.target == target:
                model.pointer = pointer

    @property
    def languages(self) -> list[Profile]:
        """Every source and target, in the order of the models."""
        return list(dict.fromkeys(side for m in self.models for side in (m.source, m.target)))

    def language(self, code: str) -> Profile:
        """A served language by any of its codes: `en`, `eng` or `en-US`."""
        languages = {profile.code: profile for profile in self.languages}
        if len(code) <= 35:
            for name in (code.lower(), code.lower().replace("_", "-").partition("-")[0]):
                if found := languages.get(name) or languages.get(_known_code(name)):
                    return found
        raise UserError(f"{code[:35]} is not supported; the languages are {', '.join(languages)}")

    def between(self, source: Profile, target: Profile) -> list[Model]:
        """The models of one pair."""
        found = [m for m in self.models if (m.source, m.target) == (source, target)]
        if not found:
            raise UserError(
                f"{target.name} ({target.code}) is not available as a target language from "
                f"{source.name} ({source.code})"
            )
        return found

    def named(self, name: str) -> Model:
        """A model by its name."""
        for model in self.models:
            if model.name == name:
                return model
        names = ", ".join(model.name for model in self.models)
        raise UserError(f"no model is named {name[:80]!r}; the models are {names}")


def _known_code(code: str) -> str:
    """Resolve an alias past the profiles' cache, which clients' codes must not fill."""
    try:
        return get_profile.__wrapped__(code).code
    except UserError:
        return ""
