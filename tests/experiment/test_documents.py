import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman import UserError
from targman.experiment.documents import line_batches, open_stream
from targman.experiment.drafting import Drafter
from targman.experiment.glossary import parse_glossary
from targman.experiment.translation import Sentence
from targman.experiment.translator import Translator
from targman.experiment.usfm import translate_usfm


@pytest.fixture
def translate(cli, models, here):
    def run(*arguments, stdin=None, pair=("en", "fr"), **files):
        for name, text in files.items():
            Path(name.replace("_", ".")).write_bytes(text.encode())
        return cli("translate", "-m", models(*pair), *arguments, stdin=stdin)

    return run


class Trickle(io.BufferedIOBase):
    """A pipe that delivers these chunks, one for each read."""

    def __init__(self, chunks):
        self.chunks = list(chunks)

    def read1(self, size=-1):
        return self.chunks.pop(0) if self.chunks else b""


@given(st.text("aܡ \r\n"), st.integers(1, 5))
def test_lines_are_the_same_however_the_bytes_arrive(text, size):
    data = text.encode()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    assert [
        line for batch in line_batches(Trickle(chunks), "") for line in batch
    ] == text.splitlines()


def test_each_line_is_answered_before_the_next_is_read(models):
    pipe = Trickle([b"King\n", b"\n", b"Sea\n"])
    answers = Drafter(Translator.load(models("en", "fr"))).write([open_stream(pipe, "", "en")])
    assert [(answer, len(pipe.chunks)) for answer in answers] == [
        ("Roi\n", 2),
        ("\n", 1),
        ("Mer\n", 0),
    ]


def test_an_endless_line_is_refused_at_the_limit():
    pipe = Trickle([b"a\n"] + [b"a" * 2**18] * 100)
    with pytest.raises(UserError, match=r"line 2: .* 1 MiB"):
        list(line_batches(pipe, "input"))
    assert len(pipe.chunks) == 95


def test_text_keeps_its_lines(translate):
    assert translate(stdin="\ufeffKing\r\n\r\nSea\tgold".encode()).stdout == "Roi\n\nMer or\n"
    assert translate(stdin="").stdout == ""
    assert translate("a.txt", "b.txt", a_txt="King", b_txt="Sea\n").stdout == "Roi\nMer\n"


def test_a_failure_leaves_the_output_file_as_it_was(translate):
    result = translate("-o", "out.txt", stdin=b"King\n\xff\n", out_txt="earlier")
    assert "standard input, line 2: not UTF-8" in result.stderr
    assert "is also an input" in translate("out.txt", "-o", "out.txt").stderr
    assert Path("out.txt").read_text() == "earlier"


@pytest.mark.parametrize(
    "text",
    [
        "ref\ttext\nFolio 3r\tKing\nMark 1.2\t\n",
        "\ufeffMy chapter\r\n\r\nREF;Text;Notes\r\nFolio 3r;King;x\r\n;;\r\nMark 1.2;;\r\n",
        'verse_id,syr,english_text\nFolio 3r,ܐ,"King"\nMark 1.2,ܐ,\n',
    ],
)
def test_tables_keep_their_refs_exactly(translate, text):
    assert translate("a.tsv", a_tsv=text).stdout == "ref\ttext\nFolio 3r\tRoi\nMark 1.2\t\n"


def test_a_table_is_known_on_standard_input(translate):
    result = translate("--with-source", stdin="ref\ten\n1:1\tKing\n")
    assert result.stdout == "ref\ten\tfr\n1:1\tKing\tRoi\n"


def test_a_table_without_the_language_says_what_it_needs(translate):
    assert 'the column "text" or "en"' in translate("a.tsv", a_tsv="ref\tsyr\n1\tܐ\n").stderr


def test_csv_gives_csv_in_which_no_cell_is_a_formula(translate):
    result = translate("a.csv", a_csv='ref,text\n1,"King, sea"\n2,=1\n')
    assert result.stdout == 'ref,text\n1,"Roi, mer"\n2,\'= 1\n'


def test_details_are_columns_or_json(translate):
    options = ("--confidence", "--unknown", "--alignments", "--alternatives=1", "--similar=1")
    line, empty = translate(*options, stdin="King zebra\n\n").stdout.splitlines()
    text, confidence, doubtful, unknown, links, alternative, similar = line.split("\t")
    assert (text, doubtful, unknown) == ("Roi zebra", "zebra", "zebra")
    assert links == "King→Roi zebra→zebra"
    assert 0 <= float(confidence) <= 1
    assert alternative not in ("", text)
    assert re.match(r"(GEN|MRK) \d+:\d+ \(0\.\d\d\) .*[Kk]ing.* → .*[Rr]oi", similar)
    assert empty == "\t" * 6
    record = json.loads(translate("--json", stdin="ref\ttext\n7\tKing\n").stdout)
    assert (record["ref"], record["text"], record["sentences"][0]["links"]) == (
        "7",
        "Roi",
        [[0, 0]],
    )


def test_scriptorium_gives_a_table(translate):
    text = "# sent_id = a_1\n# text_en = King sea\n1\tⲣⲣⲟ\tⲣⲣⲟ\tNOUN\tN\t_\t0\troot\t_\t_\n\n"
    assert translate("a.conllu", a_conllu=text).stdout.splitlines()[1].endswith("\tRoi mer")


