"""Build a virtual environment with glt-env in it. The Makefile runs this, and it also works on its own:

    python tools/install.py --extras dev

It uses only the standard library, and starts on Python 3.9, which macOS ships, so that it can look for a newer one.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
OLDEST_PYTHON = (3, 11)
# torch 2.2.2 was the last release for Intel Macs, and it has no build for a later Python.
NEWEST_PYTHON_ON_INTEL_MAC = (3, 12)
SECONDS_BETWEEN_LOG_LINES = 10
PIP_ACTIVITY = re.compile(r"^ *((?:Collecting|Downloading|Building|Installing)\b.*)", re.MULTILINE)


class InstallError(Exception):
    """A failure whose message tells the user what to do."""


class Python(NamedTuple):
    """An interpreter, and the system that it installs packages for."""

    path: str
    version: tuple[int, int]
    system: str
    machine: str

    @classmethod
    def at(cls, path: str) -> Python | None:
        """Ask the interpreter itself, since a Mac can run both kinds. Returns None if it does not start."""
        code = "import platform, sys; print(*sys.version_info[:2], sys.platform, platform.machine())"
        try:
            major, minor, system, machine = output_of([path, "-c", code]).split()
        except (OSError, ValueError):
            return None
        return cls(path, (int(major), int(minor)), system, machine)

    @property
    def is_intel_mac(self) -> bool:
        return (self.system, self.machine) == ("darwin", "x86_64")

    @property
    def is_supported(self) -> bool:
        too_new = self.is_intel_mac and self.version > NEWEST_PYTHON_ON_INTEL_MAC
        return self.version >= OLDEST_PYTHON and not too_new


class Torch(NamedTuple):
    """A build of torch to install before everything else."""

    requirement: str
    index_url: str | None = None
    """Where it comes from. None stands for the sources that pip is configured with."""


def output_of(command: Sequence[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def run(title: str, command: Sequence[str]) -> None:
    """Run a long step. Its latest activity and the time so far show that it is working; a failure shows all."""
    print(title, flush=True)
    started = time.monotonic()
    on_terminal = sys.stdout.isatty()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file, cwd=ROOT) as process:
            while not has_ended(process, 0.5 if on_terminal else SECONDS_BETWEEN_LOG_LINES):
                activities = PIP_ACTIVITY.findall(log.read_text(errors="replace"))
                status = f"  {time.monotonic() - started:.0f} s  {activities[-1] if activities else ''}"
                show_status(status, on_terminal)
        if on_terminal:
            show_status("", on_terminal)
        if process.returncode:
            raise InstallError(f"{log.read_text(errors='replace')}\nThis step failed, as shown above: {title}")


def show_status(status: str, on_terminal: bool) -> None:
    """On a terminal, each status overwrites the last."""
    width = shutil.get_terminal_size().columns - 1
    if on_terminal:
        print(status[:width].ljust(width), end="\r", flush=True)
    else:
        print(status[:width].rstrip(), flush=True)


def has_ended(process: subprocess.Popen[bytes], seconds_to_wait: float) -> bool:
    try:
        process.wait(seconds_to_wait)
    except subprocess.TimeoutExpired:
        return False
    return True


def supported_python() -> Python:
    """The running interpreter, or else the newest one on the PATH that has all our dependencies."""
    others = [shutil.which(f"python3.{minor}") for minor in range(20, OLDEST_PYTHON[1] - 1, -1)]
    for path in filter(None, [sys.executable, *others]):
        python = Python.at(path)
        if python and python.is_supported:
            return python
    raise InstallError(
        "glt-env needs Python 3.11 or later (on an Intel Mac, 3.11 or 3.12), and there is none on the PATH. "
        "Install one, or name it: make train SYSTEM_PYTHON=/path/to/python"
    )


def virtual_environment(folder: Path) -> Python:
    """The interpreter of the environment in `folder`, which is made first if it is missing or was left unfinished."""
    path = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    python = Python.at(path)
    if python is None or not output_of([path, "-m", "pip", "--version"]):
        run(f"Creating {folder.name}", [supported_python().path, "-m", "venv", str(folder)])
        python = Python.at(path)
    if python is None or not python.is_supported:
        raise InstallError(f"The Python in {folder} cannot run glt-env. Delete that folder, and try again.")
    return python


def installed_torch(python: Python) -> str:
    """The version of torch in the environment, or nothing."""
    return output_of([python.path, "-c", "from importlib.metadata import version; print(version('torch'))"]).strip()


def torch_versions(python: Python, index: str | None) -> list[str]:
    """The versions that pip could install, newest first. An index that does not answer has none."""
    command = [python.path, "-m", "pip", "index", "versions", "torch", "--retries", "1", *index_flags(index)]
    listing = re.search(r"^Available versions: (.*)", output_of(command), re.MULTILINE)
    return listing[1].strip().split(", ") if listing else []


def index_flags(index: str | None) -> list[str]:
    return ["--index-url", index] if index else []


def cpu_torch(python: Python, index: str | None, tested: str) -> Torch | None:
    """The CPU build to install, or None if the ordinary build is one already, as it is on macOS and Windows."""
    if python.system != "linux" and not index:
        return None
    # A build that pip already knows of, on disk or in a mirror, is quicker and works behind a firewall.
    for source in [index] if index else [None, CPU_INDEX]:
        versions = torch_versions(python, source)
        builds = [version for version in versions if is_cpu_build(python, version)]
        if builds:
            return Torch(f"torch=={tested}+cpu" if f"{tested}+cpu" in builds else f"torch=={builds[0]}", source)
    raise InstallError(
        f"Found no CPU build of torch for this Python at {index or CPU_INDEX}. Check the connection, or name a mirror "
        "with `make train TORCH_INDEX=URL`, or accept the ordinary build, about 3 GB, with `make train TORCH=cuda`."
    )


def cuda_torch(python: Python, index: str | None) -> Torch:
    if python.system == "darwin":
        raise InstallError("There is no CUDA build of torch for macOS. Leave out TORCH=cuda.")
    if python.system != "linux" and not index:
        raise InstallError(
            "On Windows, CUDA builds of torch come only from PyTorch's own index. "
            "Find its address for your CUDA version at pytorch.org, and pass it as --torch-index."
        )
    versions = [*torch_versions(python, index), installed_torch(python)]
    exclusions = sorted({f"!={version}" for version in versions if version and is_cpu_build(python, version)})
    return Torch("torch" + ",".join(exclusions), index)


def is_cpu_build(python: Python, version: str) -> bool:
    """A version with no label is PyPI's, which has CUDA on Linux alone."""
    label = version.partition("+")[2]
    return label == "cpu" or (not label and python.system != "linux")


