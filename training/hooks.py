"""Users' own code inside a run: what to call it, and how its errors surface."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import glt_env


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


class naming_errors(glt_env.UserCode):
    """The name goes in the message, which is all that other ranks hear. SystemExit passes, since SIGTERM raises it."""

    def __init__(self, hook: str) -> None:
        super().__init__(hook, in_message=True)

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if not isinstance(error, SystemExit):
            super().__exit__(kind, error, trace)
