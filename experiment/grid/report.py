"""A study's report: one page, and the same tables as Markdown, LaTeX and JSON."""

import os
from collections.abc import Iterator
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from targman.eval import page
from targman.eval.tables import Table, number
from targman.experiment.grid.cells import Workspace
from targman.experiment.grid.findings import Finding, find
from targman.experiment.grid.plan import Plan
from targman.experiment.grid.schedule import Failures
from targman.experiment.model import Manifest
from targman.files import write_json, write_text

_HEADINGS = {
    "text": ("== {} ==", "{}", "{}"),
    "markdown": ("## {}", "### {}", "{}"),
    "latex": ("% {}", "% {}", "% {}"),
}


class Report:
    """Whatever a plan has scored so far."""

    def __init__(self, plan: Plan, workspace: Workspace, failures: Failures) -> None:
        self._plan, self._workspace, self._failures = plan, workspace, failures
        self._scores = cache(workspace.scores)
        self._findings = [
            find(question, rows, self._scores)
            for question, rows in zip(plan.study.tables, plan.rows, strict=True)
        ]
        self._findings += self._missing()

    def render(self, style: str) -> str:
        """The tables as `text`, `markdown` or `latex`."""
        title, caption, note = (form.format for form in _HEADINGS[style])
        parts = [note(_one_line(text)) for text in self._introduction()]
        for finding in self._findings:
            parts += [title(_one_line(finding.title)), *map(note, map(_one_line, finding.notes))]
            for heading, table in finding.tables:
                parts += [*[caption(_one_line(heading))] * bool(heading), table.render(style)]
        return "\n\n".join(parts) + "\n"

    def write(self, folder: Path) -> Path:
        """Write every form of the report, and return the page's path."""
        write_text(folder / "report.md", f"# {self._plan.study.title}\n\n{self.render('markdown')}")
        write_text(folder / "tables.tex", self.render("latex"))
        write_json(folder / "results.json", list(self._records()))
        for table, finding in enumerate(self._findings, 1):
            for index, chart in enumerate(finding.charts, 1):
                write_text(folder / "figures" / f"{table}-{index}.svg", chart)
        body = [page.note(text) for text in self._introduction()]
        for finding in (*self._findings, self._method()):
            parts = [*map(page.note, finding.notes), page.figures(*finding.charts)]
            for caption, content in finding.tables:
                parts += [f"<h3>{escape(caption)}</h3>" * bool(caption), content.render("html")]
            body.append(page.section(finding.title, *parts))
        write_text(folder / "report.html", page.page(self._plan.study.title, "\n".join(body)))
        return folder / "report.html"

    def _introduction(self) -> list[str]:
        return [self._plan.study.note] * bool(self._plan.study.note)

    def _missing(self) -> list[Finding]:
        rows = dict.fromkeys(
            (question.title, f"{row.system.name} {row.variant}", self._failures[cell])
            for question, rows in zip(self._plan.study.tables, self._plan.rows, strict=True)
            for row in rows
            for cell in row.cells
            if cell in self._failures
        )
        table = Table(("Table", "System", "Reason"), list(rows), labels=3)
        return [Finding("What failed", [], [("", table)], [])] * bool(rows)

    def _method(self) -> Finding:
        """Which models stand behind the systems' names, and how they were scored."""
        names: dict[Any, dict[str, None]] = {}
        for row in (row for rows in self._plan.rows for row in rows if row.cells):
            for model in filter(self._workspace.is_built, row.cells[0].models):
                names.setdefault(model, {})[f"{row.system.name} {row.variant}".strip()] = None
        rows = []
        for model, systems in names.items():
            folder = self._workspace.folder(model)
            manifest = Manifest.read(folder)
            rows.append([
                "; ".join(systems),
                Path(os.path.relpath(folder, self._workspace.work)).as_posix(),
                model.recipe.settings.get("base") or model.recipe.engine,
                *map(number, (manifest.data["pairs"], manifest.facts.get("updates"))),
                number(manifest.seconds),
            ])  # fmt: skip
        header = ("Systems", "Folder", "Engine or checkpoint", "Pairs", "Updates", "Seconds")
        signatures = dict.fromkeys(
            f"{entry['label']}, {len(self._workspace.verses(cell.test).sources):,} verses: {text}"
            for cell in self._plan.cells()
            for entry in self._scores(cell).values()
            for text in entry["signatures"].values()
        )
        table = Table(header, rows, sorted(signatures), labels=3)
        return Finding("Models and signatures", [], [("", table)], [])

    def _records(self) -> Iterator[dict[str, Any]]:
        for question, rows in zip(self._plan.study.tables, self._plan.rows, strict=True):
            for row, cell in [(each, cell) for each in rows for cell in each.cells]:
                scores = self._scores(cell)
                for version in next((entry["values"] for entry in scores.values()), [""]):
                    yield {
                        "table": question.title,
                        "system": row.system.name,
                        "variant": row.variant,
                        "test_noise": cell.noise.rate,
                        "version": version,
                        "scores": {name: s["values"][version] for name, s in scores.items()},
                        "signatures": {n: s["signatures"][version] for n, s in scores.items()},
                        "translation": str(self._workspace.translation(cell)) if scores else None,
                        "error": self._failures.get(cell),
                    }


def _one_line(text: str) -> str:
    return " ".join(text.split())
