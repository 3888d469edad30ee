"""The Moses driver, against stand-ins that return real Moses' files, and against real KenLM."""

import dataclasses
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import moses_standins as standins
import pytest

from targman.engine import Pairs, Query, Term, TrainingData
from targman.errors import UserError
from targman.experiment.recipe import load_recipe
from targman.files import read_lines, write_lines
from targman.moses import engine, reader
from targman.moses.escape import unescape
from targman.moses.process import MosesDecoder
from targman.moses.settings import Settings, check_honoured

MODEL5 = Settings(lm_order=5, osm=True)
IMPORT_MODEL = reader.import_model


@pytest.fixture(scope="module")
def truth(shared):
    return shared / "moses-truth" / "pipeline-fr-en"


@pytest.fixture(scope="module")
def data(truth):
    sources, targets = (
        [unescape(line) for line in read_lines(truth / f"train-data-clean.{side}")]
        for side in ("fr", "en")
    )
    train = Pairs([*sources, "a " * 101], [*targets, "b " * 101], [""] * (len(sources) + 1))
    return TrainingData(train, ["et", "x|y <s>"], [["or", "and"], ["no"]], words=str.strip)


@pytest.fixture
def home(tmp_path, truth, monkeypatch):
    """A stand-in installation. Conversion is left out, but where a test puts it back."""
    standins.install(tmp_path / "moses", truth)
    monkeypatch.setenv("MOSES_HOME", str(tmp_path / "moses"))
    monkeypatch.delenv("MOSES_TOOLS", raising=False)
    monkeypatch.setenv("TARGMAN_THREADS", "2")
    monkeypatch.setattr(reader, "import_model", lambda ini, folder: None)
    return tmp_path / "moses"


@pytest.fixture
def train(home, data, tmp_path):
    def run(settings=MODEL5, work=tmp_path / "work", data=data):
        shutil.rmtree(tmp_path / "my model", ignore_errors=True)
        (tmp_path / "my model").mkdir()
        return tmp_path / "my model", engine.train(data, settings, tmp_path / "my model", work)

    return run


def called(home, name):
    return [call for call in standins.calls(home) if call[0] == name]


def test_training_writes_a_movable_tuned_model(train, tmp_path, capsys):
    folder, facts = train(dataclasses.replace(MODEL5, distortion_limit=0, table_limit=7, stack=9))
    assert facts == {"aligner": "giza++", "aligned_pairs": 765, "tune_bleu": 50.0}
    assert "dropped 1 long" in capsys.readouterr().err
    ini = (folder / "moses" / "moses.ini").read_text()
    assert str(tmp_path) not in ini and "[threads]" not in ini and "[v]" not in ini
    for part in ("[distortion-limit]\n0\n", "[stack]\n9\n", "path=osm.arpa", "lm.arpa order=5"):
        assert part in ini
    assert ini.count("table-limit") == ini.count("table-limit=7 ") == 1
    assert f"LM0= {standins.TUNED_LM_WEIGHT}" in ini
    assert "train-model.perl" in (folder / "logs" / "align.log").read_text()


@pytest.mark.parametrize("number", range(1, 7))
def test_each_of_the_papers_models_has_its_commands(number, data, tmp_path, monkeypatch):
    monkeypatch.setenv("MOSES_HOME", "/nowhere")
    settings = load_recipe(f"model{number}", "en", "syr", engine="moses").engine_settings()
    script = "\n".join(engine.commands(data, settings, tmp_path / "work"))
    assert f"/nowhere/bin/lmplz -o {5 if number > 4 else 3} " in script
    assert ("OSM-Train.perl" in script) == ("-osm-model" in script) == (number == 5)
    assert not (tmp_path / "work").exists()


def test_a_dry_run_prints_the_very_commands_that_training_runs(train, home, data, tmp_path):
    lines = engine.commands(data, Settings(), tmp_path / "work")
    printed = [shlex.split(line.split(" < ")[0]) for line in lines if not line.startswith("#")]
    train(Settings())
    assert [[Path(name).name, *rest] for name, *rest in printed] == standins.calls(home)


