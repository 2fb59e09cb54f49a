"""A game's digest changes with its rules, and with nothing else."""

import importlib
import subprocess
import sys

import pytest

from glt_env.engine.digest import digest

SOURCE = '''
import numpy as np
import stakes

BONUS, TABLE = 1, np.array([1, 2])
tricks_won = "a global that only shares its name with an attribute"


def helper(tricks, factor=1):
    return factor * tricks


def make(penalty=1):
    def score(hand, seat):
        """Tricks count."""
        return helper(hand.tricks_won[seat]) + BONUS * TABLE[0] * stakes.STAKE - penalty + (seat in {7, 8})

    return score
'''


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(source, stake=1):
        name = f"rules_{len(list(tmp_path.iterdir()))}"
        (tmp_path / f"{name}.py").write_text(source)
        (tmp_path / "stakes.py").write_text(f"STAKE, UNUSED = {stake}, {name!r}")
        importlib.invalidate_caches()
        for module in (name, "stakes"):
            sys.modules.pop(module, None)
        return importlib.import_module(name)

    return load


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 1, np", "= 2, np"),
        ("[1, 2]", "[1, 3]"),
        ("factor=1", "factor=2"),
        ("penalty=1", "penalty=2"),
        (" - ", " + "),
    ],
)
def test_any_constant_or_operator_changes_it(load, old, new):
    assert digest(load(SOURCE).make()) != digest(load(SOURCE.replace(old, new)).make())


def test_a_constant_in_another_module_changes_it(load):
    assert digest(load(SOURCE).make()) != digest(load(SOURCE, stake=2).make())


@pytest.mark.parametrize(("old", "new"), [("Tricks count.", "Other words."), ("\n\n\n", "\n# why\n"), ("a global", "")])
def test_words_and_layout_do_not(load, old, new):
    assert digest(load(SOURCE).make()) == digest(load(SOURCE.replace(old, new)).make())


def test_a_file_that_was_edited_after_its_import_does_not_speak_for_the_old_code(load):
    old, edited = load(SOURCE), SOURCE.replace(" - ", " + ")
    with open(old.__file__, "w") as file:
        file.write(edited)
    assert digest(old.make()) != digest(load(edited).make())


def test_another_process_finds_the_same(load, tmp_path):
    rules = load(SOURCE)
    script = f"from glt_env.engine.digest import digest; import {rules.__name__} as rules; print(digest(rules.make()))"
    script = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); {script}"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == digest(rules.make())
