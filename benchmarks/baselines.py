"""The published baselines: `python -m benchmarks.baselines`. `docs/baselines.md` states the protocol.

It can be stopped at any time. Started again, it keeps the finished runs and resumes the others.
"""

import json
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

PROTOCOL = 1
STEPS = 2_000_000
HANDS = 12_000
DEALS_SEED = 2026


class Task(NamedTuple):
    title: str
    options: dict[str, Any]
    metric: str


TASKS = {
    "nine-cards": Task("Nine cards, 3 players", {"num_players": 3, "suits": (2, 3, 4)}, "nash_conv"),
    "glt-2p": Task("Good Little Tricks, 2 players", {"num_players": 2}, "margin_vs_ppo"),
    "glt-3p": Task("Good Little Tricks, 3 players", {"num_players": 3}, "margin_vs_ppo"),
    "greem-4p": Task("GREEM, 4 players", {"game": "greem", "num_players": 4}, "margin_vs_ppo"),
}
METHODS: dict[str, dict[str, Any]] = {
    "ppo": {},
    "mmd": {"algorithm": "mmd"},
    "dmc": {"algorithm": "dmc"},
    "ppo-pool": {"opponents": {"self": 0.5, "past": 0.5}},
}


@dataclass(frozen=True)
class Options:
    """Train every method on every task, and write baselines.md, baselines.json and baselines.png."""

    out: Path = Path("runs/baselines")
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
    jobs = product(range(1, options.seeds + 1), options.tasks, METHODS)
    configs = [config_of(options, task, method, seed) for seed, task, method in jobs]
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        for number, folder in enumerate(pool.map(train_or_resume, configs), 1):
            print(f"{number} of {len(configs)}: {folder}", flush=True)

    results = {task: compare(options, task) for task in options.tasks}
    text = table(results)
    report = {"protocol": PROTOCOL, "steps": options.steps, "hands": options.hands, "results": results}
    with glt_env.atomic_write(options.out / "baselines.json") as file:
        file.write(json.dumps(report, indent=1).encode() + b"\n")
    with glt_env.atomic_write(options.out / "baselines.md") as file:
        file.write(text.encode())
    with glt_env.atomic_write(options.out / "baselines.png") as file:
        figure(options).savefig(file, format="png", dpi=140)
    print(f"\n{text}\nThe table, its numbers and the figure are in {options.out}.")


def config_of(options: Options, task: str, method: str, seed: int) -> training.Config:
    """One thread and float32, so that a run does not depend on the machine's cores or instructions."""
    return training.Config(
        **TASKS[task].options,
        **METHODS[method],
        steps=options.steps,
        seed=seed,
        eval_against=() if TASKS[task].metric == "nash_conv" else ("ppo",),
        threads=1,
        precision="float32",
        out=options.runs(task, method)[seed - 1],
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
    compared = glt_env.compare(groups, games=options.hands, seed=DEALS_SEED, num_hands=1).to_dict()
    for group in compared["groups"]:
        del group["runs"]  # the paths are this machine's
    return compared


def table(results: dict[str, Any]) -> str:
    """Each method's mean, and then each one's difference from `ppo`, with the half-width of the 95% interval."""
    measures = {task: "nash_conv" if TASKS[task].metric == "nash_conv" else "margin" for task in results}
    titles = [
        f"{TASKS[task].title}: {'margin ↑' if key == 'margin' else 'NashConv ↓'}" for task, key in measures.items()
    ]
    rows = [["Method", *titles], ["---"] * (1 + len(titles))]
    for place, method in enumerate(METHODS):
        cells = [cell(results[task]["groups"][place], key, signed=key == "margin") for task, key in measures.items()]
        rows.append([f"`{method}`", *cells])
    for place, method in enumerate(list(METHODS)[1:]):
        cells = [difference_cell(results[task]["differences"][place], key) for task, key in measures.items()]
        rows.append([f"`{method}` minus `ppo`", *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def cell(entry: dict[str, Any], key: str, signed: bool, factor: int = 1) -> str:
    digits, half_width = 2 if key == "margin" else 3, entry[f"{key}_ci"][1] - entry[key]
    return f"{factor * entry[key]:{'+' if signed else ''}z.{digits}f} ±{half_width:.{digits}f}"


def difference_cell(ppo_minus_other: dict[str, Any], key: str) -> str:
    """In bold if the interval leaves out zero."""
    low, high = ppo_minus_other[f"{key}_ci"]
    text = cell(ppo_minus_other, key, signed=True, factor=-1)
    return text if low <= 0 <= high else f"**{text}**"


def figure(options: Options) -> Figure:
    drawing = Figure(figsize=(10, 6.6), layout="constrained")
    for place, task in enumerate(options.tasks, 1):
        axes = drawing.add_subplot(2, 2, place, title=TASKS[task].title)
        runs = {method: options.runs(task, method) for method in METHODS}
        lines = training.draw_curves(axes, runs, TASKS[task].metric, band="range")
    title = f"The mean of {options.seeds} seeds, with a band from the lowest to the highest"
    drawing.legend(lines, list(METHODS), loc="outside lower center", ncols=len(METHODS), frameon=False, title=title)
    return drawing


if __name__ == "__main__":
    main(tyro.cli(Options))
