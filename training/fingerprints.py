"""Digests that tell users' code and values apart, and that are the same in any process."""

import dis
import hashlib
import inspect
import os
import random
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping, Set
from enum import Enum
from functools import partial
from numbers import Number
from types import CellType, CodeType
from typing import Any

import numpy as np
import torch

UNKNOWN = "unknown"
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("purelib", "platlib"))
_MODULE_STATE = set(vars(torch.nn.Module()))
_PLAIN = (type(None), Number, str, bytes, os.PathLike, Enum, slice, range, np.generic, torch.dtype, torch.device)


def fingerprint(value: object) -> str:
    """A digest of a value, with its code and whatever that refers to; or UNKNOWN if some of it cannot be read."""
    try:
        return _digest(value, ())
    except (TypeError, OSError, RecursionError):
        return UNKNOWN


def _digest(value: Any, above: tuple[int, ...]) -> str:
    if isinstance(value, _PLAIN) or value is ...:
        return repr(value)
    if id(value) in above:
        return "circle"
    digests = [_digest(part, (*above, id(value))) for part in _parts(value)]
    return hashlib.sha256(repr(sorted(digests) if isinstance(value, Set) else digests).encode()).hexdigest()[:12]


def _parts(value: Any) -> Iterator[object]:
    if inspect.ismodule(value):
        yield inspect.getsource(value) if _is_users(value.__name__) else value.__name__
    elif inspect.ismethod(value):
        yield from (value.__func__, value.__self__)
    elif hasattr(value, "__qualname__") and not _is_users(getattr(value, "__module__", None)):
        yield from (value.__qualname__, _cells(value))
    elif inspect.isfunction(value):
        outer = value.__globals__ | _cells(value)
        read = {name: outer[name] for name in _names_read(value.__code__) if name in outer}
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__, read)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif inspect.isclass(value):
        own = {name: part for name, part in vars(value).items() if inspect.isfunction(part) or not _is_special(name)}
        yield from (value.__bases__, own)
    elif isinstance(value, property | staticmethod | classmethod):
        yield value.fget if isinstance(value, property) else value.__func__
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, torch.Tensor | np.ndarray):
        array = value.detach().cpu().double().numpy() if isinstance(value, torch.Tensor) else value
        yield from (array.shape, array.tolist() if array.dtype == object else hashlib.sha256(array.tobytes()).digest())
    elif isinstance(value, random.Random | torch.Generator):
        yield value.getstate() if isinstance(value, random.Random) else value.get_state()
    elif isinstance(value, np.random.Generator | np.random.RandomState):
        yield value.bit_generator.state if isinstance(value, np.random.Generator) else value.get_state()
    elif isinstance(value, torch.nn.Module):
        yield from (type(value), value._parameters, value._buffers, value._modules, value.extra_repr())
        if _is_users(type(value).__module__):
            yield {name: part for name, part in vars(value).items() if name not in _MODULE_STATE}
    elif isinstance(value, Collection):
        yield from value.items() if isinstance(value, Mapping) else value
    else:
        yield from (type(value), vars(value))


def _cells(function: Any) -> dict[str, object]:
    cells = (
        zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        if inspect.isfunction(function)
        else ()
    )
    return {name: cell.cell_contents for name, cell in cells if cell != CellType()}


def _names_read(code: CodeType) -> Iterator[str]:
    """Its global and enclosing names, but for a log: a list that it only appends to, or a dict that it only fills."""
    steps = list(dis.get_instructions(code))
    for load, second, third in zip(steps, steps[1:], [*steps[2:], steps[-1]], strict=False):
        appends = second.opname in ("LOAD_ATTR", "LOAD_METHOD") and second.argval in ("append", "extend")
        fills = second.opname in ("LOAD_CONST", "LOAD_FAST") and third.opname == "STORE_SUBSCR"
        if load.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME") and not (appends or fills):
            yield load.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_read(inner)


def _is_special(name: str) -> bool:
    return name.startswith(("__", "_abc_"))


def _is_users(module: str | None) -> bool:
    """A library's code is known by its name alone."""
    if module is None or module.partition(".")[0] in (*sys.stdlib_module_names, "glt_env", __package__):
        return False
    return not str(getattr(sys.modules.get(module), "__file__", "")).startswith(_LIBRARIES)
