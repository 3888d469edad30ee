import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import toy_corpus

from targman import Translator
from targman.errors import UserError
from targman.web import limits
from targman.web.models import Shelf

ASK = {"q": "King bread", "source": "en", "target": "syr"}
ANSWER = {"translatedText": "ܡܠܟܐ ܠܚܡܐ"}


def ask(client, **fields):
    return client.post("/translate", json=ASK | fields).json()


@pytest.mark.parametrize(
    "body",
    [
        {"json": ASK | {"api_key": "", "format": "text", "alternatives": 0}},
        {"data": ASK},
        {"params": ASK},
        {"files": {name: (None, value) for name, value in ASK.items()}},
        {
            "content": b"\xef\xbb\xbf" + json.dumps(ASK).encode(),
            "headers": {"content-type": "application/json"},
        },
        {"content": json.dumps(ASK)},
        {"json": ASK | {"source": "en-US", "target": "SYC"}},
    ],
)
def test_every_kind_of_body_gets_the_same_answer(client, body):
    assert client.post("/translate", **body).json() == ANSWER


def test_it_gives_what_the_command_line_gives(client, cli, folders):
    text = "King bread.\r\n\n  water | <s> &amp; Zebra\rwine\u2028oil\n" + "Sea field gold. " * 40
    printed = cli("translate", "-m", folders["phrases"], stdin=text.encode()).stdout
    assert ask(client, q=text)["translatedText"] + "\n" == printed


def test_a_list_gets_lists(client):
    assert ask(client, q=["king", "", "oil\nsea"]) == {"translatedText": ["ܡܠܟܐ", "", "ܡܫܚܐ\nܝܡܐ"]}
    for fields in ({"q": ["king", "oil"]}, {"q[]": ["king", "oil"]}):
        answer = client.post("/translate", data=ASK | {"q": []} | fields).json()
        assert answer == {"translatedText": ["ܡܠܟܐ", "ܡܫܚܐ"]}


def test_alternatives_are_other_whole_texts(client, folders):
    others = Translator.load(folders["phrases"]).explain(["King bread"], alternatives=2)
    expected = list(others[0].whole().alternatives)
    assert len(expected) == 2
    assert ask(client, alternatives=2) == ANSWER | {"alternatives": expected}
    batch = ask(client, q=["King bread\n", ""], alternatives="2")
    assert batch["alternatives"] == [[text + "\n" for text in expected], []]


def test_the_source_is_detected_among_those_that_reach_the_target(client):
    french = ask(client, q="roi pain", source="auto")
    assert french == ANSWER | {"detectedLanguage": {"confidence": 100.0, "language": "fr"}}
    english = ask(client, q=["king", "bread"], source="auto")
    assert [guess["language"] for guess in english["detectedLanguage"]] == ["en", "en"]


@pytest.mark.parametrize(
    ("text", "language"), [("king", "en"), ("le roi", "fr"), ("ܡܲܠܟܵܐ", "syr"), ("ⲛ̄ⲣⲣⲟ", "cop")]
)
def test_detect(client, text, language):
    assert client.post("/detect", data={"q": text}).json()[0]["language"] == language


def test_a_language_that_is_only_a_target_is_told_from_a_source(serving, folders):
    with serving(Shelf.load([folders["phrases"], folders["coptic"]])) as client:
        guesses = [client.post("/detect", data={"q": q}).json()[0] for q in ("king", "le roi")]
    assert [guess["language"] for guess in guesses] == ["en", "fr"]


def test_languages_and_settings(client):
    assert client.get("/languages").json() == [
        {"code": "en", "name": "English", "targets": ["syr"]},
        {"code": "syr", "name": "Syriac", "targets": []},
        {"code": "fr", "name": "French", "targets": ["syr"]},
        {"code": "cop", "name": "Coptic", "targets": ["fr"]},
    ]
    settings = client.get("/frontend/settings").json()
    assert settings["charLimit"] == limits.MAX_CHARACTERS
    assert settings["language"]["target"] == {"code": "syr", "name": "Syriac"}


