"""Cutting a document's body into paragraphs."""

from targman.corpus.pdf.body import SENTENCE_END, Body
from targman.corpus.pdf.headings import stands_out
from targman.corpus.pdf.hyphens import Joiner


def cut_paragraphs(body: Body) -> list[str]:
    """Each paragraph and heading as one line. A paragraph may run over columns and pages."""
    texts = [line.plain().strip() for line in body.lines]
    joiner = Joiner(texts)
    starts = [at for at in range(len(texts)) if at == 0 or _starts_paragraph(body, at)]
    spans = zip(starts, [*starts[1:], len(texts)], strict=False)
    return [text for start, end in spans if (text := joiner.join(texts[start:end]))]


def _starts_paragraph(body: Body, at: int) -> bool:
    last, line = body.lines[at - 1], body.lines[at]
    if abs(last.size - line.size) > 0.1 * line.size:
        return True
    if line.page != last.page and line.page - 1 in body.unread:
        return True
    if body.is_large(line):
        return not 0 < line.y - last.y < 1.2 * body.pitch * line.size
    if body.is_styled(line) != body.is_styled(last) and any(
        stands_out(body, n) for n in (at - 1, at)
    ):
        return True
    ended = bool(SENTENCE_END.search(last.text))
    # A superscript may push a line down a little, too.
    if body.has_space_above(at) and (ended or line.y - last.y > 1.4 * body.pitch * line.size):
        return True
    # A line is the last of its paragraph if the next word would have fitted on it.
    text = line.text
    first_word = len(text.split()[0]) if text.strip() else 0
    needed = (line.right - line.left) / line.size * (first_word + 1) / max(len(text), 1)
    if last.room > (1.15 * needed + 0.2 if ended else 1.3 * needed + 1):
        return True
    indented = line.indent > 0.7 and line.indent > last.indent + 0.7
    return indented and ended
