import gc
import json
import zipfile
from pathlib import Path

import pytest

from targman import Translator


@pytest.fixture
def packed(cli, train):
    train("--credit", "My <b>text</b>. Licence: CC BY-NC 4.0.")
    assert cli("model", "pack", "model").stdout == "model.targman\n"
    return Path("model.targman")


def repack(path, extra, listed):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    manifest["files"] |= {name: len(data) for name, data in extra.items() if listed}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (members | extra | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)


def test_a_packed_model_translates_and_leaves_nothing_behind(cli, packed):
    assert cli("translate", "-m", packed, stdin="King").stdout == "ܡܠܟܐ\n"
    folder = Translator.load(packed).folder
    gc.collect()
    assert not folder.parent.exists()


def test_unpacking_gives_the_same_model_and_replaces_nothing(cli, packed):
    assert "exists" in cli("model", "unpack", packed).stderr
    assert "exists" in cli("model", "pack", "model").stderr
    cli("model", "unpack", packed, "-o", "copy")
    assert Translator.load("copy").manifest == Translator.load("model").manifest


def test_the_card_states_data_licences_scores_and_limits(cli, packed):
    card = cli("model", "card", packed).stdout
    assert card == cli("model", "card", "model").stdout
    assert card == zipfile.Path(packed, "README.md").read_text(encoding="utf-8")
    for fact in ("# English to Syriac", "108", "GEN, MRK", "CC BY-NC 4.0", "Tuning set", "nrefs:1"):
        assert fact in card
    assert "Biblical" in card
    assert "not modern Assyrian" in card
    assert "<b>" not in card


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "{here}/out.txt", "..\\out.txt"])
@pytest.mark.parametrize("listed", [True, False])
def test_nothing_is_written_outside_the_folder(cli, packed, here, name, listed):
    repack(packed, {name.format(here=here): b"x"}, listed)
    result = cli("model", "unpack", packed, "-o", "in/copy")
    assert ("lies outside the model" in result.stderr) == listed
    assert Path("in/copy").exists() != listed
    assert not list(here.rglob("*out.txt"))


def test_an_archive_that_swells_is_refused(cli, packed, monkeypatch):
    monkeypatch.setattr("targman.experiment.packing._ALWAYS_ALLOWED", 1 << 20)
    repack(packed, {"zeros": bytes(20 << 20)}, listed=True)
    assert "more than 200 times" in cli("model", "unpack", packed, "-o", "copy").stderr


def test_damage_anywhere_gives_the_model_or_one_line(cli, packed):
    whole = packed.read_bytes()
    cuts = range(0, len(whole), len(whole) // 25)
    for data in [whole[:-50], b"", *(whole[:i] + b"\xff\0" + whole[i + 2 :] for i in cuts)]:
        packed.write_bytes(data)
        result = cli("translate", "-m", packed, stdin="King")
        assert result.stdout == "ܡܠܟܐ\n" or result.stderr.count("\n") == 1
