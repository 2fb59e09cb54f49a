"""The one digest of code and constants."""

import importlib
import linecache
import subprocess
import sys
from functools import cache, partial

import numpy as np
import pytest
import torch

from glt_env import Deck
from glt_env.engine.digest import contents, digest

SOURCE = """
import stakes
POINTS = {"ace": 11}
class Rules:
    bonus = 5
def doubled(points):
    return 2 * points
def score(tricks, floor=0):
    '''A hand's score.'''
    return max(floor, doubled(tricks) * POINTS["ace"] + Rules.bonus + stakes.STAKE)  # as at the club
UNUSED = 1
"""


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(source, stake=1):
        (tmp_path / "stakes.py").write_text(f"STAKE = {stake}")
        (tmp_path / "house_rules.py").write_text(source)
        for name in ("stakes", "house_rules"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        linecache.checkcache()
        return contents(importlib.import_module("house_rules").score, "score")

    return load


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("11", "10", ["score.POINTS"]),
        ("bonus = 5", "bonus = 50", ["score.Rules.bonus"]),
        ("2 * points", "2 ** points", ["score.doubled"]),
        ("max(", "(min)(", ["score"]),
        ("A hand's score.", "Other words.", []),
        ("as at the club", "", []),
        ("import stakes", "\n\nimport  stakes", []),
        ("UNUSED = 1", "UNUSED = 22", []),
    ],
)
def test_an_edit_shows_under_its_own_name_unless_it_means_nothing(old, new, changed, loaded):
    before, after = loaded(SOURCE), loaded(SOURCE.replace(old, new))
    assert [path for path in before if before[path] != after[path]] == changed


def test_a_constant_of_another_module_counts(loaded):
    assert loaded(SOURCE) != loaded(SOURCE, stake=10)


def scaled(size):
    return lambda points: size * points


def test_arguments_arrays_and_wrapped_functions_are_told_apart():
    def kinds():
        plain = [lambda: 1, lambda: 2, eval("lambda: 3"), eval("lambda: 4"), partial(max, 1), partial(max, 2)]
        sizes = [1, 2, np.zeros(2), np.ones(2), torch.zeros(9000), torch.ones(9000), {1, 2}, (3, 4)]
        sizes += [Deck(["Clubs"], ranks).cards for ranks in ("KA", "AK")]
        return [*map(digest, [*plain, *map(scaled, sizes), cache(scaled(1)), cache(scaled(2))])]

    assert kinds() == kinds()
    assert len(set(kinds())) == 18


def test_another_process_agrees():
    script = "from glt_env.engine.digest import digest; print(digest([{'a', 'b'}, lambda x: x in {'c', 'd'}]))"
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)}) == 1
