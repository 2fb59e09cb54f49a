import errno
import os
import stat
import subprocess
import sys

import pytest

import glt_env

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs permissions, and folders that can be synced")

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


def test_a_killed_writer_leaves_the_file_as_it_was_and_holds_nobody_up(tmp_path):
    write(tmp_path / "file", b"old")
    subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path / "file"])
    assert (tmp_path / "file").read_bytes() == b"old"
    write(tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_a_file_that_cannot_be_replaced_is_named_and_kept(tmp_path, monkeypatch):
    def refuse(source, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(source))

    write(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(PermissionError) as caught:
        write(tmp_path / "file")
    assert (caught.value.filename, contents(tmp_path)) == (str(tmp_path / "file"), {"file": b"old"})


def test_a_write_in_progress_is_left_alone(tmp_path):
    with glt_env.atomic_write(tmp_path / "file") as file:
        file.write(b"slow")
        write(tmp_path / "file", b"quick")
    assert contents(tmp_path) == {"file": b"slow"}
