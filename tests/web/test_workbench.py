import subprocess
import sys
import unicodedata

import pytest
import toy_corpus
from hypothesis import given
from hypothesis import strategies as st

from targman.corpus.table import read_corpus
from targman.experiment.translation import Sentence
from targman.text.keyboards import get_keyboard
from targman.text.profile import get_profile
from targman.web import server
from targman.web.tracing import traced, written_words


def read(client, name, text):
    data = text.encode() if isinstance(text, str) else text
    return client.post("/api/read", params={"name": name, "language": "en"}, content=data).json()


def export(client, rows, path):
    fields = {"source": "en", "target": "syr", "format": path.suffix[1:], "rows": rows}
    path.write_bytes(client.post("/api/export", json=fields).raise_for_status().content)
    return path


def test_a_verse_is_explained_in_the_words_that_were_written(client):
    fields = {"model": "coptic", "q": ["Ⲣ̄ⲣⲟ, ⲟ[ⲉⲓ]ⲕ ⲍⲍ"], "similar": 2}
    [line] = client.post("/api/explain", json=fields).json()
    assert "".join(line["source_words"]) == fields["q"][0]
    linked = [(line["source_words"][i].strip(), line["words"][j].strip()) for i, j in line["links"]]
    assert linked[:4] == [("Ⲣ̄ⲣⲟ", "Roi"), ("ⲟ", "pain"), ("ⲉⲓ", "pain"), ("ⲕ", "pain")]
    assert [line["source_words"][index] for index in line["unknown"]] == [" ⲍⲍ"]
    assert len(line["similar"]) == 2


@pytest.mark.parametrize(
    ("language", "source", "read_as", "expected"),
    [
        ("en", "David's son", ["David", "'s", " son"], ["David'", "s", "son"]),
        ("cop", "ϣⲁϫⲉ · ⲓ̅ⲥ̅ ϯ", ["shaje", " ·", " iesous", " ti"], ["ϣⲁϫⲉ", "", "ⲓ̅ⲥ̅", "ϯ"]),
        ("syr", "ܒܲܪ-ܐ݇ܢܵܫܵܐ܀ ܗ̄ܘ", ["ܒܪ", " ܐܢܫܐ", " ܗܘ"], ["ܒܲܪ", "ܐ݇ܢܵܫܵܐ", "ܗ̄ܘ"]),
    ],
)
def test_normalised_and_romanised_words_are_traced(language, source, read_as, expected):
    links = tuple((index, index) for index in range(len(read_as)))
    line = traced(Sentence(source, "", tuple(read_as), links=links), get_profile(language))
    origins = ["".join(line.source_words[i] for i, j in line.links if j == n) for n, _ in links]
    assert [origin.strip() for origin in origins] == expected


@given(st.text())
def test_written_words_lose_nothing(text):
    assert "".join(written_words(text)) == text.strip()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Text", "RUT\xa01:1\xa0King bread\n\nRUT 1:2\tSea\n"),
        ("a.csv", "\ufeffRef;Text\r\nRUT 1:1;King bread\r\nRUT 1:2;Sea\r\n"),
        ("../../a.usfm", "\\id RUT\n\\c 1\n\\v 1 King bread\n\\v 2 Sea\n"),
    ],
)
def test_documents_keep_their_refs(client, name, text):
    assert read(client, name, text) == [
        {"ref": "RUT 1:1", "text": "King bread"},
        {"ref": "RUT 1:2", "text": "Sea"},
    ]


def test_a_ref_needs_a_book_or_a_tab(client):
    assert read(client, "Text", "At 3:15 he came\nHomily 2.4\tHe left") == [
        {"ref": "", "text": "At 3:15 he came"},
        {"ref": "Homily 2.4", "text": "He left"},
    ]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", "é".encode("latin-1"), "a.txt, line 1: not UTF-8"),
        ("a.txt", b" \n", "a.txt: it has no text"),
        ("ܐ" * 200 + ".docx", b"PK", "ܐ" * 55 + ".docx: .docx files are not read"),
        ("a.conf", b"DataPath=./", "a.conf: a SWORD module"),
        ("a.txt", b"a\n" * 100_001, "a.txt: over the limit of 100,000 lines"),
    ],
    ids=range(5),
)
def test_a_bad_document_is_named_without_a_server_path(client, name, data, message):
    assert read(client, name, data)["error"].startswith(message)


