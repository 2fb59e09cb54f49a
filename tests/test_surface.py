"""Whatever a release offered is still there, and can be called as it was."""

import json
from pathlib import Path

import pytest

from tests import surface

RELEASES = [json.loads(file.read_text()) for file in sorted(Path(__file__).parent.glob("data/surface-v*.json"))]
WITHDRAWN = {"mean_margins"}
"""CHANGELOG.md gives the upgrade step for each."""
MADE_BY_THE_TRAINER = {"training.Trajectories"}
"""No release has documented its constructor, whose arguments are private objects."""
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(released, current):
    """The ways in which a call that fits the released parameters might not fit the current ones."""
    now = {name: (place, kind, required) for place, (name, kind, required) in enumerate(current)}
    was_required = {name for name, _, required in released if required}
    found = [f"{name} is now required" for name, _, required in current if required and name not in was_required]
    for place, (name, kind, _) in enumerate(released):
        if kind.startswith("VAR"):
            if kind not in [own for _, own, _ in current]:
                found.append(f"*{name} is gone")
        elif name not in now:
            found.append(f"{name} is gone")
        elif kind in POSITIONAL and now[name][:2] != (place, kind):
            found.append(f"{name} has moved")
    return found


def test_a_change_of_parameters_is_noticed():
    first, second = ["a", "POSITIONAL_OR_KEYWORD", True], ["b", "POSITIONAL_OR_KEYWORD", False]
    assert RELEASES
    assert breaks([first], [first, second]) == []
    assert breaks([first, second], [first]) == ["b is gone"]
    assert breaks([first, second], [second, first]) == ["a has moved", "b has moved"]
    assert breaks([], [first]) == ["a is now required"]


def test_every_released_name_takes_its_released_parameters():
    current = surface.names()
    for release in RELEASES:
        kept = {name: taken for name, taken in release["names"].items() if name.rpartition(".")[2] not in WITHDRAWN}
        assert kept.keys() - current.keys() == set()
        broken = {name: breaks(parameters, current[name]) for name, parameters in kept.items()}
        broken = {name: reasons for name, reasons in broken.items() if name not in MADE_BY_THE_TRAINER}
        assert {name: reasons for name, reasons in broken.items() if reasons} == {}


@pytest.mark.parametrize("part", ["attributes", "flags", "keys"])
def test_nothing_released_is_gone(part):
    current = getattr(surface, part)()
    for release in RELEASES:
        gone = {owner: set(entries) - set(current[owner]) - WITHDRAWN for owner, entries in release[part].items()}
        assert {owner: entries for owner, entries in gone.items() if entries} == {}


def test_the_observation_and_the_state_keep_their_layout():
    current = surface.layouts()
    for release in RELEASES:
        assert {table: current[table] for table in release["layouts"]} == release["layouts"]
