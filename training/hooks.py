"""Users' own code inside a run: what to call it, and how its errors surface."""

import inspect
import os
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial


def label_of(hook: object) -> str:
    """`module:name`, followed by any numbers that the function or object was made with, as in `mine:kl(weight=0.1)`."""
    numbers = [f"{name}={value}" for name, value in _bound_values(hook).items() if isinstance(value, int | float)]
    named = hook.func if isinstance(hook, partial) else hook
    if not hasattr(named, "__qualname__"):
        named = type(named)
    name = f"{getattr(named, '__module__', '')}:{getattr(named, '__qualname__', '')}"
    return f"{name}({', '.join(numbers)})" if numbers else name


def without_module(label: str) -> str:
    """A script's module is `__main__` when it is run and something else when it is imported, so it is not compared."""
    return label.rpartition(":")[2].rpartition("<locals>.")[2]


def short_name(label: str) -> str:
    """The name alone, without its numbers."""
    return without_module(label).partition("(")[0]


def _bound_values(hook: object) -> Mapping[str, object]:
    if isinstance(hook, partial):
        return {f"argument {place}": value for place, value in enumerate(hook.args, 1)} | hook.keywords
    if inspect.isfunction(hook):
        with suppress(ValueError):  # a variable that has no value yet
            return inspect.getclosurevars(hook).nonlocals
    if inspect.isclass(hook):
        return {}
    return {name: value for name, value in getattr(hook, "__dict__", {}).items() if not name.startswith("_")}


@contextmanager
def naming_errors(hook: str) -> Iterator[None]:
    """Make an error say which hook it came from, and where.

    The error keeps its type, because callers rely on that: Optuna prunes a trial on `TrialPruned`.
    """
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[2:]  # after this function's and its caller's
        place = f" ({os.path.basename(frames[0].filename)}, line {frames[0].lineno})" if frames else ""
        if error.args in ((), (str(error),)):  # its message is its only argument
            error.args = (f"{hook}{place} raised {type(error).__name__}: {error}".removesuffix(": "),)
        if hook not in str(error):
            error.add_note(f"Raised by {hook}{place}.")
        raise
