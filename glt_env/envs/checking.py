"""`check_game`: playing a game's rules, to find their mistakes before a long run does."""

import warnings
from typing import Any

import numpy as np

from ..engine.arrays import Integers
from ..engine.redealing import NOT_REDEALABLE
from ..engine.rule_calls import RuleError
from ..games.table import Table
from ..games.trick_game.mistakes import position_text
from ..games.views import Detail
from .simulator import Simulator

HANDS = 3000


def check_game(name: str, **options: Any) -> None:
    """Play some thousands of seeded hands of a game, with random moves and with extreme ones.

    It warns if the game's `legal_cards` rules out redealing, and so search.

    Args:
        name: the game's.
        **options: its options, as for `env`.

    Raises:
        ValueError: with the position, if a rule fails, allows nothing, allows a card that is not held, scores outside
            its range, scores partners differently, or singles out a seat.
    """
    given = Table(name, **options)
    table, random = given.replace(num_hands=1), np.random.default_rng(0)
    players, hand_size = table.num_players, table.setup.hand_size
    deals, dealers = _deals(table, random), random.integers(players, size=HANDS)
    numbers = random.integers(max(given.num_hands, len(table.setup.pass_cycle)), size=HANDS)

    # Each hand is played twice, the second time with everyone one seat to the left.
    moved = deals.copy()
    moved[:, : players * hand_size] = np.roll(deals[:, : players * hand_size], hand_size, axis=1)
    games, twins = _start(table, deals, dealers, numbers), _start(table, moved, (dealers + 1) % players, numbers)

    # A player chooses at random, or always high, or always low, which finds the hands that score the most and least.
    leanings = random.choice([0, 0, 5, -5], (HANDS, players))
    step, twin = games.current(Detail.NONE), twins.current(Detail.NONE)
    while not step.done.all():
        _require_alike(games, "trump", games.rows["trump"] != twins.rows["trump"])
        for rule, actions in (("legal_cards", slice(table.setup.cards)), ("may_bid", slice(table.setup.cards, None))):
            _require_alike(games, rule, (step.action_mask != twin.action_mask)[:, actions].any(axis=1))
        leaning = leanings[np.arange(HANDS), step.player][:, None]
        wishes = leaning * _heights(table) + random.random(step.action_mask.shape)
        chosen = np.where(step.action_mask, wishes, -np.inf).argmax(axis=1)
        step, twin = games.step(chosen, detail=Detail.NONE), twins.step(chosen, detail=Detail.NONE)
        _require_alike(games, "score", (np.roll(step.hand_scores, 1, axis=1) != twin.hand_scores).any(axis=1))
    if not table.description.can_redeal:
        warnings.warn(f"{table}: {NOT_REDEALABLE}", stacklevel=2)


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
    game = games.table.description.trick_game
    if game is not None and differs.any():
        raise RuleError(
            f"In the game {games.table.game}, the rule {rule} singles out a seat: its answer changes when everyone"
            " moves one seat to the left. A player does not know their seat's number, so count from hand.dealer or"
            f" hand.turn.\n{position_text(game.deck, games.rows[differs.argmax()])}"
        )
