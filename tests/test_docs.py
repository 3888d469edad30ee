"""The manual: its links lead somewhere, its commands exist, and its tutorial runs."""

import re
import shlex
from pathlib import Path

import click
import pytest

from targman.cli import main
from targman.experiment.sample import sample_corpus

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def shell_commands(page):
    blocks = FENCE.findall(page.read_text(encoding="utf-8"))
    lines = [
        line
        for kind, block in blocks
        if kind == "sh"
        for line in block.replace("\\\n", "").splitlines()
    ]
    parts = [part for line in lines for part in re.split(r" \| | && ", line)]
    return [
        words
        for part in parts
        if (words := shlex.split(re.split(" [<>] ", part)[0], comments=True))
    ]


def anchors(page):
    headings = re.findall(
        r"^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")), re.MULTILINE
    )
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(
        r"\]\((?!https?:)([^)]+)\)", FENCE.sub("", page.read_text(encoding="utf-8"))
    ):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_targets_exist(page):
    makefiles = "".join(path.read_text() for path in [ROOT / "Makefile", *ROOT.glob("*/*.mk")])
    targets = set(" ".join(re.findall(r"^([a-z][\w -]*):", makefiles, re.MULTILINE)).split())
    for program, *words in shell_commands(page):
        if program == "make":
            assert {word for word in words if "=" not in word} <= targets
        elif program.endswith("targman"):
            command, options = main, {"--help", "-q"}
            for word in words:
                if word.startswith("-") and word != "-":
                    assert word.partition("=")[0] in options, words
                elif isinstance(command, click.Group):
                    command = command.get_command(click.Context(command), word)
                    assert command, words
                    options |= {
                        name for one in command.params for name in one.opts + one.secondary_opts
                    }


def test_the_tutorial(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample = sample_corpus(600).columns
    for name, language in (("english", "en"), ("syriac", "syr")):
        rows = (
            f"GEN {n // 30 + 1}:{n % 30 + 1}\t{text}\n" for n, text in enumerate(sample[language])
        )
        Path(f"{name}.tsv").write_text("ref\ttext\n" + "".join(rows), encoding="utf-8")
    Path("chapter.txt").write_text("\n".join(sample["en"][:5]), encoding="utf-8")
    for program, *words in shell_commands(ROOT / "docs" / "tutorial.md"):
        result = cli(*words)
        assert (program, result.exit_code) == ("targman", 0), result.output
    draft = Path("draft.txt").read_text(encoding="utf-8")
    assert result.stdout == draft
    assert len(re.findall(r"^[ܐ-ܬ ]+$", draft, re.MULTILINE)) == 5
