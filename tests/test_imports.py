"""What importing costs, and which code may import which."""

import ast
import graphlib
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import glt_env
import training

ROOT = Path(__file__).parents[1]
LAYERS = {
    "glt_env": [
        "engine",
        "results",
        "games",
        "display",
        "envs",
        "worlds",
        "solvers",
        "networks",
        "agents",
        "records",
        "arena",
        "adapters",
        "sitting",
        "web",
    ],
    "training": [
        "parallel",
        "config",
        "networks",
        "compiled",
        "algorithms",
        "optimisation",
        "run",
        "attacks",
        "plots",
        "cli",
    ],
}
"""Every folder, the lowest first."""

PLAY_EVERY_WAY = """
import copy, pickle, sys
import numpy as np
from numba.core import event
import glt_env

with event.install_recorder("numba:compile") as compiles:
    for game in ("glt", "greem"):
        env = glt_env.env(game=game)
        env.reset(seed=0)
        env = pickle.loads(pickle.dumps(copy.deepcopy(env)))
        env.step(env.last()[0]["action_mask"].argmax())
        env.observe("player_2"), env.state()
        batch = env.to_batch()[[0, 0]]
        step = batch.step(batch.reset(seed=0).action_mask.argmax(axis=1).astype(np.int32))
print(len(compiles.buffer), "torch" in sys.modules)
"""


def run(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True).strip()


def sources(*folders):
    paths = [path for folder in folders for path in sorted((ROOT / folder).rglob("*.py"))]
    assert paths
    return paths


def imports_of(path):
    """The full dotted name of everything that a file imports, wherever in it."""
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_importing_loads_neither_torch_nor_numba():
    assert (
        run("import sys, glt_env, training; print([name for name in ('torch', 'numba') if name in sys.modules])")
        == "[]"
    )


def test_a_second_start_compiles_nothing_and_playing_needs_no_torch():
    assert "0 False" in (run(PLAY_EVERY_WAY) for _ in range(2))


@pytest.mark.parametrize("package", [glt_env, training], ids=lambda package: package.__name__)
def test_every_public_name_exists(package):
    assert [name for name in package.__all__ if not hasattr(package, name)] == []


def test_the_library_never_imports_torch_or_the_trainer():
    found = [(path, name) for path in sources("glt_env") for name in imports_of(path)]
    assert [(path, name) for path, name in found if name.split(".")[0] in ("torch", "training")] == []


@pytest.mark.parametrize("package", LAYERS)
def test_a_folder_imports_only_from_those_below_it(package):
    layers = LAYERS[package]
    assert sorted(layers) == sorted(path.parent.name for path in (ROOT / package).glob("*/__init__.py"))
    for place, layer in enumerate(layers):
        above = tuple(f"{package}.{other}." for other in layers[place + 1 :])
        found = [(path, name) for path in sources(f"{package}/{layer}") for name in imports_of(path)]
        assert [(path, name) for path, name in found if f"{name}.".startswith(above)] == []


def test_only_the_entry_points_import_the_commands():
    importers = {path for path in sources("training") for name in imports_of(path) if name.startswith("training.cli")}
    assert {path.name for path in importers if path.parent.name != "cli"} == {"selfplay.py", "evaluate.py"}


def test_only_the_games_folder_imports_a_particular_game():
    games = ROOT / "glt_env/games"
    particular = tuple(f"glt_env.games.{path.parent.name}." for path in games.glob("*/rules.py"))
    found = [(path, name) for path in sources("glt_env") if games not in path.parents for name in imports_of(path)]
    assert particular
    assert [(path, name) for path, name in found if f"{name}.".startswith(particular)] == []


def is_shared(path, name):
    """The trainer may use these helpers, of which it would otherwise need copies. Its kernels call the library's."""
    helpers = ("_checks.", "_files.", "engine.digest.", "results.tables")
    return ROOT / "training/compiled" in path.parents or (
        ROOT / "training" in path.parents and name.startswith(helpers)
    )


def test_the_trainer_and_the_examples_use_only_public_names():
    used = set()
    for path in sources("training", "examples", "benchmarks"):
        used |= {(path, name.removeprefix("glt_env.")) for name in imports_of(path) if name.startswith("glt_env.")}
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "glt_env":
                used.add((path, node.attr))
    assert used
    private = [(path, name) for path, name in used if name not in glt_env.__all__]
    assert [(path, name) for path, name in private if not is_shared(path, name)] == []


def test_the_examples_use_only_the_trainers_public_names():
    imported = {name for path in sources("examples") for name in imports_of(path) if name.startswith("training.")}
    named = {name for path in sources("examples") for name in re.findall(r"\btraining\.\w+", path.read_text("utf-8"))}
    assert named
    assert (imported | named) - {f"training.{name}" for name in training.__all__} == set()


def test_no_import_goes_in_a_circle():
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in sources("glt_env", "training")}
    graph = {
        module: {part for name in imports_of(path) for part in (name, name.rpartition(".")[0])} & modules.keys()
        for module, path in modules.items()
    }
    assert "glt_env.engine.bits" in graph["glt_env.engine.cards"]
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError, with the circle


def test_few_helpers_lie_loose():
    assert len(list((ROOT / "glt_env").glob("_[!_]*.py"))) <= 4
