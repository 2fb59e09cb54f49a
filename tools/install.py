"""Build a virtual environment with glt-env in it. The Makefile runs this, and it also works on its own:

    python tools/install.py --extras dev

Its one job beyond calling pip is to take a CPU build of torch, since the ordinary build for Linux is about 3 GB.
It uses only the standard library, and starts on Python 3.9, which macOS ships, so that it can look for a newer one.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# torch 2.2.2 was the last release for Intel Macs, and it has no build for a later Python than 3.12.
IS_SUITABLE = """import platform, sys
intel_mac = (sys.platform, platform.machine()) == ("darwin", "x86_64")
print((3, 11) <= sys.version_info < ((3, 13) if intel_mac else (4,)) or "")"""


def environment_for(command: Sequence[str]) -> dict[str, str]:
    """pip takes the best version from all its sources, so an index that is named must be the only one."""
    # A space is an empty list. pip would pass over an empty text, and read its config files instead.
    no_others = {"PIP_EXTRA_INDEX_URL": " ", "PIP_FIND_LINKS": " ", "PIP_NO_INDEX": "0"}
    return {**os.environ, **(no_others if "--index-url" in command else {})}


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment_for(command))
    return done.stdout.strip()


def virtual_environment(folder: Path) -> str:
    """The interpreter of the environment in `folder`, which is made first if it is missing or was left unfinished."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (python.exists() and output_of(str(python), "-m", "pip", "--version")):
        candidates = [sys.executable, *(shutil.which(f"python3.{minor}") for minor in range(20, 10, -1))]
        suitable = next((path for path in candidates if path and output_of(path, "-c", IS_SUITABLE)), None)
        if suitable is None:
            sys.exit(
                "glt-env needs Python 3.11 or later (on an Intel Mac, 3.11 or 3.12), and there is none on the PATH. "
                "Install one, or name it: make train SYSTEM_PYTHON=/path/to/python"
            )
        subprocess.run([suitable, "-m", "venv", folder], check=True)
    return str(python)


def installed_torch(python: str) -> str:
    return output_of(python, "-c", "from importlib.metadata import version; print(version('torch'))")


def build_of(version: str) -> str:
    """A version with no label is PyPI's, which has CUDA on Linux alone."""
    label = version.partition("+")[2]
    return "cpu" if label == "cpu" or (not label and sys.platform != "linux") else "cuda"


def torch_to_install(python: str, build: str | None, index: str | None, tested: str) -> list[str]:
    """The arguments for `pip install`. There are none if the torch that is there, or the ordinary one, will do."""
    present = installed_torch(python)
    if not index and (build in (None, build_of(present)) if present else build != "cuda" and sys.platform != "linux"):
        return []
    build = build or "cpu"
    # A build that pip already knows of, on disk or in a mirror, is quicker and works behind a firewall.
    for source in [["--index-url", index]] if index else [[], ["--index-url", CPU_INDEX]]:
        listing = output_of(python, "-m", "pip", "index", "versions", "torch", "--retries", "1", *source)
        offered = "".join(re.findall(r"Available versions: (.*)", listing)).replace(",", "").split()  # newest first
        if versions := [version for version in offered if build_of(version) == build]:
            version = f"{tested}+cpu" if f"{tested}+cpu" in versions else versions[0]
            return [f"torch==={version}", *source]  # with ==, 2.13.0+cpu would pass for 2.13.0
    sys.exit(
        f"Found no {build.upper()} build of torch for this Python. Check the connection, or name an index with "
        "TORCH_INDEX=URL (pytorch.org lists them), or choose the other build with TORCH=cpu or TORCH=cuda (about 3 GB)."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Build a virtual environment with glt-env in it.")
    parser.add_argument("packages", nargs="*", help="other packages to install beside it")
    parser.add_argument("--venv", type=Path, default=ROOT / ".venv", help="its folder (default: .venv)")
    parser.add_argument("--extras", default="", help="extras from pyproject.toml, with commas between them")
    parser.add_argument("--torch", choices=["cpu", "cuda"], help="the build (default: the one installed, or cpu)")
    parser.add_argument("--torch-index", metavar="URL", help="the package index to take torch from")
    options = parser.parse_args()
    folder = options.venv.expanduser().absolute()
    python = virtual_environment(folder)

    # Not every system has the torch that we test with, so that pin is only a preference.
    pins = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    [(torch_pin, tested)] = re.findall(r"^(torch==([\d.]+).*)", pins, re.MULTILINE)
    constraints = folder / "constraints.txt"
    constraints.write_text(pins.replace(torch_pin, ""), encoding="utf-8")

    # Python compiles the modules that it imports, which are few of those installed. An older wheel is preferred to
    # a newer source archive, because Numba's newest releases have no wheel for some Macs and need LLVM to build.
    pip = [python, "-m", "pip", "install", "--no-compile", "--prefer-binary", "--constraint", str(constraints)]
    if torch := torch_to_install(python, options.torch, options.torch_index, tested):
        subprocess.run([*pip, "--no-deps", *torch], env=environment_for(torch), check=True)
    extras = f"examples,{options.extras}".rstrip(",")
    subprocess.run([*pip, "--editable", f".[{extras}]", *options.packages], cwd=ROOT, check=True)
    print(f"{folder.name} is ready, with torch {installed_torch(python)}")


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, KeyboardInterrupt):
        sys.exit("\nThe installation stopped, as shown above. Run the same command again to finish it.")
