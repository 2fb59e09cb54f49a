"""What a batch of games shows after a step, and the arrays that hold it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..engine.bits import Bits, flag_buffer
from ..games.table import Table
from ..games.views import Detail


@dataclass
class Step:
    """What a batch shows after a reset or a step. Later versions may add fields."""

    observation: Bits
    """[games, features]: what the player on turn sees."""
    action_mask: Bits
    """[games, actions]: all zeros in a finished game."""
    player: NDArray[np.int64]
    """[games]: the player on turn; 0 in a finished game."""
    rewards: NDArray[np.float32]
    """[games, players]: what this step paid each player."""
    done: NDArray[np.bool_]
    """[games]: whether the game is over. With `autoreset`, the other fields already show the next game."""
    hand_done: NDArray[np.bool_]
    """[games]: whether this step finished a hand."""
    hand_scores: NDArray[np.float64]
    """[games, players]: that hand's scores, in the game's own points; otherwise zeros."""
    moves: NDArray[np.int64]
    """[games]: the real players' moves that this step made; more than one only with `skip_forced`."""

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name}={list(np.shape(array))}" for name, array in vars(self).items())
        return f"<Step with shapes {shapes}>"


def empty_step(table: Table, games: int, detail: Detail) -> Step:
    return Step(
        observation=flag_buffer(games, table.width(detail)),
        action_mask=flag_buffer(games, table.setup.actions),
        player=np.empty(games, np.int64),
        rewards=np.empty((games, table.num_players), np.float32),
        done=np.empty(games, np.bool_),
        hand_done=np.empty(games, np.bool_),
        hand_scores=np.empty((games, table.num_players), np.float64),
        moves=np.empty(games, np.int64),
    )


def view_of(step: Step) -> Step:
    """The same memory through new array objects, so that changing one's shape, type or flags leaves `step` alone."""
    return Step(*[array.view() for array in vars(step).values()])
