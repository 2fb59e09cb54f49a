"""`expert`: search on top of a policy.

It draws redeals in proportion to how likely the others' past plays would be in them, and plays the policy's likeliest
cards out on the same redeals. It then plays the card with the best mean margin plus a multiple of its log-probability,
so that the policy settles close calls.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._checks import whole_number
from ..._seeds import derive_seed
from ...envs.worlds import batch_of, sample_worlds
from ...games.core.bits import Bits
from ...games.core.redealing import new_ways
from ...games.core.row import Games
from ...games.table import Table
from ..base import Agent
from ..policies.policy import Policy
from . import kernels
from .base import SearchAgent
from .base import Values as Floats

MAX_WORLDS = 100_000
DRAWS_PER_WORLD = 2
"""Redeals that are weighed, for each one that is played out."""
CANDIDATES = 4
LEAST_PROBABILITY = 1e-8
"""A less likely card is no candidate. Much of the gain comes from cards that the policy all but rules out."""
SURPRISE = 0.15
"""The share of another player's cards that are taken to be random, so that no redeal is ruled out."""
PRIOR_POINTS = 0.2
"""What a unit of log-probability is worth, in points."""
WORLDS_AT_ONCE = 2048


class Expert(SearchAgent):
    needs_features = True

    def __init__(self, env: Any, seed: int | None, guide: Agent, opponents: Agent, worlds: int) -> None:
        if not isinstance(guide, Policy):
            raise ValueError(f"expert searches on top of a policy, and {guide.name} is none")
        self._guide, self._opponents = guide, opponents
        super().__init__(env, seed)
        self.worlds = whole_number("worlds", worlds, 1, MAX_WORLDS)
        self.sha256, self.policy_name = guide.sha256, guide.name
        self.thread_safe = guide.thread_safe and opponents.thread_safe
        self.game_table = Table(**self.game_table.identity)  # it plays for the margin, whatever the game pays

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        plays_itself = self._opponents is self._guide
        self._guide = self._guide.with_seed(derive_seed(seed, "guide"))
        self._opponents = self._guide if plays_itself else self._opponents.with_seed(derive_seed(seed, "opponents"))

    def mean_margins(self, positions: Games, masks: Bits) -> Floats:
        return np.where(masks, self._mean_margins(positions, masks > 0), np.nan)

    def preferences(self, positions: Games, masks: Bits) -> Floats:
        observations = batch_of(self.game_table, positions).observe(0)
        priors = self._guide.probabilities(observations, masks)
        fourth = np.sort(priors, axis=1)[:, -CANDIDATES, None]
        candidates = priors >= np.maximum(fourth, LEAST_PROBABILITY)
        values = np.where(candidates, PRIOR_POINTS * np.log(priors, where=candidates, out=priors.copy()), -np.inf)
        in_doubt = np.flatnonzero(candidates.sum(axis=1) > 1)
        at_once = max(WORLDS_AT_ONCE // (DRAWS_PER_WORLD * self.worlds), 1)
        for start in range(0, len(in_doubt), at_once):
            rows = in_doubt[start : start + at_once]
            values[rows] += self._mean_margins(positions[rows], candidates[rows])
        return values

    def _mean_margins(self, positions: Games, candidates: NDArray[np.bool_]) -> Floats:
        worlds = self._likely_worlds(positions)
        world, card = np.nonzero(np.repeat(candidates, self.worlds, axis=0))
        means = np.zeros(candidates.shape)
        np.add.at(means, (world // self.worlds, card), self._play_out(worlds.take(world), card) / self.worlds)
        return means

    def _likely_worlds(self, positions: Games) -> Games:
        """`worlds` redeals in a row for each position, drawn in proportion to how well they explain the others' plays.

        Few redeals fit every player at once. But a player's plays depend on no other hand, so it settles one hand at
        a time: weigh by that player's plays, resample, and deal the rest again.
        """
        draws, last = DRAWS_PER_WORLD * self.worlds, self.game_table.setup.players - 1
        worlds = sample_worlds(positions, draws, int(self.kernel_key()))
        ways, scratch = new_ways(), self.game_table.rows(1)
        for player in range(1, last + 1):
            likelihoods = self._likelihoods(worlds, player).reshape(-1, draws)
            worlds = np.repeat(worlds, self._copies(likelihoods, self.worlds if player == last else draws).ravel())
            kernels.redeal_after(worlds, player, self.kernel_key(), ways, scratch)
        return worlds

    def _likelihoods(self, worlds: Games, player: int) -> Floats:
        """Replay each world's hand so far, and multiply the chances of the cards that this player played."""
        replays = worlds.copy()
        moves = np.full((len(worlds), self.game_table.setup.cards), -1, np.int64)
        kernels.rewind(worlds, replays, self.game_table.rows(1), moves)
        batch = batch_of(self.game_table, replays, copy=False)
        step, likelihoods = batch.current(), np.ones(len(worlds))
        for cards in moves.T[: (moves >= 0).sum(axis=1).max()]:
            if (rows := np.flatnonzero((cards >= 0) & (step.player == player))).size:
                masks = step.action_mask[rows]
                chances = self._chances(step.observation[rows], masks)[np.arange(len(rows)), cards[rows]]
                likelihoods[rows] *= (1 - SURPRISE) * chances + SURPRISE / masks.sum(axis=1)
            step = batch.step(cards, active=cards >= 0)
        return likelihoods

    def _chances(self, observations: Bits, masks: Bits) -> NDArray[np.floating]:
        """How another player chooses. Named opponents are known; any others are only taken to resemble the guide."""
        model = self._opponents
        if isinstance(model, Policy) and (model is self._guide or model.sample):
            return model.probabilities(observations, masks)
        return np.eye(masks.shape[1])[model.act_batch(observations, masks)]

    def _copies(self, likelihoods: Floats, total: int) -> NDArray[np.int64]:
        """Whole numbers in proportion to each row, which sum to `total` (systematic resampling)."""
        ladder = likelihoods.cumsum(axis=1)
        rungs = np.floor(ladder / ladder[:, -1:] * total + self.random_stream.random((len(ladder), 1)))
        return np.asarray(np.diff(np.minimum(rungs, total), axis=1, prepend=0), np.int64)

    def _play_out(self, worlds: Games, cards: NDArray[np.int64]) -> Floats:
        """Player 0's margin in each world, after that card and then everyone's usual play."""
        batch = batch_of(self.game_table, worlds, copy=False)
        margins, playing, cards = np.zeros(len(worlds)), np.ones(len(worlds), np.bool_), cards.copy()
        while True:
            step = batch.step(cards, active=playing, skip_forced=True)
            margins += step.rewards[:, 0]
            playing &= ~step.hand_done
            if not playing.any():
                return margins
            own = playing if self._opponents is self._guide else playing & (step.player == 0)
            for agent, rows in ((self._guide, own), (self._opponents, playing & ~own)):
                if rows.any():
                    cards[rows] = agent.act_batch(step.observation[rows], step.action_mask[rows])
