"""The table of the Syriac paper's six models (Sliwa and Hassani), on our data."""

from collections.abc import Sequence

from targman.eval.scorer import Scorer
from targman.eval.tables import Table
from targman.experiment.runs import Result, Run

# Word-level BLEU as the paper reports it, on its authors' corpus.
PAPER_BLEU = {
    "model1": 22.54,
    "model2": 21.76,
    "model3": 19.85,
    "model4": 17.81,
    "model5": 23.54,
    "model6": 22.63,
}

_HEADER = (
    *("Model", "Test set", "Split", "Pairs", "Tested", "LM", "Merges", "Distortion", "OSM"),
    *("BLEU", "1-gram", "2-gram", "3-gram", "4-gram", "chrF", "Common", "Subword", "Paper"),
)
_NOTES = (
    "BLEU, precisions and chrF are on each row's own test set: compare only rows that share one.",
    "Common: BLEU on the {common:,} verses that are in every test set.",
    "Subword: BLEU on subwords, a diagnostic that depends on the merges.",
    "Paper: the published BLEU for English to Syriac, on different data.",
)


def six_model_table(runs: Sequence[Run]) -> Table:
    """Finish the six runs, which are in the paper's order, and tabulate them."""
    results = [run.result() for run in runs]
    smallest = min((result.test for result in results), key=lambda test: len(test.sources))
    common = Scorer(list(smallest.targets.values()), smallest.target, ["bleu"])
    rows = []
    for run, result, paper in zip(runs, results, PAPER_BLEU.values(), strict=True):
        translations = dict(zip(result.test.sources, result.hypotheses, strict=True))
        shared = common.score([translations[source] for source in smallest.sources])["bleu"]
        scores = result.scores
        rows.append([
            *_setup(run, result),
            f"{scores['bleu']:.2f}",
            *(f"{value:.1f}" for value in (*scores["precisions"], scores["chrf"])),
            *(f"{value:.2f}" for value in (shared, scores["subword_bleu"], paper)),
        ])  # fmt: skip
    notes = [note.format(common=len(smallest.sources)) for note in _NOTES]
    return Table(_HEADER, rows, notes, labels=2)


def _setup(run: Run, result: Result) -> list[str]:
    settings = result.manifest.recipe["settings"]
    return [
        run.recipe.name,
        result.scores["test_set"][:8],
        f"{run.ratio}/{100 - run.ratio}",
        f"{result.manifest.data['pairs']:,}",
        f"{result.scores['verses']:,}",
        str(settings.get("lm_order", "-")),
        f"{run.recipe.target.merges:,}",
        str(settings.get("distortion_limit", "-")),
        "yes" if settings.get("osm") else "no",
    ]
