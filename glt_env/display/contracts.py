"""What a game with contracts adds to a scene: the auction, the widow, the contract and the order of the cards."""

from collections.abc import Sequence
from typing import NamedTuple

from ..engine.appearance import Words, counted
from ..engine.cards import members
from ..engine.row import CONTRACT_ROW, NOBODY, PLAYING, Row
from ..games.table import Table
from ..games.trick_game.appearance import ranking_text
from ..games.trick_game.contracts import ranking
from ..games.trick_game.definition import TrickGame


class Contract(NamedTuple):
    """The defaults are right for a game that has no contracts."""

    calls: Sequence[tuple[int, int]] = ()
    """Each seat that has called, and its action."""
    name: str = ""
    """Such as "4S by North", once the play has started."""
    ranking: str = ""
    """How the cards rank, unless that is as printed."""
    sorted_cards: Sequence[int] = ()
    """The deck as a player would now sort it, with the trumps last."""
    roles: Sequence[tuple[int, str]] = ()
    exchange: Sequence[str] = ()
    """Sentences on picking up and discarding."""
    settled: Sequence[str] = ()
    """Sentences on how the auction ended."""
    after_lead: Sequence[str] = ()
    """Sentences on what the first lead showed."""


def contract_of(table: Table, game: Row, words: Words) -> Contract:
    """It reads only what everyone at the table knows."""
    declared = table.description.trick_game
    if declared is None or table.row_type != CONTRACT_ROW:
        return Contract()
    made = zip(game.callers[: game.num_calls].tolist(), game.calls[: game.num_calls].tolist(), strict=True)
    calls = [(seat, table.setup.cards + call) for seat, call in made]
    name, cards = _name(table, declared, game, words), _sorted_cards(declared, game)
    shows = []
    if game.open_seat != NOBODY:
        held = game.hands[game.open_seat] | game.played_by[game.open_seat]
        hand = " ".join(words.cards[card] for card in cards if held >> card & 1)
        shows = [f"{words.seats[game.open_seat]} laid down {'the dummy: ' * (game.dummy != NOBODY)}{hand}."]
    waits_for_lead = game.dummy not in (NOBODY, game.leaders[0])
    settled = [f"The contract is {name}."] if name else []
    settled += [f"{words.seats[game.sits_out]} sat out."] if game.sits_out != NOBODY else []
    settled += [] if game.num_tricks else ["The hand was passed out."]
    return Contract(
        calls=calls,
        name=name,
        ranking=ranking_text(declared.deck, declared.orders[game.order]) if game.order >= 0 else "",
        sorted_cards=cards,
        roles=_roles(table, game),
        exchange=_exchange(game, words),
        settled=settled if waits_for_lead else settled + shows,
        after_lead=shows if waits_for_lead else [],
    )


def _name(table: Table, declared: TrickGame, game: Row, words: Words) -> str:
    """The highest rising call, and the order unless it only names the trump suit again."""
    if game.phase != PLAYING or not game.num_tricks or not declared.before_play:
        return ""
    rising = members(game.called >> (game.num_bids - game.num_rising))
    bid = declared.calls.rising[rising[-1]].removeprefix("bid ") if declared.calls and rising else ""
    order = declared.orders[game.order].name if game.order >= 0 else ""
    name = f"{bid} ({order})" if bid and order and order not in table.description.suit_names else bid or order
    if game.declarer == NOBODY:
        return name
    declarer = words.seats[game.declarer]
    return f"{name or 'played'} by {'you' if declarer == 'You' else declarer}"


def _roles(table: Table, game: Row) -> list[tuple[int, str]]:
    roles = [(game.declarer, "declarer"), (game.dummy, "dummy"), (game.sits_out, "sits out")]
    if game.declarer != NOBODY and len(table.teams) == game.players:
        roles += [(seat, "defender") for seat in range(game.players) if seat not in dict(roles)]
    return roles + ([(game.open_seat, "open hand")] if game.dummy == NOBODY else [])


def _exchange(game: Row, words: Words) -> list[str]:
    if not game.picked_up:
        return []
    name, face_down = words.seats[game.exchanger], game.widow - game.opening
    taken = filter(None, [words.listed(game.face_up), counted(face_down, "card") if face_down else ""])
    events = [f"{name} picked up {' and '.join(taken)}."]
    return events + [f"{name} discarded a card."] * game.picks_made


def _sorted_cards(declared: TrickGame, game: Row) -> list[int]:
    """Until the play starts, an order that has been called by its name, or else one whose trumps most orders share."""
    orders, deck = declared.orders, declared.deck
    if game.order >= 0:
        likely = [orders[game.order]]
    else:
        called = [declared.calls.names[call].casefold() for call in members(game.called)] if declared.calls else []
        trumps = {order: set(ranking(deck, order)[0]) for order in orders}
        likely = [order for order in orders if order.name.casefold() in called]
        shared = {order: sum(trumps[order] <= others for others in trumps.values()) for order in orders}
        likely += [order for order in orders if trumps[order] and 2 * shared[order] > len(orders)]
    if not likely:
        return members(deck.all & ~game.trump) + members(game.trump)
    best, suits = ranking(deck, likely[0])
    return [card for suit in (*suits, best) for card in reversed(suit)]
