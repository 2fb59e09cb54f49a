"""`check_game`: playing a game's rules, to find their mistakes before a long run does."""

from typing import Any

import numpy as np

from ..engine.arrays import Integers
from ..engine.rule_calls import RuleError
from ..games.table import Table
from ..games.trick_game.compiler.mistakes import position_text
from ..games.views import Detail
from .simulator import Simulator
from .trial import no_margin, prepare_heuristic, try_rules

HANDS, HANDS_IN_PYTHON = 3000, 240


def check_game(name: str, **options: Any) -> None:
    """Play some thousands of seeded hands of a game, with random moves and with extreme ones.

    It looks harder than the short trial that every game has when it is made.

    Args:
        name: the game's.
        **options: its options, as for `env`.

    Raises:
        ValueError: with the position, if a rule fails, allows nothing, allows a card that is not held, scores outside
            its range, scores partners differently, singles out a seat, or gives another answer compiled than in Python;
            or if no hand gives anyone a margin.
    """
    given = Table(name, **options)
    try_rules(given)
    prepare_heuristic(given)
    table, random = given.replace(num_hands=1), np.random.default_rng(0)
    players, hand_size = table.num_players, table.setup.hand_size
    deals, dealers = _deals(table, random), random.integers(players, size=HANDS)
    numbers = random.integers(max(given.num_hands, given.hand_cycle), size=HANDS)

    # Each hand is played twice, the second time with everyone one seat to the left.
    moved = deals.copy()
    moved[:, : players * hand_size] = np.roll(deals[:, : players * hand_size], hand_size, axis=1)
    games, twins = _start(table, deals, dealers, numbers), _start(table, moved, (dealers + 1) % players, numbers)

    if table.rules_digest:
        games.rows["compares"][:HANDS_IN_PYTHON] = True

    # A player chooses at random, or always high, or always low, which finds the hands that score the most and least.
    leanings = random.choice([0, 0, 5, -5], (HANDS, players))
    step, twin = games.current(Detail.NONE), twins.current(Detail.NONE)
    bidding_rule, has_margins = "before_play" if table.setup.most_in_a_row else "may_bid", False
    while not step.done.all():
        _require_alike(games, bidding_rule, ~step.done & ((step.player + 1) % players != twin.player))
        _require_alike(games, "trump", games.rows["trump"] != twins.rows["trump"])
        for rule, actions in (
            ("legal_cards", slice(table.setup.cards)),
            (bidding_rule, slice(table.setup.cards, None)),
        ):
            _require_alike(games, rule, (step.action_mask != twin.action_mask)[:, actions].any(axis=1))
        leaning = leanings[np.arange(HANDS), step.player][:, None]
        wishes = leaning * _heights(table) + random.random(step.action_mask.shape)
        chosen = np.where(step.action_mask, wishes, -np.inf).argmax(axis=1)
        step, twin = games.step(chosen, detail=Detail.NONE), twins.step(chosen, detail=Detail.NONE)
        _require_alike(games, "score", (np.roll(step.hand_scores, 1, axis=1) != twin.hand_scores).any(axis=1))
        has_margins |= bool(np.ptp(step.hand_scores, axis=1).any())
    if not has_margins and len(table.teams) > 1:
        raise no_margin(table)


def _heights(table: Table) -> np.ndarray[Any, Any]:
    """[actions]: each card's place in its suit and each bid's among the bids, from 0 to 1."""
    runs = [*(suit.bit_count() for suit in table.description.suits), table.setup.num_bids]
    return np.concatenate([np.linspace(0, 1, length) for length in runs])


def _deals(table: Table, random: np.random.Generator) -> Integers:
    """[HANDS, cards]. A third are fair, a third give one player the high cards, and a third sort the suits apart."""
    cards = table.setup.cards
    orders = np.stack([np.zeros(cards), -4 * _heights(table)[:cards], np.linspace(0, 4, cards)])
    return np.argsort(orders[np.arange(HANDS) % 3] + random.random((HANDS, cards)), axis=1)


def _start(table: Table, deals: Integers, dealers: Integers, numbers: Integers) -> Simulator:
    starts = zip(deals.tolist(), dealers.tolist(), numbers.tolist(), strict=True)
    options = [{"deals": [deal], "dealer": dealer, "hand": number} for deal, dealer, number in starts]
    return Simulator.start(table, np.zeros(HANDS, np.uint64), options=options)


def _require_alike(games: Simulator, rule: str, differs: np.ndarray[Any, Any]) -> None:
    game, rulebook = games.table.description.trick_game, games.table.description.rulebook
    if game and rulebook and differs.any():
        raise RuleError(
            f"In the game {games.table.game}, the rule {rule} singles out a seat: its answer changes when everyone"
            " moves one seat to the left. A player does not know their seat's number, so count from hand.dealer or"
            f" hand.turn.\n{position_text(game, games.rows[differs.argmax()], rulebook.attributes)}"
        )
