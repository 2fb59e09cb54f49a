"""Duplicate matches, their statistics, and the commands that run them."""

import hashlib
import json
import tracemalloc

import numpy as np
import pytest

import glt_env
from glt_env.arena.statistics import Tally, _student
from glt_env.games.table import Table
from tests.tables import every_table
from tests.trainer.helpers import glt


@every_table
def test_an_agent_against_copies_of_itself_comes_out_at_zero(options):
    summary = glt_env.evaluate("heuristic", "heuristic", games=20, **options)
    assert (summary.margin, summary.margin_ci) == (0, (0, 0))
    assert summary.win_rate == pytest.approx(1 / options["num_players"])


@every_table
def test_a_match_is_the_games_that_it_says_it_played(options):
    players = options["num_players"]
    played = glt_env.match(["heuristic"] + ["random"] * (players - 1), games=2, num_hands=2, **options)
    env = glt_env.env(num_hands=2, **options)
    bot, margins = glt_env.make_agent("heuristic", env), np.zeros(2)
    for game, seat in np.ndindex(2, players):
        env.reset(seed=played.seeds[game])
        for card in played.moves[game, seat]:
            assert env.agent_selection != f"player_{seat}" or card == bot.act(env.last()[0])
            env.step(card)
            margins[game] += env.rewards[f"player_{seat}"] / (2 * players)
        totals = [env.infos[f"player_{(seat + place) % players}"]["score"] for place in range(players)]
        assert played.hand_scores[game, seat].sum(axis=0) == pytest.approx(totals)
    assert played.margins[:, 0] == pytest.approx(margins)
    assert [record.agents.index("heuristic") for record in played.records()] == [*range(players)] * 2


def test_a_summary_worked_by_hand():
    tally = Tally(Table().description, 0)
    tally.add(np.array([[[[0, 27, 27]]], [[[9, 9, 9]]]], float))  # a sweep, and a three-way tie
    tally.add(np.array([[[[27, 0, 27]]]], float))
    summary = tally.summary()
    reach = 4.303 * np.std([27, 0, -13.5], ddof=1) / 3**0.5
    assert summary.margin_ci == pytest.approx((4.5 - reach, 4.5 + reach))
    assert (summary.margin, summary.win_rate, summary.sweep_rate) == pytest.approx((4.5, 4 / 9, 1 / 3))
    assert [_student(freedom) for freedom in (7, 30, 1000)] == pytest.approx([2.365, 2.042, 1.962], abs=0.01)


def test_games_that_happen_to_agree_give_no_certainty():
    tally = Tally(Table().description, 0)
    tally.add(np.array([[[[9, 9, 9]]]] * 3, float))
    low, high = tally.summary().win_rate_ci
    assert high - low > 0.5


def test_intervals_cover_the_truth_about_95_times_in_100():
    intervals = [
        glt_env.evaluate("random", "random", 24, seed, num_hands=1, threads=1).margin_ci for seed in range(150)
    ]
    assert 0.88 < np.mean([low <= 0 <= high for low, high in intervals]) < 0.995


def test_results_depend_on_the_seed_but_not_on_the_threads():
    lineup = ["pimc:worlds=2", "random", "random"]
    one, two, other = (glt_env.match(lineup, 20, seed, threads=threads) for seed, threads in [(0, 1), (0, 2), (1, 2)])
    assert (one.moves == two.moves).all()
    assert len({*one.seeds, *other.seeds}) == 40
    assert glt_env.evaluate(*lineup[:2], games=20).margin_ci == pytest.approx(one.summaries[0].margin_ci)


