"""The plot of a training run."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure


def plot_curve(
    losses: Sequence[tuple[int, float]], validations: Sequence[tuple[int, float, float]], path: Path
) -> None:
    """Draw the training loss, and beside it the chrF and BLEU of each validation."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True)
    left.plot(*zip(*losses, strict=True), color="#444444")
    left.set(title="Training loss", xlabel="Update", ylabel="Nats per target token")
    updates, chrf, bleu = zip(*validations, strict=True)
    right.plot(updates, chrf, "o-", label="chrF")
    right.plot(updates, bleu, "s-", label="BLEU")
    right.set(title="Validation, greedy search", xlabel="Update")
    right.legend(frameon=False)
    for axes in left, right:
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
