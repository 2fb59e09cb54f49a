"""The derived and the hidden fields of a game with contracts. Each writer follows the order of its list.

Here a suit is one of the present order, so trumps can come from several printed suits. They have rank codes of their
own, and the other cards' codes lie in the places of their printed suit.
"""

from ...engine import features
from ...engine.bits import Bits, ones, write
from ...engine.cards import NO_CARDS, Cards, count, holds, just, lowest, outranked_by, suit_bounds, without_lowest
from ...engine.contracts.auction import rising_calls_passed
from ...engine.contracts.orders import cards_that_beat, higher_in_order, is_as_printed, suit_in_order
from ...engine.features import write_neighbours, write_progress
from ...engine.hidden import hidden_card_fields, write_hidden_cards
from ...engine.history import place_flag, seat_at
from ...engine.jit import compiled, inlined
from ...engine.knowledge import unseen_by
from ...engine.layout import FieldSpec
from ...engine.ranks import depths_and_heights, lengths
from ...engine.row import NOBODY, PLAYING, Row, Setup
from ...engine.tricks import current_trick, left_of, stock_card, stock_size
from .observation import tally_fields, won_field, write_suits, write_tally, write_won

PHASES = 4
TRUMPS_COUNTED = 13
CALLS_RECALLED = 3


def feature_fields(setup: Setup, suits: int) -> list[FieldSpec]:
    players, cards, calls = setup.players, setup.cards, setup.num_bids
    return [
        won_field(setup),
        FieldSpec("trumps", (cards,), "table", "All the trumps"),
        FieldSpec("open_hand", (cards,), "table", "The cards left in another seat's face-up hand"),
        FieldSpec("may_hold", (players - 1, cards), "table", "The cards that each other seat holds or might hold"),
        *features.card_fields(setup),
        FieldSpec("is_trump", (cards,), "cards", "The trumps among the cards that the observer plays"),
        FieldSpec("led", (suits,), "suits", "The led suit, unless it is the trumps"),
        FieldSpec("trump", (suits,), "suits", "Suits of which every card is a trump"),
        FieldSpec(
            "depths", (2, cards), "ranks", "Apart from trumps: the depths of the observer's cards and the open hand's"
        ),
        FieldSpec("lengths", (3, cards), "ranks", "How many those are, and the unseen cards, in unary"),
        FieldSpec("trump_depths", (2, TRUMPS_COUNTED), "progress", "The same for the trumps"),
        FieldSpec("trump_lengths", (3, TRUMPS_COUNTED), "progress", "Likewise"),
        FieldSpec("trump_led", (1,), "progress", "Whether a trump was led"),
        *features.progress_fields(setup),
        FieldSpec("phase", (PHASES,), "progress", "Playing, passing, calling or discarding"),
        *tally_fields(setup),
        FieldSpec("roles", (4, players), "progress", "The declarer, the dummy, who sits out, and whose card is due"),
        FieldSpec("order", (setup.num_orders,), "progress", "The order of the cards, once the play has started"),
        FieldSpec("called_by", (players, calls), "progress", "The calls that each player has made"),
        FieldSpec("last_calls", (CALLS_RECALLED, calls), "progress", "The latest calls, the last one first"),
        FieldSpec("bid_height", (setup.num_rising,), "progress", "The highest rising call, from 1, in unary"),
    ]


def hidden_fields(setup: Setup) -> list[FieldSpec]:
    return [
        *hidden_card_fields(setup),
        FieldSpec("discards", (setup.cards * (setup.widow > 0),), "hidden", "The cards that were discarded"),
        FieldSpec("stock", (setup.cards * (setup.hidden_stock > 0),), "hidden", "The stock's face-down cards"),
    ]


@inlined
def write_features(game: Row, observer: int, out: Bits, at: int) -> int:
    cards, unseen, own = game.cards, unseen_by(game, observer), game.hands[observer]
    open_hand = game.hands[game.open_seat] if game.open_seat != NOBODY and game.open_seat != observer else NO_CARDS
    plays_both = observer == game.declarer and game.dummy != NOBODY
    ours = own | open_hand if plays_both else own
    rivals = (unseen | game.shown & ~game.played) & ~ours

    at = write_won(game, observer, out, at)
    at = write(out, at, game.trump, cards)
    at = write(out, at, open_hand, cards)
    for place in range(1, game.players):
        at = write(out, at, _may_hold(game, seat_at(game, observer, place), unseen), cards)
    at = write(out, at, current_trick(game), cards)
    at = write(out, at, unseen, cards)
    at = _write_winners(game, observer, unseen, out, at)
    at = _write_neighbours(game, ours, rivals, out, at)
    at = write(out, at, ours & game.trump, cards)

    trump_led = game.led & game.trump != 0
    at = write_suits(game, NO_CARDS if trump_led else game.led, out, at)
    at = write_suits(game, game.deck & ~game.trump, out, at, absent=True)
    at = _write_ranks(game, own, open_hand, unseen, ours | rivals, out, at)
    at = write(out, at, int(trump_led), 1)
    at = write_progress(game, observer, out, at)
    at = write_tally(game, observer, PHASES, out, at)
    return _write_contract(game, observer, out, at)


