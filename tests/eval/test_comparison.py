import json
import random
from xml.etree import ElementTree

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from targman.eval import charts, significance
from targman.eval.breakdown import by_frequency, by_group, by_length
from targman.eval.comparison import Comparison, System
from targman.eval.scorer import Scorer, score
from targman.eval.tables import Best, Table

DRAW = random.Random(5)
REFERENCE = [" ".join(DRAW.choices("abcdefgh", k=DRAW.randint(4, 24))) for _ in range(61)]


def damaged(rate):
    return [" ".join("x" if DRAW.random() < rate else w for w in s.split()) for s in REFERENCE]


OUTPUTS = {"base": damaged(0.3), "close": damaged(0.29), "better": damaged(0.1)}


def compare(outputs, references=(REFERENCE,), metrics=("bleu", "chrf")):
    systems = [System(name, lines) for name, lines in outputs.items()]
    return Comparison(Scorer(references, "fr", metrics), systems)


def test_intervals_and_p_values_equal_sacrebleus(monkeypatch):
    monkeypatch.setattr(significance, "_DRAWS_AT_ONCE", 61 * 7)
    metrics = {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF()}
    _, theirs = PairedTest(list(OUTPUTS.items()), metrics, [REFERENCE], "bs")()
    ours = compare(OUTPUTS)
    for name, label in (("bleu", "BLEU"), ("chrf", "chrF2")):
        for index, result in enumerate(theirs[label]):
            low, high = ours.interval(name, index)
            assert (high - low) / 2 == pytest.approx(result.ci, abs=1e-4)
            if index:
                assert ours.test(name, index).p == pytest.approx(result.p_value)
    assert [ours.test("bleu", index).significant for index in (1, 2)] == [False, True]


def test_a_system_does_not_differ_from_its_copy():
    test = compare({"a": OUTPUTS["base"], "b": OUTPUTS["base"]}).test("bleu", 1)
    assert (test.p, test.significant) == (1, False)


def test_the_best_ter_is_the_lowest_and_json_has_every_pair():
    comparison = compare(OUTPUTS, metrics=["ter"])
    assert [isinstance(row[1], Best) for row in comparison.table().rows] == [False, False, True]
    result = json.loads(json.dumps(comparison.to_json(), allow_nan=False))
    pairs = [(pair["system"], pair["other"]) for pair in result["pairs"]]
    assert pairs == [("close", "base"), ("better", "base"), ("better", "close")]
    assert result["pairs"][1]["high"] < 0


def test_a_group_scores_as_its_verses_do_alone():
    comparison = compare(OUTPUTS)
    books = by_group(comparison, "bleu", ["Ruth"] * 20 + ["Mark"] * 41)
    assert (books.groups, books.sizes) == (["Ruth", "Mark"], [20, 41])
    assert books.scores[2, 1] == score(OUTPUTS["better"][20:], [REFERENCE[20:]], "fr")["bleu"]
    lengths = by_length(comparison, "bleu")
    assert lengths.groups == ["1–9", "10–19", "20–29"]
    assert lengths.sizes[0] == sum(len(line.split()) < 10 for line in REFERENCE)


def test_word_accuracy_by_training_frequency():
    comparison = compare({"a": ["the the king", "new"]}, [["the king", "rare new"], ["the", ""]])
    groups, sizes, scores = by_frequency(comparison, ["the the the king"])
    assert (groups, sizes) == (["0", "1", "2–4"], [2, 1, 2])
    assert scores[0] == pytest.approx([200 * 1 / (1 + 2), 200 * 1 / (2 + 1), 200 * 2 / (4 + 2)])


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("text", "<b>|a_&%s\\  1 ± 2"),
        ("markdown", r"| \<b\>\|a\_\&%s\\ | **1 ± 2** |"),
        (
            "latex",
            r"\textless{}b\textgreater{}\textbar{}a\_\&\%s\textbackslash{} & \textbf{1 $\pm$",
        ),
        ("html", '&lt;b&gt;|a_&amp;%s\\</td><td class="number"><strong>1 ± 2</strong>'),
    ],
)
def test_cells_stay_text(style, expected):
    assert expected in Table(["A", "B"], [["<b>|a_&%s\\", Best("1 ±\n2")]]).render(style)


@pytest.mark.parametrize("values", [[0, 0], [3.5, 3.5], [-0.2, 0.004], [1, 35_000], [None, 1]])
def test_charts_are_well_formed_for_any_values_and_names(values):
    name, known = '<a href="x">&', [value for value in values if value is not None]
    for chart in (
        charts.line_chart(name, {name: list(enumerate(known))}, name, name),
        charts.bar_chart(name, [name, "b"], {name: values}, name, name),
        charts.interval_chart(name, {name: (known[0], known[0], known[-1])}),
        charts.heat_map(name, [name, "b"], {name: values}, 2),
    ):
        assert list(ElementTree.fromstring(chart).itertext()).count(name) >= 2
        assert "nan" not in chart
