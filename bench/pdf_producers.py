"""Typesetting an edition with Chromium, LibreOffice, Typst or WeasyPrint."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

from pdf_editions import Edition

# A Python that has the typst and weasyprint packages.
PYTHON = os.environ.get("PRODUCERS_PYTHON", sys.executable)


class Piece(NamedTuple):
    """A verse in a paragraph."""

    cap: str
    number: str
    first_word: str
    note: str
    rest: str


def _blocks(edition: Edition) -> Iterator[tuple[str, str | list[Piece]]]:
    """The edition as titles, chapter headings, section headings and paragraphs."""
    paragraph: list[Piece] = []
    last = None
    for ref, text in edition.verses:
        opens = last is None or last[:2] != ref[:2]
        headings = [
            ("title", edition.title(ref) if last is None or last.book != ref.book else ""),
            ("chapter", edition.chapter_heading(ref) if opens else ""),
            ("section", edition.headings.get(ref, "")),
        ]
        if paragraph and (opens or ref in edition.headings or len(paragraph) >= edition.paragraphs):
            yield "text", paragraph
            paragraph = []
        yield from (heading for heading in headings if heading[1])
        cap = str(ref.chapter) if opens and edition.chapters == "drop cap" else ""
        word, space, rest = text.partition(" ")
        paragraph.append(
            Piece(cap, edition.number(ref), word, edition.notes.get(ref, ""), space + rest)
        )
        last = ref
    yield "text", paragraph


def _html(e: Edition) -> str:
    side = "right" if e.right_to_left else "left"
    head = '@top-left {content: "Holy Bible"} @top-right {content: counter(page)}'
    number = {
        "raised": "font-size: .65em; vertical-align: super; line-height: 0",
        "hanging": "display: inline-block; width: 2em; text-indent: 0",
        "plain": "",
    }.get(e.numbers, "font-weight: bold")
    parts = [
        f"""<!doctype html><meta charset=utf-8>
<html lang={e.language} dir={"rtl" if e.right_to_left else "ltr"}><style>
@page {{size: {e.page[0]}mm {e.page[1]}mm; margin: 20mm 15mm; font: 9pt "Noto Sans";
  {head if e.running_head else "@bottom-center {content: counter(page)}"}}}
body {{font: {e.size}pt/{e.leading} "{e.font}", "Noto Serif"; margin: 0}}
div {{{f"columns: {e.columns}; column-gap: {e.gutter}em" if e.columns > 1 else ""}}}
p {{margin: 0; text-align: {"justify" if e.justified else "start"}; overflow-wrap: normal;
  hyphens: {"auto" if e.hyphenated else "manual"};
  {f"padding-{side}: 2em; text-indent: -2em" if e.numbers == "hanging" else "text-indent: 1em"}}}
h1 {{font-size: 1.8em; text-align: center}} h2 {{font-size: 1.2em; break-after: avoid}}
h3 {{font-size: 1em; margin: .8em 0 .2em; break-after: avoid; font-family: "Noto Sans", "{e.font}";
  text-align: center}}
.n {{{number}}} .note {{float: footnote; font-size: .8em; text-indent: 0}}
.cap {{float: {side}; font-size: {2 * e.leading}em; line-height: .95; margin: 0 .1em;
  text-indent: 0}}
