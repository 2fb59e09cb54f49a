"""The wait before the first step: just after installing, and at every later start."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from .results import Comparison, Reading, Result
from .timing import Effort

FIRST_STEP = """
import glt_env
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    env = glt_env.env()
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
print(len(compiles.buffer))
"""
NEW_GAME = """
import glt_env

@glt_env.register_game
def no_queens():
    deck = glt_env.Deck(["Clubs", "Diamonds", "Hearts", "Spades"], "23456789TJQKA")
    queens = deck.cards("QC", "QD", "QH", "QS")
    return glt_env.TrickGame(
        deck, 4, 13, lambda hand, seat: glt_env.count_cards(hand.won[seat] & queens), (0, 4), low_score_wins=True,
        legal_cards=lambda hand, held: held & hand.led or held & queens or held,
    )

env = glt_env.env("no_queens")
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
"""
IMPORTS_ALONE = "import pettingzoo, numba"


class Start(NamedTuple):
    seconds: float
    output: str


def startup(effort: Effort) -> Result:
    """A new Python process that makes an AEC environment and plays one card, beside `import pettingzoo, numba`.

    The time is the whole process's, from launch to exit. Each round has an empty compile cache, which its first start
    fills and its second start reads. A new game with two rules of its own is timed once Spades has filled that cache.
    """
    _run(IMPORTS_ALONE)  # so that no round waits for the disk
    first, second, new, alone = [], [], [], []
    for _ in range(effort.rounds):
        with tempfile.TemporaryDirectory() as cache:
            first.append(_run(FIRST_STEP, NUMBA_CACHE_DIR=cache))
            second.append(_run(FIRST_STEP, NUMBA_CACHE_DIR=cache))
            _run(FIRST_STEP.replace("env()", "env('spades')"), NUMBA_CACHE_DIR=cache)
            new.append(_run(NEW_GAME, NUMBA_CACHE_DIR=cache))
        alone.append(_run(IMPORTS_ALONE))
    imports = _reading(IMPORTS_ALONE, alone)
    compiled = any(int(start.output) for start in second)
    return Result(
        [
            Comparison(_reading("glt-env, first start", first), imports),
            Comparison(_reading("glt-env, second start", second), imports),
            Comparison(_reading("glt-env, a new game", new), imports),
        ],
        [f"A second start compiled {'some code' if compiled else 'nothing'}."],
    )


def _reading(label: str, starts: list[Start]) -> Reading:
    return Reading(label, [start.seconds for start in starts], "s")


def _run(script: str, **variables: str) -> Start:
    began = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", script], text=True, env=os.environ | variables)
    return Start(time.perf_counter() - began, output)
