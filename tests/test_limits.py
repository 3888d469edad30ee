"""Input past a stated limit is refused by the real command, in little memory and time."""

import os
import resource
import subprocess
import sys
import zipfile

import pytest

MEMORY, CPU_SECONDS = 768 << 20, 20
TMX = "<tmx><body>{}</body></tmx>"


def huge_file(path):
    path.write_text("ref\ttext\nGEN 1:1\tIn the beginning\n")
    os.truncate(path, 4 << 30)


def long_line(path):
    path.write_text("ref\ttext\nGEN 1:1\t" + "word " * 1_000_000)


def deep_xml(path):
    path.write_text(TMX.format("<tu>" * 1_000_000 + "</tu>" * 1_000_000))


def entity_bomb(path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    path.write_text(f'<!DOCTYPE tmx [<!ENTITY e0 "word">{entities}]>' + TMX.format("&e10;"))


def zip_bomb(path):
    with zipfile.ZipFile(path, "w") as archive:
        for book in range(8):
            archive.writestr(f"{book}.usfm", "\\id GEN")
        for member in archive.infolist():
            member.file_size = 512 << 20


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@pytest.mark.parametrize(
    ("write", "name", "command", "cause"),
    [
        (huge_file, "a.tsv", "extract --lang en", "1 GiB"),
        (huge_file, "a.pdf", "extract --lang en", "1 GiB"),
        (huge_file, "a.tsv", "corpus split -o split", "1 GiB"),
        (huge_file, "a.txt", "normalize --lang en", "1 MiB"),
        (long_line, "a.tsv", "extract --lang en", "1 MiB"),
        (deep_xml, "a.tmx", "extract --lang en", "100"),
        (entity_bomb, "a.tmx", "extract --lang en", "entit"),
        (zip_bomb, "a.zip", "extract --lang en", "2 GiB"),
    ],
)
def test_a_refusal_is_cheap_and_names_its_cause(tmp_path, write, name, command, cause):
    write(tmp_path / name)
    piped = command.startswith("normalize")
    with (tmp_path / name).open("rb") as stream:
        run = subprocess.run(
            [sys.executable, "-m", "targman.cli", "-q", *command.split(), *[name] * (not piped)],
            stdin=stream,
            cwd=tmp_path,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            preexec_fn=cap,
            capture_output=True,
            text=True,
        )
    assert run.returncode == 1
    (message,) = run.stderr.splitlines()
    assert cause in message
