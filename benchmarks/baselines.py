"""The published baselines: `python -m benchmarks.baselines`. `docs/baselines.md` states the protocol.

It can be stopped at any time. Started again, it keeps the finished runs and resumes the others.
"""

import json
import math
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import tyro
from matplotlib.figure import Figure

import glt_env
import training

PROTOCOL = 3
STEPS = 2_000_000
HANDS = 12_000
DEALS_SEED = 2026
TUNING_TASK, TUNING_SEED = "glt-3p", 0
MINIBATCH_SIZE = 1024


class Task(NamedTuple):
    title: str
    options: dict[str, Any]
    metric: str
    moves_a_hand: int | None = None
    """The usual number, where the longest auction is nothing like it."""


class Settings(NamedTuple):
    """What is tuned, in the same way for every algorithm."""

    moves_an_update: int
    learning_rate: float


TASKS = {
    "nine-cards": Task("Nine cards, 3 players", {"num_players": 3, "suits": (2, 3, 4)}, "nash_conv"),
    "glt-2p": Task("Good Little Tricks, 2 players", {"num_players": 2}, "margin_vs_ppo"),
    "glt-3p": Task("Good Little Tricks, 3 players", {"num_players": 3}, "margin_vs_ppo"),
    "greem-4p": Task("GREEM, 4 players", {"game": "greem", "num_players": 4}, "margin_vs_ppo"),
    "hearts": Task("Hearts", {"game": "hearts"}, "margin_vs_ppo"),
    "oh-hell": Task("Oh Hell", {"game": "oh_hell"}, "margin_vs_ppo"),
    "spades": Task("Spades", {"game": "spades"}, "margin_vs_ppo"),
    "euchre": Task("Euchre", {"game": "euchre"}, "margin_vs_ppo", 24),
    "skat": Task("Skat", {"game": "skat"}, "margin_vs_ppo", 44),
    "bridge": Task("Bridge", {"game": "bridge"}, "margin_vs_ppo", 64),
}
CANDIDATES = [Settings(moves, rate) for moves in (8192, 32768) for rate in (0.01, 0.03)]
ALGORITHMS = ("ppo", "mmd", "dmc")
METHODS: dict[str, dict[str, Any]] = {
    "ppo": {"algorithm": "ppo"},
    "mmd": {"algorithm": "mmd"},
    "dmc": {"algorithm": "dmc"},
    "ppo-pool": {"algorithm": "ppo", "opponents": {"self": 0.5, "past": 0.5}},
}


@dataclass(frozen=True)
class Options:
    """Tune, train every method on every task, and write baselines.md, baselines.json and baselines.png."""

    out: Path = Path(f"runs/baselines-{PROTOCOL}")
    """The folder for the runs and the results."""
    seeds: int = 3
    """Runs of each method on each task, with the seeds 1, 2 and so on."""
    steps: int = STEPS
    """The budget of a run. Any other value departs from the protocol."""
    hands: int = HANDS
    """Deals that each run is measured on. Any other value departs from the protocol."""
    tasks: tuple[str, ...] = tuple(TASKS)
    processes: int = os.cpu_count() or 1
    """Runs at a time. It changes no result."""

    def runs(self, task: str, method: str) -> list[Path]:
        return [self.out / f"{task}-{self.steps}" / f"{method}-{seed}" for seed in range(1, self.seeds + 1)]


def main(options: Options) -> None:
    if unknown := set(options.tasks) - set(TASKS):
        raise SystemExit(f"error: there is no task {unknown.pop()!r}; choose from {', '.join(TASKS)}")
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        tuned = {algorithm: tune(options, algorithm, pool) for algorithm in ALGORITHMS}
        configs = [
            config_of(options, task, method, tuned[METHODS[method]["algorithm"]], seed, folder)
            for task, method in product(options.tasks, METHODS)
            for seed, folder in enumerate(options.runs(task, method), 1)
        ]
        for number, folder in enumerate(pool.map(train_or_resume, configs), 1):
            print(f"{number} of {len(configs)}: {folder}", flush=True)

    results = {task: compare(options, task) for task in options.tasks}
    text = table(results)
    report = {"protocol": PROTOCOL, "steps": options.steps, "hands": options.hands, "results": results}
    report["tuned"] = {algorithm: settings._asdict() for algorithm, settings in tuned.items()}
    with glt_env.atomic_write(options.out / "baselines.json") as file:
        file.write(json.dumps(report, indent=1).encode() + b"\n")
    with glt_env.atomic_write(options.out / "baselines.md") as file:
        file.write(text.encode())
    with glt_env.atomic_write(options.out / "baselines.png") as file:
        figure(options).savefig(file, format="png", dpi=110)
    print(f"\n{text}\nThe table, its numbers and the figure are in {options.out}.")


