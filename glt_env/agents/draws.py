"""Noticing an agent that draws its moves at random without giving its probabilities. It has no exact figure."""

import warnings

import numpy as np

from ..engine.bits import Bits
from ..envs.simulator import Simulator
from ..games.table import Table
from ..games.views import Detail
from ..solvers.endgame import RandomisedAgentError
from .base import Agent, Probabilities, plays_as_built

FIRST_BATCHES, LATER_STRIDE = 32, 8
"""Each of the first batches is asked twice, and then one in every few."""


class Watched:
    """An agent as a strategy. It asks some questions twice, since the agent may have a generator of its own.

    Args:
        refusal: the message of a RandomisedAgentError, to be raised as soon as two answers differ.
    """

    def __init__(self, agent: Agent, refusal: str | None = None) -> None:
        self.agent, self._refusal, self._has_drawn, self._batches = agent, refusal, False, 0
        self._trusted = agent._repeatable and plays_as_built(agent)

    def __call__(self, observations: Bits, masks: Bits) -> Probabilities:
        stream_before = self.agent.random_stream.bit_generator.state
        answer = self.agent._as_strategy(observations, masks)
        self._batches += 1
        is_due = self._batches <= FIRST_BATCHES or self._batches % LATER_STRIDE == 0
        if is_due and not (self._trusted or self._has_drawn):
            # The very same batch, since a network may round differently in another.
            self._has_drawn = not np.allclose(self.agent._as_strategy(observations, masks), answer, atol=1e-4)
        if not self._refusal:
            self._has_drawn |= self.agent.random_stream.bit_generator.state != stream_before
        elif self._has_drawn:
            raise RandomisedAgentError(self._refusal)
        return answer

    def warn(self, consequence: str) -> None:
        """Warn the caller of a public measure, if the agent has drawn."""
        if self._has_drawn:
            warnings.warn(
                f"{self.agent.name} chooses at random without giving its probabilities, so this is {consequence}."
                " If it is your own, subclass glt_env.Policy, or give its odds in action_probabilities.",
                stacklevel=3,
            )


def random_turns(table: Table, hands: int) -> tuple[Bits, Bits]:
    """The observations, without features, and the masks of every turn in some hands of each kind, played at random."""
    starts = [{"hand": hand % table.hand_cycle} for hand in range(hands)]
    games, random = Simulator.start(table, np.arange(hands, dtype=np.uint64), options=starts), np.random.default_rng(0)
    step, playing, turns = games.current(Detail.HISTORY), np.ones(hands, np.bool_), []
    while playing.any():
        turns.append((step.observation[playing], step.action_mask[playing]))
        actions = (step.action_mask * (1 + random.random(step.action_mask.shape))).argmax(axis=1)
        step = games.step(actions, playing, detail=Detail.HISTORY)
        playing &= ~step.hand_done
    observations, masks = map(np.concatenate, zip(*turns, strict=True))
    return observations, masks
