import errno
import os
import stat
import subprocess
import sys

import pytest

import glt_env

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs flock, and folders that can be synced")

KILLED_WRITER = """
import os, sys, glt_env
with glt_env.atomic_write(sys.argv[1]) as file:
    file.write(b"half")
    os._exit(9)
"""


def write(path, data=b"new"):
    with glt_env.atomic_write(path) as file:
        file.write(data)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fail_to_sync_folders(monkeypatch, code):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize("code", [errno.EINVAL, errno.ENOTSUP, errno.EACCES])
def test_a_folder_that_cannot_be_synced_can_be_written_to(code, tmp_path, monkeypatch):
    fail_to_sync_folders(monkeypatch, code)
    write(tmp_path / "file")
    assert contents(tmp_path) == {"file": b"new"}


@posix_only
def test_a_failing_disk_is_still_reported(tmp_path, monkeypatch):
    fail_to_sync_folders(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match="Input/output error"):
        write(tmp_path / "file")


@pytest.mark.parametrize(("refusals", "expected"), [(3, b"new"), (100, b"old")])
def test_a_file_that_is_open_elsewhere_is_waited_for(refusals, expected, tmp_path, monkeypatch):
    path, replace, tries = tmp_path / "file", os.replace, []

    def replace_as_on_windows(source, target):
        tries.append(target)
        if len(tries) <= refusals:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        replace(source, target)

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "replace", replace_as_on_windows)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    if expected == b"new":
        write(path)
    else:
        with pytest.raises(PermissionError, match="Close any program that has it open") as caught:
            write(path)
        assert caught.value.filename == str(path)
    assert contents(tmp_path) == {"file": expected}


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write("~/file")
    assert contents(tmp_path) == {"file": b"new"}


def test_the_longest_name_can_be_written(tmp_path):
    write(tmp_path / ("語" * 85))
    assert list(contents(tmp_path).values()) == [b"new"]


@posix_only
def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "file").touch(mode=0o600)
    write(tmp_path / "file")
    assert stat.S_IMODE((tmp_path / "file").stat().st_mode) == 0o600


@posix_only
def test_the_next_write_removes_what_a_killed_writer_left(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path / "file"])
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]
    write(tmp_path / "file")
    assert contents(tmp_path) == {"file": b"new"}


def test_another_files_partial_is_removed_only_once_it_is_a_day_old(tmp_path):
    old, recent, foreign = (tmp_path / name for name in (".a.0123abcd.partial", ".b.0123abcd.partial", ".c.partial"))
    for path in (old, recent, foreign):
        path.touch()
    for path in (old, foreign):
        os.utime(path, (0, 0))
    write(tmp_path / "file")
    assert contents(tmp_path).keys() == {"file", recent.name, foreign.name}


def test_a_write_in_progress_is_left_alone(tmp_path):
    with glt_env.atomic_write(tmp_path / "file") as file:
        file.write(b"slow")
        write(tmp_path / "file", b"quick")
    assert contents(tmp_path) == {"file": b"slow"}
