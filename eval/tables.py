"""A table of results as text, Markdown, LaTeX or HTML. Whatever a cell holds stays text."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # after \\ they would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "±": r"$\pm$",
        "↓": r"$\downarrow$",
        "α": r"$\alpha$",
        "κ": r"$\kappa$",
    }
)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~]")


class Best(str):
    """A cell to set in bold."""


@dataclass(frozen=True)
class Table:
    """The first `labels` columns are aligned left, and the rest, being numbers, right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    labels: int = 1

    def render(self, style: str) -> str:
        """The table as `text`, `markdown`, `latex` or `html`, without a final line end."""
        styles = {
            "text": self._text,
            "markdown": self._markdown,
            "latex": self._latex,
            "html": self._html,
        }
        return styles[style]()

    def _cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        return [
            [(bold if isinstance(c, Best) else "%s") % escape(" ".join(c.split())) for c in row]
            for row in (self.header, *self.rows)
        ]

    def _aligned(self, cells: list[list[str]]) -> list[list[str]]:
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return [
            [
                cell.ljust(width) if index < self.labels else cell.rjust(width)
                for index, (cell, width) in enumerate(zip(row, widths, strict=True))
            ]
            for row in cells
        ]

    def _text(self) -> str:
        lines = ["  ".join(row).rstrip() for row in self._aligned(self._cells(str, "%s"))]
        return "\n".join([*lines, "", *self.notes] if self.notes else lines)

    def _markdown(self) -> str:
        header, *rows = self._cells(_escape_markdown, "**%s**")
        rule = ["---" if index < self.labels else "---:" for index in range(len(header))]
        table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return "\n\n".join([table, *map(_escape_markdown, self.notes)])

    def _latex(self) -> str:
        cells = self._aligned(self._cells(lambda cell: cell.translate(_LATEX), r"\textbf{%s}"))
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        columns = "l" * self.labels + "r" * (len(self.header) - self.labels)
        notes = [f"% {' '.join(note.split())}" for note in self.notes]
        body = [r"\hline", header, r"\hline", *rows, r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", *notes])

    def _html(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            kinds = ['dir="auto"'] * self.labels + ['class="number"'] * len(cells)
            parts = (f"<{tag} {kind}>{c}</{tag}>" for kind, c in zip(kinds, cells, strict=False))
            return f"<tr>{''.join(parts)}</tr>"

        header, *rows = self._cells(html.escape, "<strong>%s</strong>")
        body = "\n".join(line("td", row) for row in rows)
        notes = "".join(f'<p class="note">{html.escape(note)}</p>' for note in self.notes)
        return (
            f'<div class="scroll"><table><thead>{line("th", header)}</thead>\n'
            f"<tbody>{body}</tbody></table></div>{notes}"
        )


def number(value: float | None, digits: int = 0) -> str:
    """A cell for a number that may be missing."""
    return "–" if value is None else f"{value:,.{digits}f}"


def _escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)
