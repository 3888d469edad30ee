import subprocess
import sys

import pytest

from targman.experiment.recipe import load_recipe


@pytest.mark.parametrize(
    ("name", "base", "prefix"),
    [
        ("enis", "megalaa/coptic-english-translator", ""),
        ("helsinki", "Helsinki-NLP/opus-mt-tc-bible-big-mul-mul", ""),
        ("hiero", "mattiadc/hiero-transformer", ""),
        ("t5", "google-t5/t5-base", "translate Coptic to French: "),
    ],
)
def test_the_coptic_papers_recipes(name, base, prefix):
    recipe = load_recipe(name, "cop", "fr")
    settings = recipe.engine_settings()
    assert (settings.base, settings.prefix, settings.learning_rate) == (base, prefix, 5e-5)
    assert (settings.epochs, settings.beam, settings.length_penalty) == (15, 6, 2.5)
    assert (recipe.source.romanize, recipe.target.tokenize) == (True, "none")


@pytest.mark.parametrize("name", ["nllb", "mbart", "t5-small"])
def test_fine_tuning_recipes_take_their_languages_from_the_pair(name):
    settings = load_recipe(name, "en", "syr").engine_settings()
    assert (settings.source.language, settings.target.language) == ("en", "syr")
    assert settings.extend


def test_importing_the_engine_imports_no_model_library():
    program = (
        "import sys, targman.nmt.engine; assert not {'torch', 'ctranslate2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
