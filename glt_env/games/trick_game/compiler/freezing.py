"""Copying a rule together with the present values of all that it mentions, which Numba takes as constants.

The copy runs both compiled and in Python. It is kept under its code and those values, so an edit to either takes
effect in the next environment, and never in one that exists.
"""

import random
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from ....engine.digest import attributes_read, globals_read
from ....engine.jit.linking import Translator, register_helper
from ..contracts import Calls
from ..deck import Deck, count_cards, ids_of
from .exactness import RuleCompiler
from .numba_types import names_for_numba

_KNOWN_TO_NUMBA = {*sys.stdlib_module_names, "numpy", "numba"} - {"__main__"}
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)


@dataclass(frozen=True, eq=False)
class Frozen:
    function: FunctionType
    translated: Translator
    attributes: frozenset[str]
    """The names that it reads after a dot, or that the functions which it calls do."""
    is_ours: bool


# Numba never unloads machine code, so dropping any of these would save little.
_functions: dict[Hashable, Frozen] = {}
_modules: dict[Hashable, ModuleType] = {}


def frozen(function: Any, callers: tuple[object, ...] = ()) -> Frozen:
    function = function.py_func if numba.extending.is_jitted(function) else function  # compiled again, with checks
    if not isinstance(function, FunctionType):
        raise TypeError(f"it must be a plain function, made by def or lambda, not {function!r}")
    if function in callers:
        raise TypeError(f"{function.__name__} calls itself, which a rule may not do. Use a loop.")
    reader = _Reader(attributes_read(function), (*callers, function))
    scope = {name: reader.copy(value) for name, value in globals_read(function).items()}
    cells = reader.copy([cell.cell_contents for cell in function.__closure__ or ()])
    defaults, keywords = reader.copy(function.__defaults__), function.__kwdefaults__ or {}

    key = (function.__code__, *scope, _key((*scope.values(), cells, defaults, *keywords.values())))
    if key not in _functions:
        twin = FunctionType(
            function.__code__, {"__name__": "rules", **scope}, None, defaults, tuple(map(CellType, cells))
        )
        twin.__kwdefaults__ = function.__kwdefaults__
        translated = register_helper(twin, RuleCompiler, nrt=True, boundscheck=True)
        is_ours = str(function.__module__).startswith("glt_env.")
        _functions[key] = Frozen(twin, translated, frozenset(reader.all_attributes), is_ours)
    return _functions[key]


class _Reader:
    """Copies the values that one function mentions."""

    def __init__(self, attributes: frozenset[str], callers: tuple[object, ...]) -> None:
        self._attributes, self._callers, self.all_attributes = attributes, callers, set(attributes)

    def copy(self, value: Any, inside: tuple[ModuleType, ...] = ()) -> Any:
        if self._draws_at_random(value):
            raise TypeError(
                "it draws random numbers, so no record or search could repeat its answers. Chance must come from the"
                ' deal, as it does with trump="turn_up".'
            )
        if type(value) in (list, tuple):
            return tuple(self.copy(entry, inside) for entry in value)
        if isinstance(value, np.ndarray):
            return value.copy()
        if isinstance(value, Deck | Calls):
            return names_for_numba(value)
        if isinstance(value, ModuleType) and _is_users(value.__name__) and value not in inside:
            return self._module(value, inside)
        is_users = (
            isinstance(value, FunctionType) and value not in (count_cards, ids_of) and _is_users(value.__module__)
        )
        if is_users or numba.extending.is_jitted(value):
            helper = frozen(value, self._callers)
            self.all_attributes |= helper.attributes
            return helper.function
        return value

    def _module(self, module: ModuleType, inside: tuple[ModuleType, ...]) -> ModuleType:
        """A module with only the members that the function may read."""
        names = [name for name in sorted(self._attributes) if hasattr(module, name)]
        values = self.copy([getattr(module, name) for name in names], (*inside, module))
        stand_in = ModuleType(module.__name__)
        vars(stand_in).update(zip(names, values, strict=True))
        return _modules.setdefault((module.__name__, *names, _key(values)), stand_in)

    def _draws_at_random(self, value: object) -> bool:
        if value is random or value is np.random or (value is np and "random" in self._attributes):
            return True
        return isinstance(getattr(value, "__self__", value), _GENERATORS)


def _is_users(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _KNOWN_TO_NUMBA


def _key(value: Any) -> Hashable:
    """Equal only for values that compile alike, as 1 and 1.0 do not."""
    if isinstance(value, tuple):
        return (type(value), *map(_key, value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return (type(value), value) if isinstance(value, Hashable) else id(value)
