"""The examples that use our own trainer."""

import json
import re

import numpy as np
import pytest
import torch

import glt_env
from examples import belief_network, export_onnx, optuna_search, own_algorithm, own_network, playtest, recurrent_policy


def figures(pattern, capsys):
    return [float(text) for text in re.search(pattern, capsys.readouterr().out).groups()]


def assert_known_answers(report, tie_error):
    assert len(report["variants"]) == 12
    for variant in report["variants"]:
        assert sum(seat["mean"] for seat in variant["seat_margin"]) == pytest.approx(0, abs=1e-4)
        for key in ("seat_hand_win_rate", "seat_game_win_rate"):
            assert sum(seat["mean"] for seat in variant[key]) == pytest.approx(1, abs=1e-4)
        if variant["options"]["game"] == "greem":
            exact = {3: 0.779, 4: 0.782}[variant["options"]["num_players"]]
            assert variant["suits_tie"]["mean"] == pytest.approx(exact, abs=tie_error)


@pytest.mark.slow
def test_the_playtest_runs_and_gets_the_known_answers(tmp_path):
    playtest.main(playtest.Options(out=tmp_path, threads=1, quick=True))
    assert_known_answers(json.loads((tmp_path / "playtest.json").read_text()), tie_error=0.08)
    assert (tmp_path / "playtest.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("players", "exact"), [(3, 0.779), (4, 0.782)])
def test_the_playtest_finds_the_exact_share_of_deals_whose_suits_tie(players, exact):
    options = {"game": "greem", "num_players": players, "reveal_trump": False}
    found = playtest.greem_figures(options, playtest.self_play(options, "random", 40_000, seed=0))
    assert found["suits_tie"]["mean"] == pytest.approx(exact, abs=0.005)


@pytest.mark.slow
def test_learned_beliefs_are_measured_with_an_interval(capsys):
    belief_network.main(steps=100, games=30)
    gain, low, high = figures(r"add (\S+) \(95%: (\S+) to (\S+)\)", capsys)
    assert low < gain < high


@pytest.mark.parametrize("game", ["glt", "spades"])
def test_an_exported_policy_has_the_same_logits(game):
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(
        export_onnx.onnx_model(glt_env.PolicyFile.shipped(game=game)).SerializeToString()
    )
    env = glt_env.batch_env(8, game)
    step, policy = env.reset(seed=0), glt_env.make_agent("ppo", env)
    for _ in range(12):
        chosen, logits = session.run(None, {"observations": step.observation, "masks": step.action_mask})
        legal = step.action_mask == 1
        np.testing.assert_allclose(logits[legal], policy.logits(step.observation, step.action_mask)[legal], atol=1e-3)
        step = env.step(chosen)


def test_a_network_of_ones_own(capsys):
    own_network.main(steps=1, games=5)
    assert "Against random: margin" in capsys.readouterr().out


def test_the_recurrent_policy_reads_the_plays_in_their_order():
    env = glt_env.batch_env(4)
    step, movers, cards = env.reset(seed=0), [], []
    for _ in range(14):
        movers.append(torch.tensor(step.player))
        cards.append(torch.tensor(step.action_mask.argmax(axis=1)))
        step = env.step(cards[-1].numpy())
    tokens, lengths = recurrent_policy.Recurrent(env).sequence(torch.tensor(step.observation).float())
    places = (torch.stack(movers) - torch.tensor(step.player)) % 3
    assert lengths.tolist() == [14] * 4
    assert torch.equal(tokens[:, :14], (27 * places + torch.stack(cards)).T)


@pytest.mark.slow
def test_the_recurrent_policy_trains_with_its_hidden_card_loss(capsys):
    recurrent_policy.main(steps=20_000, games=2)
    assert figures(r"loss: (\S+) at the start", capsys) == pytest.approx([0.69], abs=0.02)


def test_an_algorithm_of_ones_own_lowers_nash_conv(capsys):
    own_algorithm.main(steps=150_000)
    first, last = figures(r"NashConv: (\S+) after one update, (\S+) at the end", capsys)
    assert last < 0.9 * first


@pytest.mark.slow
def test_optuna_prunes_trials(capsys):
    optuna_search.main(trials=6, steps=80_000)
    best, pruned = figures(r"Best NashConv: (\S+), .* Pruned (\d+) of", capsys)
    assert best < 2
    assert pruned >= 1


@pytest.mark.slow
def test_the_baselines_run_and_resume(capsys, tmp_path):
    from benchmarks import baselines

    options = baselines.Options(out=tmp_path, seeds=2, steps=1, hands=20, tasks=("nine-cards", "glt-2p"), processes=1)
    baselines.main(options)
    first = (tmp_path / "baselines.md").read_text(encoding="utf-8")
    baselines.main(options)
    assert (tmp_path / "baselines.md").read_text(encoding="utf-8") == first
    assert "`ppo-pool`" in first
    assert "Nine cards, 3 players: NashConv" in first
