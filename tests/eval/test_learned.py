"""The learned metrics and WordNet against the original packages."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from targman.errors import UserError
from targman.eval.learned.bertscore import MODEL
from targman.eval.learned.comet import comet_python
from targman.eval.scorer import Scorer, score
from targman.eval.wordnet import load_wordnet

SOURCES = ["the king sleeps", "a dog sees the great city", "the queen reads", "long " * 30]
GIVEN = ["le roi dort", "un chien voit la ville", "la reine lit ⲛⲟⲩⲧⲉ", "le roi voit " * 12]
WANTED = ["le roi dort", "le chien regarde la grande ville", "la reine lit", "un chien dort " * 20]
GIVEN, WANTED, SOURCES = ([line.strip() for line in lines] for lines in (GIVEN, WANTED, SOURCES))
COPTIC = ["ⲡⲣⲣⲟ ⲛⲕⲟⲧⲕ"] * 4


@pytest.fixture(scope="module")
def peers(tmp_path_factory, unavailable):
    """A folder of tiny checkpoints, and the original packages' scores."""
    try:
        python = comet_python()
    except UserError:
        python = None
    if python is None or not (python.parents[1] / "peers").exists():
        unavailable("needs make install-metric-peers")
    folder = tmp_path_factory.mktemp("peers")
    request = json.dumps([str(folder), MODEL, SOURCES, GIVEN, WANTED]).encode()
    script = Path(__file__).with_name("peer_metrics.py")
    subprocess.run([python, "-I", script], input=request, check=True, cwd=folder)
    return folder, json.loads((folder / "scores.json").read_text())


def verse_scores(request, given=GIVEN, references=(WANTED,), sources=SOURCES):
    scorer = Scorer(references, "fr", [request], sources=sources)
    ((name, metric),) = scorer.metrics.items()
    return metric.verse_values(scorer.statistics({"x": given})[name][0]).tolist()


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("request_", "peer"),
    [
        ("bertscore", "bertscore"),
        ("comet={}/comet", "comet"),
        ("comet-paper={}/comet", "comet-paper"),
        ("bleurt={}/bleurt-20", "bleurt-20"),
        ("bleurt-paper={}/bleurt-bert", "bleurt-bert"),
    ],
)
def test_scores_equal_the_original_packages(peers, request_, peer):
    folder, theirs = peers
    assert len(set(theirs[peer])) == len(GIVEN)
    assert verse_scores(request_.format(folder)) == pytest.approx(theirs[peer], abs=1e-4)
    assert verse_scores(request_.format(folder), ["", *GIVEN[1:]])[0] == 0


@pytest.mark.heavy
def test_bertscore_takes_the_best_reference_and_the_paper_the_mean(peers):
    theirs = peers[1]["bertscore"]
    assert verse_scores("bertscore", references=[WANTED, GIVEN]) == pytest.approx([1] * 4)
    mean = verse_scores("bertscore-paper", references=[WANTED, GIVEN])
    assert mean == pytest.approx([(1 + value) / 2 for value in theirs], abs=1e-4)


@pytest.mark.heavy
@pytest.mark.parametrize("request_", ["bertscore", "comet-paper={}/comet", "bleurt={}/bleurt-20"])
@pytest.mark.parametrize(("lines", "language"), [(COPTIC, "cop"), (["ܡܠܟܐ ܪܒܐ ܚܙܐ"], "syr")])
def test_a_script_of_unknown_tokens_is_refused(peers, request_, lines, language):
    with pytest.raises(UserError, match=r"cannot read the references.*use chrf"):
        score(lines, [lines], language, [request_.format(peers[0])])


@pytest.mark.heavy
@pytest.mark.parametrize("sources", [COPTIC, None])
def test_comet_needs_a_source_that_it_can_read(peers, sources):
    with pytest.raises(UserError, match="use comet-paper"):
        verse_scores(f"comet={peers[0]}/comet", sources=sources)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("bleurt={}/comet", "not a PyTorch BLEURT checkpoint"),
        ("bleurt={}/nowhere", "is not a folder and cannot be fetched"),
        ("bertscore={}/comet/encoder", "has no layer 9"),
        ("comet={}/bleurt-20", "COMET failed .*Invalid checkpoint path"),
    ],
)
def test_a_wrong_checkpoint_is_named(peers, request_, message):
    with pytest.raises(UserError, match=message):
        verse_scores(request_.format(peers[0]))


@pytest.mark.parametrize(
    ("metric", "mend"),
    [
        ("bertscore", r"\.\[metrics\]"),
        ("bleurt", r"\.\[metrics\]"),
        ("comet", "make install-comet"),
    ],
)
def test_a_metric_that_cannot_run_says_how_to_install_it(monkeypatch, tmp_path, metric, mend):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setenv("TARGMAN_COMET_PYTHON", str(tmp_path / "python"))
    with pytest.raises(UserError, match=mend):
        score(["a"], [["a"]], "fr", [metric])


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore:The multilingual functions")
def test_english_meteor_equals_nltks_with_the_real_wordnet(
    shared, tmp_path, monkeypatch, unavailable
):
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader
    from nltk.translate.meteor_score import single_meteor_score

    if not Path("/usr/share/wordnet/index.noun").exists():
        unavailable("needs Debian's wordnet-base")
    folder = shutil.copytree("/usr/share/wordnet", tmp_path / "wordnet", symlinks=True)
    (folder / "lexnames").write_text("".join(f"{n:02} file{n} 0\n" for n in range(45)))
    monkeypatch.setenv("WNSEARCHDIR", str(folder))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(WordNetCorpusReader, "map_wn", lambda self: None)
    wordnet = WordNetCorpusReader(str(folder), None)
    rows = (shared / "bench/en-syr/test.tsv").read_text().splitlines()[1:302]
    lines = [row.split("\t")[1] for row in rows]
    theirs = [
        single_meteor_score(b.split(), a.split(), wordnet=wordnet)
        for a, b in zip(lines[1:], lines[:-1], strict=True)
    ]
    scorer = Scorer([lines[:-1]], "en", ["meteor"], tokenizer="none")
    assert scorer.score(lines[1:])["meteor"] == pytest.approx(sum(theirs) / len(theirs))
    assert {"goose", "bozo"} <= load_wordnet().synonyms("geese")