def test_html_keeps_its_tags(client):
    page = '<p id="a>b">King <b>bread</b> oil</p>\n<script>king<b></script><i translate=no>sea</i>'
    assert ask(client, q=page, format="html")["translatedText"] == (
        page.replace("King <b>bread</b> oil", "ܡܠܟܐ <b>ܠܚܡܐ</b> ܡܫܚܐ")
    )


def test_a_glossary_is_honoured_or_refused(client):
    for glossary in ({"bread": "ܦܬܐ"}, "bread, ܦܬܐ\r\n"):
        assert ask(client, glossary=glossary) == {"translatedText": "ܡܠܟܐ ܦܬܐ"}
    assert "cannot honour" in ask(client, glossary={"bread": "ܦܬܐ"}, model="neural")["error"]


def test_the_servers_own_glossary_and_pointing(serving, folders, tmp_path, capsys):
    (tmp_path / "terms.tsv").write_text("bread\tܦܬܐ\n", encoding="utf-8")
    (tmp_path / "pointed.txt").write_text("ܡܲܠܟܵܐ ܦܸܬܵܐ\n", encoding="utf-8")
    paths = [folders["phrases"], folders["neural"]]
    with serving(Shelf.load(paths, tmp_path / "terms.tsv", tmp_path / "pointed.txt")) as client:
        assert ask(client) == {"translatedText": "ܡܲܠܟܵܐ ܦܸܬܵܐ"}
        assert ask(client, pointed=False) == {"translatedText": "ܡܠܟܐ ܦܬܐ"}
    assert "neural cannot honour a glossary" in capsys.readouterr().err
    with pytest.raises(UserError, match="cannot honour"):
        Shelf.load(paths[::-1], tmp_path / "terms.tsv")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"q": ""}, "Invalid request: missing q parameter"),
        ({"source": None}, "Invalid request: missing source parameter"),
        ({"target": ["syr"]}, "target parameter must be a string"),
        ({"q": ["a", 1]}, "a list of strings"),
        ({"q": "a" * 100_001}, "request (100001) exceeds text limit (100000)"),
        ({"q": ["a"] * 5001}, "request (5001) exceeds text limit (5000)"),
        ({"q": "\ud800"}, "not UTF-8"),
        ({"source": "../de"}, "../de is not supported"),
        ({"target": "cop"}, "Coptic (cop) is not available as a target language from English"),
        ({"format": "pdf"}, "pdf format is not supported"),
        ({"alternatives": "some"}, "alternatives parameter is not a number"),
        ({"alternatives": 11}, "alternatives parameter must be <= 10"),
        ({"model": "coptic"}, "coptic does not translate en into syr"),
        ({"model": "other"}, "the models are phrases, neural"),
        ({"version": "darby"}, "cannot write the version"),
        ({"glossary": {"a": 1}}, "must map terms"),
    ],
)
def test_a_bad_request_is_told_why(client, fields, message):
    response = client.post("/translate", content=json.dumps(ASK | fields))
    assert response.status_code == 400
    assert message in response.json()["error"]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/json", b"[1]"),
        ("application/json", b"{"),
        ("application/json", b"[" * 100_000),
        ("application/x-www-form-urlencoded", b"q=%ff&source=en&target=syr"),
        ("application/x-www-form-urlencoded", b"&" * 100_000),
        ("multipart/form-data", b"no boundary"),
        ("multipart/form-data; boundary=x", b"not parts"),
    ],
    ids=range(7),
)
def test_a_damaged_body_is_refused(client, kind, body):
    response = client.post("/translate", content=body, headers={"content-type": kind})
    assert (response.status_code, list(response.json())) == (400, ["error"])


def test_other_errors_have_the_same_shape(client):
    for response, status in [
        (client.get("/translate"), 405),
        (client.get("/docs"), 404),
        (client.post("/suggest"), 403),
    ]:
        assert (response.status_code, list(response.json())) == (status, ["error"])


def test_concurrent_clients_each_get_their_own_answer(client):
    def one(seed):
        english, _, syriac = zip(*random.Random(seed).sample(toy_corpus.WORDS, 5), strict=True)
        answer = ask(client, q=list(english), alternatives=seed % 2)
        return answer["translatedText"] == list(syriac)

    with ThreadPoolExecutor(25) as clients:
        assert all(clients.map(one, range(100)))
