"""Measuring the policy as it learns."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

import glt_env

from ..config.agents import OBJECT_PREFIX, agent_source
from ..config.games import HANDS_TO_A_TARGET, rollout_env
from ..config.settings import OWN_NETWORK
from ..networks.playing import TorchPolicy
from .trainer import Trainer

CARDS_DEALT = 512 * 27
"""In a reading's deals. So a game with long hands plays fewer."""
MOST_DEALS = 512
GAMES_BETWEEN_READINGS = 2**16
LEAST_UPDATES_BETWEEN_READINGS = 32
CHEAP_ENDINGS, MOST_ENDINGS = 100_000, 1_000_000
"""NashConv is read as often as the margins in a game up to the first size, and ever less often up to the second."""


class Monitor:
    """The margins are always taken on the same deals, which neither training nor `evaluate` uses."""

    def __init__(self, trainer: Trainer) -> None:
        config, objects = trainer.config, trainer.method.agents
        self._config, self._trainer, self._env = config, trainer, rollout_env(config)
        self._seed = glt_env.derive_seed(config.seed, "monitor")
        specs = [str(spec) for spec in config.eval_against or ()]
        names = [_short_name(spec) for spec in specs]
        self._yardsticks = {
            f"margin_vs_{name if names.count(name) == 1 else spec}": glt_env.make_agent(
                agent_source(spec, objects), self._env, self._seed
            )
            for name, spec in zip(names, specs, strict=True)
        }
        self._interval = max(GAMES_BETWEEN_READINGS // config.games, LEAST_UPDATES_BETWEEN_READINGS)
        self._rules = {name: value for name, value in self._env.options.items() if name != "reward"}
        endings = glt_env.game_size(**self._rules).endings
        self._exact_interval = self._interval * math.ceil(endings / CHEAP_ENDINGS) if endings <= MOST_ENDINGS else None
        self._kept_aside = trainer.pupil and trainer.pupil.kept_aside(self._seed)
        self._margins(hands=1)  # a first start compiles here, before the clock runs
        if self._exact_interval:
            self._nash_conv()

    def measure(self, update: int, is_last: bool) -> dict[str, float | None]:
        """Each measure by name, or None if it is not due."""
        readings: dict[str, float | None] = dict.fromkeys(self._yardsticks)
        if is_due := is_last or _is_due(update, self._interval):
            readings |= self._margins(min(CARDS_DEALT // len(self._env.card_names), MOST_DEALS, self._config.games))
        if self._kept_aside:
            readings["agreement"] = self._agreement(*self._kept_aside) if is_due else None
        if self._exact_interval:
            readings["nash_conv"] = self._nash_conv() if is_last or _is_due(update, self._exact_interval) else None
        return readings

    def _agreement(self, observations: ArrayLike, masks: ArrayLike, actions: ArrayLike) -> float:
        return float(np.mean(self._policy(sample=False).act_batch(observations, masks) == actions))

    def _nash_conv(self) -> float:
        policy = self._policy(sample=not self._trainer.algorithm.greedy)
        return glt_env.nash_conv(policy, progress=False, **self._rules).nash_conv

    def _margins(self, hands: int) -> dict[str, float]:
        hands_a_game = HANDS_TO_A_TARGET if self._env.play_to else self._env.num_hands
        policy, games = self._policy(sample=False), math.ceil(hands / hands_a_game)
        settings = {"threads": self._config.threads, **self._env.options}
        agents = list(self._yardsticks.values())
        jobs = [partial(glt_env.evaluate, policy, agent, games, self._seed, **settings) for agent in agents]
        if any(isinstance(agent, glt_env.SearchAgent) or not agent.thread_safe for agent in [policy, *agents]):
            summaries = [job() for job in jobs]
        else:  # so few quick games are played fastest in one batch, with a thread for each yardstick
            policy.thread_safe = False
            summaries = self._trainer.workers.run(jobs)
        return {name: summary.margin for name, summary in zip(self._yardsticks, summaries, strict=True)}

    def _policy(self, sample: bool) -> glt_env.Agent:
        model = self._trainer.model
        if model.architecture["kind"] == OWN_NETWORK:
            return TorchPolicy(self._env, model, sample)
        return glt_env.make_agent(self._trainer.policy_file(), self._env, self._seed, sample=sample)


def _is_due(update: int, interval: int) -> bool:
    """At each power of two while the policy changes fastest, and then at even intervals."""
    return update.bit_count() == 1 if update < interval else update % interval == 0


def _short_name(text: str) -> str:
    """A spec without the folders that lead to its file, which differ from machine to machine."""
    if text.startswith(OBJECT_PREFIX):
        return text.removeprefix(OBJECT_PREFIX)
    spec = glt_env.AgentSpec.parse(text)
    if spec.kind != "path":
        return text
    path = Path(spec.target)
    name = path.parent.name if path.name == "policy.safetensors" else path.name.removesuffix(".safetensors")
    return str(replace(spec, kind="name", target=name))