</style><div>"""
    ]
    space = "" if e.numbers in ("raised", "hanging") else " "
    for kind, content in _blocks(e):
        if isinstance(content, str):
            tag = {"title": "</div><h1>%s</h1><div>", "chapter": "<h2>%s</h2>"}
            parts.append(tag.get(kind, "<h3>%s</h3>") % escape(content))
            continue
        verses = (
            (f"<span class=cap>{cap}</span>" if cap else f"<span class=n>{number}</span>{space}")
            + escape(word)
            + (f"<span class=note>{escape(note)}</span>" if note else "")
            + escape(rest)
            for cap, number, word, note, rest in content
        )
        parts.append(f"<p>{' '.join(verses)}</p>")
    return "\n".join(parts)


def _typst(e: Edition) -> str:
    def quoted(text: str) -> str:
        return f"#{json.dumps(text, ensure_ascii=False)};"

    head = "header: context text(9pt, dir: ltr)[Holy Bible #h(1fr) #counter(page).display()]"
    parts = [
        f"""#set page(width: {e.page[0]}mm, height: {e.page[1]}mm, margin: (x: 15mm, y: 22mm),
  columns: {e.columns}, {head if e.running_head else 'numbering: "1"'})
#set columns(gutter: {e.gutter * e.size}pt)
#set text(font: ("{e.font}", "Noto Serif"), size: {e.size}pt, lang: "{e.language}",
  dir: {"rtl" if e.right_to_left else "ltr"}, hyphenate: {str(e.hyphenated).lower()})
#set par(justify: {str(e.justified).lower()}, leading: {e.leading - 0.7}em,
  spacing: {e.leading - 0.4}em,
  hanging-indent: {2 * (e.numbers == "hanging")}em)
#set footnote(numbering: "a")"""
    ]
    number = {
        "raised": "#super(typographic: false)[%s]#h(.1em)",
        "hanging": "#box(width: 2em)[%s]",
        "plain": "%s ",
    }.get(e.numbers, "#strong[%s] ")
    tags = {"title": "#pagebreak(weak: true)\n= %s", "chapter": "== %s"}
    for kind, content in _blocks(e):
        if isinstance(content, str):
            section = "#v(.6em)#block(sticky: true, width: 100%%, align(center, strong[%s]))"
            parts.append(tags.get(kind, section) % quoted(content))
            continue
        verses = (
            (f"#text(2.2em)[{quoted(cap)}] " if cap else number % quoted(verse))
            + quoted(word)
            + (f"#footnote[{quoted(note)}];" if note else "")
            + quoted(rest)
            for cap, verse, word, note, rest in content
        )
        parts.append(" ".join(verses))
    return "\n\n".join(parts)


def _open_document(e: Edition) -> str:
    def font(scale: float, bold: bool = False) -> str:
        weight = "bold" if bold else "normal"
        return (
            f'<style:text-properties fo:font-family="{e.font}" style:font-family-complex="{e.font}"'
            f' fo:font-size="{e.size * scale}pt" style:font-size-complex="{e.size * scale}pt"'
            f' fo:font-weight="{weight}" style:font-weight-complex="{weight}"/>'
        )

    mode = f'style:writing-mode="{"rl-tb" if e.right_to_left else "lr-tb"}"'

    def style(name: str, layout: str, letters: str) -> str:
        return (
            f'<style:style style:name="{name}" style:family="paragraph">'
            f"<style:paragraph-properties {mode} {layout}</style:paragraph-properties>{letters}"
            "</style:style>"
        )

    text = f'fo:text-align="{"justify" if e.justified else "end" if e.right_to_left else "start"}"'
    if e.numbers == "hanging":
        text += f' fo:margin-left="{2 * e.size}pt" fo:text-indent="-{2 * e.size}pt"'
    centred = 'fo:text-align="center" fo:margin-top="9pt" fo:keep-with-next="always">'
    number = {"raised": 'style:text-position="super 58%"', "plain": "", "hanging": ""}.get(
        e.numbers, 'fo:font-weight="bold" style:font-weight-complex="bold"'
    )
    styles = [
        style("text", f"{text}>", font(1)),
        *(
            style(
                f"cap{n}",
                f'{text}><style:drop-cap style:lines="2" style:length="{n}" style:distance="4pt"/>',
                font(1),
            )
            for n in (1, 2)
        ),
        style("title", centred, font(1.8, True)),
        style("chapter", centred, font(1.1, True)),
        style("section", centred, font(1, True)),
        style("note", ">", font(0.8)),
        f'<style:style style:name="n" style:family="text">'
        f"<style:text-properties {number}/></style:style>",
    ]
    after = {"raised": "", "hanging": "<text:tab/>"}.get(e.numbers, " ")
    body = []
    for kind, content in _blocks(e):
        if not isinstance(content, str):
            kind = f"cap{len(content[0].cap)}" if content[0].cap else kind
            call = (
                '<text:note text:note-class="footnote"><text:note-citation/><text:note-body>'
                '<text:p text:style-name="note">%s</text:p></text:note-body></text:note>'
            )
            content = " ".join(
                (cap or f'<text:span text:style-name="n">{verse}</text:span>{after}')
                + escape(word)
                + (call % escape(note) if note else "")
                + escape(rest)
                for cap, verse, word, note, rest in content
            )
        body.append(f'<text:p text:style-name="{kind}">{content}</text:p>')
    page = '<text:page-number text:select-page="current"/>'
    margin, words = ("header", f"Holy Bible — {page}") if e.running_head else ("footer", page)
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{kind}:1.0"'
        for name, kind in [
            *((n, n) for n in ("office", "style", "text")),
            ("fo", "xsl-fo-compatible"),
        ]
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {names} office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles>{"".join(styles)}</office:styles>
<office:automatic-styles><style:page-layout style:name="page">
<style:page-layout-properties fo:page-width="{e.page[0]}mm" fo:page-height="{e.page[1]}mm"
 fo:margin-top="15mm" fo:margin-bottom="15mm" fo:margin-left="15mm" fo:margin-right="15mm" {mode}>
