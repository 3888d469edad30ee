import io
import os
import subprocess
import sys

import pytest

from targman.errors import UserError
from targman.programs import Command, LineServer, Stage, expect_files, find_cause, run_stages


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (b"", "it printed nothing"),
        (b"$ cat error.txt\nfine\nlast \xff\n", "last \ufffd"),
        (b"ok\nERROR: disk\nfull\nExit code: 1\nERROR: gave up\n", "ERROR: disk full"),
        (b'Traceback\n  File "x.py", line 3, in f\n    raise Error\nOSError: no\n', "OSError: no"),
    ],
)
def test_the_cause_is_found_in_a_log(log, cause):
    assert find_cause(io.BytesIO(log)) == cause


def test_a_printed_command_does_in_a_shell_what_it_does_here(tmp_path):
    folder = tmp_path / "it's $HOME"
    folder.mkdir()
    command = Command(["printf", "%s|", "a b", "$(id)", 3], stdout=folder / "out put", cwd=folder)
    subprocess.run(str(command), shell=True, check=True)
    assert (folder / "out put").read_text() == "a b|$(id)|3|"


def test_a_missing_program_is_a_one_line_error(tmp_path):
    stage = Stage("x", "X", [Command([tmp_path / "absent"])], check=tuple)
    with pytest.raises(UserError, match="absent: No such file"):
        run_stages([stage], tmp_path, os.environ)


def test_a_rerun_waits_for_programs_that_outlived_a_killed_run(tmp_path, capsys):
    late, out = tmp_path / "late", tmp_path / "x" / "out"
    orphan = Command(["sh", "-c", '(sleep 0.3; echo late > "$0") >/dev/null 2>&1 &', late])
    with pytest.raises(UserError, match="out is missing"):
        run_stages([Stage("x", "X", [orphan], lambda: expect_files(out))], tmp_path, os.environ)
    copy = Command(["cat", late], stdout=out)
    run_stages([Stage("x", "X", [copy], lambda: expect_files(out))], tmp_path, os.environ)
    assert out.read_text() == "late\n"


def test_a_line_server_reports_why_it_ended():
    script = "import sys; print(input(), flush=True); input(); sys.exit('ERROR: no memory')"
    server = LineServer(Command([sys.executable, "-c", script]), os.environ)
    assert server.ask(["a"], bool) == ["a"]
    with pytest.raises(UserError, match="ended with status 1: ERROR: no memory"):
        server.ask(["b"], bool)
    assert not server.running
