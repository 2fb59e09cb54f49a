"""Compiling one rule into a C function for the engine to call. The built-in games' are kept on disk."""

import re
import secrets
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target
from numba.core.runtime.nrt import rtsys

from ....engine.digest import digest
from ....engine.jit import compiling
from ....engine.jit.cache import cached_library
from ....engine.jit.linking import linked_library
from ....engine.rule_calls import FAILED
from ..definition import RULES
from . import exactness
from .freezing import Frozen
from .numba_types import WORD, HandType

WHAT_COMPILES = (
    "A rule may use numbers, tuples, lists, loops, len, sum, min, max, count_cards and other such functions. It may not"
    " change hand, or use dicts from outside it, generator expressions, any or all."
)
_LINES_SHOWN = 6
_libraries: list[object] = []  # which own the code


@cache
def address_of(rule: str, source: Frozen, row_type: np.dtype[np.void]) -> int:
    """Raises TypeError, with Numba's reason, if the rule does not compile."""
    context = cpu_target.target_context

    def build(name: str) -> Any:
        exactness.failures.clear()
        try:
            return _c_function(name, rule, source, HandType(row_type))
        except Exception as error:  # Numba raises errors of many kinds
            raise TypeError(_cause([*exactness.failures, error][0])) from None

    with compiling(BOUNDSCHECK=1):
        if source.is_ours:
            rtsys.initialize(context)
            key = (rule, digest(source.function), row_type.itemsize)
            library, name = cached_library(Path(__file__), key, context.codegen(), build)
        else:
            library = build(name := f"rule-{secrets.token_hex(8)}")
        _libraries.append(library)
        return int(library.get_pointer_to_function(name))


def _c_function(name: str, rule: str, source: Frozen, hand: HandType) -> Any:
    """It gives FAILED for any exception, which would otherwise be lost."""
    context, arguments = cpu_target.target_context, len(RULES[rule].arguments)
    parameters = (hand, types.int64, types.int64)[:arguments]
    defaults = (source.function.__defaults__ or ())[::-1][: source.function.__code__.co_argcount - arguments][::-1]
    defaults += tuple((source.function.__kwdefaults__ or {}).values())
    result = source.translated((*parameters, *map(types.Omitted, defaults)))
    answer_type = result.signature.return_type
    if not isinstance(answer_type, types.Integer | types.Boolean if RULES[rule].may_be_a_truth else types.Integer):
        raise TypeError(f"it must always return {RULES[rule].answer}, but it returns {answer_type}")

    module = context.create_module(name)
    function = ir.Function(module, ir.FunctionType(WORD, [ir.IntType(8).as_pointer(), WORD, WORD, WORD]), name)
    builder, (row, _, argument, _) = ir.IRBuilder(function.append_basic_block()), function.args
    values = [row, argument, hand.load(builder, row, "legal")][:arguments]
    values += [context.get_constant_null(kind) for kind in result.signature.args[arguments:]]
    status, answer = context.call_internal_no_propagate(builder, result.fndesc, result.signature, values)
    builder.ret(builder.select(status.is_error, WORD(FAILED), context.cast(builder, answer, answer_type, types.int64)))
    return linked_library(name, module, result)


def _cause(error: Exception) -> str:
    """Numba's explanation and the line that it points to, without its account of its own steps."""
    text = re.sub(r"\x1b\[[\d;]*m|Failed in \w+ mode pipeline.*", "", str(error))
    lines = [line.rstrip() for line in text.splitlines() if line.strip() and not line.startswith("During:")]
    starts = [place for place, line in enumerate(lines) if line.startswith('File "')]
    if not starts:
        return "\n".join(lines[:_LINES_SHOWN])
    source = lines[starts[0] : starts[0] + 5]
    end = next((place + 1 for place, line in enumerate(source) if line.strip() == "^"), 1)
    return "\n".join([*lines[: min(starts[0], _LINES_SHOWN)], *source[:end]])
