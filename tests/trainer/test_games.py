"""Training on games with passes, bids and teams, and on a user's own."""

import re
import signal
from collections import Counter

import numpy as np
import pytest
import torch

import glt_env
from tests.trainer.helpers import Plain, glt, outcome, rows, small_flags, small_train, stop_at
from tests.trainer.test_targets import games_of
from training import Config, Run, load_config, resume
from training.config.resolving import resolved
from training.run.recorder import Recorder

DECK = glt_env.Deck(suits=["Clubs", "Hearts"], ranks="2345")
SMALL_OH_HELL = {"game": "oh_hell", "num_players": 3, "rules": {"hand_size": 2, "num_suits": 2, "num_ranks": 4}}


def tricks_taken(hand, seat):
    return hand.tricks_won[seat]


def plain_tricks(hand_size=3):
    return glt_env.TrickGame(deck=DECK, players=2, hand_size=hand_size, score=tricks_taken, score_range=(0, 4))


@pytest.mark.parametrize(
    "settings",
    [
        {"game": "hearts", "opponents": {"self": 1, "past": 1, "heuristic": 1}, "exploration": 0.1},
        pytest.param(
            {"game": "spades", "algorithm": "mmd", "reward": "win", "num_hands": 2, "games": 16, "network": Plain},
            marks=pytest.mark.slow,
        ),
        pytest.param(SMALL_OH_HELL | {"algorithm": "dmc", "games": 128}, marks=pytest.mark.slow),
    ],
    ids=["hearts", "spades", "oh_hell"],
)
def test_every_game_trains_and_resumes_exactly(settings, tmp_path):
    straight = small_train(tmp_path / "a", **settings)
    stopped = small_train(tmp_path / "b", **settings, callback=stop_at(1))
    assert outcome(resume(stopped, settings.get("network"), progress=False)) == outcome(straight)
    assert 5184 <= Run(straight).steps < 5184 + rows(straight)[0]["steps"]


def test_every_pass_is_met_equally_and_a_hand_without_one_counts_fewer_steps(tmp_path):
    field = glt_env.batch_env(1, game="hearts").observation_fields["pass_to"]
    games = games_of(tmp_path, game="hearts")
    assert sorted(Counter(map(tuple, games.observations[0, :, field.slice].tolist())).values()) == [8] * 4
    assert Run(tmp_path).steps == 24 * 64 + 8 * 52


def test_a_whole_team_learns_beside_an_opponent_and_rewards_are_near_one(tmp_path):
    games = games_of(tmp_path, game="spades", against="heuristic")
    teams = [set((games.players[games.learner[:, game], game] % 2).tolist()) for game in range(32)]
    assert sorted(map(tuple, teams)) == [(0,)] * 16 + [(1,)] * 16
    assert torch.equal(games.learner, games.valid & (games.players % 2 == torch.tensor([*map(min, teams)])))
    assert (games.actions[0] >= 52).all()
    assert 0.3 < games.rewards.sum(dim=0).abs().mean() < 3


def test_the_defaults_adapt_to_the_game():
    glt_env.register_game(plain_tricks)
    own = resolved(Config(game="plain_tricks"))
    assert (own.eval_against, own.rules, own.game_version) == (("random",), {"hand_size": 3}, 1)
    networks = [
        resolved(Config(**game)).network for game in ({}, {"game": "greem"}, {"suits": (2, 3, 4)}, SMALL_OH_HELL)
    ]
    assert networks == ["suit-network"] * 2 + ["history-network"] * 2


def test_a_users_game_stops_says_how_to_continue_and_keeps_its_version(monkeypatch, capsys, tmp_path):
    record = Recorder.record
    game = ["--game", f"py:{__name__}:plain_tricks"]
    command = ["train", "--resume", tmp_path, *game, "--rules", "hand_size=4", *small_flags(steps=600)]
    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "record", lambda *given: (record(*given), signal.raise_signal(signal.SIGINT)))
        status, out, _ = glt(capsys, *command)
    assert (status, out.split()[-2:]) == (130, game)

    def changed(hand_size=3):
        return glt_env.TrickGame(
            deck=DECK, players=2, hand_size=hand_size, score=tricks_taken, score_range=(0, 4), version=2
        )

    changed.__name__ = "plain_tricks"
    glt_env.register_game(changed)
    with pytest.raises(ValueError, match="version 1 of the game plain_tricks, but version 2 is registered"):
        resume(tmp_path)
    status, out, _ = glt(capsys, *command)
    assert (status, Run(tmp_path).config.rules) == (0, {"hand_size": 4})
    assert re.search(r"vs random, NashConv", out)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('game = "py:mine:whist"', "a file never imports code"),
        ('network = "py:mine:Net"', "a file never imports code"),
        ('game = "tarot"', "tarot"),
        ('game = "oh_hell"\nhand_size = 3', r"go in the table \[rules\]"),
        ('game = "oh_hell"\nrules = {hand_sise = 3}', "hand_size"),
        ('game = "oh_hell"\nrules = {hand_size = 2.5}', "hand_size must be a whole number"),
        ('game = "oh_hell"\nrules = {hand_size = 3, hand-size = 4}', "twice"),
        ('game = "oh_hell"\nrules = ["hand_size"]', "rules must map"),
        ('game = "oh_hell"\n[rules]\nhand_size = 3\nsteps = 5', "'steps' is not one"),
    ],
    ids=range(9),
)
def test_a_mistake_about_the_game_is_named(text, words, tmp_path):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(ValueError, match=words):
        resolved(load_config(tmp_path / "config.toml"))


def test_rules_may_hold_numpys_numbers():
    assert resolved(Config(game="oh_hell", rules={"hand-size": np.int8(3)})).rules["hand_size"] == 3


def test_an_agent_with_memory_is_refused_as_an_opponent_before_the_run_begins(tmp_path):
    class Counting(glt_env.StatefulAgent):
        def act(self, observation):
            return int(observation["action_mask"].argmax())

    with pytest.raises(ValueError, match="cannot be an opponent"):
        small_train(tmp_path / "run", against=Counting(glt_env.env()))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("game", "algorithm"), [("euchre", "dmc"), ("skat", "mmd"), ("bridge", "ppo")])
def test_a_game_with_contracts_trains_and_resumes_exactly(game, algorithm, tmp_path):
    settings = {"game": game, "algorithm": algorithm, "games": 16, "steps": 1500}
    straight = small_train(tmp_path / "a", **settings)
    stopped = small_train(tmp_path / "b", **settings, callback=stop_at(1))
    assert outcome(resume(stopped, progress=False)) == outcome(straight)
    assert glt_env.evaluate(straight, "random", games=4).games == 4


def test_the_batch_and_the_rewards_scale_follow_from_usual_hands_and_not_from_extreme_ones():
    bridge = resolved(Config(game="bridge"))
    assert 450 < bridge.games < 600
    assert 150 < bridge.reward_scale < 500


def test_a_game_to_a_target_is_trained_whole_so_that_bags_count(tmp_path):
    games = games_of(tmp_path, game="spades", play_to=300, games=8)
    hands = (games.rewards.abs().sum(dim=2) > 0).sum(dim=0)
    assert hands.max() > hands.min() >= 1
    assert Run(tmp_path).config.play_to == 300
