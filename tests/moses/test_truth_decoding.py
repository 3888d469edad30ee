"""`targman moses decode` against what the Moses decoder wrote."""

import re

import pytest
from phrase_samples import lines_of


@pytest.fixture
def decode(shared, cli, tmp_path):
    """Decode a case's input. Returns its folder, the translations and the n-best list."""

    def run(case, n_best=1, source="to-translate.txt"):
        folder, listing = shared / "moses-truth" / case, tmp_path / "n-best"
        arguments = "-f", folder / "moses.ini", "--n-best-list", listing, n_best
        result = cli("moses", "decode", *arguments, stdin=(folder / source).read_bytes())
        assert result.exit_code == 0, result.output
        return folder, result.stdout.splitlines(), [parse(line) for line in lines_of(listing)]

    return run


def parse(line):
    number, text, features, total = (field.strip() for field in line.split("|||")[:4])
    named = re.findall(r"(\S+)= ([-\d.e ]+)(?: |$)", features)
    values = {name: [float(value) for value in row.split()] for name, row in named}
    return int(number), text, values, float(total)


def listed(folder, pattern):
    return re.findall(pattern, "\n".join(lines_of(folder / "expected.txt")), re.MULTILINE)


@pytest.mark.parametrize("case", ["decode-lexreorder", "decode-early-distortion-nbest"])
def test_translations_and_totals(decode, case):
    folder, translations, best = decode(case)
    assert translations == listed(folder, r"^TRANSLATION_\d+=(.*)")
    assert len(translations) == 5
    totals = [float(total) for total in listed(folder, r"^SCORE_\d+ = (.*)")]
    assert [total for *_, total in best] == pytest.approx(totals, abs=2e-3, rel=1e-5)


def test_n_best_lists_hold_the_distinct_translations_of_moses(decode):
    folder, _, ours = decode("decode-early-distortion-nbest", 50)
    totals = {(number, text): total for number, text, _, total in ours}
    assert len(totals) == len(ours)
    theirs = {}
    for number, line in listed(folder, r"^TRANSLATION_(\d+)_NBEST_\d+=(.*)"):
        number, text, _, total = parse(f"{number} ||| {line}")
        theirs.setdefault((number, text), total)
    assert len(theirs) > 25
    assert {key: totals.get(key) for key in theirs} == pytest.approx(theirs, abs=2e-3)


def test_every_feature_with_cube_pruning_and_the_old_ini_syntax(decode):
    folder, _, ours = decode("decode-cube-features")
    theirs = [parse(line) for line in listed(folder, r"^\d+ \|\|\|.*")]
    assert len(theirs) == 10
    renamed = {"KENLM0": "LM0", "PhraseDictionaryCompact0": "TranslationModel0"}
    for (_, text, values, total), (_, true_text, true_values, true_total) in zip(
        ours, theirs, strict=True
    ):
        assert (text, total) == (true_text, pytest.approx(true_total, abs=2e-3))
        for name, row in true_values.items():
            assert values[renamed.get(name, name)] == pytest.approx(row, abs=2e-3)


def test_a_model_from_train_model_perl(decode):
    folder, translations, best = decode("pipeline-fr-en", source="test-data.fr")
    assert translations == lines_of(folder / "translated.en")
    assert best[0][3] == pytest.approx(-405.275, abs=2e-3)
