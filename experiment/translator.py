"""The Translator: a model, or a chain of models, between lines of ordinary text."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from targman.errors import UserError
from targman.experiment.model import Manifest
from targman.experiment.system import RESTORER, System
from targman.files import MAX_LINE_BYTES
from targman.text.profile import get_profile

if TYPE_CHECKING:
    from targman.experiment.explainer import Explainer
    from targman.experiment.glossary import Glossary
    from targman.experiment.translation import Sentence, Translation
    from targman.smt.restorer import Restorer

Split = Literal["long", "always"]

MAX_ALTERNATIVES = MAX_SIMILAR = 100
_BATCH = 2000  # sentences in one call to the engine


class _Request(NamedTuple):
    """The options of one call, checked against one model."""

    glossary: "Glossary | None" = None
    version: str = ""
    split: Split = "long"
    alternatives: int = 0
    similar: int = 0
    restore: bool = True


class _Model:
    """One loaded model."""

    def __init__(self, path: Path) -> None:
        self.folder = path
        if path.is_file():
            from targman.experiment.packing import unpack_for

            self.folder = unpack_for(self, path)
        self.manifest = Manifest.read(self.folder)
        self.system = System.load(self.folder, self.manifest.recipe)
        self.restorer: Restorer | None = None
        if (self.folder / RESTORER).is_dir():
            from targman.smt import restorer

            self.restorer = restorer.Restorer.load(self.folder / RESTORER)

    @cached_property
    def _explainer(self) -> "Explainer":
        from targman.experiment.explainer import Explainer

        return Explainer(self.folder, self.system)

    def translate(self, lines: Sequence[str], request: _Request) -> list[str]:
        parts: list[list[str]] = [[] for _ in lines]
        for owners, sentences in self._batches(lines, request):
            texts = [text for text, _ in self._restored(sentences, request)]
            decoded = self.system.decode(texts, 1, request.glossary, request.version, details=False)
            for owner, hypotheses in zip(owners, decoded, strict=True):
                parts[owner].append(self.system.target.restore(hypotheses[0].text))
        return [" ".join(filter(None, texts)) for texts in parts]

    def explain(self, lines: Sequence[str], request: _Request) -> list["Translation"]:
        from targman.experiment.evidence import N_BEST
        from targman.experiment.translation import Translation

        # Twice as many as asked for, since some differ only in their subwords.
        n_best = max(N_BEST, 2 * request.alternatives + 1)
        versions = self.manifest.data.get("versions", [])
        version = versions.index(request.version) if request.version in versions else 0
        wanted = request.alternatives, request.similar, version
        parts: list[list[Sentence]] = [[] for _ in lines]
        for owners, sentences in self._batches(lines, request):
            texts, changes = zip(*self._restored(sentences, request), strict=True)
            decoded = self.system.decode(texts, n_best, request.glossary, request.version)
            for index, owner in enumerate(owners):
                read = self._explainer.explain(texts[index], decoded[index], *wanted)
                parts[owner].append(
                    dataclasses.replace(read, source=sentences[index], restored=changes[index])
                )
        return [Translation.of(*pair) for pair in zip(lines, parts, strict=True)]

    def _restored(
        self, sentences: list[str], request: _Request
    ) -> Sequence[tuple[str, tuple[tuple[str, str], ...]]]:
        """Each sentence as the engine is to read it, with what was changed."""
        if self.restorer and request.restore:
            return self.restorer.restore(sentences)
        return [(sentence, ()) for sentence in sentences]

    def _batches(
        self, lines: Sequence[str], request: _Request
    ) -> Iterator[tuple[list[int], list[str]]]:
        """Sentences, a bounded number at a time, each with the index of its line."""
        units = (
            (owner, sentence)
            for owner, line in enumerate(lines)
            for sentence in self._sentences(line.strip(), request)
        )
        while batch := list(islice(units, _BATCH)):
            yield [owner for owner, _ in batch], [sentence for _, sentence in batch]

    def _sentences(self, line: str, request: _Request) -> list[str]:
        sentences = [line] if line else []
        if request.split == "always" or len(line) > self.manifest.long_line:
            from targman.text.sentences import cut_to_fit, length, split_sentences

            if request.split == "always" or length(line) > self.manifest.long_line:
                sentences = split_sentences(line)
            sentences = [p for s in sentences for p in cut_to_fit(s, self.manifest.longest_line)]
        return list(map(request.glossary.separate, sentences)) if request.glossary else sentences


class Translator:
    """Translates lines of text. It may be called from several threads."""

    def __init__(self, *paths: str | Path) -> None:
        self._models = [_Model(Path(path)) for path in paths]
        for (_, first), (path, second) in pairwise(zip(paths, self._models, strict=True)):
            if get_profile(first.manifest.target).code != get_profile(second.manifest.source).code:
                raise UserError(
                    f"{path} reads {second.manifest.source}, but the model before it writes "
                    f"{first.manifest.target}; give the models in the order of the pivot"
                )
        last = self._models[-1]
        self.manifest, self.folder = last.manifest, last.folder
        self.source, self.target = self._models[0].manifest.source, last.manifest.target
        self.name = "+".join(model.manifest.name for model in self._models)
        self.versions: tuple[str, ...] = tuple(last.manifest.facts.get("versions", ()))
        self.honours_glossary = last.system.decoder.honours_terms
        self.restores = self._models[0].restorer is not None

    @classmethod
    def load(cls, path: str | Path, *then: str | Path) -> "Translator":
        """Open a model folder or a packed model. Each further one translates the last's output."""
        return cls(path, *then)

    def translate(
        self,
        lines: Iterable[str],
        *,
        glossary: Mapping[str, str] | None = None,
        version: str = "",
        split: Split = "long",
        restore: bool = True,
    ) -> list[str]:
        """One translation for each line.

        A line longer than the training lines is split into sentences; with "always", every line
        is. In a chain, `glossary` and `version` apply to the last model. A model that `restores`
        mends damaged text first, unless `restore` is false.
        """
        texts = _checked(lines)
        requests = self._requests(glossary, _Request(None, version, split, restore=restore))
        for model, request in zip(self._models, requests, strict=True):
            texts = model.translate(texts, request)
        return texts

    def explain(
        self,
        lines: Iterable[str],
        *,
        alternatives: int = 0,
        similar: int = 0,
        glossary: Mapping[str, str] | None = None,
        version: str = "",
        split: Split = "long",
        restore: bool = True,
    ) -> list["Translation"]:
        """As `translate`, with links, doubts, and up to so many alternatives and similar verses."""
        if not (0 <= alternatives <= MAX_ALTERNATIVES and 0 <= similar <= MAX_SIMILAR):
            raise UserError(f"ask for 0 to {MAX_ALTERNATIVES} alternatives and similar verses")
        request = _Request(None, version, split, alternatives, similar, restore)
        requests = self._requests(glossary, request)
        results = self._models[0].explain(_checked(lines), requests[0])
        for model, request in zip(self._models[1:], requests[1:], strict=True):
            from targman.experiment.pivot import continued

            texts = [sentence.text for result in results for sentence in result.sentences]
            results = continued(results, model.explain(texts, request))
        return results

    def _requests(self, glossary: Mapping[str, str] | None, request: _Request) -> list[_Request]:
        """The options for each model of the chain."""
        if request.split not in ("long", "always"):
            raise UserError(f"split is {request.split!r}: use long or always")
        version = request.version.removeprefix(f"{self.target}.")
        if version and version not in self.versions:
            known = (
                f"it has {', '.join(self.versions)}" if self.versions else "it has only one style"
            )
            raise UserError(f"{self.name} cannot write the version {version!r}: {known}")
        last = request._replace(version=version)
        if glossary:
            from targman.experiment.glossary import compiled

            if not self.honours_glossary:
                raise UserError(
                    f"the {self.manifest.recipe['engine']} engine of {self.name} cannot honour a "
                    "glossary; leave it out, or use a phrase-based model"
                )
            system = self._models[-1].system
            entries = tuple(glossary.items())
            last = last._replace(glossary=compiled(entries, system.source, system.target))
        first, *later = [request._replace(version="")] * (len(self._models) - 1) + [last]
        return [first, *(step._replace(restore=False) for step in later)]  # a draft is not damaged


def _checked(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise UserError("give a list of lines, not one string: translate([text])")
    checked = list(lines)
    for number, line in enumerate(checked, 1):
        if len(line) > MAX_LINE_BYTES:
            raise UserError(f"line {number}: longer than the limit of 1 MiB; split it")
    return checked
