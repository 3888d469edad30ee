"""`moses.ini`, in today's syntax and in the one before Moses 2.1."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from targman.errors import UserError
from targman.files import read_lines

TABLE, REORDERING, OSM, LM = "PhraseDictionary", "LexicalReordering", "OpSequenceModel", "LM"
PENALTIES = ("UnknownWordPenalty", "WordPenalty", "PhrasePenalty", "Distortion")
_LANGUAGE_MODELS = ("KENLM", "SRILM", "IRSTLM")
_REORDERING_TYPE = "msd-bidirectional-fe"

_Sections = dict[str, list[str]]


@dataclass(frozen=True)
class Feature:
    """One line of `[feature]`, with its weights."""

    kind: str  # TABLE, REORDERING, OSM, LM or one of PENALTIES
    name: str
    weights: list[float]
    options: dict[str, str]


@dataclass(frozen=True)
class Ini:
    """A decoder configuration."""

    path: Path
    features: list[Feature]
    sections: _Sections

    def of_kind(self, kind: str) -> list[Feature]:
        """The features of one kind, in the file's order."""
        return [feature for feature in self.features if feature.kind == kind]

    def number(self, section: str, default: int) -> int:
        """The whole number in a section."""
        values = self.sections.get(section)
        return whole_number(values[0], f"{self.path}: [{section}]") if values else default

    def switch(self, section: str) -> bool:
        """Whether a switch is on: named with no value, or with a true one."""
        values = self.sections.get(section)
        return values is not None and (not values or values[0].lower() in ("1", "yes", "y", "true"))

    def file_of(self, feature: Feature) -> Path:
        """A feature's file. When the model has moved, it is sought beside the ini."""
        written = Path(feature.options.get("path", ""))
        beside = self.path.parent
        for place in (beside / written, written, beside / written.name):
            # A compact table is named without its ending; its text form may lie beside it.
            for path in (place, Path(f"{place}.gz")):
                if path.is_file():
                    return path
        raise UserError(f"{self.path}: {feature.name} needs {written}; put it beside the ini")


def whole_number(text: str, where: str) -> int:
    """The integer in `text`."""
    try:
        return int(text)
    except ValueError:
        raise UserError(f"{where}: expected a whole number, not {text!r}") from None


def read_ini(path: Path) -> Ini:
    """Read a configuration, refusing what the embedded decoder would compute differently."""
    sections: _Sections = {}
    values: list[str] = []
    for line in map(str.strip, read_lines(path)):
        if line.startswith("[") and line.endswith("]"):
            values = sections.setdefault(line[1:-1].strip().lower(), [])
        elif line and not line.startswith("#"):
            values.append(line)
    if "ttable-file" in sections:
        sections |= _modernise(sections, path)
    ini = Ini(path, _features(sections, path), sections)
    _check(ini)
    return ini


def _weights(texts: list[str], where: str) -> list[float]:
    try:
        weights = [float(text) for text in texts]
    except ValueError:
        weights = [math.nan]
    if not all(abs(weight) < 1e9 for weight in weights):
        raise UserError(f"{where}: expected numbers, not {' '.join(texts)!r}")
    return weights


def _features(sections: _Sections, path: Path) -> list[Feature]:
    weights = {"UnknownWordPenalty0": [1.0]}
    for line in sections.get("weight", []):
        name, _, values = line.partition("=")
        weights[name.strip()] = _weights(values.split(), f"{path}: the weights of {name}")
    features, seen = [], Counter[str]()
    for line in sections.get("feature", []):
        kind, *settings = line.split()
        options = dict(setting.partition("=")[::2] for setting in settings)
        name = options.get("name", f"{kind}{seen[kind]}")
        seen[kind] += 1
        kind = TABLE if kind.startswith(TABLE) else LM if kind in _LANGUAGE_MODELS else kind
        if kind not in (TABLE, REORDERING, OSM, LM, *PENALTIES):
            raise UserError(f"{path}: the feature {kind} needs Moses itself")
        if name not in weights:
            raise UserError(f"{path}: [weight] has no line for {name}")
        features.append(Feature(kind, name, weights[name], options))
    return features


def _modernise(old: _Sections, path: Path) -> _Sections:
    """`[feature]` and `[weight]` for a file that lists its tables and weights the old way."""
    features, weights = ["UnknownWordPenalty"], []

    def add(line: str, name: str, values: list[str]) -> None:
        features.append(f"{line} name={name}")
        weights.append(f"{name}= {' '.join(values)}")

    distortion = old.get("weight-d", [])
    add("Distortion", "Distortion0", distortion[:1])
    add("WordPenalty", "WordPenalty0", old.get("weight-w", []))
    try:
        for line in old["ttable-file"]:
            *_, source, target, _, file = line.split()
            options = f"input-factor={source} output-factor={target} path={file}"
            limit = (old.get("ttable-limit") or ["20"])[0]
            add(
                f"{TABLE} {options} table-limit={limit}",
                "TranslationModel0",
                old.get("weight-t", []),
            )
        for line in old.get("distortion-file", []):
            _, kind, _, file = line.split()
            add(f"{REORDERING} type={kind} path={file}", "LexicalReordering0", distortion[1:])
        for number, line in enumerate(old.get("lmodel-file", [])):
            _, factor, _, file = line.split()
            weight = old.get("weight-l", [])[number : number + 1]
            add(f"KENLM factor={factor} path={file}", f"LM{number}", weight)
    except ValueError:
        raise UserError(f"{path}: cannot read the line {line!r}") from None
    return {"feature": features, "weight": weights}


def _check(ini: Ini) -> None:
    if len(ini.of_kind(TABLE)) != 1:
        raise UserError(f"{ini.path}: expected exactly one phrase table under [feature]")
    if ini.number("search-algorithm", 0) not in (0, 1):
        raise UserError(f"{ini.path}: only phrase-based search is embedded; use Moses itself")
    for section in ("minimum-bayes-risk", "drop-unknown", "monotone-at-punctuation"):
        if ini.switch(section):
            raise UserError(f"{ini.path}: [{section}] needs Moses itself")
    for feature in ini.features:
        where = f"{ini.path}: {feature.name}"
        sizes = {TABLE: range(1, 101), REORDERING: [6], OSM: [1, 5]}.get(feature.kind, [1])
        if len(feature.weights) not in sizes:
            raise UserError(f"{where} cannot have {len(feature.weights)} weights")
        if feature.kind != LM and len(ini.of_kind(feature.kind)) > 1:
            raise UserError(f"{where}: a second feature of this kind needs Moses itself")
        if any(key.endswith("factor") and value != "0" for key, value in feature.options.items()):
            raise UserError(f"{where} is factored, which needs Moses itself")
        kind = feature.options.get("type", "").removesuffix("-allff")
        if (
            feature.kind == REORDERING
            and kind.removeprefix("wbe-").removeprefix("phrase-") != _REORDERING_TYPE
        ):
            raise UserError(f"{where}: only {_REORDERING_TYPE} reordering is embedded")