@inlined
def _may_hold(game: Row, seat: int, unseen: Cards) -> Cards:
    return game.hands[seat] & game.shown | (NO_CARDS if seat == game.open_seat else unseen & ~game.lacks[seat])


@inlined
def _write_winners(game: Row, observer: int, unseen: Cards, out: Bits, at: int) -> int:
    takers = game.legal & game.beating if game.turn == observer and game.phase == PLAYING else NO_CARDS
    threats, seat = NO_CARDS, game.mover
    for _ in range(game.players - 1 if takers else 0):
        seat = left_of(game, seat)
        is_ours = seat == observer or (seat == game.dummy and observer == game.declarer)
        if not (is_ours or seat == game.sits_out or game.played_by[seat] & current_trick(game)):
            threats |= _may_hold(game, seat, unseen)
    if is_as_printed(game):
        sure = takers & ~outranked_by(game.suits, threats) & (game.trump if threats & game.trump else game.deck)
        return write(out, write(out, at, takers, game.cards), sure, game.cards)
    sure, cards = NO_CARDS, takers
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        sure |= (threats & cards_that_beat(game, card) == 0) << card
    return write(out, write(out, at, takers, game.cards), sure, game.cards)


@inlined
def _write_neighbours(game: Row, ours: Cards, rivals: Cards, out: Bits, at: int) -> int:
    """From `rivals_above` to `own_below`, for the cards that the observer plays, which may include the dummy's."""
    if is_as_printed(game):  # then all suits can be done at once
        return write_neighbours(game.suits, game.cards, ours, rivals, ours, out, at)
    above_1 = above_2 = above_3 = below_1 = below_2 = below_3 = own_above = own_below = NO_CARDS
    cards = ours
    while cards:
        card, bit, cards = lowest(cards), cards & -cards, without_lowest(cards)
        higher = higher_in_order(game, card)
        lower = suit_in_order(game, card) & ~higher & ~bit
        above, below = count(rivals & higher), count(rivals & lower)
        above_1, below_1 = above_1 | bit * (above > 0), below_1 | bit * (below > 0)
        above_2, below_2 = above_2 | bit * (above > 1), below_2 | bit * (below > 1)
        above_3, below_3 = above_3 | bit * (above > 2), below_3 | bit * (below > 2)
        own_above, own_below = own_above | bit * (ours & higher != 0), own_below | bit * (ours & lower != 0)
    for plane in (above_1, above_2, above_3, below_1, below_2, below_3, own_above, own_below):
        at = write(out, at, plane, game.cards)
    return at


@inlined
def _depths(game: Row, cards: Cards, live: Cards) -> tuple[int, int]:
    """The codes of the plain cards and of the trumps."""
    if is_as_printed(game):
        codes = depths_and_heights(game.suits, cards, live)[0]
        return codes & ~game.trump, (codes & game.trump) >> (lowest(game.trump) & 63)
    plain = trumps = 0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        depth, is_trump = count(live & higher_in_order(game, card)), holds(game.trump, card)
        trumps |= is_trump << depth
        plain |= (0 if is_trump else suit_bounds(game.suits, just(card))[0]) << depth
    return plain, trumps


@inlined
def _write_ranks(game: Row, own: Cards, open_hand: Cards, unseen: Cards, live: Cards, out: Bits, at: int) -> int:
    own_plain, own_trumps = _depths(game, own, live)
    open_plain, open_trumps = _depths(game, open_hand, live)
    at = write(out, write(out, at, own_plain, game.cards), open_plain, game.cards)
    for cards in (own, open_hand, unseen):
        at = write(out, at, lengths(game.suits, cards & ~game.trump), game.cards)
    at = write(out, write(out, at, own_trumps, TRUMPS_COUNTED), open_trumps, TRUMPS_COUNTED)
    for cards in (own, open_hand, unseen):
        at = write(out, at, ones(count(cards & game.trump)), TRUMPS_COUNTED)
    return at


@inlined
def _write_contract(game: Row, observer: int, out: Bits, at: int) -> int:
    for seat in (game.declarer, game.dummy, game.sits_out):
        at = write(out, at, place_flag(game, observer, seat), game.players)
    at = write(out, at, place_flag(game, observer, game.mover if game.hands_left else NOBODY), game.players)
    at = write(out, at, just(game.order + 1) >> 1, game.num_orders)
    for place in range(game.players):
        at = write(out, at, game.called_by[seat_at(game, observer, place)], game.num_bids)
    for back in range(1, CALLS_RECALLED + 1):
        at = write(out, at, just(game.calls[game.num_calls - back]) if back <= game.num_calls else 0, game.num_bids)
    return write(out, at, ones(rising_calls_passed(game)), game.num_rising)


@compiled
def write_hidden(game: Row, viewer: int, out: Bits, at: int) -> int:
    rivals = (unseen_by(game, viewer) | game.shown & ~game.played) & ~game.hands[viewer]
    at = write_hidden_cards(game, viewer, rivals, out, at)
    if game.widow:
        at = write(out, at, game.discards, game.cards)
    stock = NO_CARDS
    for depth in range(game.widow if game.picked_up else game.opening, stock_size(game)):
        stock |= just(stock_card(game, depth))
    return write(out, at, stock, game.cards) if stock_size(game) > game.opening else at