def tune(options: Options, algorithm: str, pool: ProcessPoolExecutor) -> Settings:
    """The best candidate on one task, with a seed and deals that the results do not use."""
    configs = []
    for settings in CANDIDATES:
        folder = options.out / f"tuning-{options.steps}" / "-".join(map(str, [algorithm, *settings]))
        configs.append(config_of(options, TUNING_TASK, algorithm, settings, TUNING_SEED, folder))
    margins = {}
    for settings, run in zip(CANDIDATES, pool.map(train_or_resume, configs), strict=True):
        margins[settings] = glt_env.evaluate(run, "ppo", options.hands, TUNING_SEED, num_hands=1).margin
        print(f"{algorithm} with {settings}: {margins[settings]:+.2f}", flush=True)
    return max(margins, key=margins.__getitem__)


def config_of(options: Options, task: str, method: str, settings: Settings, seed: int, out: Path) -> training.Config:
    """One thread and float32, so that a run does not depend on the machine's cores or instructions."""
    moves_a_hand = TASKS[task].moves_a_hand or glt_env.batch_env(1, **TASKS[task].options).steps_per_hand
    return training.Config(
        **TASKS[task].options,
        **METHODS[method],
        games=settings.moves_an_update // moves_a_hand,
        minibatch_size=MINIBATCH_SIZE,
        learning_rate=settings.learning_rate,
        steps=options.steps,
        seed=seed,
        eval_against=() if TASKS[task].metric == "nash_conv" else ("ppo",),
        threads=1,
        precision="float32",
        out=out,
    )


def train_or_resume(config: training.Config) -> Path:
    run = training.Run(str(config.out))
    return training.resume(run, progress=False) if run.exists else training.train(config, progress=False)


def compare(options: Options, task: str) -> dict[str, Any]:
    """Against `ppo` a policy plays its likeliest card. For NashConv it draws its cards, unless it is `dmc`'s."""
    exact, groups = TASKS[task].metric == "nash_conv", {}
    for method in METHODS:
        style = {"sample": "true"} if exact and method != "dmc" else {}
        groups[method] = [glt_env.AgentSpec("path", str(run), style) for run in options.runs(task, method)]
    hands = 4 if task == "hearts" else 1  # one for each direction of the pass
    compared = glt_env.compare(groups, games=options.hands // hands, seed=DEALS_SEED, num_hands=hands).to_dict()
    for group in compared["groups"]:
        del group["runs"]  # the paths are this machine's
    return compared


def table(results: dict[str, Any]) -> str:
    """Each method's mean, with the half-width of its 95% interval. It is bold if it clearly differs from `ppo`'s."""
    rows = [["Task", *(f"`{method}`" for method in METHODS)], ["---"] * (1 + len(METHODS))]
    for task, compared in results.items():
        key, name = ("nash_conv", "NashConv ↓") if TASKS[task].metric == "nash_conv" else ("margin", "margin ↑")
        cells = [cell(group, key) for group in compared["groups"]]
        for place, from_ppo in enumerate(compared["differences"][: len(METHODS) - 1], 1):
            low, high = from_ppo[f"{key}_ci"]
            cells[place] = cells[place] if low <= 0 <= high else f"**{cells[place]}**"
        rows.append([f"{TASKS[task].title}: {name}", *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def cell(group: dict[str, Any], key: str) -> str:
    mean, half_width = group[key], group[f"{key}_ci"][1] - group[key]
    return f"{mean:+z.2f} ±{half_width:.2f}" if key == "margin" else f"{mean:.3f} ±{half_width:.3f}"


def figure(options: Options) -> Figure:
    rows = math.ceil(len(options.tasks) / 3)
    drawing = Figure(figsize=(12, 0.6 + 2.8 * rows), layout="constrained")
    for place, task in enumerate(options.tasks, 1):
        axes = drawing.add_subplot(rows, 3, place, title=TASKS[task].title)
        runs = {method: options.runs(task, method) for method in METHODS}
        lines = training.draw_curves(axes, runs, TASKS[task].metric, band="range")
    title = f"The mean of {options.seeds} seeds, with a band from the lowest to the highest"
    drawing.legend(lines, list(METHODS), loc="outside lower center", ncols=len(METHODS), frameon=False, title=title)
    return drawing


if __name__ == "__main__":
    main(tyro.cli(Options))
