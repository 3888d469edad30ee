"""A model's card: what it learnt from, under which licences, how it scores and where it fails."""

from pathlib import Path

from targman.eval.tables import Table
from targman.experiment.model import Manifest
from targman.experiment.packing import packed_manifest
from targman.text.profile import get_profile

_SETS = {"tuning": "Tuning set (optimistic: the model was tuned on it)", "test": "Test set"}
_NO_CREDIT = "Not stated. Ask whoever trained the model before you pass it on."


def model_card(path: Path) -> str:
    """The card of a model folder or a packed model, in Markdown."""
    return describe(packed_manifest(path) if path.is_file() else Manifest.read(path))


def describe(manifest: Manifest) -> str:
    """The card for a manifest."""
    source, target = get_profile(manifest.source), get_profile(manifest.target)
    recipe, data = manifest.recipe, manifest.data
    facts = {
        "Recipe": " - ".join(filter(None, (manifest.name, recipe.get("description")))),
        "Engine": recipe.get("engine"),
        "Checkpoint": recipe.get("settings", {}).get("base"),
        "Training pairs": f"{data.get('pairs', 0):,} from {data.get('verses', 0):,} verses",
        "Tuning verses": f"{data.get('tuning_verses', 0):,}",
        "Target versions": ", ".join(filter(None, data.get("versions", ()))),
        "Books": ", ".join(data.get("books", ())),
        "Data fingerprints": f"{data.get('train')} (training), {data.get('tune')} (tuning)",
        "Training time": f"{manifest.seconds:,.0f} s",
        "Libraries": ", ".join(f"{name} {number}" for name, number in manifest.libraries.items()),
    }
    rows = [(name, str(value)) for name, value in facts.items() if value]
    sections = [
        f"# {source.name} to {target.name}",
        "A targman model. Use it with `targman translate -m MODEL`.",
        Table(("Fact", "Value"), rows, labels=2).render("markdown"),
        "## Data and licences",
        Table(("Source",), [(c,) for c in manifest.credits or [_NO_CREDIT]]).render("markdown"),
        _terms(manifest),
        "## Scores",
        _scores(manifest),
        "## Limits",
        "\n".join(f"- {limit}" for limit in _limits(manifest)),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _terms(manifest: Manifest) -> str:
    terms = []
    if manifest.data.get("verses"):
        terms.append("The model holds its training verses in full, so their licences apply to it.")
    if manifest.recipe.get("settings", {}).get("base"):
        terms.append("The licence of the checkpoint applies to the weights.")
    return " ".join(terms)


def _scores(manifest: Manifest) -> str:
    rows = [
        (
            _SETS.get(name, name),
            s["signature"],
            f"{s['verses']:,}",
            f"{s['bleu']:.2f}",
            f"{s['chrf']:.2f}",
        )
        for name, s in manifest.scores.items()
    ]
    header = ("Set", "Signature", "Verses", "BLEU", "chrF")
    return Table(header, rows, labels=2).render("markdown") if rows else "None were measured."


def _limits(manifest: Manifest) -> list[str]:
    limits = ["Its output is a draft, to be checked by someone who reads both languages."]
    if manifest.data.get("books"):
        limits.append(
            "It learnt from Biblical text. Expect that register and vocabulary, and worse "
            "translations of any other kind of text than these scores suggest."
        )
    else:
        limits.append("Text unlike its training text is translated worse than any score suggests.")
    cautions = (get_profile(code).caution for code in (manifest.source, manifest.target))
    return [*limits, *filter(None, dict.fromkeys(cautions))]
