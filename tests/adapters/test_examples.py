"""The examples of the libraries, as a user runs them."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def margin_interval(example, *flags, python=sys.executable):
    """The 95% interval of the margin, from the example's last line."""
    result = subprocess.run([python, ROOT / "examples" / example, *flags], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    found = re.match(r"margin \S+ points a hand \(95%: (\S+) to (\S+)\)", result.stdout.splitlines()[-1])
    return float(found[1]), float(found[2])


@pytest.mark.slow
def test_the_search_bot_beats_the_heuristic():
    assert margin_interval("search_bot.py", "--games", "60")[0] > 0


@pytest.mark.parametrize(
    ("library", "command"),
    [
        ("pyspiel", ["openspiel_ismcts.py", "--simulations", "2", "--games", "3"]),
        pytest.param("sb3_contrib", ["maskable_ppo.py", "--steps", "1", "--games", "10"], marks=pytest.mark.slow),
        ("glt_env", ["language_model.py", "--games", "3"]),
    ],
    ids=["openspiel", "maskable_ppo", "language_model"],
)
def test_an_example_runs_on_a_small_budget(library, command):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    low, high = margin_interval(*command)
    assert low < high


@pytest.mark.slow
def test_maskable_ppo_beats_its_untrained_self():
    pytest.importorskip("sb3_contrib")
    assert margin_interval("maskable_ppo.py")[0] > 0


@pytest.mark.slow
@pytest.mark.parametrize("library", ["torchrl", "rllib"])
def test_an_example_runs_in_its_own_virtual_environment(library):
    python = ROOT / f".venv-{library}" / "bin" / "python"
    if not python.exists():
        pytest.skip(f"`make example-{library}_ppo` installs {library}")
    low, high = margin_interval(f"{library}_ppo.py", "--steps", "1", "--games", "10", python=python)
    assert low < high
