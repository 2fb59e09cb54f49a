"""`TrickGame`: what a user declares, and the checks that need no play."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from ..._checks import as_integer, is_list, one_of, whole_number
from ...engine.digest import digest
from ...engine.row import CONTRACT_ROW, MAX_BIDS, MAX_PASS_CYCLE, MAX_SEATS, MAX_TRICKS, TRICK_GAME_ROW
from .contracts import MAX_ORDERS, Calls, Order, ranking
from .counts import Count, checked_count
from .deck import Deck, card_names, require_distinct, suit_names
from .hand import Hand

MAX_SCORE = 100_000
TURN_UP, DEALERS_CARD = "turn_up", "dealers_card"
_NOT_RULES = ("score_range", "version", "heuristic", "remark", "counts")


class Rule(NamedTuple):
    arguments: tuple[str, ...]
    answer: str
    may_be_a_truth: bool = False


RULES = {
    "score": Rule(("hand", "seat"), "a whole number (divide with //, not /)", may_be_a_truth=True),
    "legal_cards": Rule(("hand", "held"), "a set of cards"),
    "may_bid": Rule(("hand", "bid"), "True or False", may_be_a_truth=True),
    "trump": Rule(("hand",), "a suit's cards, or 0"),
    "before_play": Rule(("hand",), "call_by(...), pick_up(...), start_play(...) or no_play()"),
    "ends_early": Rule(("hand",), "True or False", may_be_a_truth=True),
    "heuristic": Rule(("hand", "held", "legal"), "an id from legal"),
}


@dataclass(frozen=True)
class TrickGame:
    """The rules of one hand, which a function for `register_game` returns.

    Before the tricks there is either a pass and a round of bids, or whatever `before_play` asks for. The rules are
    plain functions, in the part of Python that Numba compiles, and may call other such functions. Their argument `hand`
    is a `Hand`, which has only what the whole table knows.
    """

    deck: Deck
    players: int
    """From 2 to 5."""
    hand_size: int
    """From 1 to 17. The cards left over are a hidden stock."""
    score: Callable[[Hand, int], int]
    """`score(hand, seat)` is a whole number, once the hand is over. Partners must get the same."""
    score_range: tuple[int, int]
    """The lowest and the highest score of a hand, for forfeits and for scaling rewards."""
    _: KW_ONLY
    low_score_wins: bool = False
    trump: str | Callable[[Hand], int] | None = None
    """A suit's name; "turn_up" for the suit of the stock's top card; "dealers_card" for that of the dealer's last card,
    which everyone sees; or `trump(hand)`, which is called after the bids and gives a suit's cards or the empty set. In
    a game with `orders`, a card is only turned up, and the order says what is trump."""
    teams: Sequence[Sequence[int]] | None = None
    """`[(0, 2), (1, 3)]`. The teams must stay the same when everyone moves one seat to the left. With one team of all
    the seats the game is cooperative, and its margin is the team's score."""
    pass_cards: int = 0
    """How many cards each player passes."""
    pass_to: Sequence[int] = (1,)
    """How many seats to the left they go. The numbers are taken in turn, hand by hand, and 0 is no pass."""
    bids: int = 0
    """After any pass, each player bids a number below this, starting on the dealer's left."""
    may_bid: Callable[[Hand, int], bool] | None = None
    """`may_bid(hand, bid)` says whether the player on turn may. By default, any bid is allowed."""
    opening_card: str | None = None
    """Its holder leads it to the first trick. By default, the dealer's left leads."""
    legal_cards: Callable[[Hand, int], int] | None = None
    """`legal_cards(hand, held)` is the cards of `held` that the player on turn may play. By default, they follow suit.
    Its docstring, like that of `may_bid`, is the reason given for refusing a move."""
    version: int = 1
    """Your own number for these rules. Files store it, and also a checksum of the rules that notices any edit."""
    before_play: Callable[[Hand], int] | None = None
    """`before_play(hand)` says what happens next: `call_by`, `pick_up`, `start_play` or `no_play`. It is asked after
    the deal, and again after each call and after the discards."""
    calls: Calls | None = None
    """All that `before_play` can ask a player to say."""
    orders: Sequence[Order] = ()
    """The ways in which the cards can rank, for `start_play` to choose from. Without `before_play`, give just one."""
    widow: int = 0
    """How many cards `pick_up` takes from the top of the stock, any turned-up card included."""
    ends_early: Callable[[Hand], bool] | None = None
    """`ends_early(hand)` is asked after each trick. If it is true, the hand is scored as it stands."""
    cycle: int | None = None
    """If the rules read `hand.number`: after how many hands they repeat, as vulnerability does in bridge."""
    imps: Sequence[int] = ()
    """The least differences in points that are worth 1, 2, 3 and more IMPs. With these, matches report IMPs too."""
    counts: Count | Sequence[Count] = ()
    """For `double_dummy`, what the two sides count: "tricks", a `CardPoints`, or "null" if the declarer must take no
    trick. Give one, or one for each of the `orders`. The sides are two teams, or else the declarer and the rest."""
    heuristic: Callable[[Hand, int, int], int] | None = None
    """`heuristic(hand, held, legal)` gives the game a `heuristic` agent, which search also plays out with. `held` is
    the chooser's cards, and `legal` is a set of cards or, if `hand.bidding`, of bids or calls. It returns an id from
    `legal`."""
    remark: Callable[[Hand, int], str] | None = None
    """`remark(hand, seat)` is a few words to show beside a seat, such as "vulnerable". It is not compiled."""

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
            widow=whole_number("widow", self.widow, 0, self.hand_size),
            cycle=None if self.cycle is None else whole_number("cycle", self.cycle, 1, MAX_PASS_CYCLE),
            orders=self._checked_orders(),
            imps=self._checked_imps(),
        )
        self._store(counts=self._checked_counts())
        self._check_deal()
        self._check_rules()
        self._check_contracts()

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
        if is_list(teams) and all(map(is_list, teams)) and len(teams) > 0 and self.players % len(teams) == 0:
            regular = tuple(tuple(range(first, self.players, len(teams))) for first in range(len(teams)))
            given = {frozenset(map(as_integer, team)) for team in teams}
            if given == set(map(frozenset, regular)) and sum(map(len, teams)) == self.players:
                return regular
        raise ValueError(
            f"teams={teams!r} will not do for {self.players} players. Each seat must be in one team,"
            " and the teams must stay the same when everyone moves one seat to the left, as [(0, 2), (1, 3)] do."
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

    def _checked_orders(self) -> tuple[Order, ...]:
        if (
            not is_list(self.orders)
            or len(self.orders) > MAX_ORDERS
            or not all(isinstance(o, Order) for o in self.orders)
        ):
            raise ValueError(f"orders must list up to {MAX_ORDERS} of glt_env.Order, not {self.orders!r}")
        for order in self.orders:
            ranking(self.deck, order)
        return tuple(self.orders)

    def _checked_imps(self) -> tuple[int, ...]:
        if not is_list(self.imps):
            raise ValueError(f"imps must list rising differences in points, such as (20, 50, 90), not {self.imps!r}")
        steps = tuple(whole_number("each of imps", step, 1, 4 * MAX_SCORE) for step in self.imps)
        if list(steps) != sorted(set(steps)) or (steps and len(self.teams or range(self.players)) != 2):
            raise ValueError("imps must rise, and needs a game of two sides")
        return steps

    def _checked_counts(self) -> tuple[Count, ...]:
        counts = tuple(
            checked_count(one, self.deck) for one in (self.counts if is_list(self.counts) else [self.counts])
        )
        if len(counts) not in (0, 1, len(self.orders)):
            raise ValueError(f"give one of counts, or one for each of the {len(self.orders)} orders, not {len(counts)}")
        sides = len(self.teams or range(self.players))
        if counts and sides != 2 and (sides < self.players or self.before_play is None):
            raise ValueError("counts needs two sides: two teams, or a declarer against the rest")
        return counts

    def _check_deal(self) -> None:
        cards, dealt = len(card_names(self.deck)), self.players * self.hand_size
        if dealt > cards:
            raise ValueError(f"{self.players} hands of {self.hand_size} take {dealt} cards, but the deck has {cards}")
        if isinstance(self.trump, str):
            one_of("trump", self.trump, [*suit_names(self.deck), TURN_UP, DEALERS_CARD])
        if self.trump == TURN_UP and dealt == cards:
            raise ValueError(f'trump="{TURN_UP}" needs a card left over, but all {cards} are dealt')
        if self.widow > cards - dealt:
            raise ValueError(f"widow={self.widow} needs as many cards left over, but {cards - dealt} are")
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
                inspect.signature(rule).bind(*RULES[name].arguments)
            except (TypeError, ValueError):
                arguments = ", ".join(RULES[name].arguments)
                raise ValueError(f"{name} must be a function of ({arguments}), not {rule!r}") from None

    def _check_contracts(self) -> None:
        if not isinstance(self.calls, Calls | None):
            raise ValueError(f"calls must be a glt_env.Calls, not {self.calls!r}")
        if self.calls:
            require_distinct("the names of the cards and the calls", [*card_names(self.deck), *self.calls.names])
        if self.before_play is None and (self.calls or self.widow or len(self.orders) > 1):
            raise ValueError("calls, widow and a choice of orders have no effect without the rule before_play")
        if self.orders and self.trump not in (None, TURN_UP, DEALERS_CARD):
            raise ValueError("trump has no effect in a game with orders, since each order says what is trump")
        if self.widow and self.trump == DEALERS_CARD:
            raise ValueError(f'a game cannot have both a widow and trump="{DEALERS_CARD}"')
        if row_type_of(self) == CONTRACT_ROW and (self.pass_cards or self.bids or self.opening_card):
            raise ValueError(
                "pass_cards, bids and opening_card cannot be combined with before_play, orders, ends_early or"
                f' trump="{DEALERS_CARD}". Write the bids as calls.'
            )


def written_rules(game: TrickGame) -> dict[str, Callable[..., Any]]:
    """The rules that the game gives as functions, by name."""
    rules = {name: getattr(game, name) for name in RULES if name != "trump" or not isinstance(game.trump, str)}
    return {name: rule for name, rule in rules.items() if rule is not None or name == "score"}


def row_type_of(game: TrickGame) -> np.dtype[np.void]:
    has_contracts = game.before_play or game.orders or game.ends_early or game.trump == DEALERS_CARD
    return CONTRACT_ROW if has_contracts else TRICK_GAME_ROW


def rules_digest(game: TrickGame) -> str:
    """A keyword at its default is left out, so that one which a later release adds changes no digest."""
    given = {field.name: getattr(game, field.name) for field in fields(game) if field.name not in _NOT_RULES}
    given["deck"] = card_names(game.deck)
    return digest({name: given[name] for name in sorted(given) if given[name] != getattr(TrickGame, name, None)})
