"""Where the kernels' machine code is kept between starts.

Numba reads and writes the files. On its own, though, it notices a change only in a kernel's own file, fails at every
start once one of its files is damaged, and imports the whole compiler before it reads anything.
"""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

PACKAGE = Path(__file__).parents[2]
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM = "checksum"


def cache_for(function: Callable[..., object]) -> object:
    folder = cache_folder(Path(function.__code__.co_filename))
    return _NoCache() if folder is None else _CheckedCache(function, folder)


class _NoCache(NullCache):
    def load_overload(self, signature: object, context: object) -> None:
        _announce_compilation(cached=False)


class _CheckedCache(FunctionCache):
    """Numba's cache, with a folder and a checksum for each compiled form of a kernel."""

    def __init__(self, function: Callable[..., object], folder: Path) -> None:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)  # type: ignore[attr-defined]
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = previous  # type: ignore[attr-defined]
        self._stem = folder / f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: object, context: Any) -> Any:
        """The cached kernel, or None to have Numba compile it."""
        folder, found = self._open(signature, context.codegen()), None
        with suppress(OSError):  # nothing is there yet, or Windows has a file locked
            if (folder / _CHECKSUM).read_bytes() == _checksum(folder):
                found = self._load_overload(signature, context)
        if found is None:
            _announce_compilation(cached=True)
        return found

    def save_overload(self, signature: object, result: Any) -> None:
        """A failure only costs a later start some time."""
        folder = self._open(signature, result.codegen)
        shutil.rmtree(folder, ignore_errors=True)  # Numba would read a damaged index before adding to it
        with suppress(OSError):
            folder.mkdir()
            self._save_overload(signature, result)
            (folder / _CHECKSUM).write_bytes(_checksum(folder))

    def _open(self, signature: object, codegen: Any) -> Path:
        """Point Numba at this form's own folder. Its name already stands for the sources, so no time stamp is used."""
        settings = [vars(numba.config)[name] for name in ("OPT", "BOUNDSCHECK")]
        key = (signature, codegen.magic_tuple(), settings, numba.__version__, sys.implementation.cache_tag)
        folder = Path(f"{self._stem}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}")
        self._cache_file = IndexDataCacheFile(str(folder), "kernel", source_stamp=None)
        return folder


def _checksum(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.glob("*.nb?")))).digest()


@cache  # so that it is said once
def _announce_compilation(cached: bool) -> None:
    """Only a person who is waiting needs to know, so logs and pipes get nothing."""
    stream = sys.stderr
    if stream is None or stream.closed or not (stream.isatty() or type(stream).__module__.startswith("ipykernel")):
        return
    later = "Later starts will reuse it." if cached else "To keep it, set NUMBA_CACHE_DIR to a writable folder."
    print(f"glt-env is compiling its engine, which takes some seconds. {later}", file=stream, flush=True)


def compiled_sources(module: Path) -> list[Path]:
    """The files that a module's kernels may be compiled from: itself, and all that it imports at any depth."""
    found = [module]
    for source in found:  # the list grows as it is read
        found += [file for file in _imported_by(source) if file not in found]
    return sorted(found)


@cache
def _imported_by(source: Path) -> set[Path]:
    files = set()
    for dots, parent, names in _RELATIVE_IMPORT.findall(source.read_text(encoding="utf-8")):
        base = source.parents[len(dots) - 1].joinpath(*parent.split("."))
        files |= {base.with_suffix(".py"), *(base / f"{name}.py" for name in ["__init__", *re.findall(r"\w+", names)])}
    return {file for file in files if file.is_file()}


@cache
def cache_folder(module: Path) -> Path | None:
    """The first writable cache folder for a module's kernels, named after all their sources. None if there is none."""
    digest = hashlib.sha256()
    for source in compiled_sources(module):
        digest.update(source.read_bytes())
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for root in (os.environ.get("NUMBA_CACHE_DIR"), PACKAGE / "__pycache__", Path(user_cache, "glt-env")):
        if root and _writable(folder := Path(root, f"kernels-{digest.hexdigest()[:16]}")):
            return folder
    return None


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
