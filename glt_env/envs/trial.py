"""The short trial that a user's rules get when their game is made: sample games, with each rule run in Python too."""

import random
from collections.abc import Iterator

import numpy as np

from ..engine.rule_calls import RuleError
from ..games.table import Table
from ..games.trick_game.deck import ids_of
from .simulator import OneGame, Payout

MOVES, HEURISTIC_MOVES = 6000, 600
ENOUGH_HANDS = 30
"""To say that the players never score differently."""


def try_rules(table: Table) -> None:
    """Raises RuleError for any mistake that turns up. The tests see to the built-in games."""
    rulebook = table.description.rulebook
    if rulebook is None or table.rules_digest is None or table.setup in rulebook.tried:
        return
    hands = [payout.scores for _, payout in _sample_moves(table, MOVES) if payout]
    scores_vary = len(hands) >= ENOUGH_HANDS and len({scores[0] for scores in hands}) > 1
    if scores_vary and len(table.teams) > 1 and all(len(set(scores)) == 1 for scores in hands):
        raise no_margin(table)
    rulebook.tried.add(table.setup)


def prepare_heuristic(table: Table) -> None:
    """Compile the game's heuristic, if it has one that nobody has needed yet, and try it."""
    rulebook = table.description.rulebook
    if rulebook is None or not rulebook.heuristic_waits:
        return
    with rulebook.compiling_heuristic() as is_users:
        for game, _ in _sample_moves(table, HEURISTIC_MOVES if is_users else 0):
            if not game.over:
                rulebook.compare_heuristic(game.rows)


def no_margin(table: Table) -> RuleError:
    return RuleError(
        f"In the game {table.game}, every player gets the same score, so every margin is zero, and training, search and"
        f" matches would see nothing. If the game is cooperative, give it teams=[{tuple(range(table.num_players))}]."
    )


def _sample_moves(table: Table, moves: int) -> Iterator[tuple[OneGame, Payout | None]]:
    """Seeded games, after each move. In turn, hands lean to no choice, the last one and the first."""
    chance, game, hands, moves_in_hand = random.Random(0), None, 0, 0
    for _ in range(moves):
        if game is None or game.over:
            game = OneGame.start(table, np.array([hands], np.uint64))
            legal, first_action, compares = (game.rows[name] for name in ("legal", "first_action", "compares"))
        # Python is slow, so it answers for every move of one hand in four, and near the end of the others.
        compares[0] = hands % 4 == 0 or moves_in_hand >= table.num_players * (table.setup.hand_size - 1)
        choices, leaning = ids_of(int(legal[0])), hands % 3
        choice = chance.choice(choices) if not leaning or chance.random() < 0.3 else choices[leaning - 2]
        payout = game.play(int(first_action[0]) + choice)
        hands, moves_in_hand = (hands + 1, 0) if payout else (hands, moves_in_hand + 1)
        yield game, payout
