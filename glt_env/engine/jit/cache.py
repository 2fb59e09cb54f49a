"""Where the kernels' machine code is kept between starts.

Numba reads and writes the files. On its own, though, it notices a change only in a kernel's own file, fails at every
start once one of its files is damaged, imports the whole compiler before it reads anything, and reads no
folder that it cannot write to.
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
from typing import Any, Self

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile

PACKAGE = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (\.+|glt_env\.)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM = "checksum"


class _Locator:
    """Stands in for Numba's own, each of which refuses a folder that it cannot write to."""

    @classmethod
    def from_function(cls, function: object, file: str) -> Self:
        return cls()

    def _nothing(self) -> str:
        return ""

    get_cache_path = get_source_stamp = get_disambiguator = ensure_cache_path = _nothing


class _Storage(CompileResultCacheImpl):
    _locator_classes: Any = (_Locator,)


class KernelCache(FunctionCache):
    """Numba's cache, with a folder and a checksum for each compiled form of a kernel."""

    _impl_class = _Storage

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        self._module = Path(function.__code__.co_filename)
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: object, context: Any) -> Any:
        """The cached kernel, or None to have Numba compile it. It may lie in a folder that is now read-only."""
        for root in cache_folders(self._module):
            folder = self._open(root, signature, context.codegen())
            with suppress(OSError):  # nothing is there yet, or Windows has a file locked
                is_whole = (folder / _CHECKSUM).read_bytes() == _checksum(folder)
                if is_whole and (found := self._load_overload(signature, context)) is not None:
                    return found
        _announce_compilation(cached=any(map(_writable, cache_folders(self._module))))
        return None

    def save_overload(self, signature: object, result: Any) -> None:
        """A failure only costs a later start some time."""
        root = next(filter(_writable, cache_folders(self._module)), None)
        if root is None:
            return
        folder = self._open(root, signature, result.codegen)
        shutil.rmtree(folder, ignore_errors=True)  # Numba would read a damaged index before adding to it
        with suppress(OSError):
            folder.mkdir()
            self._save_overload(signature, result)
            (folder / _CHECKSUM).write_bytes(_checksum(folder))

    def _open(self, root: Path, signature: object, codegen: Any) -> Path:
        """Point Numba at this form's own folder. Its name already stands for the sources, so no time stamp is used."""
        folder = root / _folder_name(self._name, signature, codegen)
        self._cache_file = IndexDataCacheFile(str(folder), "kernel", source_stamp=None)
        return folder


def cached_library(module: Path, key: object, codegen: Any, build: Callable[[str], Any]) -> tuple[Any, str]:
    """Machine code that is no kernel, and the name of its function, which `build` is given if it must be made."""
    name, parts = _folder_name("rule", key, codegen), ("object.nbc", "bitcode.nbc")
    for folder in (root / name for root in cache_folders(module)):
        with suppress(OSError):
            if (folder / _CHECKSUM).read_bytes() == _checksum(folder):
                code = tuple((folder / part).read_bytes() for part in parts)
                return codegen.unserialize_library((name, "object", code)), name
    library = build(name)
    with suppress(OSError, StopIteration):
        folder = next(filter(_writable, cache_folders(module))) / name
        folder.mkdir(exist_ok=True)
        for part, data in zip(parts, library.serialize_using_object_code()[2], strict=True):
            (folder / part).write_bytes(data)
        (folder / _CHECKSUM).write_bytes(_checksum(folder))
    return library, name


def _folder_name(name: str, form: object, codegen: Any) -> str:
    settings = [vars(numba.config)[setting] for setting in ("OPT", "BOUNDSCHECK")]
    key = (form, codegen.magic_tuple(), settings, numba.__version__, sys.implementation.cache_tag)
    return f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"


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
    for root, parent, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        base = (PACKAGE if root == "glt_env." else source.parents[len(root) - 1]).joinpath(*parent.split("."))
        files |= {base.with_suffix(".py"), *(base / f"{name}.py" for name in ["__init__", *re.findall(r"\w+", names)])}
    return {file for file in files if file.is_file()}


@cache
def cache_folders(module: Path) -> list[Path]:
    """Where a module's kernels may be, the preferred place first. The folders are named after all their sources."""
    digest = hashlib.sha256()
    for source in compiled_sources(module):
        digest.update(source.read_bytes())
    name, chosen = f"kernels-{digest.hexdigest()[:16]}", os.environ.get("NUMBA_CACHE_DIR")
    if chosen and _writable(Path(chosen)):
        return [Path(chosen, name)]
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "glt-env")
    return [Path(root, name) for root in (chosen, PACKAGE / "__pycache__", user_cache) if root]


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
