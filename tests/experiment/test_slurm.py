import importlib.util
import json
import re
import subprocess
import sys

import pytest
import slurm_cluster
from slurm_cluster import wait_for

pytestmark = pytest.mark.heavy

GRID = [sys.executable, "-m", "targman.cli", "grid", "demo", "--set", "settings.tuning_rounds=12"]


@pytest.fixture(scope="module")
def inside(tmp_path_factory, unavailable):
    if reason := slurm_cluster.lacking():
        unavailable(reason)
    if not importlib.util.find_spec("submitit"):
        unavailable("needs the slurm extra")
    with slurm_cluster.cluster(tmp_path_factory.mktemp("slurm")) as words:
        yield words


def scores(work):
    records = json.loads((work / "studies" / "demo" / "results.json").read_text())
    return [(record["variant"], record["scores"], record["signatures"]) for record in records]


def test_a_killed_job_and_a_preempted_one_resume_and_score_as_the_local_run(inside, tmp_path):
    work = tmp_path / "on slurm"
    logs = work / "grid" / "jobs" / "slurm"
    # submitit takes USR2 as Slurm's notice of pre-emption. KILL gives no notice.
    signals, struck = ["KILL", "USR2"], []

    def strike():
        assert grid.poll() is None, grid.stderr.read()
        for log in logs.glob("*_log.out"):
            job = log.name.partition("_")[0]
            if signals and job not in struck and "Tuning round 2 " in log.read_text():
                if len(struck) == 1 and "Tuning round 1 " not in log.read_text():
                    continue  # the killed job again
                subprocess.run([*inside, "scancel", f"--signal={signals.pop(0)}", job], check=True)
                struck.append(job)
        return not signals

    command = [*inside, *GRID, "--executor", "slurm", "--slurm", "partition=main", "--work", work]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as grid:
        try:
            wait_for(strike, "two jobs to start tuning", 400)
            subprocess.run([*GRID, "--work", tmp_path / "local"], check=True)
            said = grid.communicate(timeout=400)[1]
        finally:
            grid.terminate()
    assert grid.returncode == 0, said
    assert said.count("will be resumed") == 1
    everything = "".join(log.read_text() for log in logs.glob("*_log.out"))
    assert f"Requeued job {struck[1]}" in everything
    assert len(re.findall("Starting to train", everything)) == 4
    assert len(re.findall("Tuning round 1 ", everything)) == 2  # neither began again
    assert scores(work) == scores(tmp_path / "local")
    assert all(found["bleu"] > 80 for _, found, _ in scores(work))


def test_a_request_that_slurm_refuses_is_one_line(inside, tmp_path):
    options = ["--executor", "slurm", "--slurm", "partition=absent", "--work", tmp_path]
    result = subprocess.run([*inside, *GRID, *options], capture_output=True, text=True)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert re.match("Error: Slurm refused .*invalid partition", result.stderr.splitlines()[-1])
