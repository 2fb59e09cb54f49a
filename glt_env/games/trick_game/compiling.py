"""Compiling a game's rules, which are plain functions, into one C function for the engine to call.

Numba takes the values that a function mentions as constants. So compiled code is kept, in memory only, under the
function's code and those values, and an edit to either takes effect in the next environment.
"""

import ctypes
import dis
import re
import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types

from ...engine.jit import compiling
from ...engine.rule_calls import FAILED, LEGAL_CARDS, MAY_BID, RULE_NAMES, SCORE, RuleError
from .deck import Deck, count_cards
from .definition import TrickGame, written_rules
from .mistakes import reporter_for
from .numba_types import HAND, deck_for_numba

_KNOWN_TO_NUMBA = {*sys.stdlib_module_names, "numpy", "numba"} - {"__main__"}
_OPTIONS: dict[str, Any] = {"boundscheck": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_WHAT_COMPILES = (
    "A rule may use numbers, tuples, lists, loops, len, sum, min, max, count_cards and other such functions. It may not"
    " change hand, or use dicts from outside it, generator expressions, any, all, or methods such as .count."
)
_LINES_SHOWN = 6
_ANSWERS = {
    "score": "a whole number (divide with //, not /)",
    "legal_cards": "a set of cards",
    "may_bid": "True or False",
    "trump": "a suit's cards, or 0",
}


@dataclass(frozen=True, eq=False)
class CompiledRules:
    function: Any
    """Numba's C function of (row, rule, argument)."""
    reporter: Any
    """A C function of (row, rule, argument, answer), which words a mistake."""
    reads_number: bool

    @property
    def addresses(self) -> dict[str, int | None]:
        """For the row's fields. They mean nothing in another process."""
        return {"rules": self.function.address, "reporter": ctypes.cast(self.reporter, ctypes.c_void_p).value}


# Numba never unloads machine code, so dropping any of these would save little.
_stand_ins: dict[Hashable, Any] = {}
_games: dict[Hashable, CompiledRules] = {}


def compile_rules(name: str, game: TrickGame) -> CompiledRules:
    attributes: set[str] = set()
    with compiling(BOUNDSCHECK=1):
        rules = {}
        for rule, function in written_rules(game).items():
            try:
                rules[rule] = _compiled_rule(rule, function, attributes)
            except Exception as error:  # Numba raises errors of many kinds
                raise RuleError(
                    f"In the game {name}, the rule {rule} does not compile: {_cause(error)}\n{_WHAT_COMPILES}"
                ) from None
        key = (name, game.deck, *rules.items())
        if key not in _games:
            function = _entry_point(*(rules.get(rule) for rule in RULE_NAMES))
            _games[key] = CompiledRules(function, reporter_for(name, game), "number" in attributes)
        return _games[key]


def _compiled_rule(rule: str, function: Callable[..., object], attributes: set[str]) -> Any:
    dispatcher = _for_numba(function, attributes, ())
    if not numba.extending.is_jitted(dispatcher):
        raise TypeError(f"it must be a plain function, made by def or lambda, not {function!r}")
    arguments = (HAND,) if rule == "trump" else (HAND, types.int64)
    dispatcher.typingctx.refresh()
    answer = numba.typeof(dispatcher).get_call_type(dispatcher.typingctx, arguments, {}).return_type
    is_truth = isinstance(answer, types.Boolean) and rule in ("score", "may_bid")
    if not (isinstance(answer, types.Integer) or is_truth):
        raise TypeError(f"it must always return {_ANSWERS[rule]}, but it returns {answer}")
    return dispatcher


def _entry_point(score: Any, legal_cards: Any, may_bid: Any, trump: Any) -> Any:
    """A rule that the game has not written is None here. The engine never asks for it, and Numba prunes its branch."""

    def rules(hand: object, rule: int, argument: int) -> Any:
        try:  # an exception would otherwise be printed and lost, and the answer be zero
            if legal_cards is not None and rule == LEGAL_CARDS:
                return np.int64(legal_cards(hand, argument))
            if rule == SCORE:
                return np.int64(score(hand, argument))
            if may_bid is not None and rule == MAY_BID:
                return np.int64(may_bid(hand, argument) != 0)
            if trump is not None:
                return np.int64(trump(hand))
        except Exception:
            pass
        return FAILED

    return numba.cfunc(types.int64(HAND, types.int64, types.int64))(rules)


def _for_numba(value: Any, attributes: set[str], callers: tuple[object, ...]) -> Any:
    """What stands in for a value in compiled code. `attributes` collects the names that the code reads."""
    value = value.py_func if numba.extending.is_jitted(value) else value  # compiled again, with its bounds checked
    if type(value) in (list, tuple):
        return tuple(_for_numba(entry, attributes, callers) for entry in value)
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, Deck):
        return deck_for_numba(value)
    if isinstance(value, FunctionType) and value is not count_cards and _is_users(value.__module__):
        return _function_for_numba(value, attributes, callers)
    if isinstance(value, ModuleType) and _is_users(value.__name__) and value not in callers:
        return _module_for_numba(value, attributes, callers)
    return value


