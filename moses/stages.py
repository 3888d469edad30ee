"""Moses' training pipeline, as stages with checked outputs.

Moses' scripts reuse any file they find and often exit 0 after failing. So each stage starts in an
empty folder of its own, and counts as done only when its files are whole.
"""

import gzip
import re
import zlib
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from targman import progress
from targman.cores import thread_count
from targman.engine import TrainingData
from targman.errors import UserError
from targman.files import read_lines, read_text, write_lines, write_text
from targman.moses.escape import escape, unescape
from targman.moses.installation import Installation
from targman.moses.settings import Settings
from targman.programs import BadOutputError, Command, Stage, expect_files

_SYMMETRY = "grow-diag-final-and"
_REORDERING = "msd-bidirectional-fe"
_LONGEST_LINE = 100  # GIZA++ cuts longer ones short
_OSM_LINE_BYTES = 5000  # generateSequences never gets past a line that fills its buffer
_LMPLZ_OPTIONS = ("--discount_fallback", "-S", "1G")  # subwords often need the fallback


class Training:
    """One run's commands, and the files that they make under `root`."""

    def __init__(self, data: TrainingData, settings: Settings, moses: Installation, root: Path):
        self._data, self._settings, self._moses, self._root = data, settings, moses, root
        self._threads = thread_count()
        self._corpus = root / "corpus" / "clean"
        self._alignment = root / "align" / "model" / f"aligned.{_SYMMETRY}"
        self._start_ini = root / "tables" / "start.ini"
        self._tuning_source = root / "corpus" / "tune.src"
        self._tunes = bool(data.tune_sources) and settings.tuner != "none"

        self.aligner = moses.aligner(settings.giza)
        self.sources, self.targets = (self._corpus.with_suffix(end) for end in (".src", ".tgt"))
        self.language_model = root / "lm" / "lm.arpa"
        self.operation_model = root / "osm" / "operationLM"
        self.phrase_table = root / "tables" / "model" / "phrase-table.gz"
        self.reordering_table = self.phrase_table.with_name(
            f"reordering-table.wbe-{_REORDERING}.gz"
        )
        self.ini = root / "tune" / "moses.ini" if self._tunes else self._start_ini

    def stages(self) -> list[Stage]:
        """Everything from raw lines to a tuned, scored model."""
        return [
            self._clean(),
            self._estimate(),
            self._align(),
            *([self._operations()] if self._settings.osm else []),
            self._tables(),
            *([self._tune()] if self._tunes else []),
            *([self._decode(), self._score()] if self._data.tune_sources else []),
        ]

    def tuning_bleu(self) -> float:
        """multi-bleu.perl's score for the tuning set, on words."""
        path = self._root / "score" / "bleu.txt"
        expect_files(path)
        if not (found := re.match(r"BLEU = (\d+(\.\d+)?),", read_text(path))):
            raise BadOutputError("multi-bleu.perl printed no score")
        return float(found[1])

    def _command(self, program: str, *words: str | int | Path, **files: Path) -> Command:
        return Command([self._moses.program(program), *words], **files)

    def _clean(self) -> Stage:
        raw = self._root / "corpus" / "train"

        def write() -> None:
            write_lines(raw.with_suffix(".src"), map(escape, self._data.train.sources))
            write_lines(raw.with_suffix(".tgt"), map(escape, self._data.train.targets))
            write_lines(self._tuning_source, map(escape, self._data.tune_sources))

        def check() -> None:
            expect_files(self.sources, self.targets)
            _expect_lines(self.targets, _count_lines(self.sources))

        command = self._command(
            "clean-corpus-n.perl", raw, "src", "tgt", self._corpus, 1, _LONGEST_LINE
        )
        return Stage("corpus", "Cleaning the corpus", [command], check, write)

    def _estimate(self) -> Stage:
        arpa = self.language_model
        text = arpa.with_suffix(".txt")

        def write() -> None:
            write_lines(text, [*read_lines(self.targets), *map(escape, self._data.target_text)])

        order = self._settings.lm_order
        files = ("-T", f"{arpa.parent}/", "--text", text, "--arpa", arpa)
        commands = [
            self._command("lmplz", "-o", order, *_LMPLZ_OPTIONS, *files),
            self._command("build_binary", arpa, _binary(arpa)),
        ]
        title = "Estimating the language model"
        return Stage("lm", title, commands, lambda: _expect_model(arpa), write)

    def _train_model(self, folder: str, first: int, last: int, *words: str | int | Path) -> Command:
        return self._command(
            "train-model.perl",
            *("-root-dir", self._root / folder, "-first-step", first, "-last-step", last),
            *("-corpus", self._corpus, "-f", "src", "-e", "tgt", "-alignment", _SYMMETRY),
            *("-external-bin-dir", self._moses.tools, *words),
        )

    def _align(self) -> Stage:
        words: list[str | int] = ["-parallel"] if self._threads > 1 else []  # both directions
        if self.aligner == "mgiza":
            words += ["-mgiza", "-mgiza-cpus", max(1, self._threads // 2)]
        if self._settings.aligner == "hmm":
            words += ["-final-alignment-model", "hmm"]

        def check() -> None:
            _expect_lines(self._alignment, _count_lines(self.sources))
            if b"-" not in self._alignment.read_bytes():
                raise BadOutputError(f"{self._alignment.name} has no links")

        command = self._train_model("align", 1, 3, *words)
        return Stage("align", f"Aligning words with {self.aligner.upper()}", [command], check)

    def _operations(self) -> Stage:
        model = self.operation_model
        # No -T: some versions of the script add their own, and lmplz refuses two.
        lmplz = " ".join([str(self._moses.program("lmplz")), *_LMPLZ_OPTIONS])
        command = self._command(
            "OSM-Train.perl",
            *("--corpus-f", self.sources, "--corpus-e", self.targets),
            *("--alignment", self._alignment, "--order", self._settings.osm_order),
            *("--out-dir", model.parent, "--moses-src-dir", self._moses.home, "--lmplz", lmplz),
        )

        def refuse_long_lines() -> None:
            for path in self.sources, self.targets:
                if max(map(len, path.read_bytes().split(b"\n"))) >= _OSM_LINE_BYTES:
                    raise UserError(
                        f"{path}: a line has {_OSM_LINE_BYTES:,} bytes or more, which Moses' "
                        "operation sequence model cannot read; split it, or set osm = false"
                    )

        def check() -> None:
            _expect_lines(model.with_name("opCorpus"), _count_lines(self.sources))
            _expect_model(model)

        title = "Learning the operation sequence model"
        return Stage("osm", title, [command], check, refuse_long_lines)

    def _tables(self) -> Stage:
        settings = self._settings
        command = self._train_model(
            "tables",
            4,
            9,
            *("-alignment-file", self._alignment.with_suffix(""), "-reordering", _REORDERING),
            *("-max-phrase-length", settings.max_phrase_length, "-cores", self._threads),
            *("-lm", f"0:{settings.lm_order}:{_binary(self.language_model)}:8"),
            *(("-osm-model", _binary(self.operation_model)) if settings.osm else ()),
        )

        def finish() -> None:
            _expect_lines(self.reordering_table, _count_lines(self.phrase_table))
            ini = self.phrase_table.with_name("moses.ini")
            self._expect_ini(ini)
            write_text(self._start_ini, _with_search_settings(read_text(ini), settings))

        return Stage("tables", "Extracting and scoring phrases", [command], finish)

    def _tune(self) -> Stage:
        folder, settings = self.ini.parent, self._settings
        words: list[str | int | Path] = [
            *(self._tuning_source, folder / "reference", self._moses.program("moses")),
            *(self._start_ini, "--working-dir", folder, "--mertdir", self._moses.home / "bin"),
            *("--nbest", settings.n_best, "--maximum-iterations", settings.tuning_rounds),
            *("--predictable-seeds", "--decoder-flags", f"-threads {self._threads} -v 0"),
        ]
        if settings.tuner == "mira":
            words += ["--batch-mira", "--return-best-dev"]
        else:
            words += ["--threads", self._threads]

        def write() -> None:
            references = (map(escape, lines) for lines in self._data.tune_references)
            _write_references(folder / "reference", references)

        def watch(line: str) -> None:
            if found := re.match(r"\((\d+)\) BEST at \d+: .* => (\d[\d.]*) ", line):
                progress.note(f"Round {found[1]}: subword BLEU {100 * float(found[2]):.2f}")

        def resume() -> list[Command]:
            finished = folder / "finished_step.txt"
            if finished.is_file() and finished.stat().st_size:
                return [self._command("mert-moses.pl", *words, "--continue")]
            return []

        def check() -> None:
            self._expect_ini(self.ini)

        command = self._command("mert-moses.pl", *words)
        return Stage("tune", "Tuning", [command], check, write, watch, resume)

    def _decode(self) -> Stage:
        output = self._root / "decode" / "tune.out"
        command = self._command(
            "moses",
            *("-f", self.ini, "-threads", self._threads, "-v", 0),
            stdin=self._tuning_source,
            stdout=output,
        )
        count = len(self._data.tune_sources)
        title = "Translating the tuning set"
        return Stage("decode", title, [command], lambda: _expect_lines(output, count))

    def _score(self) -> Stage:
        folder, words = self._root / "score", self._data.words

        def write() -> None:
            output = read_lines(self._root / "decode" / "tune.out")
            write_lines(folder / "output", (words(unescape(line).strip()) for line in output))
            references = (map(words, lines) for lines in self._data.tune_references)
            _write_references(folder / "reference", references)

        command = self._command(
            "multi-bleu.perl",
            folder / "reference",
            stdin=folder / "output",
            stdout=folder / "bleu.txt",
        )
        return Stage("score", "Scoring the tuning set", [command], self.tuning_bleu, write)

    def _expect_ini(self, path: Path) -> None:
        expect_files(path)
        text = read_text(path)
        features = ["TranslationModel0", "LexicalReordering0", "Distortion0", "LM0"]
        for name in features + ["OpSequenceModel0"] * self._settings.osm:
            if not re.search(rf"^{name}=( +-?\d[\d.e+-]*)+ *$", text, re.MULTILINE):
                raise BadOutputError(f"{path.name} has no usable weights for {name}")


def _with_search_settings(ini: str, settings: Settings) -> str:
    """train-model.perl has no option for these, or none that takes a distortion limit of 0."""
    ini = re.sub(r" table-limit=\d+", "", ini)
    ini = ini.replace(
        "name=TranslationModel0", f"name=TranslationModel0 table-limit={settings.table_limit}"
    )
    limits = f"[distortion-limit]\n{settings.distortion_limit}\n\n[stack]\n{settings.stack}"
    return re.sub(r"\[distortion-limit\]\n\d+", limits, ini)


def _write_references(stem: Path, references: Iterable[Iterable[str]]) -> None:
    """Write STEM0, STEM1, ... A line with fewer versions repeats one, which BLEU ignores."""
    rows = [list(row) for row in references]
    for index in range(max(map(len, rows))):
        write_lines(Path(f"{stem}{index}"), (row[min(index, len(row) - 1)] for row in rows))


def _binary(arpa: Path) -> Path:
    return arpa.with_suffix(".bin")


def _expect_model(arpa: Path) -> None:
    expect_files(arpa, _binary(arpa))
    with arpa.open("rb") as lines:
        if b"\\end\\\n" not in deque(lines, 3):
            raise BadOutputError(f"{arpa.name} is cut short")


def _count_lines(path: Path) -> int:
    """The lines of a plain or gzipped file, which must have some."""
    expect_files(path)
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            count = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise BadOutputError(f"{path.name} is cut short") from None
    if not count:
        raise BadOutputError(f"{path.name} has no lines")
    return count


def _expect_lines(path: Path, expected: int) -> None:
    if (count := _count_lines(path)) != expected:
        raise BadOutputError(f"{path.name} has {count:,} lines and should have {expected:,}")
