"""The games that a run trains on."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import glt_env

from .settings import Config

FIRST_GAMES = ("glt", "greem")
"""Their defaults are older than the rules that set every other game's."""
BUILT_IN_GAMES = (*FIRST_GAMES, "hearts", "oh_hell", "spades", "euchre", "skat", "bridge")
SAMPLE_GAMES = 128
HANDS_TO_A_TARGET = 10
"""About as many as people play, for sizing a measurement."""
GAME_SPECS: dict[str, str] = {}
"""The py:module:name from which a command loaded each game."""


def with_game(config: Config, options: Mapping[str, Any]) -> Config:
    """The config for all of a table's options. Those that have no field of their own are its `rules`."""
    fields: dict[str, Any] = {name: options.get(name) for name in (*vars(glt_env.GameOptions()), "reward")}
    rules = {name: value for name, value in options.items() if name not in (*fields, "on_illegal")}
    fields["rules"] = rules or None
    return replace(config, **fields)


def reads_totals(options: Mapping[str, Any]) -> bool:
    """Whether one hand is tied to the next. A policy that never saw the totals vary must not look at them."""
    if options.get("num_hands") == 1:
        return False
    return options.get("reward") == "win" or not glt_env.batch_env(1, **options).hands_are_independent


def rollout_options(config: Config) -> dict[str, Any]:
    """The game options to train with. Hands that are not tied to one another are played singly."""
    options = config.game_options()
    return options if reads_totals(options) else options | {"num_hands": 1}


def rollout_env(config: Config, games: int = 1) -> "glt_env.BatchEnv":
    return glt_env.batch_env(games, **rollout_options(config))


def released_reward_scale(env: "glt_env.BatchEnv") -> float:
    """That of a run whose config is older than version 4, and so does not store it."""
    if env.game not in FIRST_GAMES:
        return max(env.score_range[1] - env.score_range[0], 1) / 3
    return 8.0 if env.reward == "win" else 10.0 * min(len(env.card_names) / 27, 1.0)  # a small deck has fewer points


class Sample(NamedTuple):
    """What a few games show of their size."""

    steps: int
    """The moves in a game."""
    spread: float
    """The standard deviation of a hand's margin."""


def sample_of(env: "glt_env.BatchEnv") -> Sample | None:
    """For a table with an auction or a target, whose longest game and widest score are nothing like the usual ones."""
    if not env.play_to and "shown" not in env.observation_fields:
        return None
    options: dict[str, Any] = env.options | {"reward": "margin"}
    games = glt_env.batch_env(SAMPLE_GAMES, autoreset=False, **options)
    try:
        agent = glt_env.make_agent("heuristic", games, seed=0)
    except ValueError:  # the game has none
        agent = glt_env.make_agent("pimc:worlds=1", games, seed=0)
    step, moves, margins = games.reset(seed=0), 0, []
    while not step.done.all():
        step = games.step(agent.act_batch(step.observation, step.action_mask))
        moves += int(step.moves.sum())
        margins += step.rewards[step.hand_done].tolist()
    return Sample(math.ceil(moves / SAMPLE_GAMES), float(f"{np.std(margins):.2g}") or 1.0)


def hand_cycle(config: Config) -> int:
    """How many kinds of hand a run deals in equal shares. Whole games meet them by themselves."""
    options = config.game_options()
    return 1 if reads_totals(options) else glt_env.batch_env(1, **options).hand_cycle


def steps_per_update(config: Config) -> int:
    """About, where games differ in length."""
    env = rollout_env(config)
    sample = sample_of(env)
    return config.games * (sample.steps if sample else env.num_hands * env.steps_per_hand)
