"""The results as a table."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from .results import Reading, Result
from .timing import CAN_PIN, available_cores

PACKAGES = ("glt-env", "numba", "numpy", "torch", "pettingzoo", "gymnasium", "open-spiel", "pgx", "jax", "sb3-contrib")


def figures(value: float) -> str:
    """Three significant figures."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def print_report(results: Mapping[str, Result], console: Console) -> None:
    table = Table("Name", "Measure", "Beside", "Ratio", box=box.SIMPLE_HEAD, pad_edge=False, leading=1)
    for name, result in results.items():
        for row in result.comparisons:
            ratio = f"{figures(row.ratio.median)}x\n{figures(min(row.ratio.values))}-{figures(max(row.ratio.values))}"
            table.add_row(name, _reading(row.ours), _reading(row.other), ratio)
    console.print(table)
    notes = [note for result in results.values() for note in result.notes]
    notes.append("Figures are medians over the rounds. Under each ratio are its lowest and highest rounds.")
    if not CAN_PIN:
        notes.append("This system cannot pin a process to its cores, so a peer may have used more than one.")
    for note in [*notes, f"{processor()}, {available_cores()} cores. {_versions()}."]:
        console.print(note, markup=False, highlight=False)


def _reading(reading: Reading) -> str:
    return f"{reading.label}\n{figures(reading.median)} {reading.unit}"


def _versions() -> str:
    found = [f"Python {platform.python_version()}"]
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            found.append(f"{package} {version(package)}")
    return ", ".join(found)
