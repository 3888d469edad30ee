import io
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman import UserError, cores, files


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (b"", []),
        (b"\n", [""]),
        (b"a\n\nb", ["a", "", "b"]),
        (b"\xef\xbb\xbfa\r\nb\r\n", ["a", "b"]),
        (b"a\rb\r", ["a", "b"]),
        ("a\u2028b\x0cc\x85d\n".encode(), ["a\u2028b\x0cc\x85d"]),
    ],
)
def test_files_and_streams_have_the_same_lines(tmp_path, data, lines):
    (tmp_path / "a").write_bytes(data)
    assert files.read_lines(tmp_path / "a") == lines
    assert list(files.stream_lines(io.BytesIO(data), "a")) == lines


@pytest.mark.parametrize(
    ("data", "line"),
    [("a\né".encode("latin-1"), 2), ("a".encode("utf-16"), 1), (b"a\nb\nc\0", 3)],
)
def test_other_encodings_are_refused_with_their_line(data, line):
    with pytest.raises(UserError, match=f"a.txt, line {line}: not UTF-8"):
        files.decode(data, "a.txt")


def test_limits_are_met_before_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 3)
    (tmp_path / "a").write_text("four")
    with pytest.raises(UserError, match="larger than the limit"):
        files.read_text(tmp_path / "a")
    stream = io.BytesIO(b"a" * 3 * files.MAX_LINE_BYTES)
    with pytest.raises(UserError, match="line 1: longer than the limit"):
        list(files.stream_lines(stream, "a"))
    assert stream.tell() <= files.MAX_LINE_BYTES + 1


def test_a_missing_file_and_damaged_json_are_named(tmp_path):
    with pytest.raises(UserError, match="No such file"):
        files.read_json(tmp_path / "a")
    (tmp_path / "a").write_text('{\n"a": ')
    with pytest.raises(UserError, match="line 2: damaged JSON"):
        files.read_json(tmp_path / "a")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    files.write_text(tmp_path / "a", "old")
    with pytest.raises(ZeroDivisionError):
        files.write_lines(tmp_path / "a", (str(1 / number) for number in (1, 0)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_never_replaces_one_with_something_in_it(tmp_path):
    files.write_text(tmp_path / "a" / "mine", "kept")
    with pytest.raises(OSError), files.atomic_path(tmp_path / "a") as scratch:
        scratch.mkdir()
    assert [path.name for path in tmp_path.rglob("*")] == ["a", "mine"]


def test_writing_goes_through_a_link_and_to_a_device(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    files.write_text(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "text"
    os.mkfifo(tmp_path / "pipe")
    with files.atomic_path(tmp_path / "pipe") as scratch:
        assert scratch == tmp_path / "pipe"


@given(st.lists(st.text("ab")), st.lists(st.text("ab")))
def test_fingerprints_differ_when_lines_do(first, second):
    assert (files.fingerprint(first) == files.fingerprint(second)) == (first == second)


def test_the_thread_count_is_checked_and_results_keep_their_order(monkeypatch):
    monkeypatch.setenv("TARGMAN_THREADS", "3")
    assert cores.thread_map(str, range(20)) == list(map(str, range(20)))
    monkeypatch.setenv("TARGMAN_THREADS", "0")
    with pytest.raises(UserError, match="TARGMAN_THREADS"):
        cores.thread_count()


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "draft.txt"
    path.touch(0o600)
    files.write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("threads", "12")
def test_a_job_beside_a_block_ends_with_it_and_its_error_is_raised(monkeypatch, threads):
    monkeypatch.setenv("TARGMAN_THREADS", threads)
    done = []
    with cores.meanwhile(lambda: done.append("job")):
        done.append("block")
    assert sorted(done) == ["block", "job"]
    with pytest.raises(ZeroDivisionError), cores.meanwhile(lambda: 1 / 0):
        pass
