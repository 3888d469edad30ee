from pathlib import Path

import pytest

from targman.errors import UserError
from targman.experiment.recipe import built_in_recipes, load_recipe


def load(text, source="en", target="syr", **options):
    Path("mine.toml").write_text(text, encoding="utf-8")
    return load_recipe("mine.toml", source, target, **options)


@pytest.mark.parametrize(
    ("name", "split", "order", "merges", "distortion", "osm"),
    [
        ("model1", 95, 3, 10_000, 6, False),
        ("model2", 90, 3, 10_000, 6, False),
        ("model3", 80, 3, 10_000, 6, False),
        ("model4", 70, 3, 10_000, 6, False),
        ("model5", 95, 5, 10_000, 6, True),
        ("model6", 95, 5, 20_000, 12, False),
    ],
)
def test_the_six_models_are_the_papers(name, split, order, merges, distortion, osm):
    recipe = load_recipe(name, "en", "syr")
    settings = recipe.engine_settings()
    assert (recipe.split, recipe.max_length) == (split, 100)
    assert (recipe.source.merges, recipe.target.merges) == (merges, merges)
    assert (settings.lm_order, settings.distortion_limit, settings.osm) == (order, distortion, osm)


@pytest.mark.parametrize("pair", [("en", "syr"), ("syr", "en"), ("cop", "fr"), ("got", "de")])
def test_every_built_in_recipe_loads_for_any_pair(pair):
    assert [load_recipe(name, *pair).name for name in built_in_recipes()] == built_in_recipes()


def test_a_file_extends_another_beside_it(here):
    Path("in").mkdir()
    Path("in/a.toml").write_text('extends = "model5"\nseed = 7\n[settings]\nstack = 5')
    Path("in/b.toml").write_bytes(b'\xef\xbb\xbfextends = "a.toml"\r\n[settings]\r\nlm_order = 4')
    recipe = load_recipe("in/b.toml", "en", "syr")
    settings = recipe.engine_settings()
    assert (recipe.name, recipe.description, recipe.seed) == ("b", "", 7)
    assert (settings.stack, settings.lm_order, settings.osm) == (5, 4, True)


def test_tables_for_a_language_apply_only_to_it(here):
    text = "[language.cop]\nmerges = 800\n[into.fr.target]\nmerges = 5\n[from.fr]\nseed = 1"
    forward, back = load(text, "cop", "FRA"), load(text, "fr", "cop")
    assert (forward.source.merges, forward.target.merges, forward.seed) == (800, 5, 42)
    assert (back.source.merges, back.target.merges, back.seed) == (10_000, 800, 1)


def test_a_child_outranks_its_parents_language_tables(here):
    Path("parent.toml").write_text("[language.syr]\nmerges = 800")
    assert load('extends = "parent.toml"\n[target]\nmerges = 9').target.merges == 9


def test_overrides_are_typed_and_change_the_name():
    overrides = ["settings.stack=200", "source.case=lower", 'versions=["a"]']
    recipe = load_recipe("model5", "en", "syr", overrides)
    assert (recipe.settings["stack"], recipe.source.case, recipe.versions) == (200, "lower", ("a",))
    assert recipe.name.startswith("model5-")


def test_placeholders_name_the_languages(here):
    recipe = load('engine = "toy"\n[settings]\nbase = "{source_name} to {target} {x}"')
    assert recipe.settings["base"] == "English to syr {x}"


def test_an_engine_of_the_same_family_keeps_the_recipe():
    recipe = load_recipe("model6", "en", "syr", engine="moses")
    assert (recipe.name, recipe.engine) == ("model6-moses", "moses")
    assert recipe.settings["distortion_limit"] == 12


def test_an_engine_of_the_other_family_keeps_the_split():
    recipe = load_recipe("model3", "en", "syr", engine="fairseq")
    assert (recipe.name, recipe.engine, recipe.split) == ("model3-fairseq", "fairseq", 80)
    assert recipe.settings == load_recipe("nmt", "en", "syr").settings
    demo = load_recipe("demo", "en", "syr", engine="nmt")
    assert demo.settings == load_recipe("demo-nmt", "en", "syr").settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("spilt = 90", "mine.toml: unknown key 'spilt'"),
        ("split = 100", "split: must be from 1 to 99"),
        ('split = "90"', "expected a whole number"),
        ("[settings]\nlm = 3", "mine.toml: settings: unknown key 'lm'"),
        ('engine = "marian"', "not one of smt, moses"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "model7"', "no such recipe"),
        ("seed = ", "line 1"),
        ("[from.cop]\nsed = 1", "from.cop: unknown key 'sed'"),
        ("[language.cop]\nseed = 1", "language.cop: unknown key"),
        ('into = "fr"', "write into as a table"),
        ("[target]\nromanize = true", "romanise the source"),
        ("max_ratio = 0.5", "at least 1"),
        ('name = "../x"', "no slash"),
    ],
)
def test_mistakes_are_named(here, text, message):
    with pytest.raises(UserError, match=message):
        load(text + "\n")


@pytest.mark.parametrize("override", ["stack", "stack=3", "settings.stack=many", "seed.x=1"])
def test_a_bad_override_is_refused(override):
    with pytest.raises(UserError, match=r"stack|seed"):
        load_recipe("model1", "en", "syr", [override])
