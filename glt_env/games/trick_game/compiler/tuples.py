"""A Numba type that acts as a tuple of Python's whole numbers, though its length is known only when the rule runs.

It is a view of some integers in memory or, if their width is 0, of the ids in a set. Slices and sums are lists.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.types.common import SimpleIterableType, SimpleIteratorType
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, overload, overload_method, register_model

_WORD = ir.IntType(64)
_MEMBERS = ("data", "length", "width", "as_sets")


class _Iterator(SimpleIteratorType):
    pass


class _Tuple(SimpleIterableType):
    dtype = types.int64


TUPLE = _Tuple("tuple of whole numbers", _Iterator("iterator over whole numbers", types.int64))


@register_model(_Tuple)
class _TupleModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [(name, types.int64) for name in _MEMBERS])


@register_model(_Iterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("rest", types.EphemeralPointer(TUPLE))])


def make_tuple(builder: Any, data: Any, length: Any, width: int, as_sets: bool = False) -> Any:
    """`data` is an address or a set. With `as_sets`, an entry n reads as `1 << n`."""
    return cgutils.make_anonymous_struct(builder, [data, length, _WORD(width), _WORD(int(as_sets))])


def _members(builder: Any, value: Any) -> list[Any]:
    return [builder.extract_value(value, place) for place in range(len(_MEMBERS))]


def _first(builder: Any, value: Any) -> Any:
    """The width is nearly always a constant, so that only one branch is left."""
    data, _, width, as_sets = _members(builder, value)
    entry = cgutils.alloca_once_value(builder, builder.cttz(data, cgutils.false_bit))
    for size in (1, 4, 8):
        with builder.if_then(builder.icmp_signed("==", width, _WORD(size))):
            stored = builder.load(builder.inttoptr(data, ir.IntType(8 * size).as_pointer()))
            builder.store(builder.sext(stored, _WORD), entry)
    number = builder.load(entry)
    return builder.select(builder.trunc(as_sets, ir.IntType(1)), builder.shl(_WORD(1), number), number)


def _without_first(builder: Any, value: Any, dropped: Any) -> Any:
    data, length, width, _ = _members(builder, value)
    rest = cgutils.alloca_once_value(builder, builder.add(data, builder.mul(dropped, width)))
    with builder.if_then(builder.icmp_signed("==", width, _WORD(0))), cgutils.for_range(builder, dropped):
        builder.store(builder.and_(builder.load(rest), builder.sub(builder.load(rest), _WORD(1))), rest)
    return builder.insert_value(builder.insert_value(value, builder.load(rest), 0), builder.sub(length, dropped), 1)


def _typed(function: Callable[..., object], result: Any, *others: type) -> None:
    """Declare a function of a tuple, and of arguments of some other kinds."""

    class Typing(AbstractTemplate):
        key = function

        def generic(self, args: tuple[Any, ...], keywords: object) -> Any:
            fits = len(args) == 1 + len(others) and all(map(isinstance, args, (_Tuple, *others)))
            return result(TUPLE, *[types.int64] * len(others)) if fits else None

    infer_global(function, types.Function(Typing))


_typed(len, types.int64)
_typed(bool, types.boolean)
_typed(operator.getitem, types.int64, types.Integer)


@lower_builtin(len, _Tuple)
def _length(context: Any, builder: Any, signature: object, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@lower_builtin(bool, _Tuple)
def _has_any(context: Any, builder: Any, signature: object, args: Any) -> Any:
    return builder.icmp_signed(">", builder.extract_value(args[0], 1), _WORD(0))


@lower_builtin(operator.getitem, _Tuple, types.Integer)
def _entry(context: Any, builder: Any, signature: object, args: Any) -> Any:
    length, index = builder.extract_value(args[0], 1), args[1]
    index = builder.select(builder.icmp_signed("<", index, _WORD(0)), builder.add(index, length), index)
    with builder.if_then(builder.icmp_unsigned(">=", index, length), likely=False):
        context.call_conv.return_user_exc(builder, IndexError)
    return _first(builder, _without_first(builder, args[0], index))


@lower_builtin("getiter", _Tuple)
def _iterate(context: Any, builder: Any, signature: object, args: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [cgutils.alloca_once_value(builder, args[0])])


@lower_builtin("iternext", _Iterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: object, args: Any, result: Any) -> None:
    rest = builder.extract_value(args[0], 0)
    has_more = _has_any(context, builder, signature, [builder.load(rest)])
    result.set_valid(has_more)
    with builder.if_then(has_more):
        result.yield_(_first(builder, builder.load(rest)))
        builder.store(_without_first(builder, builder.load(rest), _WORD(1)), rest)


# The rest is compiled only for a rule that uses it. Numba wants each version to have its template's signature.


def _is_ours(*kinds: object) -> bool:
    return TUPLE in kinds and all(isinstance(kind, _Tuple | types.UniTuple | types.List) for kind in kinds)


def _of_two(function: Callable[..., object], version: Callable[[Any, Any], object]) -> None:
    def template(left, right):  # type: ignore[no-untyped-def]
        return version if _is_ours(left, right) else None

    overload(function)(template)


_of_two(operator.add, lambda left, right: [int(entry) for entry in left] + [int(entry) for entry in right])
_of_two(operator.eq, lambda left, right: [int(entry) for entry in left] == [int(entry) for entry in right])
_of_two(operator.ne, lambda left, right: not left == right)  # noqa: SIM201
overload(operator.not_)(lambda own: (lambda own: len(own) == 0) if own == TUPLE else None)
overload(operator.contains)(lambda own, item: (lambda own, item: own.count(item) > 0) if own == TUPLE else None)


@overload(sum)
def _sum(own, start=0):  # type: ignore[no-untyped-def]
    def total(own, start=0):  # type: ignore[no-untyped-def]
        for entry in own:
            start += entry
        return start

    return total if own == TUPLE else None


@overload(operator.getitem)
def _slice(own, part):  # type: ignore[no-untyped-def]
    if own == TUPLE and isinstance(part, types.SliceType):
        return lambda own, part: [entry for entry in own][part]  # noqa: C416
    return None


@overload_method(_Tuple, "count")
def _count(own, item):  # type: ignore[no-untyped-def]
    def count(own, item):  # type: ignore[no-untyped-def]
        found = 0
        for entry in own:
            found += entry == item
        return found

    return count


@overload_method(_Tuple, "index")
def _index(own, item):  # type: ignore[no-untyped-def]
    def index(own, item):  # type: ignore[no-untyped-def]
        for place in range(len(own)):
            if own[place] == item:
                return place
        raise ValueError

    return index
