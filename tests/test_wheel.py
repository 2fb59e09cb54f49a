"""The wheel, built from the source archive, works outside the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

from tests.trainer.helpers import small_flags

ROOT = Path(__file__).parents[1]


def test_the_wheel_works_in_a_folder_with_a_training_package_of_its_own(tmp_path):
    def run(*command, cwd=tmp_path):
        # The cache is keyed on the sources' contents, so the wheel can use what the checkout has compiled.
        variables = {"NUMBA_CACHE_DIR": str(ROOT / "glt_env/__pycache__")} | dict(os.environ) | {"PYTHONPATH": ""}
        return subprocess.check_output(command, cwd=cwd, text=True, env=variables)

    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=next(tmp_path.glob("source/*")))

    # A new environment borrows this one's dependencies, but not its link to the checkout.
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    scripts, packages = tmp_path / "venv/bin", next(tmp_path.glob("venv/lib/*/site-packages"))
    run(sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--no-deps", *tmp_path.glob("*.whl"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    home = run(scripts / "python", "-c", "import glt_env; print(glt_env.PolicyFile.shipped().path.parents[1])")
    assert Path(home.strip()) == packages / "glt_env"
    assert (packages / "glt_env/py.typed").exists()

    assert "Policy:" in run(scripts / "python", "-m", "training.selfplay", *small_flags(steps=1))
    (tmp_path / "training").mkdir()
    (tmp_path / "training/__init__.py").write_text("raise SystemExit('the wrong package')")
    (tmp_path / "bots.py").write_text("def first(seen): return seen['action_mask'].argmax()")
    out = run(scripts / "glt", "evaluate", "ppo", "--against", "py:bots:first", "--games", "20", "--json")
    assert json.loads(out)["results"][0]["margin"] > 0
    run(scripts / "glt", "replay", "--out", "game.html")
    assert "<script" in (tmp_path / "game.html").read_text(encoding="utf-8")
