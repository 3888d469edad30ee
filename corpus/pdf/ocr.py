"""Pages without a text layer, drawn by Poppler's `pdftoppm` and read by Tesseract."""

import math
import os
import shutil
import subprocess
from pathlib import Path
from statistics import fmean, median
from xml.etree import ElementTree

from targman import cores, progress
from targman.corpus.pdf.words import Word
from targman.text.profile import Profile

FONT = "(OCR)"
_DPI = 300
_MAX_PIXELS = 40_000_000
_SECONDS_A_PAGE = 300
_MIN_CONFIDENCE = 50  # of 100, over a page
_FEW_WORDS = 20  # what Tesseract may see in a picture


def obstacle(profile: Profile) -> str:
    """What to install before this language can be read, or nothing."""
    model = _model(profile)
    installed = shutil.which("tesseract") and shutil.which("pdftoppm")
    if installed and model in _run(["tesseract", "--list-langs"]).decode().split():
        return ""
    return f"for OCR, install Tesseract and Poppler (tesseract-ocr-{model}, poppler-utils)"


def read(path: Path, areas: dict[int, float], profile: Profile) -> dict[int, list[Word] | None]:
    """The words of some pages, given by number with their areas. None where OCR is not sure."""

    def read_page(number: int) -> list[Word] | None:
        dpi = max(1, min(_DPI, int(72 * math.sqrt(_MAX_PIXELS / max(areas[number], 1)))))
        page = ["-f", str(number), "-l", str(number)]
        try:
            image = _run(["pdftoppm", "-gray", "-r", str(dpi), *page, str(path.resolve())])
            options = ["--dpi", str(dpi), "-l", _model(profile), "-c", "tessedit_create_hocr=1"]
            return _words(_run(["tesseract", "-", "-", *options], image), 72 / dpi)
        except (subprocess.SubprocessError, ElementTree.ParseError):
            return None

    numbers, step = list(areas), 2 * cores.thread_count()
    batches = [numbers[start : start + step] for start in range(0, len(numbers), step)]
    pages: dict[int, list[Word] | None] = {}
    for batch in progress.track(batches, f"OCR of {path.name}", len(batches)):
        pages.update(zip(batch, cores.thread_map(read_page, batch), strict=True))
    sizes = [page[0].size for page in pages.values() if page]
    usual = round(median(sizes), 1) if sizes else 0.0
    for page in pages.values():
        for word in page or []:
            word.size = usual  # measured sizes are too rough to tell notes from text
    return pages


def _model(profile: Profile) -> str:
    return profile.tesseract or profile.code


def _run(command: list[str], given: bytes = b"") -> bytes:
    return subprocess.run(
        command,
        input=given,
        capture_output=True,
        check=True,
        timeout=_SECONDS_A_PAGE,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # its own threads make it slower
    ).stdout


def _properties(element: ElementTree.Element) -> dict[str, list[float]]:
    parts = map(str.split, element.get("title", "").split(";"))
    return {name: [float(value) for value in values] for name, *values in parts}


def _words(hocr: bytes, points_a_pixel: float) -> list[Word] | None:
    """The words in Tesseract's hOCR output, on their lines' baselines."""
    words: list[Word] = []
    confidences, sizes = [], []
    for line in ElementTree.fromstring(hocr).iterfind(".//{*}p/{*}span"):
        about = _properties(line)
        y = (about["bbox"][3] + about.get("baseline", [0, 0])[1]) * points_a_pixel
        for element in line:
            if text := "".join(element.itertext()).strip():
                box = _properties(element)
                left, _, right, _ = (pixels * points_a_pixel for pixels in box["bbox"])
                words.append(Word([text], left, right, y, 0.0, FONT, len(words), gap=0.0))
                words[-1].has_letters = any(map(str.isalpha, text))
                confidences.append(box["x_wconf"][0])
                sizes.append(about["x_size"][0] * points_a_pixel)
    if not words or fmean(confidences) < _MIN_CONFIDENCE:
        return [] if len(words) < _FEW_WORDS else None
    size = max(median(sizes), 1.0)
    for word in words:
        word.size = size
    return words