def _function_for_numba(function: FunctionType, attributes: set[str], callers: tuple[object, ...]) -> Any:
    if function in callers:
        raise TypeError(f"{function.__name__} calls itself, which a rule may not do. Use a loop.")
    callers = (*callers, function)
    instructions = list(_instructions(function.__code__))
    attributes |= {step.argval for step in instructions if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    names = sorted({step.argval for step in instructions if step.opname == "LOAD_GLOBAL"} & function.__globals__.keys())
    values = _for_numba([function.__globals__[name] for name in names], attributes, callers)
    cells = _for_numba([cell.cell_contents for cell in function.__closure__ or ()], attributes, callers)
    defaults = _for_numba(function.__defaults__, attributes, callers)

    key = (function.__code__, *names, _key((values, cells, defaults, *(function.__kwdefaults__ or {}).values())))
    if key not in _stand_ins:
        scope = {"__name__": function.__module__, **dict(zip(names, values, strict=True))}
        twin = FunctionType(function.__code__, scope, None, defaults, tuple(map(CellType, cells)))
        twin.__kwdefaults__ = function.__kwdefaults__
        _stand_ins[key] = numba.njit(**_OPTIONS)(twin)
    return _stand_ins[key]


def _module_for_numba(module: ModuleType, attributes: set[str], callers: tuple[Any, ...]) -> ModuleType:
    """A module with only the members that its caller may read."""
    caller = next(caller for caller in reversed(callers) if isinstance(caller, FunctionType))
    read = {step.argval for step in _instructions(caller.__code__) if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    names = [name for name in sorted(read) if hasattr(module, name)]
    values = _for_numba([getattr(module, name) for name in names], attributes, (*callers, module))
    stand_in = ModuleType(module.__name__)
    vars(stand_in).update(zip(names, values, strict=True))
    return _stand_ins.setdefault((module.__name__, *names, _key(values)), stand_in)  # type: ignore[no-any-return]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_users(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _KNOWN_TO_NUMBA


def _key(value: Any) -> Hashable:
    """Equal only for values that compile alike, as 1 and 1.0 do not."""
    if isinstance(value, tuple):
        return (type(value), *map(_key, value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return (type(value), value) if isinstance(value, Hashable) else id(value)


def _cause(error: Exception) -> str:
    """Numba's explanation and the line that it points to, without its account of its own steps."""
    text = re.sub(r"\x1b\[[\d;]*m|Failed in nopython mode pipeline.*", "", str(error))
    lines = [line.rstrip() for line in text.splitlines() if line.strip() and not line.startswith("During:")]
    starts = [place for place, line in enumerate(lines) if line.startswith('File "')]
    if not starts:
        return "\n".join(lines[:_LINES_SHOWN])
    source = lines[starts[0] : starts[0] + 5]
    end = next((place + 1 for place, line in enumerate(source) if line.strip() == "^"), 1)
    return "\n".join([*lines[: min(starts[0], _LINES_SHOWN)], *source[:end]])
