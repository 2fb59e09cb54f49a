"""How the engine is compiled, and where the machine code is cached."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

PACKAGE = Path(__file__).parents[2]
# Compiled code never allocates, so it can do without Numba's reference counting.
# Nor is it ever called from C, and leaving out those wrappers shortens the first start.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def compiled(function: F) -> F:
    """A function that only other compiled code calls."""
    register_jitable(**OPTIONS)(function)
    return function


def inlined(function: F) -> F:
    """A compiled function that is small, or that folds away once its arguments are known."""
    register_jitable(forceinline=True, **OPTIONS)(function)
    return function


def kernel(function: F) -> F:
    """A compiled function that Python calls. It releases the GIL, and checks no bounds."""
    folder = cache_folder(Path(function.__code__.co_filename))
    with _numba_setting("CACHE_DIR", str(folder or "")):  # which Numba reads when a function is decorated
        dispatcher: Any = numba.njit(nogil=True, cache=folder is not None, **OPTIONS)(function)
    compile_for = dispatcher.compile

    def compile_plainly(signature: Any) -> Any:
        # The loops here run over a few seats or suits. Vectorising them makes slower code, and takes longer.
        with global_compiler_lock, _numba_setting("LOOP_VECTORIZE", 0):
            return compile_for(signature)

    dispatcher.compile = compile_plainly
    # Numba imports its whole compiler before it reads the cache, which doubles the start-up time for nothing.
    if hasattr(dispatcher._cache, "_load_overload"):
        dispatcher._cache.load_overload = dispatcher._cache._load_overload
    return cast(F, dispatcher)


@contextmanager
def _numba_setting(name: str, value: Any) -> Iterator[None]:
    """Change a setting for our own kernels, and leave it as it was for the user's."""
    previous = getattr(numba.config, name)
    setattr(numba.config, name, value)
    try:
        yield
    finally:
        setattr(numba.config, name, previous)


def compiled_sources(module: Path) -> list[Path]:
    """The files that a module's kernels may be compiled from: the games, and each `*kernels.py` that it reaches."""
    found = [module]
    for source in found:  # the list grows as it is read
        for dots, parent, names in _RELATIVE_IMPORT.findall(source.read_text(encoding="utf-8")):
            base = source.parents[len(dots) - 1].joinpath(*parent.split("."))
            candidates = [base.with_suffix(".py"), *(base / f"{name}.py" for name in re.findall(r"\w+", names))]
            found += [file for file in candidates if file.match("*kernels.py") and file.is_file() and file not in found]
    games = [file for file in PACKAGE.glob("games/**/*.py") if file.name != "scene.py"]  # scenes are never compiled
    return sorted({*games, *found})


@cache
def cache_folder(module: Path) -> Path | None:
    """The first writable cache folder for a module's kernels, or None if there is none.

    Numba notices a change only in a kernel's own file, so the folder is named after all of its compiled sources.
    """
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
