"""What Numba must be taught for a rule to compile: `hand`, `count_cards`, and a deck's sets."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from numba import from_dtype, types
from numba.core import errors
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin, lower_getattr_generic, models, register_model, type_callable

from ...engine.row import TRICK_GAME_ROW
from .deck import Deck, count_cards
from .definition import Hand

SEQUENCES = {
    "tricks": ("tricks", 0, "tricks_done"),
    "winners": ("leaders", 1, "tricks_done"),
    "won": ("won", 0, "players"),
    "tricks_won": ("tricks_won", 0, "players"),
    "bids": ("bids", 0, "players"),
}
"""For each sequence of a `Hand`: the row's field, the place where it starts there, and the field with its length."""


class _HandType(types.Type):
    """A pointer to a row, of which only the fields of `Hand` can be reached."""


HAND = _HandType("hand")
register_model(_HandType)(models.OpaqueModel)


def _stored_type(field: str) -> Any:
    return from_dtype(TRICK_GAME_ROW[field].base)


@infer_getattr
class _HandAttributes(AttributeTemplate):
    key = _HandType

    def generic_resolve(self, hand: object, name: str) -> Any:  # type: ignore[override]
        if name not in Hand._fields:
            raise errors.TypingError(f"hand has no attribute {name!r}; it has {', '.join(Hand._fields)}")
        return (
            types.Array(_stored_type(SEQUENCES[name][0]), 1, "C", readonly=True) if name in SEQUENCES else types.int64
        )


@lower_getattr_generic(_HandType)
def _read_attribute(context: Any, builder: Any, hand_type: object, row: Any, name: str) -> Any:
    def address(field: str, place: int = 0) -> Any:
        offset = TRICK_GAME_ROW.fields[field][1] + place * TRICK_GAME_ROW[field].base.itemsize  # type: ignore[index]
        pointer = builder.gep(row, [context.get_constant(types.int64, offset)])
        return builder.bitcast(pointer, context.get_data_type(_stored_type(field)).as_pointer())

    def number(field: str) -> Any:
        return context.cast(builder, builder.load(address(field)), _stored_type(field), types.int64)

    if name not in SEQUENCES:
        return number(name)
    field, start, length = SEQUENCES[name]
    array = context.make_array(types.Array(_stored_type(field), 1, "C", readonly=True))(context, builder)
    size = context.get_constant(types.int64, TRICK_GAME_ROW[field].base.itemsize)
    context.populate_array(
        array, data=address(field, start), shape=[number(length)], strides=[size], itemsize=size, meminfo=None
    )
    return array._getvalue()


@type_callable(count_cards)
def _type_count_cards(context: Any) -> Callable[[Any], Any]:
    return lambda cards: types.int64(types.int64) if isinstance(cards, types.Integer) else None


@lower_builtin(count_cards, types.int64)
def _count_cards(context: Any, builder: Any, signature: object, args: Any) -> Any:
    with builder.if_then(builder.icmp_signed("<", args[0], args[0].type(0)), likely=False):
        context.call_conv.return_user_exc(builder, ValueError)
    return builder.ctpop(args[0])


@cache
def deck_for_numba(deck: Deck) -> ModuleType:
    """A stand-in for a deck that a rule mentions. Its sets are worked out while the rule compiles."""
    stand_in = ModuleType("deck")
    vars(stand_in).update(all=deck.all, cards=_at_compile_time(deck.cards), suit=_at_compile_time(deck.suit))
    return stand_in


def _at_compile_time(make_set: Callable[..., int]) -> Callable[..., int]:
    def function(*names: str) -> int:
        return make_set(*names)

    class Typing(AbstractTemplate):
        key, prefer_literal = function, True

        def generic(self, names: tuple[Any, ...], keywords: object) -> Any:
            if keywords or not all(isinstance(name, types.StringLiteral) for name in names):
                raise errors.TypingError("inside a rule, a deck takes only fixed names; make other sets outside it")
            make_set(*(name.literal_value for name in names))
            return types.int64(*names)

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def constant(context: Any, builder: object, signature: Any, args: object) -> Any:
        return context.get_constant(types.int64, make_set(*(name.literal_value for name in signature.args)))

    return function
