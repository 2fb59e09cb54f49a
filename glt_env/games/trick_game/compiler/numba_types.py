"""What Numba must be taught for a rule to compile: `hand`, `count_cards`, `ids_of`, and sets by their names."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import errors
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin, lower_getattr_generic, models, register_model, type_callable

from ..contracts import Calls
from ..deck import Deck, count_cards, ids_of
from ..hand import SOURCES, ByCard, Flag, Number, no_such_field
from .tuples import TUPLE, make_tuple

WORD = ir.IntType(64)


class HandType(types.Type):
    """A pointer to a row, of which only the fields of `Hand` can be reached."""

    def __init__(self, row_type: np.dtype[np.void]) -> None:
        self.fields: Any = row_type.fields
        super().__init__(f"hand of {row_type.itemsize} bytes")

    def address(self, builder: Any, row: Any, field: str) -> Any:
        return builder.gep(row, [WORD(self.fields[field][1])])

    def load(self, builder: Any, row: Any, field: str) -> Any:
        stored = ir.IntType(8 * self.fields[field][0].itemsize)
        return builder.sext(builder.load(builder.bitcast(self.address(builder, row, field), stored.as_pointer())), WORD)


register_model(HandType)(models.OpaqueModel)


@infer_getattr
class _HandAttributes(AttributeTemplate):
    key = HandType

    def generic_resolve(self, hand: object, name: str) -> Any:  # type: ignore[override]
        if name not in SOURCES:
            raise errors.TypingError(no_such_field(name))
        source = SOURCES[name]
        return types.int64 if isinstance(source, Number) else types.boolean if isinstance(source, Flag) else TUPLE


@lower_getattr_generic(HandType)
def _read_attribute(context: Any, builder: Any, hand: HandType, row: Any, name: str) -> Any:
    source = SOURCES[name]
    if isinstance(source, ByCard):
        place = builder.add(hand.load(builder, row, "order_at"), WORD(source.start))
        address = builder.add(hand.load(builder, row, "rules"), builder.mul(place, WORD(8)))
        return make_tuple(builder, address, hand.load(builder, row, "cards"), width=8)
    if isinstance(source, Flag):
        stored = hand.load(builder, row, source.field) if source.field in hand.fields else WORD(-1)
        return builder.icmp_signed("==", stored, WORD(int(source.equals)))
    if isinstance(source, Number):
        found = source.field if source.field in hand.fields else source.otherwise
        return hand.load(builder, row, found) if isinstance(found, str) else WORD(found)
    if source.field not in hand.fields:
        return make_tuple(builder, WORD(0), WORD(0), width=0)
    width = hand.fields[source.field][0].base.itemsize
    address = builder.add(builder.ptrtoint(hand.address(builder, row, source.field), WORD), WORD(source.start * width))
    return make_tuple(builder, address, hand.load(builder, row, source.length), width, source.as_sets)


@type_callable(count_cards)
def _type_count_cards(context: Any) -> Callable[[Any], Any]:
    return lambda cards: types.int64(types.int64) if isinstance(cards, types.Integer) else None


@lower_builtin(count_cards, types.int64)
def _count_cards(context: Any, builder: Any, signature: object, args: Any) -> Any:
    with builder.if_then(builder.icmp_signed("<", args[0], args[0].type(0)), likely=False):
        context.call_conv.return_user_exc(builder, ValueError)
    return builder.ctpop(args[0])


@type_callable(ids_of)
def _type_ids_of(context: Any) -> Callable[[Any], Any]:
    return lambda cards: TUPLE(types.int64) if isinstance(cards, types.Integer) else None


@lower_builtin(ids_of, types.int64)
def _ids_of(context: Any, builder: Any, signature: object, args: Any) -> Any:
    return make_tuple(builder, args[0], _count_cards(context, builder, signature, args), width=0)


@cache
def names_for_numba(owner: Deck | Calls) -> ModuleType:
    """A stand-in for a deck, or some calls, that a rule mentions. Its sets are worked out while the rule compiles."""
    stand_in = ModuleType(type(owner).__name__.lower())
    if isinstance(owner, Deck):
        vars(stand_in).update(all=owner.all, cards=_at_compile_time(owner.cards), suit=_at_compile_time(owner.suit))
    else:
        vars(stand_in).update(named=_at_compile_time(owner.named))
    return stand_in


def _at_compile_time(make_set: Callable[..., int]) -> Callable[..., int]:
    def function(*names: str) -> int:
        return make_set(*names)

    class Typing(AbstractTemplate):
        key, prefer_literal = function, True

        def generic(self, names: tuple[Any, ...], keywords: object) -> Any:
            if keywords or not all(isinstance(name, types.StringLiteral) for name in names):
                raise errors.TypingError(
                    "inside a rule, a set can be made only from fixed names; make others outside it"
                )
            make_set(*(name.literal_value for name in names))
            return types.int64(*names)

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def constant(context: Any, builder: object, signature: Any, args: object) -> Any:
        return context.get_constant(types.int64, make_set(*(name.literal_value for name in signature.args)))

    return function
