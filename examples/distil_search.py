"""Learn from a teacher: distil `pimc` into the standard network, which plays in microseconds and needs no torch."""

from pathlib import Path

import tyro

import glt_env
import training


def main(worlds: int = 32, steps: int = 400_000, games: int = 1000, out: Path | None = None) -> None:
    teacher = f"pimc:worlds={worlds}"
    run = training.train(training.Config(imitate=[teacher], steps=steps, games=128, minibatch_size=256, out=out))
    print(glt_env.evaluate_many([teacher, run], against=["heuristic"], games=games, num_hands=1))


if __name__ == "__main__":
    tyro.cli(main)
