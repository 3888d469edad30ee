"""The PDF reader's accuracy, speed, memory and OCR error rate. See docs/pdf.md.

    python bench/pdf.py [speed | accuracy [FIRST_SEED COUNT] | memory | ocr]

PDFs are kept in the folder that PDF_BENCH names (work/pdf-bench unless set).
"""

import contextlib
import io
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from pdf_editions import PRODUCERS, SHARED, TEXTS, chapters, edition
from pdf_producers import typeset

from targman.corpus.pdf import ocr, pages, read_pdf
from targman.corpus.verses import Ref, Verse
from targman.errors import UserError
from targman.text.profile import get_profile, tidy

FOLDER = Path(os.environ.get("PDF_BENCH", "work/pdf-bench"))


def shared_files() -> Iterator[tuple[Path, str, list[Verse]]]:
    """Each PDF with known text, its language and its verses."""
    for path in sorted((SHARED / "pdf").glob("*.pdf")):
        table = path.with_name(f"{path.stem.rpartition('.')[0]}.tsv")
        if table.exists():
            rows = (row.split("\t") for row in table.read_text(encoding="utf-8").splitlines()[1:])
            verses = [Verse(Ref.parse(ref), tidy(text)) for ref, text in rows]
            yield path, "en" if ".en." in path.name else "syr", verses


def count_exact(path: Path, language: str, truth: list[Verse]) -> int:
    """Verses with the right ref and every character right."""
    with contextlib.redirect_stderr(io.StringIO()), contextlib.suppress(UserError):
        return len(set(truth) & set(read_pdf(path, language)))
    return 0


def table(header: list[str], rows: list[list[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")


def accuracy(first: str = "5000", count: str = "84") -> None:
    editions = [edition(seed) for seed in range(int(first), int(first) + int(count))]
    typeset(editions, FOLDER)
    right: Counter[tuple[str, str]] = Counter()
    total: Counter[tuple[str, str]] = Counter()
    passed: Counter[str] = Counter()
    for made in editions:
        exact = count_exact(FOLDER / f"{made.name}.pdf", made.language, made.verses)
        passed[made.producer] += exact >= 0.99 * len(made.verses)
        for text in made.text, "All":
            right[text, made.producer] += exact
            total[text, made.producer] += len(made.verses)
    rows: list[list[object]] = [
        [text, *(f"{right[text, by] / max(total[text, by], 1):.1%}" for by in PRODUCERS)]
        for text in [*TEXTS, "All"]
    ]
    files = Counter(made.producer for made in editions)
    rows.append(["Verses", *(f"{total['All', by]:,}" for by in PRODUCERS)])
    rows.append(["Files at 99% or more", *(f"{passed[by]} of {files[by]}" for by in PRODUCERS)])
    table(["Text", *PRODUCERS], rows)


def best_seconds(function: Callable[..., object], *arguments: object) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def speed() -> None:
    from pdfminer.high_level import extract_text

    rows: list[list[object]] = []
    for path, language, truth in shared_files():
        ours, peer = best_seconds(read_pdf, path, language), best_seconds(extract_text, path)
        exact = f"{count_exact(path, language, truth)} of {len(truth)}"
        rows.append([path.stem, exact, f"{ours:.2f} s", f"{peer:.2f} s", f"{peer / ours:.1f}x"])
    table(["File", "Exact verses", "targman", "`extract_text`", "Ratio"], rows)


def memory() -> None:
    """The King James Bible in two columns, on over 1,000 pages."""

    verses = [verse for book in chapters("English").values() for part in book for verse in part]
    made = replace(edition(1), name="bible", producer="libreoffice", verses=verses, columns=2)
    made = replace(made, size=11, page=(170, 240), numbers="raised", chapters="heading")
    typeset([replace(made, paragraphs=6, headings={}, notes={})], FOLDER)
    path = FOLDER / "bible.pdf"
    report = "from pdf import *; report_memory(Path(sys.argv[1]))"
    subprocess.run(
        [sys.executable, "-c", report, path.resolve()], cwd=Path(__file__).parent, check=True
    )


def report_memory(path: Path) -> None:
    import resource

    from targman.corpus.pdf.document import open_pages

    found = read_pdf(path, "en")
    seconds, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    truth = {verse for book in chapters("English").values() for part in book for verse in part}
    with open_pages(path) as sources:
        exact = f"{len(truth & set(found)):,} of {len(truth):,}"
        row: list[object] = [f"{len(sources):,}", exact, f"{seconds:.0f} s", f"{peak:.0f} MB"]
    table(["Pages", "Exact verses", "CPU time", "Peak memory"], [row])


def edits(truth: str, found: str) -> int:
    """Levenshtein distance."""
    import numpy as np

    codes, steps = np.array([*map(ord, found)]), np.arange(len(found) + 1)
    row = steps
    for number, char in enumerate(truth, 1):
        cheapest = np.minimum(row[1:] + 1, row[:-1] + (codes != ord(char)))
        row = np.minimum.accumulate(np.concatenate(([number], cheapest)) - steps) + steps
    return int(row[-1])


def ocr_errors() -> None:
    """Read each file with its text layer and without. The first is the truth for the second."""
    from unittest.mock import patch

    rows: list[list[object]] = []
    for path, language, truth in shared_files():
        profile = get_profile(language)
        if obstacle := ocr.obstacle(profile):
            raise SystemExit(obstacle)
        known = pages.read_pages(path, profile)
        with patch.object(pages, "_has_no_text_layer", return_value=True):
            seen = pages.read_pages(path, profile)
        texts = [
            " ".join(line.text for page in read for line in page or []) for read in (known, seen)
        ]
        rates = [
            edits(form(texts[0]), form(texts[1])) / len(form(texts[0]))
            for form in (tidy, profile.normalize)
        ]
        with patch.object(pages, "read_pages", return_value=seen), contextlib.suppress(UserError):
            found = {}
            found = dict(read_pdf(path, language))
        refs = f"{sum(ref in found for ref, _ in truth)} of {len(truth)}"
        rows.append([path.stem, *(f"{rate:.1%}" for rate in rates), refs])
    table(["File", "Character errors", "Without marks", "Verses found"], rows)


if __name__ == "__main__":
    jobs = {"accuracy": accuracy, "speed": speed, "memory": memory, "ocr": ocr_errors}
    job, *arguments = sys.argv[1:] or ["speed"]
    if job not in jobs:
        raise SystemExit(__doc__)
    jobs[job](*arguments)