def chosen_torch(python: Python, kind: str | None, index: str | None, tested: str) -> Torch | None:
    """What to install for the user's flags. Without any, a torch that is there already stays."""
    present = installed_torch(python)
    if present and not index and kind in (None, "cpu" if is_cpu_build(python, present) else "cuda"):
        return None
    if kind == "cuda":
        return cuda_torch(python, index)
    print("Looking for a CPU build of torch", flush=True)
    return cpu_torch(python, index, tested)


def read_constraints() -> tuple[str, str]:
    """The version of torch that we test with, and the other lines. Not every system has that torch."""
    text = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    pin = re.search(r"^torch==([\d.]+).*", text, re.MULTILINE)
    if pin is None:
        return "", text
    return pin[1], text.replace(pin[0], "")


def install(folder: Path, extras: str, more: Sequence[str], kind: str | None, index: str | None) -> None:
    started = time.monotonic()
    python = virtual_environment(folder)
    tested, other_pins = read_constraints()
    constraints = folder / "constraints.txt"
    constraints.write_text(other_pins, encoding="utf-8")
    # Python compiles the modules that it imports, which are few of those installed. An older wheel is preferred to
    # a newer source archive, because Numba's newest releases have no wheel for some Macs and need LLVM to build.
    pip = [python.path, "-m", "pip", "install", "--no-compile", "--prefer-binary", "--constraint", str(constraints)]
    torch = chosen_torch(python, kind, index, tested)
    if torch:
        run(f"Installing {torch.requirement}", [*pip, "--no-deps", torch.requirement, *index_flags(torch.index_url)])
    project = f".[{extras}]" if extras else "."
    run("Installing glt-env and its dependencies", [*pip, "--editable", project, *more])
    print(f"{folder.name} is ready after {time.monotonic() - started:.0f} s, with torch {installed_torch(python)}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Build a virtual environment with glt-env in it.")
    parser.add_argument("packages", nargs="*", help="other packages to install beside it")
    parser.add_argument("--venv", type=Path, default=ROOT / ".venv", help="its folder (default: .venv)")
    parser.add_argument("--extras", default="", help="extras from pyproject.toml, with commas between them")
    parser.add_argument("--torch", choices=["cpu", "cuda"], help="the build (default: the one installed, or cpu)")
    parser.add_argument("--torch-index", metavar="URL", help="the package index to take torch from")
    options = parser.parse_args()
    try:
        install(
            options.venv.expanduser().absolute(), options.extras, options.packages, options.torch, options.torch_index
        )
    except InstallError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run the same command again to finish the installation.")


if __name__ == "__main__":
    main()
