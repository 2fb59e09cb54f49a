"""The docs' code samples and commands run, and their links lead somewhere."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from training.cli import common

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
        exec(compile(block, str(page), "exec"), names)


def commands():
    pattern = r"(?:^(?:\.venv/bin/)?glt |-m training\.)(\w+)(.*)"
    for page in sorted(PAGES):
        for block in blocks(page, "(?:sh|bash|console)"):
            for name, rest in re.findall(pattern, block.replace("\\\n", " "), re.MULTILINE):
                yield name.replace("selfplay", "train"), shlex.split(rest, comments=True)


@pytest.mark.parametrize(("name", "words"), list(commands()), ids=str)
def test_the_commands_have_real_flags(name, words, monkeypatch):
    def parse_and_stop(*arguments):
        common.parse(*arguments)
        raise StopIteration

    command = import_module(f"training.cli.{name}")
    monkeypatch.setattr(command, "parse", parse_and_stop)
    with pytest.raises(StopIteration):
        command.main(words)


@every_page
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], target
