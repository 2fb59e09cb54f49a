"""How the trainer uses its cores: `python -m benchmarks.cores`. It needs a quiet machine with two or more."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, median
from typing import Any, Literal
from unittest.mock import patch

import tyro

import glt_env
from training import Config, Run, train
from training.compiled.games import Games
from training.compiled.gradient import Share
from training.compiled.layout import Layout
from training.optimisation.optimiser import Optimiser

ROOT = Path(__file__).parents[1]
STEPS = {"glt": 3_000_000, "hearts": 1_500_000}
ROUNDS, SEEDS, GAMES_AGAINST_PPO = 3, 3, 6000
TRAIN = "import json, sys, training; training.train(training.Config(**json.loads(sys.argv[1])), progress=False)"
UNLOCKED = {
    Games: ["_play"],
    Share: ["take"],
    Layout: ["refresh", "add_up"],
    Optimiser: ["_muon"],
}
"""The methods that the workers share, and that spend all but some microseconds without Python's lock."""


def _run(checkout: Path, out: Path, **settings: Any) -> Run:
    """In a process of its own, with that checkout's code."""
    command = [sys.executable, "-c", TRAIN, json.dumps(settings | {"out": str(out)})]
    subprocess.run(command, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}, check=True)
    return Run(out)


def _rate(checkout: Path, game: str, threads: int) -> float:
    """Steps a second over a short default run, its measurements and saves included."""
    with tempfile.TemporaryDirectory() as folder:
        last = _run(checkout, Path(folder), game=game, threads=threads, steps=STEPS[game]).metrics()[-1]
    return float(last["steps"] / last["seconds"])


def speed(earlier: Path | None) -> None:
    """The contenders take turns. Two separate runs show how much a second core is worth on this machine."""
    for game in STEPS:
        ratios: dict[str, list[float]] = {}
        for _ in range(ROUNDS):
            one, two = _rate(ROOT, game, 1), _rate(ROOT, game, 2)
            with ThreadPoolExecutor(2) as pool:
                apart = sum(pool.map(_rate, [ROOT] * 2, [game] * 2, [1, 1]))
            found = {"thousands of steps a second": two / 1000, "two threads over one": two / one}
            found["two runs over one"] = apart / one
            if earlier:
                found["over the earlier checkout"] = two / _rate(earlier, game, 2)
            for name, ratio in found.items():
                ratios.setdefault(name, []).append(ratio)
        for name, values in ratios.items():
            print(f"{game}, {name}: {median(values):.2f} ({min(values):.2f} to {max(values):.2f})", flush=True)


def lock() -> None:
    """All processor time outside `UNLOCKED` counts as locked or unshared.

    The estimate for more cores is Amdahl's law, with the share that was measured at that many threads. It also lets no
    step of the optimiser take less time than its longest job, and it assumes that the cores do not slow each other.
    """
    one_thread = 0.0
    for threads in (1, 2, 8, 16, 32):
        total, shared, longest_jobs = _processor_seconds(threads)
        one_thread = one_thread or total
        rest = total - shared
        speed_up = one_thread / (rest + longest_jobs + (shared - longest_jobs) / threads)
        print(f"{threads} threads: {rest / one_thread:.1%} of one thread's time; estimated speed-up {speed_up:.1f}")


def _processor_seconds(threads: int) -> tuple[float, float, float]:
    """Of a default run after its first update: all, those in `UNLOCKED`, and each optimiser step's longest job."""
    calls: list[tuple[object, float]] = []
    marks: list[tuple[float, int]] = []

    def timed(function: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: Any) -> object:
            began = time.thread_time()
            result = function(*arguments)
            matrix = arguments[1].data_ptr() if function.__name__ == "_muon" else None
            calls.append((matrix, time.thread_time() - began))
            return result

        return call

    patches = [patch.object(owner, name, timed(getattr(owner, name))) for owner in UNLOCKED for name in UNLOCKED[owner]]
    with tempfile.TemporaryDirectory() as folder:
        for each in patches:
            each.start()
        config = Config(threads=threads, steps=STEPS["glt"] // 2, save_every=10**9, eval_against=(), out=folder)
        train(config, callback=lambda row: marks.append((time.process_time(), len(calls))), progress=False)
        patch.stopall()
    (began, first), (ended, last) = marks[0], marks[-2]
    by_matrix: dict[object, list[float]] = {}
    for matrix, seconds in calls[first:last]:
        by_matrix.setdefault(matrix, []).append(seconds)
    shared = sum(map(sum, by_matrix.values()))
    del by_matrix[None]
    return ended - began, shared, max(map(mean, by_matrix.values())) * max(map(len, by_matrix.values()))


def strength(earlier: Path | None, seconds: float) -> None:
    """The margin against `ppo` of a default run of that length, beside one minute of the earlier checkout."""
    budgets = {ROOT: seconds / 60} | ({earlier: 1.0} if earlier else {})
    margins: dict[Path, list[float]] = {checkout: [] for checkout in budgets}
    for seed in range(SEEDS):
        for checkout, minutes in budgets.items():
            with tempfile.TemporaryDirectory() as folder:
                run = _run(checkout, Path(folder), minutes=minutes, seed=seed)
                summary = glt_env.evaluate(run.path, "ppo", GAMES_AGAINST_PPO, num_hands=1)
            margins[checkout].append(summary.margin)
            print(f"{60 * minutes:.0f} s of {checkout.name}, seed {seed}: {summary}", flush=True)
    for checkout, found in margins.items():
        print(f"{60 * budgets[checkout]:.0f} s of {checkout.name}: a mean of {mean(found):+.2f}")


def main(
    only: Literal["speed", "lock", "strength"] | None = None, earlier: Path | None = None, seconds: float = 35
) -> None:
    """Measure the trainer on one and two threads, under Python's lock, and against the clock.

    Args:
        only: take one of the measures.
        earlier: another checkout of glt-env, to run side by side with this one.
        seconds: the budget of this checkout's runs against the clock.
    """
    if only in (None, "speed"):
        speed(earlier)
    if only in (None, "lock"):
        lock()
    if only in (None, "strength"):
        strength(earlier, seconds)


if __name__ == "__main__":
    tyro.cli(main, prog="python -m benchmarks.cores")
