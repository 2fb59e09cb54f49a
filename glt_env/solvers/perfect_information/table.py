"""The transposition table, in which one entry stands for many positions.

They have the same leader and shape, and the relevant cards lie in the same hands (Ginsberg, "Partition Search", 1996).
Their cards may be worth other points, which moves a bound by no more than the differences (Furtak and Buro, "Using
Payoff-Similarity to Speed Up Search", 2011). So each shape has a list of patterns to look through.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ...engine.bits import assume, intrinsic
from ...engine.cards import count, holds
from ...engine.jit import compiled, inlined
from ...engine.row import NO_CARD, Rows
from .state import CARD_POINTS, SEATS, Node, Problem, in_hands

MOST_SLOTS, MOST_PATTERNS = 2**19, 2**21
LISTED = 32
"""A pattern has room for the points of this many cards, which one vector instruction compares."""
_SCRAMBLE = 0x2545F4914F6CDD1D


class Memory(NamedTuple):
    shapes: Rows  # a hash table, with where each shape's list lies
    patterns: Rows  # `odd` and `high` are the two bits of each card's holder
    points: Rows  # of each pattern, in a game that counts them


def new_memory() -> Memory:
    """At most 136 MB, of which the system provides only what is used."""
    bound = [("value", np.int32), ("is_lower", np.bool_), ("card", np.int8)]
    pattern = np.dtype([("relevant", np.int64), ("odd", np.int64), ("high", np.int64), *bound], align=True)
    return Memory(
        np.empty(MOST_SLOTS, [("key", np.int64), ("first", np.int32), ("length", np.int32)]),
        np.empty(MOST_PATTERNS, pattern),
        np.empty(MOST_PATTERNS, [("listed", np.uint8, LISTED)]),
    )


@intrinsic
def _excess(typing_context: Any, these: Any, those: Any) -> Any:
    """The sum of the amounts by which the bytes of one list exceed those of another."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow, wide = (ir.VectorType(ir.IntType(bits), LISTED) for bits in (8, 32))
        lists = [context.make_array(signature.args[side])(context, builder, args[side]).data for side in (0, 1)]
        one, other = (builder.load(builder.bitcast(data, narrow.as_pointer()), align=1) for data in lists)
        excess = builder.sub(builder.select(builder.icmp_unsigned(">", one, other), one, other), other)
        kind = ir.FunctionType(wide.element, [wide])
        add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.add.v{LISTED}i32")
        return builder.zext(builder.call(add_up, [builder.zext(excess, wide)]), ir.IntType(64))

    return types.int64(these, those), emit


@compiled
def clear(problem: Problem, memory: Memory, slots: int) -> None:
    problem.slots = min(slots, MOST_SLOTS)
    problem.shapes_stored = problem.patterns_stored = 0
    for slot in range(problem.slots):
        memory.shapes[slot].key = memory.shapes[slot].first = memory.shapes[slot].length = 0


@inlined
def _shape_of(problem: Problem, memory: Memory, node: Node) -> Any:
    """Its entry, or the empty one where that belongs."""
    key = node.shape * SEATS + node.seat
    slot = key * _SCRAMBLE >> 40
    while True:
        slot &= problem.slots - 1
        assume(slot >= 0)
        if memory.shapes[slot].key == key or not memory.shapes[slot].key:
            return memory.shapes[slot]
        slot += 1


@inlined
def look_up(problem: Problem, memory: Memory, node: Node) -> bool:
    """Answer the node's question if a pattern can, and otherwise suggest a lead that has worked."""
    shape, need = _shape_of(problem, memory, node), node.need
    odd, high = node.hands[1] | node.hands[3], node.hands[2] | node.hands[3]
    node.card = NO_CARD
    for place in range(shape.first + shape.length - 1, shape.first - 1, -1):  # the newest are the likeliest
        assume(place >= 0)
        pattern = memory.patterns[place]
        if ((pattern.odd ^ odd) | (pattern.high ^ high)) & pattern.relevant:
            continue
        value = pattern.value
        if problem.objective == CARD_POINTS and (value >= need) == pattern.is_lower:
            stored = memory.points[place].listed
            value += -_excess(stored, node.points) if pattern.is_lower else _excess(node.points, stored)
        if (value >= need) == pattern.is_lower:
            node.value, node.relevant = value, pattern.relevant
            return True
        if node.card == NO_CARD:
            node.card = pattern.card
    return False


@inlined
def store(problem: Problem, memory: Memory, node: Node) -> None:
    has_points = problem.objective == CARD_POINTS
    if has_points and count(in_hands(node)) > LISTED:
        return
    shape = _shape_of(problem, memory, node)
    if not shape.length & (shape.length - 1):  # the list is full, so it moves to one of twice the size
        first, room = problem.patterns_stored, max(2 * shape.length, 1)
        if first + room > MOST_PATTERNS or 2 * problem.shapes_stored > problem.slots:
            clear(problem, memory, 4 * problem.slots)
            return
        for place in range(shape.length):
            memory.patterns[first + place] = memory.patterns[shape.first + place]
            if has_points:
                memory.points[first + place] = memory.points[shape.first + place]
        shape.key, shape.first = node.shape * SEATS + node.seat, first
        problem.patterns_stored += room
        problem.shapes_stored += not shape.length
    place = shape.first + shape.length
    shape.length += 1
    pattern = memory.patterns[place]
    pattern.odd, pattern.high = node.hands[1] | node.hands[3], node.hands[2] | node.hands[3]
    pattern.relevant, pattern.value, pattern.is_lower = node.relevant, node.value, node.value >= node.need
    pattern.card = node.card if pattern.is_lower == holds(problem.side, node.seat) else NO_CARD
    for card in range(LISTED if has_points else 0):
        memory.points[place].listed[card] = node.points[card]