@pytest.mark.parametrize("suffix", ["tsv", "tmx"])
def test_awkward_rows_survive_export(client, tmp_path, suffix):
    rows = [
        ["RUT 1:1", '"King" <b> &\tbread', "ܡܲܠܟܵܐ\nܠܚܡܐ"],
        ["RUT 1:1", "King, corrected", "ܡܠܟܐ"],
        ["", "Sea", "ܝܡܐ"],
        ["RUT 1:3", "Not translated", " "],
    ]
    corpus = read_corpus(export(client, rows, tmp_path / f"mine.{suffix}"))
    assert corpus.columns == {
        "en": ['"King" <b> & bread', "King, corrected", "Sea"],
        "syr": [unicodedata.normalize("NFC", "ܡܲܠܟܵܐ ܠܚܡܐ"), "ܡܠܟܐ", "ܝܡܐ"],
    }
    assert corpus.refs[0] == "RUT 1:1"
    assert len(set(corpus.refs) - {""}) == 3


@pytest.mark.parametrize("suffix", ["tsv", "tmx"])
def test_an_export_feeds_the_next_training(client, cli, folders, tmp_path, suffix):
    table = [line.split("\t") for line in toy_corpus.corpus_text(40, seed=2).splitlines()[1:]]
    rows = [[ref * (n % 2), en, syr] for n, (ref, en, _, syr) in enumerate(table)]
    mine = export(client, rows, tmp_path / f"mine.{suffix}")
    recipe = folders["phrases"].with_name("toy.toml")
    pair = ("--src", "en", "--tgt", "syr")
    assert cli("train", recipe, *pair, "--train", mine, "-o", tmp_path / "model").exit_code == 0
    result = cli("corpus", "build", f"en={mine}", f"syr={mine}", "-o", tmp_path / "corpus.tsv")
    assert result.exit_code == 0, result.output
    assert set(read_corpus(tmp_path / "corpus.tsv").rows()) == set(read_corpus(mine).rows())


def test_an_export_corrects_and_extends_a_larger_corpus(client, cli, folders, tmp_path):
    large, out = folders["phrases"].with_name("corpus.tsv"), tmp_path / "larger.tsv"
    rows = [["GEN 1:2", "King oil", "ܡܠܟܐ ܡܫܚܐ"], ["", "Sea gold", "ܝܡܐ ܕܗܒܐ"]]
    mine = export(client, rows, tmp_path / "mine.tsv")
    texts = [f"{language}={path}" for language in ("en", "syr") for path in (mine, large)]
    assert cli("corpus", "build", *texts, "-o", out).exit_code == 0
    assert set(read_corpus(mine).rows()) <= set(read_corpus(out).rows())
    assert len(read_corpus(out)) > 390


@pytest.mark.parametrize("fields", [{"rows": []}, {"rows": [["a", "b"]]}, {"format": "../x"}])
def test_a_bad_export_is_refused(client, fields):
    good = {"source": "en", "target": "syr", "rows": [["", "a", "b"]]}
    assert client.post("/api/export", json=good | fields).status_code == 400


@pytest.mark.parametrize(("language", "letters"), [("syc", 22), ("cop", 31)])
def test_a_keyboard_has_each_letter_and_latin_key_once(language, letters):
    groups = get_keyboard(language).groups
    keys = [key for group in groups.values() for key in group]
    latin = [key.latin for key in keys if key.latin]
    assert len({key.text for key in groups["Letters"] if key.text.isalpha()}) == letters
    assert (len({key.text for key in keys}), len(set(latin))) == (len(keys), len(latin))
    assert get_keyboard("en") is None


def test_serve_names_a_busy_port_and_a_missing_model(cli, tmp_path):
    with server.listen("127.0.0.1", 0) as taken:
        result = cli("serve", "-m", tmp_path, "--port", taken.getsockname()[1])
    assert (result.exit_code, "another --port" in result.stderr) == (1, True)
    assert "not a model" in cli("serve", "-m", tmp_path, "--port", 0).stderr


@pytest.mark.heavy
def test_libretranslatepy_gets_what_the_command_line_gives(cli, tmp_path, unavailable):
    """The real command, the real phrase-based engine and the unchanged client."""
    try:
        from libretranslatepy import LibreTranslateAPI
    except ImportError:
        unavailable("needs the checks extra")
    assert cli("demo", "--work", tmp_path).exit_code == 0
    model = next(tmp_path.glob("*/*/models/demo"))
    test = read_corpus(model.parents[1] / "data" / "test.tsv")
    source, target = test.languages
    lines = [*test.columns[source][:40], "An unseen ܡܠܬܐ & a + sign, 100%."]
    printed = cli("translate", "-m", model, stdin="\n".join(lines)).stdout.splitlines()
    command = [sys.executable, "-m", "targman.cli", "serve", "-m", model, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            api = LibreTranslateAPI(address, api_key="ignored")
            assert [api.translate(line, source, target) for line in lines] == printed
            assert api.translate("\n".join(lines), "auto", target).split("\n") == printed
            assert [language["code"] for language in api.languages()] == [source, target]
            assert api.detect(printed[0])[0]["language"] == target
        finally:
            process.terminate()
    assert process.returncode == 0
