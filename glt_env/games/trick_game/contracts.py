"""What a game with contracts is declared with: its calls, its orders of the cards, and the steps of `before_play`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from ..._checks import whole_number
from ...engine.cards import members
from ...engine.contracts.orders import HIGHER, IS_PRINTED, ORDER_SIZE, SUIT_OF, TRUMPS
from ...engine.contracts.steps import (
    CALL,
    DETAIL_BITS,
    IS_A_STEP,
    KIND_BITS,
    NO_PLAY,
    NO_SEAT,
    PICK_UP,
    SEAT_BITS,
    START_PLAY,
    WHOLE_ROUNDS,
)
from ...engine.row import CALL_CODE_WORDS, MAX_CALLS
from .deck import (
    Deck,
    card_names,
    card_ranks,
    listed_ranks,
    rank_names,
    require_among,
    require_distinct,
    suit_names,
    words,
)

MAX_ORDERS = 32


@dataclass(frozen=True)
class Calls:
    """The calls of an auction. Their actions follow the cards', in this order.

    A set of calls is an integer with a bit for each, like a set of cards.
    """

    plain: Sequence[str]
    """The names of the calls that may come in any order, such as "pass"."""
    _: KW_ONLY
    rising: Sequence[str] = ()
    """Further calls, from the lowest. Once one is made, neither it nor a lower one is offered again."""
    most: int = 16
    """The most plain calls that can come in a row. An auction that wants more is taken never to end."""

    def __post_init__(self) -> None:
        plain = words("the calls", self.plain, '["pass", "double"]')
        rising = words("rising", self.rising, '["one", "two"]', least=0)
        vars(self).update(plain=plain, rising=rising, most=whole_number("most", self.most, 1, MAX_CALLS))
        require_distinct("the calls", self.names)
        if len(self.names) > DETAIL_BITS:
            raise ValueError(f"there are {len(self.names)} calls, and the limit is {DETAIL_BITS}")
        room = min(MAX_CALLS - len(rising), 64 * CALL_CODE_WORDS // len(plain).bit_length()) // (len(rising) + 1)
        if self.most > room:
            raise ValueError(f"with these calls, an observation has room for most={room} in a row, not {self.most}")

    @property
    def names(self) -> tuple[str, ...]:
        """Each call's name, by its id."""
        return (*self.plain, *self.rising)

    def named(self, *names: str) -> int:
        """The set of the calls with these names."""
        for name in names:
            require_among("call", name, self.names)
        return sum(1 << call for call, name in enumerate(self.names) if name in names)


@dataclass(frozen=True)
class Order:
    """One way in which a contract can rank the cards. A trump follows suit as a trump, whatever is printed on it."""

    name: str
    """What players call it, such as "Hearts" or "Grand"."""
    trump: str | Sequence[str] = ()
    """A suit's name, or the names of the trumps from the best down. By default there are none."""
    ranks: str | Sequence[str | int] | None = None
    """The ranks of the other cards from the lowest up, as `Deck` takes them. By default, the deck's."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.isprintable() or not self.name:
            raise ValueError(f'an Order starts with its name, such as "Hearts", not {self.name!r}')
        if not isinstance(self.trump, str):
            vars(self)["trump"] = words("trump", self.trump, '["JC", "JS"]', least=0)
            require_distinct("the trumps", self.trump)
        if self.ranks is not None:
            vars(self)["ranks"] = listed_ranks(self.ranks)


def ranking(deck: Deck, order: Order) -> tuple[list[int], list[list[int]]]:
    """The trumps, and the cards of each other suit, all from the best down."""
    ranks, rank_of = order.ranks or rank_names(deck), card_ranks(deck)
    for rank in ranks:
        require_among("rank", rank, rank_names(deck))
    is_a_suit = isinstance(order.trump, str)
    trumps = (
        members(deck.suit(str(order.trump))) if is_a_suit else [members(deck.cards(name))[0] for name in order.trump]
    )

    def best_first(cards: list[int]) -> list[int]:
        if unranked := [card_names(deck)[card] for card in cards if rank_of[card] not in ranks]:
            raise ValueError(
                f"the order {order.name} has no place for {unranked[0]}: add it to its ranks or its trumps"
            )
        return sorted(cards, key=lambda card: -ranks.index(rank_of[card]))

    suits = [[card for card in members(deck.suit(suit)) if card not in trumps] for suit in suit_names(deck)]
    return best_first(trumps) if is_a_suit else trumps, [best_first(suit) for suit in suits if suit]


def order_tables(deck: Deck, orders: Sequence[Order]) -> list[int]:
    """The rulebook's tables, as `engine/contracts/orders.py` reads them."""
    tables: list[int] = []
    for order in (Order("No trump"), *(Order(suit, suit) for suit in suit_names(deck)), *orders):
        (trumps, suits), table = ranking(deck, order), [0] * ORDER_SIZE
        for suit in (trumps, *suits):
            for place, card in enumerate(suit):
                table[SUIT_OF + card], table[HIGHER + card] = _set_of(suit), _set_of(suit[:place])
        table[TRUMPS] = _set_of(trumps)
        table[IS_PRINTED] = not tables or table[:TRUMPS] == tables[:TRUMPS]
        tables += table
    return tables


def _set_of(cards: list[int]) -> int:
    return sum(1 << card for card in cards)


# The answers of `before_play`. They are compiled along with it.


def call_by(seat: int, calls: int) -> int:
    """For `before_play`: this seat makes one of a set of calls. Here and in the other steps, seats wrap round."""
    return _step(CALL, seat % WHOLE_ROUNDS, calls & ((1 << DETAIL_BITS) - 1))


def pick_up(seat: int) -> int:
    """For `before_play`: this seat takes the game's `widow`, and discards as many cards, one at a time and face down.

    A turned-up card that they take cannot be discarded.
    """
    return _step(PICK_UP, seat % WHOLE_ROUNDS, 0)


def start_play(
    order: int | None = None,
    leader: int | None = None,
    declarer: int | None = None,
    dummy: int | None = None,
    sits_out: int | None = None,
    shows_hand: int | None = None,
) -> int:
    """For `before_play`: the tricks begin.

    Args:
        order: a place in the game's `orders`, if it has any.
        leader: by default, the dealer's left. If they sit out, the next seat leads.
        declarer: whose contract it is. In a game without `teams`, the others are partners against them.
        dummy: a seat whose cards are shown after the first lead, and chosen by the declarer.
        sits_out: a seat that plays no card.
        shows_hand: a seat that plays its own cards face up, from before the first lead.
    """
    details = _seat(declarer) | _seat(dummy) << SEAT_BITS | _seat(sits_out) << 2 * SEAT_BITS
    details |= _seat(shows_hand) << 3 * SEAT_BITS
    return _step(START_PLAY, _seat(leader), details << SEAT_BITS | _order(order))


def no_play() -> int:
    """For `before_play`: the hand is scored with no trick played, as when everyone has passed."""
    return _step(NO_PLAY, 0, 0)


def _step(kind: int, seat: int, details: int) -> int:
    return IS_A_STEP | (details << SEAT_BITS | seat) << KIND_BITS | kind


def _seat(seat: int | None) -> int:
    return NO_SEAT if seat is None else seat % WHOLE_ROUNDS


def _order(order: int | None) -> int:
    if order is None:
        return 0
    return order + 1 if 0 <= order < MAX_ORDERS else MAX_ORDERS + 1
