"""One system's scores, for reading."""

from typing import Any

from targman.eval.bleu import Bleu
from targman.eval.metric import Lines
from targman.eval.scorer import Scorer


def score_text(scorer: Scorer, scores: dict[str, Any]) -> str:
    """A line for each metric in the result of `Scorer.score`, then the signatures."""
    width = max(len(metric.label) for metric in scorer.metrics.values())
    lines, signatures = [], []
    parts = f"  {_bleu_parts(scores)}" if "precisions" in scores else ""
    for name, metric in scorer.metrics.items():
        lines.append(f"{metric.label:{width}}  {scores[name]:6.{metric.digits}f}")
        if isinstance(metric, Bleu):
            lines[-1], parts = lines[-1] + parts, ""
        signatures.append(f"{metric.label:{width}}  {scores['signatures'][name]}")
    return "\n".join([*lines, "", f"Verses: {scorer.verses:,}", *signatures])


def multi_bleu_line(scores: dict[str, Any]) -> str:
    """What `multi-bleu.perl` prints, from scores whose first metric is `multi-bleu`."""
    return f"BLEU = {scores['multi-bleu']:.2f}, {_bleu_parts(scores)}"


def verse_scores(scorer: Scorer, hypotheses: Lines, refs: Lines | None) -> list[dict[str, Any]]:
    """A row for each verse: its ref or line number, and its score by each metric."""
    columns: dict[str, Any] = {"ref": refs} if refs else {"line": range(1, scorer.verses + 1)}
    for name, rows in scorer.statistics({"the translation": hypotheses}).items():
        columns[name] = scorer.metrics[name].verse_values(rows[0]).round(4).tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _bleu_parts(scores: dict[str, Any]) -> str:
    precisions = "/".join(f"{precision:.1f}" for precision in scores["precisions"])
    return (
        f"{precisions} (BP={scores['brevity_penalty']:.3f}, ratio={scores['length_ratio']:.3f}, "
        f"hyp_len={scores['hypothesis_length']}, ref_len={scores['reference_length']})"
    )
