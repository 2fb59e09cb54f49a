"""The docs' code samples and commands run, and their links lead somewhere."""

import inspect
import re
import runpy
import shlex
from importlib import import_module
from pathlib import Path

import pytest

import glt_env
import training
from training.cli.flags import given_flags

NOT_ON_EVERY_PLATFORM = ("pyspiel", "open_spiel", "sb3_contrib")

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "checkpoints" / "README.md"]
every_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "python")), ids=lambda page: page.name)
def test_the_python_samples_run(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "sample"}
    for block in blocks(page, "python"):
        try:
            exec(compile(block, str(page), "exec"), names)
        except ModuleNotFoundError as error:
            if error.name not in NOT_ON_EVERY_PLATFORM:
                raise
            pytest.skip(f"{error.name} is not installed")


def commands():
    pattern = r"(?:^(?:\.venv/bin/)?glt |-m training\.)(\w+)(.*)"
    for page in sorted(PAGES):
        for block in blocks(page, "(?:sh|bash|console)"):
            for name, rest in re.findall(pattern, block.replace("\\\n", " "), re.MULTILINE):
                yield name.replace("selfplay", "train"), shlex.split(rest, comments=True)


@pytest.mark.parametrize(("name", "words"), list(commands()), ids=str)
def test_the_commands_have_real_flags(name, words):
    given = given_flags(import_module(f"training.cli.{name}").Options, words, f"glt {name}")
    assert bool(given) == bool(words)


def test_the_reference_page_is_made_from_the_docstrings():
    made = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert made["PAGE"].read_text(encoding="utf-8") == made["current_page"](), "run docs/make_reference.py"


@pytest.mark.parametrize("package", [glt_env, training], ids=lambda package: package.__name__)
def test_every_public_function_and_class_has_a_docstring(package):
    values = {name: getattr(package, name) for name in package.__all__}
    own = {name: value for name, value in values.items() if inspect.isfunction(value) or inspect.isclass(value)}
    assert [name for name, value in own.items() if not value.__doc__ or value.__doc__.startswith(f"{name}(")] == []


@every_page
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], target
