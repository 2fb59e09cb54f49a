"""Which torch the installer takes. pip really runs, but only against folders and an index made here."""

import os
import sys
import threading
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from packaging.requirements import Requirement

from tools import install
from tools.install import InstallError, Python, Torch

LINUX = Python(sys.executable, (3, 11), "linux", "x86_64")
MAC = LINUX._replace(system="darwin", machine="arm64")
INTEL_MAC = LINUX._replace(system="darwin")
WINDOWS = LINUX._replace(system="win32", machine="AMD64")


def add_wheels(folder, *versions):
    folder.mkdir(parents=True, exist_ok=True)
    for version in versions:
        zipfile.ZipFile(folder / f"torch-{version}-py3-none-any.whl", "w").close()


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """The folders behind pip's usual index, its local wheels and PyTorch's index. No torch is installed."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    address = f"http://127.0.0.1:{server.server_port}"
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_INDEX_URL", f"{address}/usual")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "local").as_uri())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(install, "CPU_INDEX", f"{address}/cpu")
    monkeypatch.setattr(install, "installed_torch", lambda python: "")
    add_wheels(tmp_path / "usual/torch", "2.13.0", "2.16.0")
    add_wheels(tmp_path / "local")
    yield tmp_path
    server.shutdown()
    server.server_close()


def test_linux_takes_a_cpu_build_that_pip_already_has(sources):
    add_wheels(sources / "local", "2.12.0+cpu")
    add_wheels(sources / "cpu/torch", "2.13.0+cpu")
    assert install.chosen_torch(LINUX, None, None, "2.13.0") == Torch("torch==2.12.0+cpu")


def test_otherwise_it_takes_the_tested_release_from_pytorchs_index(sources):
    add_wheels(sources / "cpu/torch", "2.13.0+cpu", "2.16.0+cpu")
    assert install.chosen_torch(LINUX, None, None, "2.13.0") == Torch("torch==2.13.0+cpu", install.CPU_INDEX)


def test_a_mirror_without_the_tested_release_gives_its_newest(sources):
    add_wheels(sources / "cpu/torch", "2.9.0+cpu", "2.15.0+cpu")
    assert install.chosen_torch(LINUX, None, install.CPU_INDEX, "2.13.0").requirement == "torch==2.15.0+cpu"


def test_it_never_falls_back_to_cuda_unasked(sources):
    with pytest.raises(InstallError, match="TORCH=cuda"):
        install.chosen_torch(LINUX, None, None, "2.13.0")


def test_asking_for_cuda_replaces_a_cpu_build(sources, monkeypatch):
    add_wheels(sources / "local", "2.17.0+cpu")
    monkeypatch.setattr(install, "installed_torch", lambda python: "2.13.0+cpu")
    allowed = Requirement(install.chosen_torch(LINUX, "cuda", None, "2.13.0").requirement).specifier
    assert list(allowed.filter(["2.13.0", "2.13.0+cpu", "2.17.0+cpu"])) == ["2.13.0"]


@pytest.mark.parametrize(("present", "kind"), [("2.9.0", None), ("2.9.0+cu128", "cuda"), ("2.9.0+cpu", "cpu")])
def test_a_torch_that_fits_the_request_stays(sources, monkeypatch, present, kind):
    monkeypatch.setattr(install, "installed_torch", lambda python: present)
    assert install.chosen_torch(LINUX, kind, None, "2.13.0") is None


@pytest.mark.parametrize("python", [MAC, INTEL_MAC, WINDOWS])
def test_other_systems_take_the_ordinary_build_which_has_no_cuda(sources, python):
    assert install.chosen_torch(python, None, None, "2.13.0") is None
    with pytest.raises(InstallError, match="CUDA build"):
        install.chosen_torch(python, "cuda", None, "2.13.0")


def test_the_pin_on_torch_is_kept_apart_from_the_others():
    tested, others = install.read_constraints()
    assert tested[0].isdigit()
    assert "torch==" not in others
    assert "ruff==" in others


@pytest.mark.parametrize(
    ("system", "machine", "python", "newest_torch"),
    [("darwin", "arm64", "3.12", "2.11.0"), ("darwin", "x86_64", "3.12", "2.2.2"), ("darwin", "x86_64", "3.13", None)],
)
def test_older_macs_are_asked_only_for_a_torch_that_they_have(system, machine, python, newest_torch):
    project = tomllib.loads((install.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pins = [line for line in (install.ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    mac = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    requirements = [Requirement(line) for line in project["dependencies"] + pins if line.startswith("torch")]
    ranges = [each.specifier for each in requirements if each.marker.evaluate(mac)]
    assert [newest_torch in allowed for allowed in ranges] == ([True] if newest_torch else [])


def test_an_unsuitable_python_gives_way_to_another_on_the_path(monkeypatch):
    found = {sys.executable: INTEL_MAC._replace(version=(3, 9))}
    found |= {f"python3.{minor}": INTEL_MAC._replace(version=(3, minor)) for minor in (11, 12, 13)}
    monkeypatch.setattr(install.shutil, "which", lambda name: name if name in found else None)
    monkeypatch.setattr(Python, "at", found.get)
    assert install.supported_python().version == (3, 12)
    del found["python3.11"], found["python3.12"]
    with pytest.raises(InstallError, match="SYSTEM_PYTHON"):
        install.supported_python()


def test_a_step_shows_its_progress_and_a_failure_its_output(monkeypatch, capsys):
    monkeypatch.setattr(install, "SECONDS_BETWEEN_LOG_LINES", 0.05)
    code = "import time; print('Downloading', flush=True); time.sleep(1); raise SystemExit('no space left')"
    with pytest.raises(InstallError, match="no space left"):
        install.run("Installing", [sys.executable, "-c", code])
    assert " s  Downloading" in capsys.readouterr().out
