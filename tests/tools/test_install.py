"""Which torch the installer takes. pip really runs, but only against folders and an index made here."""

import os
import sys
import threading
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from tools import install


def chosen(build=None, index=None):
    return install.torch_to_install(sys.executable, build, index, "2.13.0")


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
    monkeypatch.setattr(install, "sys", SimpleNamespace(platform="linux", exit=sys.exit))
    add_wheels(tmp_path / "usual/torch", "2.13.0", "2.16.0")
    add_wheels(tmp_path / "local")
    yield tmp_path
    server.shutdown()
    server.server_close()


def test_linux_takes_a_cpu_build_that_pip_already_has(sources):
    add_wheels(sources / "local", "2.12.0+cpu")
    add_wheels(sources / "cpu/torch", "2.13.0+cpu")
    assert chosen() == ["torch===2.12.0+cpu"]


def test_otherwise_it_takes_the_tested_release_from_pytorchs_index(sources):
    add_wheels(sources / "cpu/torch", "2.13.0+cpu", "2.16.0+cpu")
    assert chosen() == ["torch===2.13.0+cpu", "--index-url", install.CPU_INDEX]


def test_a_mirror_without_the_tested_release_gives_its_newest(sources):
    add_wheels(sources / "cpu/torch", "2.9.0+cpu", "2.15.0+cpu")
    assert chosen(index=install.CPU_INDEX)[0] == "torch===2.15.0+cpu"


def test_no_other_source_wins_over_the_index_that_was_named(sources, monkeypatch):
    add_wheels(sources / "local", "2.13.0+cpu")
    add_wheels(sources / "extra/torch", "2.14.0+cpu")
    add_wheels(sources / "cpu/torch", "2.9.0+cpu")
    (sources / "pip.conf").write_text(f"[global]\nextra-index-url = {install.CPU_INDEX.replace('/cpu', '/extra')}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(sources / "pip.conf"))
    assert chosen(index=install.CPU_INDEX)[0] == "torch===2.9.0+cpu"


def test_it_never_falls_back_to_cuda_unasked(sources):
    with pytest.raises(SystemExit, match="TORCH=cuda"):
        chosen()


def test_asking_for_cuda_replaces_a_cpu_build(sources, monkeypatch):
    add_wheels(sources / "local", "2.17.0+cpu")
    monkeypatch.setattr(install, "installed_torch", lambda python: "2.16.0+cpu")
    allowed = Requirement(*chosen("cuda")).specifier
    assert list(allowed.filter(["2.16.0", "2.16.0+cpu", "2.17.0+cpu"])) == ["2.16.0"]


@pytest.mark.parametrize(("present", "build"), [("2.9.0", None), ("2.9.0+cu128", "cuda"), ("2.9.0+cpu", "cpu")])
def test_a_torch_that_fits_the_request_stays(sources, monkeypatch, present, build):
    monkeypatch.setattr(install, "installed_torch", lambda python: present)
    assert chosen(build) == []


def test_other_systems_take_the_ordinary_build_which_has_no_cuda(sources):
    install.sys.platform = "darwin"
    assert chosen() == []
    with pytest.raises(SystemExit, match="no CUDA build"):
        chosen("cuda")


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


@pytest.mark.parametrize(
    ("machine", "minor", "suitable"),
    [("arm64", 9, False), ("arm64", 13, True), ("x86_64", 12, True), ("x86_64", 13, False)],
)
def test_which_pythons_suit_a_mac(machine, minor, suitable):
    mac = f"""import platform, sys
sys.platform, sys.version_info, platform.machine = "darwin", (3, {minor}, 0), lambda: {machine!r}"""
    assert bool(install.output_of(sys.executable, "-c", f"{mac}\n{install.IS_SUITABLE}")) == suitable


def test_without_a_suitable_python_it_says_how_to_name_one(monkeypatch, tmp_path):
    monkeypatch.setattr(install, "IS_SUITABLE", "")
    with pytest.raises(SystemExit, match="SYSTEM_PYTHON"):
        install.virtual_environment(tmp_path)
