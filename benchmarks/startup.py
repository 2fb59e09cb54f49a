"""The wait before the first step."""

import subprocess
import sys
import time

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
IMPORTS_ALONE = "import pettingzoo, numba"


def startup(effort: Effort) -> Result:
    """A new Python process that makes an AEC environment and plays one card, beside `import pettingzoo, numba`.

    The time is the whole process's, from launch to exit, after one untimed run of each has filled the caches. The
    target is also missed if Numba compiles anything.
    """
    rounds = [(_run(FIRST_STEP), _run(IMPORTS_ALONE)) for _ in range(1 + effort.rounds)][1:]
    ours = Reading("glt-env, to the first step", [seconds for (seconds, _), _ in rounds], "s")
    imports = Reading(IMPORTS_ALONE, [seconds for _, (seconds, _) in rounds], "s")
    compiled = any(int(output) for (_, output), _ in rounds)
    note = f"A second start compiled {'some code' if compiled else 'nothing'}."
    return Result([Comparison(ours, imports, under=2, fault="compiled" if compiled else "")], [note])


def _run(script: str) -> tuple[float, str]:
    began = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    return time.perf_counter() - began, output