def test_mgiza_hmm_and_mira_reach_the_scripts(train, home):
    _, facts = train(Settings(giza="mgiza", aligner="hmm", tuner="mira"))
    assert facts["aligner"] == "mgiza"
    assert {"-mgiza", "hmm"} <= set(called(home, "train-model.perl")[0])
    assert "--batch-mira" in called(home, "mert-moses.pl")[0]


def test_without_a_tuning_set_the_default_weights_stay(train, home, data):
    folder, facts = train(data=dataclasses.replace(data, tune_sources=[], tune_references=[]))
    assert "tune_bleu" not in facts and not called(home, "mert-moses.pl")
    assert "LM0= 0.5" in (folder / "moses" / "moses.ini").read_text()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("lmplz:truncated", r"language model failed: lm.arpa is cut short.*lm\.log"),
        ("train-model.perl:unaligned", r"should have 765 \(.*died with signal 11.*align\.log"),
        ("OSM-Train.perl:silent", r"operationLM is missing or empty \(sh: 1: lmplz: not found"),
        ("train-model.perl:truncated", r"phrase-table.gz is cut short"),
        ("mert-moses.pl:nan", "no usable weights for LM0"),
        ("moses:crash", r"moses ended with status 1 \(.*bad_alloc"),
    ],
)
def test_a_failure_names_its_cause_and_a_rerun_resumes(fault, message, train, home, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", fault)
    with pytest.raises(UserError, match=message) as caught:
        train()
    assert "\n" not in str(caught.value)
    monkeypatch.delenv("STANDIN_FAULT")
    assert train()[1]["tune_bleu"] == 50
    assert len(called(home, "clean-corpus-n.perl")) == 1


def test_interrupted_tuning_continues_from_its_last_round(train, home, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "mert-moses.pl:interrupted")
    with pytest.raises(UserError, match="Tuning failed"):
        train(Settings())
    monkeypatch.delenv("STANDIN_FAULT")
    train(Settings())
    assert ["--continue" in call for call in called(home, "mert-moses.pl")] == [False, True]
    assert len(called(home, "train-model.perl")) == 2


def test_a_damaged_result_is_made_again_with_all_that_rests_on_it(train, home, tmp_path):
    train(Settings())
    (tmp_path / "work/moses/tables/model/phrase-table.gz").write_bytes(b"\x1f\x8b")
    train(Settings())
    assert len(called(home, "lmplz")) == 1 and len(called(home, "train-model.perl")) == 3
    assert ["--continue" in call for call in called(home, "mert-moses.pl")] == [False, False]


def test_a_work_folder_with_spaces_works_and_resumes(train, home, tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    work = tmp_path / "Tom's work; $HOME"
    monkeypatch.setenv("STANDIN_FAULT", "moses:crash")
    with pytest.raises(UserError):
        train(Settings(), work)
    monkeypatch.delenv("STANDIN_FAULT")
    train(Settings(), work)
    assert len(called(home, "lmplz")) == 1
    assert not any((tmp_path / "tmp").iterdir())


def test_what_an_installation_lacks_is_named_before_any_work(home, tmp_path, monkeypatch):
    (home / "tools" / "GIZA++").unlink()
    engine.check(Settings())  # MGIZA takes its place
    with pytest.raises(UserError, match=r"lacks GIZA\+\+.*MOSES_TOOLS"):
        engine.check(Settings(giza="giza++"))
    monkeypatch.setenv("MOSES_HOME", str(home.rename(tmp_path / "my moses")))
    with pytest.raises(UserError, match="path with spaces"):
        engine.check(Settings())
    (tmp_path / "my moses" / "bin" / "symal").unlink()
    with pytest.raises(UserError, match="lacks bin/symal"):
        engine.check(Settings())
    monkeypatch.setenv("MOSES_HOME", str(tmp_path))
    with pytest.raises(UserError, match=r"not installed.*make docker"):
        engine.check(Settings())


def test_settings_that_moses_cannot_honour_are_refused():
    extended = dataclasses.make_dataclass(
        "Wider", [("magic", int, 0)], bases=(Settings,), frozen=True
    )
    check_honoured(extended())
    for settings, message in [
        (extended(magic=1), "cannot honour magic = 1"),
        (Settings(aligner="eflomal"), "cannot honour aligner = 'eflomal'"),
        (Settings(lm_order=1), "lm_order"),
        (Settings(osm=True, osm_order=2), "osm_order"),
    ]:
        with pytest.raises(UserError, match=message):
            check_honoured(settings)


def test_the_decoder_stays_loaded_and_keeps_text_as_text(train, home, monkeypatch):
    folder, _ = train(Settings(tuner="none"))
    decoder = engine.load(folder, Settings())
    assert isinstance(decoder, MosesDecoder)
    hostile = 'a|b ||| [] &amp; &end; <s> <term translation="x"> ܡܠܟܐ'
    first, second = decoder.decode([Query("et zzz"), Query(hostile)], 3)
    assert (first[0].text, first[0].links, first[0].unknown) == ("and zzz", ((0, 0), (1, 1)), (1,))
    assert [hypothesis.text for hypothesis in second] == [hostile]

    (found,) = decoder.decode([Query("et")], 2)
    assert [hypothesis.score for hypothesis in found] == [-1.5, -2.5]
    ((glossed,),) = decoder.decode([Query("et zzz yyy et", (Term(1, 3, 'the "King"'),))])
    assert (glossed.text, glossed.unknown) == ('and the "King" and', ())
    assert len(decoder.decode([Query("et " * 40 + "et")] * 2000)) == 2000  # past a pipe's capacity
    assert len(called(home, "moses")) == 2  # once in training, and once for all of the above

    monkeypatch.setenv("STANDIN_FAULT", "moses:crash")
    with pytest.raises(UserError, match="bad_alloc"):
        decoder.decode([Query("et")], 4)
    monkeypatch.delenv("STANDIN_FAULT")
    assert decoder.decode([Query("et")])[0][0].text == "and"


def test_without_moses_the_model_gives_moses_own_translation(train, truth, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "import_model", IMPORT_MODEL)
    settings = Settings(tuner="none")
    folder, _ = train(settings)
    monkeypatch.setenv("MOSES_HOME", str(tmp_path / "none"))
    decoder = engine.load(folder.rename(tmp_path / "moved"), settings)
    ((best,),) = decoder.decode([Query(read_lines(truth / "test-data.fr")[0])])
    assert best.text == read_lines(truth / "translated.en")[0].strip()


def test_the_command_line_trains_with_moses_and_translates(home, data, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "train-model.perl:any-corpus")
    monkeypatch.chdir(tmp_path)
    rows = [f"{f}\t{e}" for f, e in zip(data.train.sources, data.train.targets, strict=True)]
    write_lines(tmp_path / "train.tsv", ["fr\ten", *rows[:200]])
    options = ("--src", "fr", "--tgt", "en", "--train", "train.tsv", "--engine", "moses")
    printed = cli("train", "model5", *options, "-o", "my model", "--dry-run")
    assert "OSM-Train.perl" in printed.stdout and not standins.calls(home)
    assert cli("train", "model1", *options, "-o", "my model").exit_code == 0
    assert cli("translate", "-m", "my model", stdin="et\n\net\n").stdout.lower() == "and\n\nand\n"


@pytest.mark.heavy
def test_language_model_steps_run_on_real_kenlm(train, home, truth, unavailable, monkeypatch):
    programs = [Path(sys.executable).with_name(name) for name in ("lmplz", "build_binary")]
    if not all(program.exists() for program in programs):
        unavailable("needs KenLM's programs: run make kenlm")
    import kenlm

    standins.install(home, truth, real=programs)
    monkeypatch.setattr(reader, "import_model", IMPORT_MODEL)
    folder, _ = train()
    words, operations = (kenlm.Model(str(folder / "moses" / n)) for n in ("lm.arpa", "osm.arpa"))
    assert words.order == operations.order == 5
    assert words.score("it is not") > words.score("not is it")
    assert "_TRANS_and_TO_et" in operations

    with pytest.raises(UserError, match=r"build_binary.*has order 7.*compiled to support up to 6"):
        train(Settings(lm_order=7), work=folder.with_name("other"))
