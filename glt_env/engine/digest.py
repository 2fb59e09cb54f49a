"""A checksum of code and of the constants that it reads, which is the same in any process."""

import ast
import dis
import hashlib
import linecache
import os
import random
import site
import sys
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import is_dataclass
from functools import lru_cache, partial
from numbers import Number
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

LIBRARIES = {*sys.stdlib_module_names, "glt_env", "numba", "numpy", "scipy", "torch", "training"}
"""Their code is known by its name alone."""
_STANDS_FOR = ("__wrapped__", "__func__", "fget", "sha256", "_digested")
"""The attributes by which a library's object is known: a wrapper's function, a policy's checksum, or its own choice."""
_INSTALLED = (*site.getsitepackages(), site.getusersitepackages())

known_sources: dict[tuple[str, str], str] = {}
"""The text of each function that has been digested. A process that is sent code from a notebook needs these too."""


def digest(value: object) -> str:
    """It changes with the value, its code, and all that the code refers to; not with comments, docstrings or layout."""
    return hashlib.sha256(_text(value, (), frozenset()).encode()).hexdigest()[:16]


def contents(value: Any, path: str, above: tuple[int, ...] = ()) -> dict[str, str]:
    """A digest for each piece of the value, under a path such as "loss.WEIGHT", so that a change can be named."""
    if isinstance(value, FunctionType) and not is_library(value.__module__):
        outer = dict(zip(value.__code__.co_freevars, _cells(value), strict=False)) | _users_globals(value)
        modules = {name: part for name, part in outer.items() if isinstance(part, ModuleType)}
        own = _source(value.__code__), value.__defaults__, value.__kwdefaults__, modules
        found, named = {path: _text(own, (), attributes_read(value))[:16]}, outer
    else:
        named = _members(value)
        found = {} if named else {path: digest(value)}
    for name, part in named.items():
        if id(part) not in above:
            found |= contents(part, f"{path}.{name}", (*above, id(value)))
    return found


def names_read(code: CodeType, *operations: str) -> set[str]:
    """The names that these bytecode operations take, in some code and in the functions inside it."""
    return {step.argval for part in _nested(code) for step in dis.get_instructions(part) if step.opname in operations}


def globals_read(function: FunctionType) -> dict[str, Any]:
    names = names_read(function.__code__, "LOAD_GLOBAL") & function.__globals__.keys()
    return {name: function.__globals__[name] for name in sorted(names)}


def attributes_read(function: FunctionType) -> frozenset[str]:
    return frozenset(names_read(function.__code__, "LOAD_ATTR", "LOAD_METHOD"))


def is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in LIBRARIES


def _text(value: Any, above: tuple[int, ...], attributes: frozenset[str]) -> str:
    """`above` are the values that hold this one, and `attributes` the names that the nearest function reads."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Number | str | bytes | range | slice | os.PathLike | None):
        return repr(value)
    if id(value) in above:
        return "itself"
    value = getattr(value, "py_func", value) if type(value).__module__.startswith("numba") else value
    if isinstance(value, FunctionType):
        attributes = attributes_read(value)
    texts = [_text(part, (*above, id(value)), attributes) for part in _parts(value, attributes)]
    return hashlib.sha256(repr(sorted(texts) if isinstance(value, Set) else texts).encode()).hexdigest()


def _parts(value: Any, attributes: frozenset[str]) -> Iterator[object]:
    if isinstance(value, FunctionType):
        yield _cells(value)
        if is_library(value.__module__):
            yield value.__qualname__
        else:
            yield from (_source(value.__code__), _users_globals(value), value.__defaults__, value.__kwdefaults__)
    elif isinstance(value, ModuleType):
        names = sorted(attributes & vars(value).keys())
        yield value.__name__ if is_library(value.__name__) else {name: vars(value)[name] for name in names}
    elif isinstance(value, np.ndarray):
        yield value.tolist() if value.size <= 4096 or value.dtype == object else (value.shape, value.tobytes())
    elif hasattr(value, "detach") and not isinstance(value, type):  # a tensor
        yield value.detach().cpu().double().numpy()
    elif isinstance(value, np.random.Generator):
        yield value.bit_generator.state
    elif isinstance(value, random.Random):
        yield value.getstate()
    elif type(value).__name__ in ("Generator", "RandomState") and hasattr(value, "get_state"):
        yield value.get_state()
    elif isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, tuple | list | deque | Set):
        yield from value
    else:
        yield _members(value) or getattr(value, "__qualname__", type(value).__name__)


def _members(value: Any) -> dict[str, object]:
    """Of a class, an object or a wrapped function. What a library keeps in a file or a logger is not looked into."""
    if isinstance(value, type):
        members = vars(value).items()
        own = {name: part for name, part in members if callable(part) or not name.startswith(("__", "_abc_"))}
        return own | {"base": value.__bases__[0], "bases": value.__bases__[1:]} if is_users(value.__module__) else {}
    if isinstance(value, partial):
        return {"function": value.func, "arguments": value.args, **value.keywords}
    if isinstance(value, MethodType):
        return {"function": value.__func__, "self": value.__self__}
    is_data = is_dataclass(value) or isinstance(value, SimpleNamespace) or hasattr(value, "state_dict")
    if isinstance(value, Collection | ModuleType) and not is_data:
        return {}
    if is_data or is_users(type(value).__module__):
        slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
        return {"class": type(value)} | slots | getattr(value, "__dict__", {})
    return {name: getattr(value, name) for name in _STANDS_FOR if hasattr(value, name)}


def _cells(function: FunctionType) -> list[object]:
    return [None if cell == CellType() else cell.cell_contents for cell in function.__closure__ or ()]


def _users_globals(function: FunctionType) -> dict[str, Any]:
    """What it takes from another installed package is known by its name alone."""

    def is_foreign(value: object) -> bool:
        module = str(value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "builtins"))
        is_beside = module.partition(".")[0] == str(function.__module__).partition(".")[0]
        return not (is_beside or is_library(module) or is_users(module))

    return {name: name if is_foreign(value) else value for name, value in globals_read(function).items()}


def is_users(module: str) -> bool:
    return not is_library(module) and not str(getattr(sys.modules.get(module), "__file__", "")).startswith(_INSTALLED)


def _source(code: CodeType) -> str:
    """Its text, which any version of Python reads alike; or its bytecode, if the text is lost or has been edited."""
    instructions = _instructions(code)
    with suppress(SyntaxError, KeyError):
        in_file = _sources("".join(linecache.getlines(code.co_filename)))
        known_sources[code.co_qualname, instructions] = in_file[code.co_firstlineno, instructions]
    return known_sources.get((code.co_qualname, instructions), instructions)


@lru_cache(maxsize=16)
def _sources(text: str) -> dict[tuple[int, str], str]:
    """The text of each function in a file, under its first line and its instructions."""
    tree = ast.parse(text)
    compiled = [(code.co_firstlineno, _instructions(code)) for code in _nested(compile(tree, "", "exec"))]
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    for node in functions:
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    by_line: dict[int, list[str]] = {}
    for node in functions:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        by_line.setdefault(first, []).append(ast.unparse(node))
    # Lambdas that share a line cannot be told apart by it.
    return {key: by_line[key[0]][0] for key in compiled if len(by_line.get(key[0], ())) == 1}


def _instructions(code: CodeType) -> str:
    def constant(value: object) -> object:
        if isinstance(value, CodeType):
            return "code"
        return sorted(map(repr, value)) if isinstance(value, frozenset) else value

    steps = [step for part in _nested(code) for step in dis.get_instructions(part)]
    return repr([(step.opname, constant(step.argval)) for step in steps])


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
