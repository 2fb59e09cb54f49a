"""`compare`. Its intervals are simulated in test_intervals.py."""

import math
import shutil
from dataclasses import replace

import numpy as np
import pytest

import glt_env
from glt_env.arena.statistics import surprising_margin
from glt_env.games.table import Table
from glt_env.results.intervals import Sample, interval_over_seeds_and_deals
from tests.arena.runs import make_run, noisy_ppo

SMALL = {"num_players": 2, "suits": (2, 3, 4)}
QUICK = {"against": "heuristic", "games": 10, "num_hands": 1}


def test_a_comparison_is_made_of_each_runs_evaluation():
    groups = {"good": [noisy_ppo(seed, 0.05) for seed in range(3)], "bad": [noisy_ppo(seed, 3) for seed in range(3)]}
    compared = glt_env.compare(groups, games=40, num_hands=1)
    (good, bad), [difference] = compared.groups, compared.differences
    assert (compared.opponent.name, good.nash_conv) == ("ppo", None)
    assert bad.margins[1] == pytest.approx(glt_env.evaluate(groups["bad"][1], "ppo", 40, num_hands=1).margin)
    assert good.margin == pytest.approx(np.mean(good.margins))
    assert difference.margin == pytest.approx(good.margin - bad.margin)
    assert 0 < difference.margin_ci[0] < difference.margin
    assert difference.verdict == "good is better"
    frame = compared.to_frame()
    assert frame["margin"].tolist() == [good.margin, bad.margin, difference.margin]
    assert frame["minus"].tolist()[2] == "bad"


def test_one_run_is_too_few_seeds_but_a_fixed_agent_needs_none():
    compared = glt_env.compare({"mine": noisy_ppo(0, 0.05), "reference": "random"}, **QUICK)
    mine, reference = compared.groups
    assert mine.margin_ci == compared.differences[0].margin_ci == (-math.inf, math.inf)
    assert compared.differences[0].verdict == "too few seeds to tell"
    assert math.isfinite(reference.margin_ci[0])
    assert "mine has one run" in str(compared)
    assert "(no interval)" in str(compared)


def test_a_small_deck_is_also_measured_by_nash_conv():
    groups = {"long": [glt_env.solve(iterations=count, **SMALL) for count in (30, 40)], "uniform": "random"}
    compared = glt_env.compare(groups, games=10, **SMALL)
    (long, uniform), [difference] = compared.groups, compared.differences
    assert compared.opponent.name == "heuristic"
    assert uniform.nash_conv == pytest.approx(2.376488, abs=1e-5)
    assert long.nash_convs[0] == pytest.approx(glt_env.nash_conv(groups["long"][0]).nash_conv)
    assert difference.nash_conv == pytest.approx(long.nash_conv - uniform.nash_conv)
    assert difference.nash_conv_verdict == "long is better"
    assert long.nash_conv_ci[0] >= 0
    assert glt_env.compare(groups, games=10, nash_conv=False, **SMALL).groups[0].nash_conv is None


def test_sampling_applies_to_the_runs_and_leaves_the_callers_agent_alone(tmp_path):
    run = make_run(tmp_path / "a", 0, 0.5)
    agent = glt_env.make_agent(run, glt_env.env())
    compared = glt_env.compare({"a": [agent]}, sample=True, **QUICK)
    sampled, likeliest = (glt_env.evaluate(spec, **QUICK).margin for spec in (f"{run}:sample=true", agent))
    assert compared.groups[0].margin == pytest.approx(sampled)
    assert sampled != likeliest


def test_copied_and_unfinished_runs_are_pointed_out(tmp_path):
    first, short = make_run(tmp_path / "a", 0, 0.1), make_run(tmp_path / "c", 1, 0.1, steps=500)
    copy = shutil.copytree(first, tmp_path / "b")
    notes = " ".join(glt_env.compare({"x": tmp_path.iterdir()}, **QUICK).notes)
    assert "identical policies" in notes
    assert "from 500 to 1,000" in notes
    assert "identical" not in " ".join(glt_env.compare({"x": [copy, short]}, **QUICK).notes)
    with pytest.raises(ValueError, match="twice"):
        glt_env.compare({"x": [first, f"{first}/"]}, **QUICK)


def test_runs_that_are_not_independent_seeds_of_one_method_are_pointed_out(tmp_path):
    def run(seed, config="rate = 1", **labels):
        folder = make_run(tmp_path / str(seed), seed, 0.3, checkpoints=[999])
        (folder / "config.toml").write_text(f"seed = {seed % 10}\n{config}")
        replace(noisy_ppo(seed, 0.3), labels={"loss": "mine:kl", **labels}).save(folder / "policy.safetensors")
        return folder

    def notes(**groups):
        return " ".join(glt_env.compare(groups, **QUICK).notes[1:])

    first, second = run(1, code="1f"), run(2, code="1f")
    assert notes(x=[first, second]) == ""
    assert "x pools runs that differ in code," in notes(x=[first, run(3, code="2e")])
    assert "x pools runs that differ in rate," in notes(x=[first, run(4, "rate = 2", code="1f")])
    assert "cannot tell" in notes(x=[run(5), run(6)])
    assert "same seed" in notes(x=[first, run(11, code="1f")])
    assert "from one run" in notes(x=[first, *first.glob("checkpoints/*")])
    assert "identical" in notes(x=[noisy_ppo(0, 0.3), noisy_ppo(0, 0.3)])
    assert "x and y share a run" in notes(x=[first, second], y=[second])


@pytest.mark.parametrize(
    ("groups", "options", "words"),
    [
        (["random"], {}, "must map names to runs"),
        ({}, {}, "must map names to runs"),
        ({"a": []}, {}, "is empty"),
        ({"": ["random"]}, {}, "name must be text"),
        ({"a": ["random"]}, {"games": 0}, "games must be"),
        ({"a": ["random"]}, {"nash_conv": True}, "endgame_gain"),
        ({"a": ["random"]}, {"sample": "yes"}, "sample must be"),
    ],
)
def test_a_bad_comparison_is_refused(groups, options, words):
    with pytest.raises(ValueError, match=words):
        glt_env.compare(groups, **options)


@pytest.mark.slow
def test_real_policies_that_differ_only_by_seed_are_told_apart_about_one_time_in_twenty():
    options = {"games": 600, "num_hands": 1, "threads": 1}
    matches = (glt_env.match([noisy_ppo(seed, 0.4), "heuristic", "heuristic"], **options) for seed in range(60))
    margins, random = np.array([played.margins[:, 0] for played in matches]), np.random.default_rng(0)
    told_apart = []
    for _ in range(4000):
        chosen = margins[random.choice(60, 10, replace=False)][:, random.choice(600, 200, replace=False)]
        groups = Sample(chosen[:5]), Sample(chosen[5:])
        low, high = interval_over_seeds_and_deals(*groups, surprising_margin(Table(num_hands=1)))
        told_apart.append(not low <= 0 <= high)
    assert 0.025 < np.mean(told_apart) < 0.07
