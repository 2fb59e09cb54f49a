"""Who sits where, which hands they meet, and the figures that follow."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

import glt_env


def lowest(observation):
    return observation["action_mask"].argmax()


@pytest.mark.parametrize("hands", [1, 2, 3, 4, 6])
def test_a_match_meets_every_pass_equally_often(hands):
    played = glt_env.match([lowest, *["heuristic"] * 3], 4, game="hearts", num_hands=hands)
    records = list(played.records())[::4]
    passes = Counter((record.first_hand + hand) % 4 for record in records for hand in range(hands))
    assert passes == dict.fromkeys(range(4), hands)
    assert [record.first_hand for record in records] == played.first_hands.tolist()
    assert np.array_equal([record.hand_scores for record in records], played.hand_scores[:, 0])


@pytest.mark.parametrize("lineup", ["abab", "aabb", "abbb", "aab"])
def test_an_agents_copies_are_not_its_opponents(lineup):
    played = glt_env.match([{"a": "heuristic", "b": lowest}[letter] for letter in lineup], 10, num_hands=2)
    is_a, points = np.array(list(lineup)) == "a", played.hand_scores.mean(axis=(0, 1, 2))
    gap = points[~is_a].mean() - points[is_a].mean()
    assert [summary.margin for summary in played.summaries] == pytest.approx(np.where(is_a, gap, -gap))
    assert played.summaries[0].points == pytest.approx(points[is_a].mean())
    assert f"{gap:+.2f}" in str(played)


def test_all_seatings_are_the_fourteen_with_both_agents(tmp_path):
    options = {"game": "hearts", "num_hands": 1}
    results = glt_env.evaluate_many("heuristic", lowest, 3, seatings="all", record=tmp_path / "all.jsonl", **options)
    records, summary = glt_env.load_records(tmp_path / "all.jsonl"), results.results[0].summary
    seatings = [names for names in product(["heuristic", "lowest"], repeat=4) if len(set(names)) == 2]
    for deal in {record.deals for record in records}:
        assert sorted(tuple(record.agents) for record in records if record.deals == deal) == seatings
    scores, names = (np.array([getattr(record, name) for record in records]) for name in ("hand_scores", "agents"))
    own, theirs = (scores[:, 0][names == name].mean() for name in ("heuristic", "lowest"))
    assert (len(records), results.records_added) == (42, 42)
    assert (summary.points, summary.margin) == pytest.approx((own, theirs - own))
    assert summary.points_ci[0] < own < summary.points_ci[1]
    assert summary == glt_env.evaluate("heuristic", lowest, 3, seatings="all", **options)
    assert "in every seating that has both agents" in str(results)


@pytest.mark.parametrize("options", [{"game": "spades"}, {"game": "spades", "partner": lowest}, {"num_players": 2}])
def test_with_two_sides_the_rotations_are_all_the_seatings(options):
    usual, every = (glt_env.evaluate("heuristic", lowest, 5, seatings=way, **options) for way in ("rotations", "all"))
    assert every.to_rows() == [pytest.approx(usual.to_rows()[0])]


def test_other_seatings_are_refused():
    with pytest.raises(ValueError, match="seatings must be one of 'rotations', 'all'"):
        glt_env.evaluate("random", seatings=14)


def test_random_play_that_happens_to_tie_with_itself_gives_no_certainty():
    summaries = [glt_env.evaluate("random", "random", 2, seed, suits=(2, 3, 4), num_hands=1) for seed in range(40)]
    tied = [summary for summary in summaries if summary.margin == 0]
    assert tied
    assert all(summary.margin_ci[0] < 0 for summary in tied)
