"""The decorators that compile the engine with Numba.

Python calls a `kernel`. A kernel calls `compiled` and `inlined` functions, which stay plain functions in Python.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from .cache import KernelCache
from .interrupts import interruptible
from .linking import KernelCompiler, register_helper

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code never allocates, so it can do without Numba's reference counting. Nor is it called from C.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_FLAGS: dict[str, Any] = {"error_model": "numpy", "nrt": False}


def compiled(function: F) -> F:
    """A function that only other compiled code calls."""
    register_helper(function, **_FLAGS)
    return function


def inlined(function: F) -> F:
    """A compiled function that is small, or that folds away once its arguments are known."""
    register_helper(function, **_FLAGS, forceinline=True)
    return function


def unaliased(function: F) -> F:
    """A compiled function whose rows and arrays never overlap, so a store to one does not force a reload of another."""
    register_helper(function, **_FLAGS, noalias=True)
    return function


def kernel(function: F) -> F:
    """A compiled function that Python calls. It releases the GIL, and checks no bounds."""
    return _kernel(function, release_gil=True)


def brief_kernel(function: F) -> F:
    """A kernel that keeps the GIL, since it returns in less time than it would take to release it."""
    return _kernel(function, release_gil=False)


def _kernel(function: F, release_gil: bool) -> F:
    with _our_settings():
        dispatcher: Any = numba.njit(nogil=release_gil, pipeline_class=KernelCompiler, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    compile_for = dispatcher.compile

    def compile_our_way(signature: object) -> object:
        with compiling():
            return compile_for(signature)

    dispatcher.compile = compile_our_way
    return cast(F, dispatcher)


def entry_point(function: F, *examples: object) -> F:
    """A kernel for just these types of arguments. It skips Numba's check of them, which holds the GIL for long."""
    dispatcher: Any = function
    return cast(F, dispatcher.compile(tuple(map(dispatcher.typeof_pyval, examples))))


@contextmanager
def compiling(**settings: object) -> Iterator[None]:
    """Around any compilation of ours, with any further settings of Numba's."""
    with _our_settings(**settings), interruptible():
        yield


@contextmanager
def _our_settings(**further: object) -> Iterator[None]:
    """Change Numba's settings for our own kernels, and leave them as they were for the user's."""
    settings = {
        # The loops here run over a few seats or suits. Vectorising them makes slower code, and takes longer.
        "LOOP_VECTORIZE": 0,
        # The engine is built on processor instructions that have no Python form, so it is always compiled.
        "DISABLE_JIT": 0,
        **further,
    }
    with global_compiler_lock:
        previous = {name: getattr(numba.config, name) for name in settings}
        vars(numba.config).update(settings)
        try:
            yield
        finally:
            vars(numba.config).update(previous)
