"""Metrics by name. A metric's libraries are imported only when it is asked for."""

from collections.abc import Sequence

from targman.errors import UserError
from targman.eval.bleu import Bleu, MultiBleu
from targman.eval.chrf import Chrf
from targman.eval.metric import Metric
from targman.text.profile import Profile

_PAPER = ("meteor-paper", "bertscore-paper", "comet-paper", "bleurt-paper")
_LEARNED = ("bertscore", "comet", "bleurt")
NAMES = ("bleu", "chrf", "chrf++", "ter", "multi-bleu", "meteor", *_LEARNED, *_PAPER)


def make_metrics(
    requests: Sequence[str], profile: Profile, tokenizer: str, lowercase: bool
) -> dict[str, Metric]:
    """The metrics asked for, by name. `NAME=MODEL` gives a learned one a hub name or a folder.

    `paper` stands for the Coptic paper's four.
    """
    models: dict[str, str] = {}
    for request in requests:
        asked, _, model = request.partition("=")
        asked = asked.strip().lower()
        if asked not in (*NAMES, "paper"):
            raise UserError(f"unknown metric {asked!r}: use one of {', '.join(NAMES)} or paper")
        if model and asked.removesuffix("-paper") not in _LEARNED:
            raise UserError(f"{asked} takes no model: only {', '.join(_LEARNED)} do")
        for name in _PAPER if asked == "paper" else (asked,):
            if model and models.get(name, "") not in ("", model):
                raise UserError(f"{name} is given two models: score with one at a time")
            models[name] = model or models.get(name, "")
    if not models:
        raise UserError(f"no metric is named: use one of {', '.join(NAMES)}")
    return {
        name: _make(name, model, profile, tokenizer, lowercase) for name, model in models.items()
    }


def _make(name: str, model: str, profile: Profile, tokenizer: str, lowercase: bool) -> Metric:
    family, paper = name.removesuffix("-paper"), name.endswith("-paper")
    match family:
        case "bleu":
            return Bleu(tokenizer)
        case "multi-bleu":
            return MultiBleu(lowercase)
        case "chrf" | "chrf++":
            return Chrf(word_order=name.count("+"))
        case "ter":
            from targman.eval.ter import Ter

            return Ter()
        case "meteor":
            from targman.eval.meteor import Meteor

            return Meteor(profile, tokenizer, paper)
        case "bertscore":
            from targman.eval.learned.bertscore import BertScore

            return BertScore(model, paper)
        case "comet":
            from targman.eval.learned.comet import Comet

            return Comet(model, paper)
        case _:
            from targman.eval.learned.bleurt import Bleurt

            return Bleurt(model, paper)
