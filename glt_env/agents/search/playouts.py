"""Finishing hands with any agent, in place of the compiled heuristic."""

import numpy as np

from ...engine.arrays import Floats, Integers
from ...engine.row import MARGIN, Rows
from ...envs.simulator import Simulator
from ..base import Agent, ask_for_actions


def play_out(agent: Agent, worlds: Rows, first_actions: Integers | None = None) -> Floats:
    """[worlds, players]: the margins when the agent makes every move to the end of the hand. `worlds` is used up.

    A world whose hand is over already gets zeros.
    """
    worlds["reward"] = MARGIN
    games, playing = Simulator(agent.game_table, worlds), worlds["legal"] != 0
    margins, actions = np.zeros((len(worlds), agent.game_table.num_players)), np.zeros(len(worlds), np.int64)
    if first_actions is None:
        step = games.current(agent._detail, reuse=True)
    else:
        step = games.step(first_actions, playing, skip_forced=True, detail=agent._detail, reuse=True)
    while True:
        margins += step.rewards
        playing &= ~step.hand_done
        if not playing.any():
            return margins
        agent._stop_if_abandoned()
        actions[playing] = ask_for_actions(agent, step.observation[playing], step.action_mask[playing])
        step = games.step(actions, playing, skip_forced=True, detail=agent._detail, reuse=True)
