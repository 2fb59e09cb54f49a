"""CFR, and the tabular policy that it makes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glt_env
from tests.solvers.obvious import table

FIXTURE = Path(__file__).parents[1] / "data" / "policy-tabular-v1.safetensors"
NINE_CARDS = {"num_players": 3, "suits": (2, 3, 4)}


@pytest.fixture(scope="module")
def solved():
    return glt_env.solve(**NINE_CARDS)


def test_two_players_reach_the_known_value():
    exact = glt_env.nash_conv(glt_env.solve(num_players=2, suits=(2, 3, 4)))
    assert exact.nash_conv < 1e-4
    assert exact.values[0] == pytest.approx(-0.04286, abs=1e-4)


@pytest.mark.slow
def test_two_players_converge_with_a_face_down_card():
    assert glt_env.nash_conv(glt_env.solve(num_players=2, suits=(3, 4, 5))).nash_conv < 0.01


def test_three_players_come_close_to_an_equilibrium(solved):
    assert solved.sample
    assert glt_env.nash_conv(solved).nash_conv < 0.01


def test_the_agent_cfr_is_the_same_policy(solved):
    assert glt_env.nash_conv("cfr", **NINE_CARDS).gains == glt_env.nash_conv(solved).gains
    assert glt_env.nash_conv("cfr:iterations=2", **NINE_CARDS).nash_conv > 0.1


def test_it_saves_loads_and_plays_whole_games_from_every_seat(solved, tmp_path):
    path = tmp_path / "cfr.safetensors"
    solved.save(path)
    assert glt_env.nash_conv(path).gains == glt_env.nash_conv(solved).gains
    match = glt_env.match([path, "random", "random"], games=200)
    assert match.options["num_hands"] == 6
    assert match.summaries[0].margin_ci[0] > 0.2


def test_the_stored_format_still_opens():
    exact = glt_env.nash_conv(FIXTURE)
    assert exact.options["suits"] == (3, 4)
    assert exact.nash_conv < 1e-6 < 0.05 < glt_env.nash_conv("random", suits=(3, 4)).nash_conv


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("keys", lambda keys: keys[::-1], "ascending"),
        ("keys", lambda keys: keys.astype(np.float64), "64-bit integers"),
        ("probabilities", lambda rows: rows[1:], "shape"),
        ("probabilities", lambda rows: rows / 2, "sum to 1"),
        ("keys", lambda keys: keys + 1, "no row"),
    ],
)
def test_a_damaged_table_is_refused(name, damage, message):
    file = glt_env.PolicyFile.load(FIXTURE)
    damaged = replace(file, weights=file.weights | {name: damage(file.weights[name])})
    with pytest.raises(ValueError, match=message):
        glt_env.evaluate(damaged, "random", games=20)


def test_a_later_version_is_refused():
    file = glt_env.PolicyFile.load(FIXTURE)
    with pytest.raises(ValueError, match="version 2"):
        glt_env.make_agent(replace(file, architecture={"kind": "tabular", "version": 2}), table(suits=(3, 4)))


def test_bad_arguments_are_refused():
    with pytest.raises(glt_env.GameTooLargeError, match="suits="):
        glt_env.make_agent("cfr", table())
    with pytest.raises(ValueError, match="iterations"):
        glt_env.solve(0, **NINE_CARDS)
    with pytest.raises(ValueError, match="reward='points'"):
        glt_env.solve(reward="points", **NINE_CARDS)


def test_a_table_moves_only_to_rules_with_the_same_legal_moves():
    small = {"num_players": 3, "suits": (2, 3, 4)}
    solved, kept = glt_env.solve(5, **small), glt_env.batch_env(50, sweeps=False, **small)
    step = kept.reset(seed=0)
    moved = glt_env.make_agent(solved, kept, transfer=True).probabilities(step.observation, step.action_mask)
    assert (moved == solved.probabilities(step.observation, step.action_mask)).all()
    for spec in (solved, solved.file):
        with pytest.raises(ValueError, match="allow other moves"):
            glt_env.make_agent(spec, table(lead_trump=True, **small), transfer=True)
