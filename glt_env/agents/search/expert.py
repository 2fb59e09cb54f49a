"""`expert`: search on top of a policy.

It weighs the worlds by how well they explain the others' plays, and plays each promising card out on the same worlds.
Near the end of a hand it computes a best response instead. It does not know who the others are, so it weighs several
accounts of them: that they play like its policy, or like a stranger. Trusting the first alone would find cards that
fool its own policy and nobody else.
"""

from collections.abc import Iterator

import numpy as np

from ..._seeds import derive_seed
from ...engine.bits import Bits
from ...engine.row import Rows
from ...envs.base import EnvLike
from ...networks.file import PolicyFile
from ...networks.shipped import stranger_paths
from ...solvers.best_response import card_values
from ...worlds.listing import count_worlds, list_worlds
from ...worlds.models import Floats, Integers, Model, ask
from ..base import Agent
from ..options import budget
from ..policies.policy import Policy
from ..policies.stored import StoredPolicy
from .base import SearchAgent, Values
from .beliefs import believe, exact_beliefs
from .opponents import Opponents
from .playouts import try_cards

MAX_WORLDS = 100_000
DEFAULT_WORLDS = 256
SEARCHED_TRICKS = 7
"""Before these last tricks, a search against unknown opponents costs the most and finds little, so the policy plays."""
DRAWS_PER_WORLD = 2
"""Worlds that are weighed, for each one that is played out."""
WORLDS_AT_ONCE = 1024
FIRST_ROUND = 64
"""Worlds are played out in rounds that double in size. After each, cards that are clearly worse are dropped."""
CLEARLY_WORSE = 1.5
"""In standard errors."""
LEAST_PROBABILITY = 1e-7
"""A card that the policy finds less likely than this is not played."""
EXACT_TRICKS, EXACT_WORLDS = 3, 128
"""The largest endgame for which a best response is computed."""
LEAST_STYLE_WEIGHT = 0.02
"""No best response is computed to a style that is less likely than this."""
PRUNE = 0.01
"""The most probability that a best response may leave out."""


