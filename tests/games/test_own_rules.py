"""A user's rule means what its Python says, any `legal_cards` can be searched, and what else a game can declare."""

import random

import numpy as np
import pytest

import glt_env
import training
from examples import fair_shares, schieber, whist
from glt_env import Calls, Deck, call_by, check_game, count_cards, ids_of, start_play
from glt_env.envs.base import simulator_of
from glt_env.worlds.sampling import fit_the_play
from tests.games.contract_games import positions
from tests.games.test_own_games import DECK, REDS, declare, own_registry, play_out  # noqa: F401


def never_set(hand, seat):
    if hand.tricks_won[seat]:
        points = 1
    return points


def scores_and_tricks(name):
    env = glt_env.batch_env(64, name, num_hands=1, autoreset=False)
    step = env.reset(seed=0)
    while not step.done.all():
        step = env.step(step.action_mask.argmax(axis=1))
    return step.hand_scores, simulator_of(env).rows["tricks_won"][:, :4].astype(int)


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        (lambda hand, seat: sum(hand.tricks_won) * 100 + 50 * hand.tricks_won[seat], lambda won: 300 + 50 * won),
        (lambda hand, seat: hand.tricks_won[seat] << 7, lambda won: 128 * won),
        (lambda hand, seat: (hand.tricks_won[seat] << 70) >> 69, lambda won: 2 * won),
        (lambda hand, seat: int(8 * 2 ** -hand.tricks_won[seat]), lambda won: 8 // 2**won),
        (lambda hand, seat: len(hand.tricks_won + hand.tricks_won) * hand.tricks_won[seat], lambda won: 8 * won),
        (lambda hand, seat: hand.tricks_won[seat] + 5 * (hand.tricks_won == hand.tricks_won), lambda won: won + 5),
    ],
    ids=["small integers", "a shift", "past 64 bits", "a fraction", "joined tuples", "equal tuples"],
)
def test_a_compiled_rule_gives_pythons_answer(score, expected):
    scores, won = scores_and_tricks(declare(score=score, score_range=(0, 500)))
    assert (scores == expected(won)).all()


@pytest.mark.parametrize(
    ("score", "cause"),
    [
        (never_set, "UnboundLocalError"),
        (lambda hand, seat: random.randrange(3), "random numbers"),
        (lambda hand, seat: np.random.randint(3), "random numbers"),
        (lambda hand, seat: hand.tricks_won[0], r"same score.*teams=\[\(0, 1, 2, 3\)\]"),
    ],
)
def test_a_rule_with_no_one_answer_is_refused_when_the_game_is_made(score, cause):
    with pytest.raises(ValueError, match=cause):
        glt_env.env(declare(score=score))


def follow_only_with_two(hand, held):
    return held & hand.led if count_cards(held & hand.led) > 1 else held


def free_to_trump(hand, held):
    return held & (hand.led | hand.trump) if held & hand.led else held


def no_red_lead_unless_all_are_penalties(hand, held):
    if hand.led:
        return held & hand.led or held
    return held & ~REDS if held & ~REDS & ~DECK.cards("6B") else held


@pytest.mark.parametrize("rule", [follow_only_with_two, free_to_trump, no_red_lead_unless_all_are_penalties])
def test_whatever_a_rule_allows_a_redeal_can_give_the_real_hands_and_only_legal_ones(rule):
    name = declare(legal_cards=rule, trump="Red", players=3, hand_size=4, score_range=(0, 4))
    for batch, step in positions({"game": name}, 12):
        for game in np.flatnonzero(~step.done):
            worlds = simulator_of(glt_env.beliefs(step.observation[game], batch)[0]).rows
            real = np.roll(simulator_of(batch).rows["hands"][game, :3], -step.player[game])
            assert real.tolist() in worlds["hands"][:, :3].tolist()
            assert fit_the_play(worlds).all()
    assert glt_env.evaluate("pimc:worlds=4", "random", 4, game=name).games == 4


def test_a_heuristic_plays_and_is_held_to_the_legal_choices():
    env = glt_env.env(declare(heuristic=lambda hand, held, legal: ids_of(legal)[-1]))
    env.reset(seed=0)
    seen = env.last()[0]
    assert glt_env.make_agent("heuristic", env).act(seen) == np.flatnonzero(seen["action_mask"])[-1]
    with pytest.raises(ValueError, match="the rule heuristic chose 0"):
        check_game(declare(heuristic=lambda hand, held, legal: 0))


