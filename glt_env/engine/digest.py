"""A checksum of code and of the constants that it reads, which is the same in any process."""

import ast
import dis
import hashlib
import linecache
import sys
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from functools import lru_cache
from numbers import Number
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

LIBRARIES = {*sys.stdlib_module_names, "glt_env", "numba", "numpy", "scipy", "torch", "training"}
"""Their code is known by its name alone."""


def digest(value: object) -> str:
    """It changes with the value, its code, and all that the code refers to; not with comments, docstrings or layout."""
    return hashlib.sha256(_text(value, (), frozenset()).encode()).hexdigest()[:16]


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
    if isinstance(value, Number | str | bytes | None):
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
        yield [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
        if is_library(value.__module__):
            yield value.__qualname__
        else:
            yield from (_source(value.__code__), globals_read(value), value.__defaults__, value.__kwdefaults__)
    elif isinstance(value, ModuleType):
        names = sorted(attributes & vars(value).keys())
        yield value.__name__ if is_library(value.__name__) else {name: vars(value)[name] for name in names}
    elif isinstance(value, type) and not is_library(value.__module__):
        members = vars(value).items()
        yield value.__bases__
        yield {name: part for name, part in members if callable(part) or not name.startswith(("__", "_abc_"))}
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, property | staticmethod | classmethod):
        yield value.fget if isinstance(value, property) else value.__func__
    elif hasattr(value, "__qualname__"):
        yield value.__qualname__
    elif isinstance(value, np.ndarray):
        yield value.tolist()
    elif isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, tuple | list | Set):
        yield from value
    else:
        yield from (type(value).__name__, getattr(value, "__dict__", None))


def _source(code: CodeType) -> str:
    """Its text, which any version of Python reads alike; or its bytecode, if the text is lost or has been edited."""
    instructions = _instructions(code)
    with suppress(SyntaxError, KeyError):
        return _sources("".join(linecache.getlines(code.co_filename)))[code.co_firstlineno, instructions]
    return instructions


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
