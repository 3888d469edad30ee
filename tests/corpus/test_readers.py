import contextlib
import struct
import zipfile
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.corpus.readers import archives, read_segments, read_verses
from targman.corpus.readers.numbered import parse_numbered
from targman.corpus.readers.treetagger import parse_treetagger
from targman.corpus.readers.usfm import parse_usfm
from targman.errors import UserError

RUTH = {"RUT 1:1": "Go now", "RUT 1:2": "with 300 men", "RUT 2:1": "Stay"}
USFM = r"""\id RUT a sample
\h Ruth
\c 1
\s Heading
\p
\v 1 \w Go|strong="H1"\w*\f + \ft a note\f* \zaln-s |x="y"\*now\zaln-e\*
\v 2 with\x - \xt Gen 1:1\x*
\s1 Inside a verse
\q1 \add 300\add* men
\c 2
\d A title
\v 1 Stay
"""
TREETAGGER = """<meta title="41_Mark_2" chapter="2">
<verse_n verse_n="3" translation="He said "so" &amp; went">
<norm_group norm_group="ⲛⲑⲉ">
<lb_n lb_n="1">
<norm pos="PREP" norm="ⲛ">
ⲛ̄
</norm>
<norm norm="ⲧ">
ⲑ
</lb_n>
</norm>
<note note="never text">
<norm norm="ϩⲉ">
ⲉ
</norm>
</norm_group>
</note>
<norm norm=".">
·
</norm>
</verse_n>
"""
CONLLU = """# newdoc id = besa:letter
# text_en = so
1-3\tⲛⲑⲉ\t_
1\tⲛ\t_
2\tⲧ\t_
2.1\t_\t_
3\tϩⲉ\t_
4\t.\t_
"""


@pytest.fixture
def read(tmp_path):
    def run(name, text, language="en", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return {str(ref): text for ref, text in read_verses(tmp_path / name, language, **options)}

    return run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.usfm", USFM),
        ("a.txt", "\ufeff" + USFM.replace("\n", "\r\n")),
        ("Ruth_A.txt", "Chapter 1\n\n1 Go\nnow\n\nA heading\n\n2 with\n300 men\nChapter 2\n1 Stay"),
        ("a.txt", "The Book of Ruth\n1. Go now\n2. with 300 men\n1. Stay\n"),
        ("a.txt", "Ruth 1\n1 Go now\n2 with 300 men\nRuth 2\n1 Stay\n"),
        ("a.txt", "Ruth 1:1\tGo now\nRUT 1:2 with\n300 men\nRuth 2.1 Stay"),
        ("ruth.txt", "1:1 Go now\n1:2 with 300 men\n2:1 Stay"),
        ("a.csv", "Verse_ID,English_text\nRuth 1.1,Go now\nRuth 1.2,with 300 men\nRuth 2.1,Stay"),
        ("a.csv", "book;chapter;verse;text\nRuth;1;1;Go now\nRuth;1;2;with 300 men\nRuth;2;1;Stay"),
        ("a.tsv", "ref\tfr\ten\nRUT 1:1\tx\tGo now\nRUT 1:2\ty\twith 300 men\nRUT 2:1\tz\tStay"),
    ],
    ids=range(10),
)
def test_one_text_in_many_forms(read, name, text):
    assert read(name, text) == RUTH


def test_verse_numbers_inside_a_paragraph(read):
    verses = read(
        "a.txt", "Chapter 3\n1 Go 2 with 7 men 3 and\nstay 4 here\n5 for 6 days", book="rut"
    )
    assert list(verses.values()) == ["Go", "with 7 men", "and stay", "here", "for 6 days"]


def test_lines_without_numbers_keep_their_places(read):
    assert read("a.en", "12 men came\n\nRuth\n") == {"1": "12 men came", "2": "", "3": "Ruth"}


def test_usfm_bridges_and_faults(read):
    assert read("a.sfm", "\\c 1\n\\v 1-2 a\n", book="RUT") == {"RUT 1:1-2": "a"}
    with pytest.raises(UserError, match=r"a.sfm, line 3: \\v has no number"):
        read("a.sfm", "\\id RUT\n\\c 1\n\\v text\n")


def test_treetagger_as_groups_words_and_english(read):
    assert read("a.tt", TREETAGGER, "cop") == {"MRK 2:3": "ⲛⲑⲉ ."}
    assert read("a.tt", TREETAGGER, "cop", words=True) == {"MRK 2:3": "ⲛ ⲧ ϩⲉ ."}
    assert read("a.tt", TREETAGGER, "en") == {"MRK 2:3": 'He said "so" & went'}


def test_conllu_as_groups_words_and_english(read):
    assert read("a.conllu", CONLLU, "cop") == {"letter 1:1": "ⲛⲑⲉ ."}
    assert read("a.conllu", CONLLU, "cop", words=True) == {"letter 1:1": "ⲛ ⲧ ϩⲉ ."}
    assert read("a.conllu", CONLLU, "en") == {"letter 1:1": "so"}


def test_tmx_without_notes_or_codes(read):
    unit = '<tu><note>n</note><tuv xml:lang="EN-GB"><seg>a <ph>x</ph><hi>b</hi></seg></tuv></tu>'
    assert read("a.tmx", f"<tmx><body>{unit}</body></tmx>") == {"1": "a b"}


