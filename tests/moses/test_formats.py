"""Moses' files as users have them: moved, resaved, damaged or beyond what is embedded."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from targman.errors import UserError
from targman.moses.decode import MosesModel
from targman.moses.escape import escape, unescape

FILES = {
    "moses.ini": """# synthetic
[distortion-limit]
3
[stack]
10
[feature]
UnknownWordPenalty
WordPenalty
Distortion
PhraseDictionaryMemory name=T num-features=1 path=/elsewhere/table
LexicalReordering type=wbe-msd-bidirectional-fe-allff path=turns
KENLM name=L factor=0 path=lm
[weight]
WordPenalty0= 0
Distortion0= 0.1
T= 1
LexicalReordering0= 1 1 1 1 1 1
L= 1
""",
    "table": "a ||| x ||| 0.9 ||| 0-0\na ||| z ||| 0.1 ||| 0-0\nb ||| y ||| 1 ||| 0-0\n",
    "turns": "a ||| x ||| 0.4 0.4 0.2 0.4 0.4 0.2\n",
    "lm": "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n"
    "-1\t<s>\t-1\n-1\t</s>\n-1\tx\t-1\n-1\ty\t-1\n"
    "\n\\2-grams:\n-0.1\t<s> y\n-0.1\ty x\n\n\\end\\\n",
}


def translate(folder, changes=None, encode=str.encode):
    for name, text in (FILES | (changes or {})).items():
        (folder / name).write_bytes(encode(text))
    return [found[0].text for found in MosesModel(folder / "moses.ini").decode(["a  b", "", "c"])]


@given(st.text(st.sampled_from("a &|<>'\"[];#1amp")))
def test_escaping_is_reversible_and_leaves_no_syntax(text):
    assert unescape(escape(text)) == text
    assert not set(escape(text)) & set("|<>[]")


@pytest.mark.parametrize(
    "encode", [str.encode, lambda t: t.replace("\n", "\r\n\r\n").encode("utf-8-sig")]
)
def test_a_moved_model_decodes_however_it_was_saved(tmp_path, encode):
    assert translate(tmp_path, encode=encode) == ["y x", "", "c"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("moses.ini", "T= 1", "", "no line for T"),
        ("moses.ini", "T= 1", "T= 1 1", "table, line 1: expected 2 probabilities"),
        ("moses.ini", "L= 1", "L= one", "expected numbers"),
        ("moses.ini", "factor=0", "factor=1", "factored"),
        ("moses.ini", "wbe-msd", "hier-mslr", "only msd-bidirectional-fe"),
        ("moses.ini", "Distortion\n", "Generation\n", "Generation needs Moses"),
        ("moses.ini", "path=lm", "path=gone", "needs gone"),
        ("table", "0-0\nb", "0-7\nb", "line 2: '0-7' is not a link"),
        ("lm", "-0.1\ty x\n", "", "cut short"),
        ("lm", "<s> y", "q y", "line 12: the start of this n-gram"),
        ("lm", FILES["lm"], "mmap lm format version 5\n", "not an ARPA"),
    ],
)
def test_a_fault_is_named(tmp_path, name, old, new, message):
    with pytest.raises(UserError, match=message):
        translate(tmp_path, {name: FILES[name].replace(old, new)})


def test_a_truncated_gzip_table_is_named(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(FILES["table"].encode())[:-12])
    with pytest.raises(UserError, match="damaged gzip"):
        translate(tmp_path, {"moses.ini": FILES["moses.ini"].replace("/table", "/cut")})


SCRAPS = [
    "",
    " ",
    "\n",
    "\t",
    "|||",
    "-",
    "=",
    "0",
    "9",
    "-1",
    "nan",
    "inf",
    "1e99",
    "²",
    "[",
    "\\",
    "<s>",
]


@settings(max_examples=200)
@given(st.sampled_from(sorted(FILES)), st.floats(0, 1), st.integers(0, 25), st.sampled_from(SCRAPS))
def test_any_damage_gives_a_translation_or_a_message(tmp_path_factory, name, place, cut, scrap):
    text, at = FILES[name], int(place * len(FILES[name]))
    try:
        lines = translate(
            tmp_path_factory.getbasetemp(), {name: text[:at] + scrap + text[at + cut :]}
        )
    except UserError as error:
        assert "\n" not in str(error)
    else:
        assert lines[1:] == ["", "c"]
