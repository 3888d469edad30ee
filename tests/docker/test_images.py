"""The slim image for real, and what can be checked of the others without building them."""

import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DOCKERFILE = (ROOT / "docker" / "Dockerfile").read_text()


def stage(name):
    return re.search(rf"^FROM \S+ AS {name}\n(.*?)(?=^FROM |\Z)", DOCKERFILE, re.M | re.S)[1]


def test_the_build_context_admits_every_package():
    admitted = set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = {name.split(".")[1] for name in project["tool"]["setuptools"]["packages"][1:]}
    assert packages <= admitted


@pytest.mark.parametrize(
    ("target", "engines"), [("slim", "smt"), ("moses", "moses mgiza"), ("gpu", "smt nmt fairseq")]
)
def test_each_image_ends_with_a_training_run(target, engines):
    assert re.search(rf"/smoke-test\.sh {engines}\n(\n|#.*\n)*\Z", stage(target))


def test_the_moses_image_installs_the_tools_that_the_driver_looks_for():
    from targman.moses.installation import ALIGNERS

    installed = {Path(word).name for word in stage("moses-programs").split()}
    assert {tool for tools in ALIGNERS.values() for tool in tools} <= installed


def test_make_docker_builds_the_chosen_target(tmp_path):
    make = ["make", "-f", ROOT / "Makefile", "docker", "IMAGE=gpu", "DOCKER=echo", "--silent"]
    words = subprocess.run(make, cwd=tmp_path, capture_output=True, text=True).stdout.split()
    assert words[3:7] == ["--target", "gpu", "--tag", "targman:gpu"]
    assert Path(words[2]).is_file() and Path(words[-1]).resolve() == ROOT


@pytest.mark.heavy
def test_the_slim_image_builds_and_translates_as_the_caller(unavailable):
    if os.geteuid() or not (shutil.which("buildah") and shutil.which("debootstrap")):
        unavailable("needs root, buildah and debootstrap")
    result = subprocess.run([ROOT / "docker" / "check-slim.sh"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    assert "translated 299 lines" in result.stdout