class Expert(SearchAgent):
    """Search on top of a policy.

    Args:
        policy: proposes the cards, and plays the agent's own later cards in the playouts.
        opponents: the agent that the others are known to be, if they are known.
    """

    worlds = budget(MAX_WORLDS)

    def __init__(self, env: EnvLike, seed: int | None, policy: Agent, opponents: Agent | None, worlds: int) -> None:
        if not isinstance(policy, Policy):
            raise ValueError(
                f"expert searches on top of a policy, and {policy.name} is not one. "
                "Give ppo, a run folder, a policy file or a subclass of glt_env.Policy."
            )
        self._policy, self._opponents = policy, opponents
        super().__init__(env, seed)
        self.worlds = worlds
        paths = stranger_paths(self.game_table) if opponents is None else {}
        self._strangers = {level: StoredPolicy(env, 0, PolicyFile.load(path)) for level, path in paths.items()}
        self.sha256, self.policy_name, self.policy_steps = policy.sha256, policy.name, policy.policy_steps
        self.thread_safe = policy.thread_safe and (opponents is None or opponents.thread_safe)

    @property
    def policy(self) -> Policy:
        return self._policy

    @property
    def opponents(self) -> Agent | None:
        return self._opponents

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        self._policy = self._policy.with_seed(derive_seed(seed, "guide"))
        if self._opponents is not None:
            self._opponents = self._opponents.with_seed(derive_seed(seed, "opponents"))

    def mean_margins(self, positions: Rows, masks: Bits) -> Values:
        values = np.full(masks.shape, np.nan)
        for row, mask in enumerate(masks):
            position, cards = positions[row : row + 1], np.flatnonzero(mask)
            if len(cards) > 1 and self._is_endgame(position):
                values[row] = self._best_response(position)
            else:
                values[row, cards] = self._playouts(position, cards, bonuses=None)
        return values

    def preferences(self, positions: Rows, masks: Bits) -> Values:
        values = np.full(masks.shape, np.nan)
        priors = ask(self._policy.checked_probabilities, self.game_table, positions)[0]
        prior_points = self._models()[1].prior_points
        for row, prior in enumerate(priors):
            position, cards = positions[row : row + 1], np.flatnonzero(prior >= LEAST_PROBABILITY)
            bonuses = prior_points * np.log(prior[cards])
            too_early = self._opponents is None and self._tricks_left(position) > SEARCHED_TRICKS
            if too_early or len(cards) == 1:
                values[row, cards] = bonuses
            elif self._is_endgame(position):
                values[row, cards] = self._best_response(position)[cards] + bonuses
            else:
                values[row, cards] = self._playouts(position, cards, bonuses) + bonuses
        return values

    def _models(self) -> tuple[Model, Opponents]:
        """How the agent itself plays later in the hand, and how the others play."""
        own = self._policy.checked_probabilities
        if self._opponents is None:
            strangers = {level: stranger.checked_probabilities for level, stranger in self._strangers.items()}
            return own, Opponents.unknown(own, strangers)
        self._opponents.abandoned = self.abandoned
        return own, Opponents.known(self._opponents.action_probabilities)

    def _tricks_left(self, position: Rows) -> int:
        return self.game_table.setup.hand_size - int(position["tricks_done"][0])

    def _is_endgame(self, position: Rows) -> bool:
        return bool(self._tricks_left(position) <= EXACT_TRICKS and count_worlds(position)[0] <= EXACT_WORLDS)

    def _best_response(self, position: Rows) -> Floats:
        """[cards]: each card's exact value against each style, with the best play after it, averaged over styles."""
        self.stop_if_abandoned()
        opponents, worlds = self._models()[1], list_worlds(self.game_table, position)
        weights = exact_beliefs(self.game_table, position, worlds.rows(), opponents).weights
        values, shares = [], []
        for style, by_world in zip(opponents.styles, weights.T, strict=True):
            if (share := by_world.sum()) >= LEAST_STYLE_WEIGHT:
                values.append(card_values(worlds, by_world / share, opponents.future_model(style), PRUNE)[0])
                shares.append(share)
        return np.asarray(np.average(values, axis=0, weights=shares))

    def _playouts(self, position: Rows, cards: Integers, bonuses: Floats | None) -> Floats:
        """The mean margin of each of `cards`. Given the cards' bonuses, it drops the losers early, leaving NaN."""
        own, opponents = self._models()
        alive = np.arange(len(cards))
        margins = np.empty((0, len(cards)))  # [worlds so far, cards that are alive]
        for worlds, styles in self._rounds(position, opponents):
            results = try_cards(self.game_table, worlds, styles, cards[alive], own, opponents)
            margins = np.concatenate([margins, results])
            if bonuses is not None and len(margins) < self.worlds:
                kept = _still_in_the_running(margins + bonuses[alive])
                alive, margins = alive[kept], margins[:, kept]
                if len(alive) == 1:
                    break
        means = np.full(len(cards), np.nan)
        means[alive] = margins.mean(axis=0)
        return means

    def _rounds(self, position: Rows, opponents: Opponents) -> Iterator[tuple[Rows, Integers]]:
        """Worlds drawn from the beliefs, and the others' style in each, in rounds that double."""
        random = self.random_stream
        for drawn in range(0, self.worlds, WORLDS_AT_ONCE):
            count = min(self.worlds - drawn, WORLDS_AT_ONCE)
            beliefs = believe(self.game_table, position, opponents, DRAWS_PER_WORLD * count, random)
            worlds, styles = beliefs.draw(count, random)
            worlds["stream"] = random.bit_generator.random_raw(count)
            start = 0
            while start < count:
                self.stop_if_abandoned()
                end = start + max(drawn + start, FIRST_ROUND)
                yield worlds[start:end], styles[start:end]
                start = end


def _still_in_the_running(scores: Floats) -> Integers:
    """The columns of [worlds, cards] that are not clearly worse than the best, compared world by world."""
    deficits = scores[:, [scores.mean(axis=0).argmax()]] - scores
    errors = deficits.std(axis=0, ddof=1) / np.sqrt(len(scores))
    return np.flatnonzero(deficits.mean(axis=0) <= CLEARLY_WORSE * errors)
