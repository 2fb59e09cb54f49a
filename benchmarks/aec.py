"""One game at a time, through PettingZoo's AEC interface."""

import random
import warnings

from pettingzoo import AECEnv

import glt_env

from .results import Comparison, Result
from .timing import Effort, Work, race


def aec(effort: Effort) -> Result:
    """Three-player Good Little Tricks beside PettingZoo's `texas_holdem_v4`, on one core.

    Both run the same loop: `agent_iter`, `last` with its observation and mask, a random legal action, `step`, and an
    unseeded `reset` after each game. Only players' moves count. The peer is its `raw_env`, without the usual wrappers.
    """
    ours, peer = race({"glt-env, AEC": _ours, "PettingZoo texas_holdem_v4": _texas_holdem}, effort)
    return Result([Comparison(ours, peer)])


def _ours() -> Work:
    return _play(glt_env.env())


def _texas_holdem() -> Work:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        from pettingzoo.classic import texas_holdem_v4

    return _play(texas_holdem_v4.raw_env())


def _play(env: AECEnv) -> Work:
    uniform = random.Random(0).random
    env.reset(seed=0)
    while True:
        moves = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                break
            legal = observation["action_mask"].nonzero()[0].tolist()
            env.step(legal[int(uniform() * len(legal))])
            moves += 1
        env.reset()
        yield moves
