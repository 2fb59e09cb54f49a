"""What each of the trainer's choices is worth: `python -m benchmarks.choices`. It needs no peer library."""

import statistics
import tempfile
from typing import Any

import tyro

import glt_env
from examples.own_network import PlainNetwork
from training import Config, load_policy, train
from training.config.resolving import resolved

CHANGES: dict[str, dict[str, Any]] = {
    "The defaults": {},
    "A plain two-layer network": {"network": PlainNetwork, "precision": resolved(Config()).precision},
    "Adam in place of Muon": {"optimiser": "adam"},
    "Learning from every decision": {"sample_share": 1, "minibatch_size": 4096},
    "One thread": {"threads": 1},
    "An entropy bonus of 0.01": {"entropy": 0.01, "final_entropy": 0.01},
    "Two epochs": {"epochs": 2},
}
if resolved(Config()).precision != "float32":
    CHANGES["float32"] = {"precision": "float32"}


def main(seconds: float = 45, seeds: int = 2, hands: int = 8000) -> None:
    """Train three-player Good Little Tricks with one change at a time, for equal time, and play the shipped policy."""
    print("| Change | Margin against `ppo` | Each seed | Steps a second |\n|---|---|---|---|")
    for name, change in CHANGES.items():
        margins, steps = zip(*(_trial(seconds, seed, hands, **change) for seed in range(seeds)), strict=True)
        each = ", ".join(f"{margin:+.2f}" for margin in margins)
        rate = round(statistics.mean(steps) / seconds, -3)
        print(f"| {name} | {statistics.mean(margins):+.2f} | {each} | {rate:,.0f} |", flush=True)


def _trial(seconds: float, seed: int, hands: int, network: Any = None, **change: Any) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        run = train(Config(minutes=seconds / 60, seed=seed, out=folder, **change), network, progress=False)
        policy = load_policy(run, network) if network else run
        return glt_env.evaluate(policy, "ppo", games=hands, num_hands=1).margin, glt_env.PolicyFile.load(run).steps


if __name__ == "__main__":
    tyro.cli(main)
