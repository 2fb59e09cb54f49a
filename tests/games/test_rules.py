"""The compiled rules against the oracle, move by move, and the laws that every hand obeys."""

import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glt_env
from tests.oracle.greem import suit_values
from tests.oracle.lockstep import field, is_over, legal, play_on, side_by_side, started
from tests.tables import TABLES, every_table_and_house_rule

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def assert_agreement(positions):
    for env, oracle, rewards in positions:
        assert is_over(env) == oracle.over
        assert list(env.rewards.values()) == pytest.approx([float(reward) for reward in rewards])
        assert [info["score"] for info in env.infos.values()] == [float(oracle.total(p)) for p in oracle.players]
        if not oracle.over:
            assert (env.agent_selection, legal(env)) == (f"player_{oracle.hand.turn}", oracle.hand.legal())


@st.composite
def single_hands(draw, game):
    """A table, a deal, a dealer and a way to choose cards."""
    options = draw(st.sampled_from([table for table in TABLES if table["game"] == game]))
    deal = draw(st.permutations(range(len(glt_env.env(**options).card_names))))
    dealer = draw(st.integers(0, options["num_players"] - 1))
    return {**options, "num_hands": 1}, deal, dealer, draw(st.randoms(use_true_random=True)).choice


def final_scores(options, deal, dealer, choose):
    env = started(options, start={"deals": [deal], "dealer": dealer})
    assert len(play_on(env, choose=choose)) == env.steps_per_hand
    return [info["score"] for info in env.infos.values()]


@every_table_and_house_rule
@pytest.mark.parametrize("reward", ["margin", "points", "win"])
@pytest.mark.parametrize("games", [3, pytest.param(150, marks=pytest.mark.slow)])
def test_random_games_match_the_oracle(options, reward, games):
    for seed in range(games):
        assert_agreement(
            side_by_side(options, seed=f"{reward} {seed}", reward=reward, num_hands=[None, 2, 3][seed % 3])
        )


@seeded
@given(single_hands("glt") | single_hands("greem"))
def test_any_deal_matches_the_oracle(hand):
    options, deal, dealer, choose = hand
    assert_agreement(side_by_side(options, [deal], dealer, choose=choose))


@seeded
@given(single_hands("glt"))
def test_glt_scores_sum_to_27_or_are_a_sweep(hand):
    scores = sorted(final_scores(*hand))
    if len(scores) == 2:  # the Dummy has the rest
        assert (sum(scores) <= 27 and 27 not in scores) or scores in ([0, 27], [27, 27])
    else:
        assert (sum(scores) == 27 and 27 not in scores) or scores == [0] + [27] * (len(scores) - 1)


@seeded
@given(single_hands("greem"))
def test_greem_scores_sum_to_the_worth_of_the_cards_dealt(hand):
    options, deal, _, _ = hand
    scores = final_scores(*hand)
    scoring_deck = deal[{3: 39, 4: 40}[options["num_players"]] :]
    counts = [sum(card // 13 == suit for card in scoring_deck) for suit in range(4)]
    if options["tie_rule"] == "longest_suit" and len(set(counts)) < 4:
        assert all(score in range(14) for score in scores)
    else:
        worth = sum(value * (13 - count) for value, count in zip(suit_values(counts), counts, strict=True))
        assert sum(scores) == pytest.approx(float(worth))


def test_tied_suits_share_their_places():
    assert suit_values([4, 4, 3, 1]) == [2.5, 2.5, 1, -1]
    assert suit_values([2, 6, 2, 2]) == [Fraction(2, 3), 3, Fraction(2, 3), Fraction(2, 3)]


@pytest.mark.parametrize(("num_players", "rate"), [(4, 0.782), (3, 0.779)])
def test_suits_tie_as_often_as_they_should(num_players, rate):
    batch = glt_env.batch_env(5000, game="greem", num_players=num_players, copy=False)
    batch.reset(seed=1)
    ties = []
    for _ in range(12):
        states = batch.state()
        deck = field(batch, states, "turned_up").any(axis=1) | field(batch, states, "face_down").any(axis=1)
        counts = np.sort(deck.reshape(-1, 4, 13).sum(axis=2))
        ties.append((np.diff(counts) == 0).any(axis=1))
        batch.reset()
    assert np.mean(ties) == pytest.approx(rate, abs=0.006)  # 3.5 standard errors


def test_level_totals_share_the_win_even_when_they_are_sums_of_thirds():
    """Each player plays the same four hands, in another order, so floating-point sums would differ."""
    scoring_deck = [0, 1, 2, 3, 4, 5, 13, 14, 26, 27, 39, 40]  # three suits tie for second place
    rest, rng, inexact = sorted(set(range(52)) - set(scoring_deck)), random.Random(0), 0
    for _ in range(12):
        rng.shuffle(rest)
        deals = [np.roll(rest, 10 * hand).tolist() + scoring_deck for hand in range(4)]
        *_, (env, oracle, _) = side_by_side({"game": "greem"}, deals, choose=min, num_hands=4, reward="win")
        assert list(env.rewards.values()) == [0.25] * 4
        assert len({info["score"] for info in env.infos.values()}) == 1
        scores = np.array([[float(hand.scores()[p]) for p in range(4)] for hand in oracle.finished_hands])
        inexact += len(set(scores.cumsum(axis=0)[-1])) > 1
    assert inexact
