import json

import pytest

TEST = """ref\tcop\tfr.a\tfr.b
RUT 1:1\tⲁ\tle roi dort ici\t
RUT 1:2\tⲃ\tun chien\tla reine lit, bien
"""
LINES = "le roi dort ici\nla reine lit, bien\n"


@pytest.fixture
def run(cli, tmp_path):
    def score(hypotheses, references, *options):
        (tmp_path / "hyp").write_bytes(hypotheses.encode())
        (tmp_path / "ref").write_bytes(references.encode())
        files = ("--hyp", tmp_path / "hyp", "--ref", tmp_path / "ref")
        return cli("score", "--lang", "fr", *files, *options)

    return score


@pytest.mark.parametrize(
    ("hypotheses", "references"),
    [
        (LINES, LINES),
        (LINES, TEST),
        ("\ufeff" + LINES.replace("\n", "\r\n") + "\r\n", LINES.strip()),
        (LINES, LINES + "\n\n"),
        ("ref\ttext\nRuth 1.2\tla reine lit, bien\nRUT 1:1\tle roi dort ici\n", TEST),
        ('Mine\n\nRef;Text\nRUT 1:1;le roi dort ici\nRUT 1:2;"la reine lit, bien"\n', TEST),
        (LINES, "en\tfr\nx\tle roi dort ici\ny\tla reine lit, bien\n"),
        ("oui, mais\n" + LINES, "oui, mais\n" + LINES),
    ],
)
def test_files_as_people_save_them(run, hypotheses, references):
    scores = json.loads(run(hypotheses, references, "--json").stdout)
    assert (scores["bleu"], scores["chrf"]) == pytest.approx((100, 100))
    assert scores["verses"] == 2 + hypotheses.startswith("oui")


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        ("a\n", LINES, "ref has 2"),
        (LINES + "a\n", TEST, "hyp has 3 lines"),
        ("", LINES, "hyp is empty"),
        (LINES, "", "ref is empty"),
        ("\n\n", "\n\n", "no French words"),
        ("ref\ttext\nRUT 1:2\ta\n", TEST, "lacks 1 of the 2 verses"),
        ("ref\ttext\nRUT 1:2\ta\nRUT 1:2\tb\n", TEST, "2 rows have the ref 'RUT 1:2'"),
        (LINES, "ref\ten\nRUT 1:1\ta\nRUT 1:2\tb\n", "no column for 'fr'"),
    ],
)
def test_mistakes_get_one_line(run, hypotheses, references, message):
    result = run(hypotheses, references)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr


def test_common_scores_the_shared_verses(run):
    result = run("ref\ttext\nRUT 1:1\tle roi dort ici\n", TEST, "--common", "--sentences")
    assert result.stdout == "ref\tbleu\tchrf\tchrf++\nRUT 1:1\t100.0\t100.0\t100.0\n"


def test_standard_input_and_the_multi_bleu_line(cli, tmp_path):
    (tmp_path / "ref").write_text(LINES)
    result = cli("score", "--lang", "fr", "--ref", tmp_path / "ref", "--multi-bleu", stdin=LINES)
    assert result.stdout == (
        "BLEU = 100.00, 100.0/100.0/100.0/100.0 (BP=1.000, ratio=1.000, hyp_len=8, ref_len=8)\n"
    )


@pytest.mark.parametrize(
    ("pair", "output", "bleu", "chrf"),
    [("cop-fr", "published-helsinki.tsv", 42.47, 59.83), ("en-syr", "thot.test.txt", 8.86, 38.19)],
)
def test_the_benchmarks_outputs(cli, shared, pair, output, bleu, chrf):
    folder = shared / "bench" / pair
    files = ("--hyp", folder / output, "--ref", folder / "test.tsv")
    result = cli("score", "--lang", pair.split("-")[1], *files, "--common", "--json")
    scores = json.loads(result.stdout)
    assert (round(scores["bleu"], 2), round(scores["chrf"], 2)) == (bleu, chrf)
