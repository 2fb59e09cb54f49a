"""Compiling, and the cache: what it watches, and how it survives damage, locks and interruption."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import event

from glt_env.engine import jit
from glt_env.engine.cards import count
from glt_env.engine.jit import cache
from glt_env.engine.jit.cache import PACKAGE, compiled_sources


class Terminal(io.StringIO):
    def isatty(self):
        return True


def cards_in(cards):
    return count(cards)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folders", lambda module: [tmp_path])
    cache._announce_compilation.cache_clear()
    return tmp_path


def a_start_compiles():
    """Whether a kernel that is new to Numba had to be compiled."""
    kernel = jit.kernel(cards_in)
    assert kernel(0b1011) == 3
    return bool(kernel.stats.cache_misses)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:100], lambda data: data[:500] + bytes(500) + data[1000:]]
)
@pytest.mark.parametrize("kind", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again_and_mended(folder, damage, kind):
    assert [a_start_compiles(), a_start_compiles()] == [True, False]
    (file,) = folder.rglob(f"*.{kind}")
    file.write_bytes(damage(file.read_bytes()))
    assert [a_start_compiles(), a_start_compiles()] == [True, False]


def test_a_cache_that_was_baked_into_a_read_only_image_is_read(folder, monkeypatch):
    assert a_start_compiles()
    monkeypatch.setattr(cache, "_writable", lambda path: False)
    assert not a_start_compiles()

    spare = folder / "spare"
    monkeypatch.setattr(cache, "_writable", lambda path: path == spare)
    monkeypatch.setattr(cache, "cache_folders", lambda module: [spare, folder])
    assert not a_start_compiles()


def test_a_locked_file_costs_only_time_and_leaves_nothing_behind(folder, monkeypatch):
    def locked(*arguments):
        raise PermissionError(13, "The process cannot access the file because it is being used by another process")

    monkeypatch.setattr(os, "replace", locked)
    monkeypatch.setattr(Path, "read_bytes", locked)
    assert a_start_compiles()
    assert [file for file in folder.rglob("*") if file.is_file()] == []


@pytest.mark.parametrize(("stream", "notices"), [(Terminal, 1), (io.StringIO, 0)])
def test_compiling_is_announced_once_and_only_to_a_person(folder, monkeypatch, stream, notices):
    monkeypatch.setattr(sys, "stderr", stream())
    for _ in range(2):
        assert a_start_compiles()
        next(folder.rglob("*.nbc")).unlink()
    assert sys.stderr.getvalue().count("compiling its engine") == notices


def test_ctrl_c_stops_compiling_even_where_python_would_lose_it(folder):
    passes = []

    class Destructor:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    class Interrupter(event.Listener):
        def on_start(self, started):
            passes.append(started)
            if len(passes) == 3:
                Destructor()

        def on_end(self, ended):
            pass

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with event.install_listener("numba:run_pass", Interrupter()), pytest.raises(KeyboardInterrupt):
            a_start_compiles()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(passes) <= 4
    assert a_start_compiles()


@pytest.mark.slow
def test_the_engine_compiles_even_with_numbas_jit_turned_off(tmp_path):
    script = "import glt_env, numba; print(glt_env.batch_env(2).reset(seed=0).player, numba.config.DISABLE_JIT)"
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], text=True, env=variables).strip() == "[0 0] 1"


def test_a_kernel_depends_on_all_that_it_imports_at_any_depth(tmp_path):
    (tmp_path / "a/deep").mkdir(parents=True)
    imports = {
        "a/deep/kernels.py": "from ..rules import (\n    grow,\n)",
        "a/rules.py": "from .. import sizes",
        "a/other.py": "",
        "a/deep/__init__.py": "",
        "sizes.py": "from .a.deep.kernels import circle\nfrom .a.deep import something",
    }
    for name, text in imports.items():
        (tmp_path / name).write_text(text)
    sources = compiled_sources(tmp_path / "a/deep/kernels.py")
    assert {file.relative_to(tmp_path).as_posix() for file in sources} == imports.keys() - {"a/other.py"}


def test_an_edit_to_the_rules_reaches_the_environments_kernels():
    sources = compiled_sources(PACKAGE / "envs/kernels.py")
    assert {PACKAGE / "games/glt/rules.py", PACKAGE / "engine/bits.py", PACKAGE / "engine/jit/linking.py"} <= set(
        sources
    )
