"""`TrickGame`: what a user declares, and the checks that need no play."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, NamedTuple

from ..._checks import as_integer, is_list, one_of, whole_number
from ...engine.digest import digest
from ...engine.row import MAX_BIDS, MAX_PASS_CYCLE, MAX_SEATS, MAX_TRICKS
from .deck import Deck, card_names, suit_names

MAX_SCORE = 100_000
TURN_UP = "turn_up"
_NOT_RULES = ("score_range", "version")
RULE_ARGUMENTS = {"score": "hand, seat", "legal_cards": "hand, held", "may_bid": "hand, bid", "trump": "hand"}


class Hand(NamedTuple):
    """What a rule is told. `TrickGame` describes the fields."""

    players: int
    dealer: int
    turn: int
    number: int
    tricks_done: int
    trump: int
    led: int
    beating: int
    winning: int
    played: int
    tricks: tuple[int, ...]
    winners: tuple[int, ...]
    won: tuple[int, ...]
    tricks_won: tuple[int, ...]
    bids: tuple[int, ...]


@dataclass(frozen=True)
class TrickGame:
    """The rules of one hand: any pass, then any bids, then tricks. A function for `register_game` returns one.

    The rules are plain functions, in the part of Python that Numba compiles, and may call other such functions. Their
    argument `hand` is read-only, and has only what the whole table knows:

    - `players`, `dealer`, `turn` and `tricks_done`; and `number`, which hand of the game this is, from 0.
    - `trump` and `led`: all the cards of that suit, or the empty set.
    - `beating`: the cards that would win the trick as it stands. `winning`: the seat that is winning it, or -1.
    - `played`: the cards played so far, this trick's included.
    - `tricks[i]` and `winners[i]`: the cards of a finished trick, and the seat that took it.
    - `won[seat]`, `tricks_won[seat]` and `bids[seat]`: a set, a number, and a number that is -1 until it is made.
    """

    deck: Deck
    players: int
    """From 2 to 5."""
    hand_size: int
    """From 1 to 17. The cards left over are a hidden stock."""
    score: Callable[[Any, int], int]
    """`score(hand, seat)` is a whole number, once the hand is over. Partners must get the same."""
    score_range: tuple[int, int]
    """The lowest and the highest score of a hand, for forfeits and for scaling rewards."""
    _: KW_ONLY
    low_score_wins: bool = False
    trump: str | Callable[[Any], int] | None = None
    """A suit's name; "turn_up" for the suit of the stock's top card; or `trump(hand)`, which is called after the bids
    and gives a suit's cards or the empty set."""
    teams: Sequence[Sequence[int]] | None = None
    """`[(0, 2), (1, 3)]`. The teams must stay the same when everyone moves one seat to the left."""
    pass_cards: int = 0
    """How many cards each player passes."""
    pass_to: Sequence[int] = (1,)
    """How many seats to the left they go. The numbers are taken in turn, hand by hand, and 0 is no pass."""
    bids: int = 0
    """After any pass, each player bids a number below this, starting on the dealer's left."""
    may_bid: Callable[[Any, int], bool] | None = None
    """`may_bid(hand, bid)` says whether the player on turn may. By default, any bid is allowed."""
    opening_card: str | None = None
    """Its holder leads it to the first trick. By default, the dealer's left leads."""
    legal_cards: Callable[[Any, int], int] | None = None
    """`legal_cards(hand, held)` is the cards of `held` that the player on turn may play. By default, they follow suit.
    Its docstring, like that of `may_bid`, is the reason given for refusing a move."""
    version: int = 1
    """Every file stores it. Raise it when the rules change."""

    def __post_init__(self) -> None:
        if not isinstance(self.deck, Deck):
            raise ValueError(f"deck must be a glt_env.Deck, not {self.deck!r}")
        self._store(players=whole_number("players", self.players, 2, MAX_SEATS))
        self._store(hand_size=whole_number("hand_size", self.hand_size, 1, MAX_TRICKS))
        self._store(
            score_range=self._checked_range(),
            low_score_wins=one_of("low_score_wins", self.low_score_wins, (False, True)),
            teams=self._checked_teams(),
            pass_cards=whole_number("pass_cards", self.pass_cards, 0, self.hand_size),
            pass_to=self._checked_passes(),
            bids=whole_number("bids", self.bids, 0, MAX_BIDS),
            version=whole_number("version", self.version, 1, 2**31 - 1),
        )
        self._check_deal()
        self._check_rules()

    def _store(self, **values: object) -> None:
        vars(self).update(values)

    def _checked_range(self) -> tuple[int, int]:
        if not is_list(self.score_range) or len(self.score_range) != 2:
            raise ValueError(f"score_range must be the lowest and the highest score, not {self.score_range!r}")
        lowest, highest = (whole_number("score_range", end, -MAX_SCORE, MAX_SCORE) for end in self.score_range)
        if lowest >= highest:
            raise ValueError(f"score_range must rise from the lowest score to the highest, unlike {self.score_range}")
        return lowest, highest

    def _checked_teams(self) -> tuple[tuple[int, ...], ...] | None:
        if self.teams is None:
            return None
        teams = self.teams
        if is_list(teams) and all(map(is_list, teams)) and len(teams) > 1 and self.players % len(teams) == 0:
            regular = tuple(tuple(range(first, self.players, len(teams))) for first in range(len(teams)))
            given = {frozenset(map(as_integer, team)) for team in teams}
            if given == set(map(frozenset, regular)) and sum(map(len, teams)) == self.players:
                return regular
        raise ValueError(
            f"teams={teams!r} will not do for {self.players} players. There must be two teams or more, with each seat"
            " in one, and they must stay the same when everyone moves one seat to the left, as [(0, 2), (1, 3)] do."
        )

    def _checked_passes(self) -> tuple[int, ...]:
        if not is_list(self.pass_to) or not 1 <= len(self.pass_to) <= MAX_PASS_CYCLE:
            raise ValueError(
                f"pass_to must list 1 to {MAX_PASS_CYCLE} numbers of seats to the left, such as (1,) or (1, 3, 2, 0),"
                f" not {self.pass_to!r}"
            )
        offsets = tuple(whole_number("each of pass_to", seats, 0, self.players - 1) for seats in self.pass_to)
        if not self.pass_cards and any(offsets) and offsets != (1,):
            raise ValueError("pass_to has no effect without pass_cards, the number of cards that each player passes")
        return offsets

    def _check_deal(self) -> None:
        cards, dealt = len(card_names(self.deck)), self.players * self.hand_size
        if dealt > cards:
            raise ValueError(f"{self.players} hands of {self.hand_size} take {dealt} cards, but the deck has {cards}")
        if isinstance(self.trump, str):
            one_of("trump", self.trump, [*suit_names(self.deck), TURN_UP])
        if self.trump == TURN_UP and dealt == cards:
            raise ValueError(f'trump="{TURN_UP}" needs a card left over, but all {cards} are dealt')
        if self.opening_card is not None:
            self.deck.cards(self.opening_card)
            if dealt < cards:
                raise ValueError(
                    f"opening_card={self.opening_card!r} might lie in the stock, as only {dealt} of the {cards} cards"
                    " are dealt. Take the spare cards out of the deck, with Deck(..., without=...)."
                )

    def _check_rules(self) -> None:
        if self.may_bid is not None and not self.bids:
            raise ValueError("may_bid has no effect without bids, the number of different bids")
        for name, rule in written_rules(self).items():
            try:
                inspect.signature(rule).bind(*RULE_ARGUMENTS[name].split(", "))
            except (TypeError, ValueError):
                raise ValueError(f"{name} must be a function of ({RULE_ARGUMENTS[name]}), not {rule!r}") from None


def written_rules(game: TrickGame) -> dict[str, Callable[..., Any]]:
    """The rules that the game gives as functions, by name."""
    rules = {name: getattr(game, name) for name in RULE_ARGUMENTS}
    as_data = {name for name, rule in rules.items() if rule is None} | (
        {"trump"} if isinstance(game.trump, str) else set()
    )
    return {name: rule for name, rule in rules.items() if name == "score" or name not in as_data}


def rules_digest(game: TrickGame) -> str:
    """A keyword at its default is left out, so that one which a later release adds changes no digest."""
    given = {field.name: getattr(game, field.name) for field in fields(game) if field.name not in _NOT_RULES}
    given["deck"] = card_names(game.deck)
    return digest({name: given[name] for name in sorted(given) if given[name] != getattr(TrickGame, name, None)})
