"""How the engine is compiled, and where the machine code is cached."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

PACKAGE = Path(__file__).parents[2]
# Compiled code never allocates, so it can do without Numba's reference counting.
# Nor is it ever called from C, and leaving out those wrappers shortens the first start.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: F) -> F:
    """A function that only other compiled code calls."""
    return cast(F, register_jitable(**OPTIONS)(function))


def inlined(function: F) -> F:
    """A compiled function that is small, or that folds away once its arguments are known."""
    return cast(F, register_jitable(forceinline=True, **OPTIONS)(function))


def kernel(function: F) -> F:
    """A compiled function that Python calls. It releases the GIL, and checks no bounds."""
    folder = cache_folder()
    # Numba picks a function's cache folder when the function is decorated.
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(folder or "")
    try:
        return cast(F, numba.njit(nogil=True, cache=folder is not None, **OPTIONS)(function))
    finally:
        config.CACHE_DIR = previous


@cache
def cache_folder() -> Path | None:
    """The first writable cache folder, or None if there is none.

    Numba notices a change only in a kernel's own file, so the folder is named after all the compiled sources.
    """
    digest = hashlib.sha256()
    for source in sorted([*PACKAGE.glob("games/**/*.py"), *PACKAGE.glob("*/*kernels.py")]):
        if source.name != "scene.py":  # what a table shows is never compiled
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