def test_syriac_is_pointed_from_a_supplied_text(translate):
    options = {"stdin": "King water\n", "pair": ("en", "syr")}
    assert translate("--point", "p.txt", p_txt="ܡܲܠܟܵܐ ܡ̈ܝܐ", **options).stdout == "ܡܲܠܟܵܐ ܡ̈ܝܐ\n"
    record = json.loads(translate("--point", "p.txt", "--json", **options).stdout)
    assert record["sentences"][0]["words"] == ["ܡܲܠܟܵܐ", " ܡ̈ܝܐ"]
    assert "no vowels or dots" in translate("--point", "p.txt", p_txt="ܡܠܟܐ", **options).stderr


@pytest.mark.parametrize(
    "text",
    [
        "king\tsire\nsea\tflot\n",
        '"king"\t"sire"\n"sea"\t"flot"\n',
        "\nking,sire\n\nsea, flot",
        "Names\n\nFR;notes;English\nsire;;king\nflot;x;sea\n",
        "Term\tTranslation\nking\tsire\nsea\tflot\nsea\tflot\n",
    ],
)
def test_glossaries_as_people_write_them(text):
    assert parse_glossary(text, "g", "en", "fr") == {"king": "sire", "sea": "flot"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no entries"),
        ("a\tb\nking sire\n", "line 2: give a term and its translation"),
        ("king\tb\nking\tc\n", "line 2: 'king' already has"),
        ("king\tb\nc\td\te\n", "line 2: 3 cells"),
        ("en\tsyr\nking\tܐ\n", "is for en and syr"),
    ],
)
def test_glossary_mistakes_name_their_line(text, message):
    with pytest.raises(UserError, match=message):
        parse_glossary(text, "g", "en", "fr")


def test_the_script_shows_which_column_is_the_source():
    assert parse_glossary("ܡܠܟܐ\tking", "g", "en", "syr") == {"king": "ܡܠܟܐ"}
    assert parse_glossary("ܡܠܟܐ\tking", "g", "got", "en") == {"ܡܠܟܐ": "king"}


def test_a_glossary_file_is_used(translate):
    assert translate("--glossary", "g.tsv", g_tsv="king\tsire", stdin="King").stdout == "Sire\n"


BOOK = r"""\id MRK King
\h Book
\c 1
\s1 House
\r (King 3:1)
\p
\v 1 King \add house\add* sea\f + \fr 1:1 \ft Gold \fq oil\f* wine.
\v 2-3 \wj King \+nd sea\+nd*\wj* gold \x - \xo 1:2 \xt King 1:1\x*
\q1 \w Sea|strong="H1"\w* \zaln-s |x="y"\*gold\zaln-e\*
\b
\q2 \qt-s |who="king"\*Oil~wine\qt-e\*
"""
TRANSLATED = r"""\id MRK King
\h Livre
\c 1
\s1 Maison
\r (King 3:1)
\p
\v 1 Roi \add maison\add* mer\f + \fr 1:1 \ft Or \fq Huile\f* vin.
\v 2-3 \wj Roi \+nd mer\+nd*\wj* or\x - \xo 1:2 \xt King 1:1\x*
\q1 Mer or
\b
\q2 \qt-s |who="king"\*Huile vin\qt-e\*
"""


def test_usfm_keeps_its_markers(translate):
    assert translate("a.usfm", a_usfm=BOOK.replace("\n", "\r\n")).stdout == TRANSLATED
    assert translate(stdin=BOOK).stdout == TRANSLATED
    assert "--read verses" in translate("a.usfm", "--confidence").stderr
    assert "MRK 1:1\tRoi maison mer vin.\n" in translate("a.usfm", "--read", "verses").stdout


def reversed_words(lines):
    def sentence(words):
        links = tuple((index, len(words) - 1 - index) for index in range(len(words)))
        source, target = ((*w[:1], *(f" {x}" for x in w[1:])) for w in (words, words[::-1]))
        return Sentence("", "".join(target), source, target, links)

    return [sentence(line.split()) for line in lines]


def test_a_style_follows_its_words_when_they_move():
    text = r"\v 1 a b \nd c\nd* d e f g"
    assert translate_usfm(text, "", list, reversed_words) == r"\v 1 g f e d \nd c\nd* b a"


def test_an_unclosed_note_is_named(translate):
    assert r"line 2: \f lacks its \f*" in translate(stdin="\\id MRK\n\\v 1 a \\f + b").stderr


_TAGS = ("v", "p", "f", "f*", "ft", "add", "add*", "x", "x*", "*", "ts", "qt-s", "")
_PIECES = [*(f"\\{tag}" for tag in _TAGS), "|", "1", "ab", "c", " ", " ", "\n"]


@given(st.lists(st.sampled_from(_PIECES), max_size=30).map("".join))
def test_any_usfm_keeps_every_marker_in_order_or_is_refused(text):
    try:
        result = translate_usfm(text, "", list, reversed_words)
    except UserError as error:
        assert "lacks its" in str(error)
    else:
        assert result.count("\\") == text.count("\\")