def entity_bomb():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE tmx [<!ENTITY e0 "text">{entities}]><tmx>&e10;</tmx>'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tmx", "<tmx>\n<tu></tmx>", "line 2: not well-formed"),
        ("a.tmx", "<a>" * 200, "nest past the limit"),
        ("a.tmx", entity_bomb(), "not well-formed"),
        ("a.zip", "PK", "a damaged zip"),
        ("a.docx", "PK", "not read"),
        ("a.txt", "\n", "no en text found"),
        ("a.csv", "a b,c d\n", "start the file with the header"),
        ("a.tsv", "ref\tsyr\nRUT 1:1\tܐ\n", "no column for 'en'"),
        ("a.conllu", "words\n", "line 1: expected an id"),
    ],
    ids=range(9),
)
def test_bad_files_are_named(read, name, text, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(name, text)


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_zips_nest_and_name_their_members(tmp_path, monkeypatch):
    inner = write_zip(tmp_path / "i.zip", {"10.sfm": USFM, "9.sfm": "\\id GEN\n\\v 1 a"})
    outer = write_zip(tmp_path / "o.zip", {"d/i.zip": inner.read_bytes(), "README.txt": "1 a\n2 b"})
    assert [verse.ref.book for verse in read_verses(outer, "en")] == ["GEN", "RUT", "RUT", "RUT"]
    assert len(read_verses(outer, "en", "Genesis")) == 1
    with pytest.raises(UserError, match=r"b\.zip/d/a\.txt, line 1: not UTF-8"):
        read_verses(write_zip(tmp_path / "b.zip", {"d/a.txt": b"\xff"}), "en")
    monkeypatch.setattr(archives, "MAX_EXPANDED_BYTES", 100)
    with pytest.raises(UserError, match="expands past the limit"):
        read_verses(outer, "en")


def sword_module(path, text, path_line="./m/"):
    """Matthew 1:1-2 linked to one entry."""
    data = text.encode()
    index = bytes(40) + struct.pack("<IIH", 0, 0, len(data)) * 2
    block = zlib.compress(data)
    conf = f"[M]\nDataPath={path_line}\nModDrv=zText\nEncoding=UTF-8\n"
    table = struct.pack("<III", 0, len(block), len(data))
    members = {"mods.d/m.conf": conf, "m/nt.bzv": index, "m/nt.bzs": table, "m/nt.bzz": block}
    return write_zip(path, members)


def test_sword_without_notes_or_titles(tmp_path):
    text = "<title>T</title>*<w>Go</w><note>n</note>now<RF>n<Rf>, <l/>&amp; stay"
    (verse,) = read_verses(sword_module(tmp_path / "m.zip", text), "en")
    assert (str(verse.ref), verse.text) == ("MAT 1:1-2", "Go now, & stay")
    with pytest.raises(UserError, match="DataPath leads out"):
        read_verses(sword_module(tmp_path / "m.zip", text, "../.."), "en")


def soup(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=30).map("".join)


@given(soup(*TREETAGGER.splitlines(keepends=True), "<verse", '<chapter chapter="x">\n', '"'))
def test_any_sgml_gives_segments(text):
    assert all(segment.groups for segment in parse_treetagger(text, "doc"))


@given(
    soup("\\id RUT ", "\\c 1 ", "\\v 2 ", "\\v ", "\\f + ", "\\f*", "\\w ", "|x\\w*", "\\s ", "a ")
)
def test_any_usfm_gives_plain_verses_or_an_error(text):
    with contextlib.suppress(UserError):
        assert not any("\\" in verse.text for verse in parse_usfm(text, Path("a")))


@given(
    st.lists(st.lists(soup("word ", "ܡܠܬܐ\n", "so\n77 more "), min_size=2, max_size=5), min_size=1)
)
def test_wrapped_numbered_text_reads_back(chapters):
    text, expected = "", []
    for chapter, verses in enumerate(chapters, 1):
        text += f"Chapter {chapter}\n"
        for number, words in enumerate(verses, 1):
            text += f"{number} start {words[:40].rsplit(' ', 1)[0]} end\n"
            expected.append((chapter, number))
    assert [verse.ref[1:3] for verse in parse_numbered(text, Path("Ruth.txt"))] == expected


def test_real_scriptorium_formats_agree(shared):
    def groups(path):
        return [group for segment in read_segments(path) for group in segment.groups]

    formats = shared / "formats"
    letter = formats / "tt-v6" / "on_lack_of_food"
    assert groups(letter.with_suffix(".tt")) == groups(letter.with_suffix(".conllu"))
    mark = read_verses(formats / "paula-2016" / "Mark_16", "en")
    assert [str(verse.ref) for verse in mark] == [f"MRK 16:{n}" for n in range(1, 21)]
    assert groups(formats / "paula-2016" / "Mark_16")[1].words == ("ⲛⲧⲉⲣⲉ", "ⲡ", "ⲥⲁⲃⲃⲁⲧⲟⲛ")
    assert groups(formats / "paula-current")[2].words == ("ⲛⲧⲟⲕ",)  # three tokens, one word


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "language", "count"),
    [
        ("peshitta-ot", "syr", 31_341),
        ("CopSahidica.zip", "cop", 7946),
        ("segond.zip", "fr", 31_102),
    ],
)
def test_real_sources_are_whole_and_plain(shared, name, language, count):
    verses = read_verses(shared / "sources" / name, language)
    assert len(verses) == count
    assert not set("".join(verse.text for verse in verses)) & set("\\<>|*")
