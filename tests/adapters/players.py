"""Small agents with no randomness."""

import numpy as np

from glt_env.agents.base import BatchAgent


def lowest_card(observation):
    return int(np.flatnonzero(observation["action_mask"])[0])


def highest_card(observation):
    return int(np.flatnonzero(observation["action_mask"])[-1])


class Cheat(BatchAgent):
    """Always plays an illegal card, without the checks that a plain function would get."""

    def _choose_actions(self, observations, masks):
        return masks.argmin(axis=1)