<style:columns fo:column-count="{e.columns}" fo:column-gap="{e.gutter * e.size}pt"/>
</style:page-layout-properties>
<style:{margin}-style><style:header-footer-properties fo:min-height="9mm"/></style:{margin}-style>
</style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="page">
<style:{margin}><text:p>{words}</text:p></style:{margin}></style:master-page></office:master-styles>
<office:body><office:text>{"".join(body)}</office:text></office:body></office:document>"""


_TYPST = "import sys, typst\nfor n in sys.argv[1:]: typst.compile(n + '.typ', output=n + '.pdf')"
_WEASYPRINT = (
    "import sys, weasyprint\nfor n in sys.argv[1:]:"
    " weasyprint.HTML(n + '.html').write_pdf(n + '.pdf')"
)


def typeset(editions: list[Edition], folder: Path) -> None:
    """Write `NAME.pdf` in `folder` for each edition that has none yet."""
    sources = {"libreoffice": ("fodt", _open_document), "typst": ("typ", _typst)}
    names: dict[str, list[str]] = {}
    folder.mkdir(parents=True, exist_ok=True)
    for edition in editions:
        if not (folder / f"{edition.name}.pdf").exists():
            suffix, write = sources.get(edition.producer, ("html", _html))
            (folder / f"{edition.name}.{suffix}").write_text(write(edition), encoding="utf-8")
            names.setdefault(edition.producer, []).append(edition.name)
    for producer, batch in names.items():
        if producer == "chromium":
            _print_in_chromium([folder.resolve() / name for name in batch])
            continue
        profile = f"-env:UserInstallation={(folder.resolve() / 'profile').as_uri()}"
        command = {
            "libreoffice": [
                "soffice",
                profile,
                "--convert-to",
                "pdf",
                *(f"{n}.fodt" for n in batch),
            ],
            "typst": [PYTHON, "-c", _TYPST, *batch],
            "weasyprint": [PYTHON, "-c", _WEASYPRINT, *batch],
        }[producer]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def _print_in_chromium(stems: list[Path]) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        for stem in stems:
            page.goto(stem.with_suffix(".html").as_uri())
            page.pdf(path=stem.with_suffix(".pdf"), prefer_css_page_size=True)
        browser.close()
