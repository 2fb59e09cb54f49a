"""Lopsided deals for training, and what a game to a target shows of its totals."""

import numpy as np
import pytest

import glt_env
from glt_env.envs.base import simulator_of
from training.compiled.games import Games


def dealt(game, share, games=4000):
    env = glt_env.batch_env(games, game, num_hands=1)
    Games(env, 1.0, lopsided=share).deal(0, 1)
    return env, simulator_of(env).rows


@pytest.mark.parametrize("game", ["glt", "greem", "oh_hell", "hearts", "skat"])
def test_a_lopsided_deal_is_a_real_one(game):
    env, rows = dealt(game, 1.0, 200)
    deals = rows["deal"][:, : len(env.card_names)]
    twins = glt_env.batch_env(len(env), game, num_hands=1)
    twins.reset(options=[{"deals": [deal]} for deal in deals])
    assert (twins.state() == env.state()).all()
    assert (deals != dealt(game, 0.0, 200)[1]["deal"][:, : len(env.card_names)]).any(axis=1).mean() > 0.8


def test_every_seat_meets_the_top_trumps_which_a_shuffle_does_not_deal():
    top_eight = 255 << 44
    assert not (dealt("spades", 0.0)[1]["hands"] & top_eight == top_eight).any()
    assert ((dealt("spades", 0.5)[1]["hands"][:, :4] & top_eight == top_eight).sum(axis=0) > 20).all()


def test_a_game_to_a_target_shows_the_lead_in_shares_of_it_and_the_bags():
    env = glt_env.env("spades", play_to=500)
    env.reset(seed=0)
    bot, seen = glt_env.make_agent("heuristic", env), set()
    while not any(env.terminations.values()):
        own, other = env.infos["player_0"]["score"], env.infos["player_1"]["score"]
        view = env.observe("player_0")["observation"]
        lead, to_go = (
            view[env.observation_fields["lead"].slice].reshape(3, -1),
            view[env.observation_fields["hands_to_go"].slice],
        )
        assert (lead[1, :9].sum(), lead[1, 9:].sum()) == (own % 10, other % 10)
        assert np.sign(lead[0].sum() - 16) == np.sign(int((own - other) / 5))
        assert to_go.sum() == (499 - max(abs(own), abs(other))) * 7 // 500
        seen.add(own % 10)
        env.step(bot.act(env.last()[0]))
    assert len(seen) > 2
