"""The command: `python -m benchmarks`."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

import tyro
from rich.console import Console

from .aec import aec
from .batch import batch, games, scaling, threads
from .figure import draw
from .inference import inference
from .learning import training
from .report import print_report
from .results import Result
from .solvers import solvers
from .startup import startup
from .timing import Effort
from .vector import vector

BENCHMARKS: dict[str, Callable[[Effort], Result]] = {
    benchmark.__name__: benchmark
    for benchmark in (aec, batch, games, threads, scaling, vector, inference, solvers, training, startup)
}
PEERS = {
    "aec": ["rlcard", "pygame"],
    "batch": ["pyspiel", "pgx"],
    "games": ["pyspiel", "pgx"],
    "inference": ["onnx", "onnxruntime"],
    "solvers": ["pyspiel"],
    "training": ["sb3_contrib"],
}
FULL, QUICK = Effort(rounds=5, seconds=0.6), Effort(rounds=2, seconds=0.1)
FIGURE = Path(__file__).parents[1] / "docs/figures/speed.png"


def main(only: tuple[str, ...] = (), quick: bool = False, figure: Path | None = None) -> None:
    """Measure glt-env beside its peers. It takes about ten minutes, and needs a quiet machine.

    Args:
        only: run only these: aec, batch, games, threads, scaling, vector, inference, solvers, training, startup.
        quick: two short rounds, to see that everything runs.
        figure: where to draw the PNG figure. By default, only a whole, full-length run draws docs/figures/speed.png.
    """
    names = list(dict.fromkeys(only or BENCHMARKS))
    if unknown := [name for name in names if name not in BENCHMARKS]:
        _refuse(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(BENCHMARKS)}")
    if missing := [module for name in names for module in PEERS.get(name, []) if not find_spec(module)]:
        _refuse(f'{missing[0]} is not installed. In your clone of glt-env, run: pip install ".[bench]"')
    if figure and (figure.suffix != ".png" or not figure.parent.is_dir()):
        _refuse(f"--figure takes a .png file in a folder that exists, not {figure}")

    results = {}
    for name in names:
        print(f"Measuring {name}...", file=sys.stderr)
        results[name] = BENCHMARKS[name](QUICK if quick else FULL)
    print_report(results, Console(width=None if sys.stdout.isatty() else 110))
    if path := figure or (None if only or quick else FIGURE):
        draw(results, path)
        print(f"Drew {path}")


def _refuse(reason: str) -> NoReturn:
    print(f"error: {reason}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    tyro.cli(main, prog="python -m benchmarks")
