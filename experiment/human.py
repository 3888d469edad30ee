"""Choosing the sentences of a human evaluation, and getting each system's translation of them."""

import random
from collections.abc import Sequence
from pathlib import Path

from targman.errors import UserError
from targman.eval.human.study import Study
from targman.experiment.compare import Contest, first_version


def design_study(
    systems: Sequence[str],
    sentences: Path,
    source: str | None,
    target: str | None,
    *,
    count: int,
    raters: int,
    seed: int,
    show_reference: bool = False,
    common: bool = False,
    drop_seen: bool = False,
) -> Study:
    """A study of `count` random sentences from a test set, or from a file with one on each line."""
    contest = Contest.open(
        systems, sentences, source, target, common=common, drop_seen=drop_seen, scored=False
    )
    source = contest.source
    if source is None:
        raise UserError(f"{sentences} has no source text for raters to read: add that column")
    total = len(contest.test)
    contest = contest.select(sorted(random.Random(seed).sample(range(total), min(count, total))))
    references = first_version(contest.test, contest.target) if show_reference else None
    return Study.design(
        (source, contest.target),
        contest.test.refs or (),
        first_version(contest.test, source),
        {system.name: system.lines for system in contest.run()},
        references,
        raters=raters,
        seed=seed,
    )
