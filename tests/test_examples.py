"""The examples that train with our own PPO."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(example, *flags):
    return subprocess.check_output([sys.executable, ROOT / "examples" / example, *flags], text=True)


def assert_known_answers(report, tie_error):
    assert len(report["variants"]) == 12
    for variant in report["variants"]:
        assert sum(seat["mean"] for seat in variant["seat_margin"]) == pytest.approx(0, abs=1e-4)
        for key in ("seat_hand_win_rate", "seat_game_win_rate"):
            assert sum(seat["mean"] for seat in variant[key]) == pytest.approx(1, abs=1e-4)
        if variant["options"]["game"] == "greem":
            exact = {3: 0.779, 4: 0.782}[variant["options"]["num_players"]]
            assert variant["suits_tie"]["mean"] == pytest.approx(exact, abs=tie_error)


def test_the_playtest_runs_and_gets_the_known_answers(tmp_path):
    run("playtest.py", "--quick", "--threads", "1", "--out", tmp_path)
    assert_known_answers(json.loads((tmp_path / "playtest.json").read_text()), tie_error=0.08)
    assert (tmp_path / "playtest.png").read_bytes().startswith(b"\x89PNG")


def test_the_published_playtest_gets_the_known_answers():
    assert_known_answers(json.loads((ROOT / "docs/figures/playtest.json").read_text()), tie_error=0.005)


def test_a_network_of_ones_own():
    assert "Against random: margin" in run("own_network.py", "--steps", "1", "--games", "5")