def test_an_auction_that_never_ends_is_a_mistake():
    def before_play(hand):
        return call_by(hand.dealer + len(hand.calls), 1) if len(hand.calls) >= 0 else start_play()

    with pytest.raises(ValueError, match=r"In the game mine, the rule before_play .* never to end"):
        glt_env.env(declare(calls=Calls(["pass"]), before_play=before_play))


def test_a_rule_reads_the_totals_and_who_played_each_card():
    def score(hand, seat):
        return count_cards(hand.played_by[seat] & REDS) + hand.totals[seat]

    env = glt_env.env(declare(score=score, score_range=(0, 9)), num_hands=2)
    env.reset(options={"deals": [range(12), range(12)]})
    assert play_out(env, None) == [9, 9, 0, 0]
    assert not env.hands_are_independent


@pytest.mark.parametrize(("game", "target"), [("hearts", 100), ("spades", 200), ("euchre", 10)])
def test_a_game_to_a_target_ends_with_the_first_hand_that_reaches_it(game, target):
    played = glt_env.match(["heuristic", "random"] * 2, games=6, game=game, play_to=target)
    records = list(played.records())
    for record in records:
        furthest = np.abs(np.cumsum(record.hand_scores, axis=0)).max(axis=1)
        assert record.finished
        assert furthest[-1] >= target > furthest[:-1].max(initial=0)
    assert len({len(record.hand_scores) for record in records}) > 1
    assert glt_env.records_to_arrays(records[:2])["terminals"].sum() == 8


def test_in_spades_to_a_target_every_ten_bags_cost_a_hundred():
    env = glt_env.env("spades", play_to=500, num_hands=2)
    env.reset(options={"deals": [[*range(39, 52), *range(39)]] * 2})  # player 0 holds every spade
    for bids in (["bid 3", "bid 1", "bid 1", "bid 1"], ["bid 1", "bid 1", "bid 1", "bid 9"]):
        for bid in bids:
            env.step(bid)
        for _ in range(52):
            env.step(env.last()[0]["action_mask"].argmax())
    assert env.infos["player_0"]["score"] == (40 + 9) + (100 + 3 - 100)


def test_beliefs_late_in_hearts_do_not_count_the_orders_of_the_passes():
    env = glt_env.env("hearts", num_hands=1)
    env.reset(seed=0)
    for _ in range(12 + 48):
        env.step(env.last()[0]["action_mask"].argmax())
    assert 1 <= len(glt_env.beliefs(env.last()[0], env)[0]) <= 6


def test_german_suits_and_a_rank_of_ten():
    deck = Deck(["Kreuz", "Karo"], "8910J")
    assert count_cards(deck.all) == 8
    assert deck.cards("10Kr") & deck.suit("Kreuz")


EXAMPLES = [fair_shares.fair_shares, pytest.param(whist.whist, marks=pytest.mark.slow), schieber.schieber]


@pytest.mark.slow
@pytest.mark.parametrize("function", EXAMPLES)
def test_an_example_goes_through_checking_training_search_a_record_and_a_replay(function, tmp_path):
    name = glt_env.register_game(function).__name__
    check_game(name)
    config = training.Config(game=name, games=16, steps=1, width=16, threads=1, eval_against=(), out=tmp_path / "run")
    run = training.train(config, progress=False)
    lineup = [f"expert:policy={run},worlds=2", "pimc:worlds=2", run, run][: glt_env.env(name).num_players]
    glt_env.save_records(tmp_path / "games.jsonl", glt_env.match(lineup, games=1, num_hands=1).records())
    record = glt_env.load_record(tmp_path / "games.jsonl")
    assert record.finished
    assert glt_env.env(name).card_names[0] in glt_env.replay_html(record)


def test_a_hand_of_schieber_is_worth_157_and_a_cooperative_margin_is_the_teams_score():
    jass = glt_env.match(["random"] * 4, 50, game=glt_env.register_game(schieber.schieber).__name__, num_hands=1)
    assert set(jass.hand_scores[:, :, 0, :2].sum(axis=-1).flatten()) <= {157, 257}
    name = glt_env.register_game(fair_shares.fair_shares).__name__
    by_chance, by_search = (glt_env.evaluate(agent, games=60, game=name) for agent in ("random", "pimc:worlds=16"))
    assert by_search.margin == by_search.points
    assert by_search.margin_ci[0] > by_chance.margin_ci[1]
