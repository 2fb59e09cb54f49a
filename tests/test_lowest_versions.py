"""The main job runs on the lowest versions that `pyproject.toml` allows."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.trainer.helpers import small_flags

ROOT = Path(__file__).parents[1]
ENVIRONMENTS = """
import glt_env, gymnasium
from pettingzoo.test import api_test
for game in ("glt", "greem", "hearts", "oh_hell"):
    api_test(glt_env.env(game=game), num_cycles=20)
env = glt_env.env(render_mode="rgb_array")
env.reset(seed=0)
assert env.render().ndim == 3
assert gymnasium.make_vec("Hearts-v0", 2).reset(seed=0)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 12) or os.name != "posix", reason="the oldest wheels are for Python 3.11")
def test_the_lowest_versions_train_measure_draw_and_serve(tmp_path):
    """Another torch would be gigabytes to download, so this uses the installed one, and not the lowest."""
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    floors = [re.match(r"(.+)>=([\d.]+)", line) for line in required if ";" not in line]
    python = tmp_path / "venv/bin/python"
    variables = os.environ | {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}

    def run(*words):
        return subprocess.check_output(list(map(str, words)), cwd=tmp_path, text=True, env=variables)

    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pins = [f"{floor[1]}=={floor[2]}" for floor in floors]
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", "--prefer-binary", *pins)
    # This folder is searched last, so it supplies only what is missing: torch, and what torch needs.
    next(tmp_path.glob("venv/lib/*/site-packages")).joinpath("torch.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import numpy; print(numpy.__file__)").startswith(str(tmp_path))

    glt = [python, "-c", "from training.cli.main import main; main()"]
    run(python, "-c", ENVIRONMENTS)
    run(*glt, "train", *small_flags(steps=1, out="run"))
    run(*glt, "plot", "run")
    report = run(*glt, "evaluate", "ppo", "run", "--games", 20, "--record", "games.jsonl", "--json")
    assert json.loads(report)["results"][0]["margin"] > 0
    assert "Points lost" in run(*glt, "analyse", "games.jsonl", "--games", 1, "--agent", "pimc:worlds=2")
    run(*glt, "replay", "games.jsonl")

    command = [*glt, "serve", "--port", "0", "--against", "random"]
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\S+", line)))
            with build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(address, timeout=120) as page:
                assert b"<script" in page.read()
        finally:
            server.terminate()
