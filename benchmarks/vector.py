"""Gymnasium's vector interface."""

from functools import partial

import gymnasium

import glt_env

from .results import Comparison, Result
from .timing import Effort, Work, race

GAMES = 1024


def vector(effort: Effort) -> Result:
    """The native vector environment beside `SyncVectorEnv` over `GymEnv`, at 1,024 games on one core.

    Both have the default heuristic opponents and no checking wrappers. The `random`
    agent picks the learner's cards. A step is one of the learner's moves; the opponents' are timed but not counted.
    """
    contenders = {"glt-env, native vector": partial(_play, True), "SyncVectorEnv": partial(_play, False)}
    native, sync = race(contenders, effort)
    return Result([Comparison(native, sync)])


def _play(native: bool) -> Work:
    if native:
        envs = gymnasium.make_vec("GoodLittleTricks-v0", GAMES)
    else:
        envs = gymnasium.vector.SyncVectorEnv([glt_env.GymEnv] * GAMES, copy=False)
    agent = glt_env.make_agent("random", glt_env.env(), seed=0)
    observation, _ = envs.reset(seed=0)
    while True:  # whole games and their restart, which all fall on the same step
        moves, finished = 0, False
        while not finished:
            cards = agent.act_batch(observation["observation"], observation["action_mask"])
            observation, _, terminated, _, _ = envs.step(cards)
            moves, finished = moves + GAMES, bool(terminated.all())
        observation, *_ = envs.step(cards)
        yield moves