def test_an_evaluations_memory_does_not_grow_with_its_games():
    def peak(games):
        tracemalloc.start()
        glt_env.evaluate("random", "random", games, num_hands=1, threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(60_000) < 1.05 * peak(10_000)


@pytest.mark.parametrize(
    ("lineup", "options", "words"),
    [
        ("random", {}, "a list"),
        (["random"], {}, "from 2 to 5"),
        (["random"] * 2, {"num_players": 3}, "lineup of 3"),
        (["random"] * 3, {"games": 0}, "games must be"),
        (["random"] * 3, {"games": 10**8}, "keeps every move"),
        (["random"] * 3, {"gmaes": 1}, "no option 'gmaes'"),
    ],
)
def test_a_bad_match_is_refused(lineup, options, words):
    with pytest.raises(ValueError, match=words):
        glt_env.match(lineup, **options)


def test_evaluate_prints_only_json_and_takes_the_checkpoints_table(capsys):
    path = glt_env.PolicyFile.shipped(game="greem", num_players=3).path
    status, out, _ = glt(capsys, "evaluate", path, "--games", 20, "--json")
    report = json.loads(out)
    assert (status, report["options"]["game"], report["options"]["num_players"]) == (0, "greem", 3)
    assert (report["agent_sha256"], report["version"]) == (
        hashlib.sha256(path.read_bytes()).hexdigest(),
        glt_env.__version__,
    )
    assert [result["opponent"] for result in report["results"]] == ["random", "heuristic"]
    assert report["results"][0]["margin_ci"] == list(glt_env.evaluate(path, "random", games=20).margin_ci)


def test_the_table_says_whether_a_policy_sampled_and_the_games_can_be_kept(capsys, tmp_path):
    flags = ["--against", "ppo", "--against", "random", "--games", 2, "--record", tmp_path / "games.jsonl"]
    out = glt(capsys, "evaluate", "ppo:sample=true", *flags)[1]
    assert "ppo:sample=true (sampled cards)" in out
    assert "ppo (likeliest card, not sampled)" in out
    assert len(glt_env.load_records(tmp_path / "games.jsonl")) == 2 * 2 * 3


@pytest.mark.parametrize(
    "words",
    [
        ["evaluate", "nobody"],
        ["evaluate", "random", "--games", 0],
        ["evaluate", "random", "--against"],
        ["evaluate", "random", "--reveal-trump"],
        ["evaluate", "random", "--record", "no/such/folder.jsonl"],
        ["tournament", "random"],
        ["tournament", "random", "ppo", "--heatmap", "matrix.bmp"],
        ["exploit", "nobody"],
        ["exploit", "random", "--games", 0],
    ],
    ids=str,
)
def test_a_commands_mistake_is_one_line_and_status_2(words, capsys):
    status, out, err = glt(capsys, *words)
    assert (status, out, err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("num_players", [2, 3])
def test_a_tournament_is_the_evaluations_of_every_pair(num_players, capsys, tmp_path):
    agents, flags = ["random", "heuristic", "ppo"], ["--games", 30, "--num-players", num_players]
    report = json.loads(glt(capsys, "tournament", *agents, *flags, "--json", "--heatmap", tmp_path / "a.png")[1])
    assert report["margins"][2][1] == glt_env.evaluate("ppo", "heuristic", 30, num_players=num_players).margin
    assert [entry["agent"] for entry in sorted(report["agents"], key=lambda entry: entry["rating"])] == agents
    assert (len(report["results"]), report["cycles"]) == (6, [])
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert f"{report['margins'][2][1]:+.2f}" in glt(capsys, "tournament", *agents, *flags)[1]


def test_only_cycles_that_are_clear_of_their_intervals_are_pointed_out():
    def cycles(reach):
        margins = {(0, 1): 1, (1, 2): 1, (2, 0): 1, (3, 0): 5, (3, 1): 5, (3, 2): 5}
        margins |= {(j, i): -margin for (i, j), margin in margins.items()}
        results = {
            pair: glt_env.Summary(9, m, (m - reach, m + reach), 0, (0, 1), None, None) for pair, m in margins.items()
        }
        return glt_env.Tournament(tuple("abcd"), {}, results).cycles

    assert (cycles(0.5), cycles(2)) == ([(0, 1, 2)], [])


def test_exploit_exposes_the_heuristic(capsys, tmp_path):
    flags = ["--steps", 1, "--worlds", 4, "--games", 40, "--num-hands", 1, "--json", "--out", tmp_path]
    report = json.loads(glt(capsys, "exploit", "heuristic", *flags)[1])
    assert [result["attack"] for result in report["results"]] == ["best response", "search"]
    assert report["lower_bound"]["margin"] == max(result["margin"] for result in report["results"])
    assert report["lower_bound"]["margin_ci"][0] > 3
