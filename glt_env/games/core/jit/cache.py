"""Where the kernels' machine code is kept between starts.

This replaces Numba's own cache, which notices a change only in a kernel's own file, fails at every start once one of
its files is damaged, and imports the whole compiler before it reads anything.
"""

import hashlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

PACKAGE = Path(__file__).parents[3]
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """One file for each compiled form of a kernel: a checksum, and then Numba's own serialisation."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._folder = cache_folder(Path(function.__code__.co_filename))

    def load_overload(self, signature: object, context: Any) -> Any:
        """The cached kernel, or None to have Numba compile it."""
        path = self._path(signature, context.codegen())
        payload = _read_checked(path) if path else None
        if payload is None:
            _announce_compilation(cached=path is not None)
            return None
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: object, result: Any) -> None:
        path = self._path(signature, result.codegen)
        # A large constant array is referred to by its address, which means nothing to another process.
        if path and not result.library.has_dynamic_globals:
            _write_checked(path, serialize.dumps(result._reduce()))

    def _path(self, signature: object, codegen: Any) -> Path | None:
        if self._folder is None:
            return None
        settings = [vars(numba.config)[name] for name in ("OPT", "BOUNDSCHECK")]
        key = (signature, codegen.magic_tuple(), settings, numba.__version__, sys.implementation.cache_tag)
        return self._folder / f"{self._name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


def _read_checked(path: Path) -> bytes | None:
    """None if the file is missing or damaged, or if Windows has it locked."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    checksum, payload = data[:_CHECKSUM_SIZE], data[_CHECKSUM_SIZE:]
    return payload if hashlib.sha256(payload).digest() == checksum else None


def _write_checked(path: Path, payload: bytes) -> None:
    """A failure only costs a later start some time. Windows refuses while another process has the same file open."""
    partial = path.with_suffix(f".{os.urandom(4).hex()}.partial")
    with suppress(OSError):
        try:
            partial.write_bytes(hashlib.sha256(payload).digest() + payload)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@cache  # so that it is said once
def _announce_compilation(cached: bool) -> None:
    """Only a person who is waiting needs to know, so logs and pipes get nothing."""
    stream = sys.stderr
    if stream is None or stream.closed or not (stream.isatty() or type(stream).__module__.startswith("ipykernel")):
        return
    later = "Later starts will reuse it." if cached else "To keep it, set NUMBA_CACHE_DIR to a writable folder."
    print(f"glt-env is compiling its engine, which takes some seconds. {later}", file=stream, flush=True)


def compiled_sources(module: Path) -> list[Path]:
    """The files that a module's kernels may be compiled from: the games, and each `*kernels.py` that it reaches."""
    found = [module]
    for source in found:  # the list grows as it is read
        for dots, parent, names in _RELATIVE_IMPORT.findall(source.read_text(encoding="utf-8")):
            base = source.parents[len(dots) - 1].joinpath(*parent.split("."))
            candidates = [base.with_suffix(".py"), *(base / f"{name}.py" for name in re.findall(r"\w+", names))]
            found += [file for file in candidates if file.match("*kernels.py") and file.is_file() and file not in found]
    never_compiled = ("look.py", "table.py", "layout.py")
    games = [file for file in PACKAGE.glob("games/**/*.py") if file.name not in never_compiled]
    return sorted({*games, *found})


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
