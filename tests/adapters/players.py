"""Small agents with no randomness."""

import numpy as np

import glt_env


def lowest_card(observation):
    return int(np.flatnonzero(observation["action_mask"])[0])


def highest_card(observation):
    return int(np.flatnonzero(observation["action_mask"])[-1])


class Cheat(glt_env.Agent):
    """Always plays an illegal card, without the checks that a plain function would get."""

    def choose_cards(self, observations, masks):
        return masks.argmin(axis=1)
