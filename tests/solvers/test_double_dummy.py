"""The double-dummy solver against DDS, and against trying every line of play."""

import _thread
import threading
import time

import numpy as np
import pytest

import glt_env
from benchmarks.double_dummy import bridge_leads, by_dds
from examples import schieber, whist
from glt_env.engine.row import PLAYING
from glt_env.envs.base import simulator_of
from glt_env.games import skat
from glt_env.solvers.perfect_information.by_the_rules import solve_by_the_rules
from glt_env.solvers.perfect_information.fast import solve_fast
from glt_env.solvers.perfect_information.position import position_of
from tests.games.contract_games import random_actions


@pytest.mark.parametrize(("deals", "skipped"), [(10, 16), pytest.param(1000, 0, marks=pytest.mark.slow)])
def test_every_card_of_a_bridge_deal_is_worth_what_dds_says(deals, skipped):
    pytest.importorskip("endplay")
    random = np.random.default_rng(0)
    for env, deal in bridge_leads(deals, seed=0):
        for move in range(52):
            view = env.last()[0]
            legal = np.flatnonzero(view["action_mask"])
            if move >= skipped and len(legal) > 1:
                won = view["observation"][env.observation_fields["tricks_won"].slice].reshape(4, 13)[::2].sum()
                values = glt_env.double_dummy(env)
                assert {env.card_names[card]: values[card] - won for card in legal} == by_dds(deal)
                assert np.isnan(np.delete(values, legal)).all()
            card = env.card_names[random.choice(legal)]
            env.step(card)
            deal.play(card[::-1])


def endings(game, tricks_left, games):
    """Random hands, each with that many tricks to go or in the middle of the first of them."""
    for example in (schieber.schieber, whist.whist):
        glt_env.register_game(example)
    batch, random = (
        glt_env.batch_env(games, game, num_hands=1, autoreset=False, features=False),
        np.random.default_rng(1),
    )
    step, rows = batch.reset(seed=2), simulator_of(batch).rows
    into_the_trick = random.integers(3, size=games)
    while True:
        left = rows["hand_size"] - rows["tricks_done"]
        in_trick = np.array([int(row["tricks"][min(row["tricks_done"], 16)]).bit_count() for row in rows])
        active = ~step.done & ((rows["phase"] != PLAYING) | (left > tricks_left) | (in_trick < into_the_trick))
        if not active.any():
            return batch[np.flatnonzero(~step.done)]
        actions = random_actions(step.action_mask, random, 0.3, len(batch.card_names))
        step = batch.step(actions, active)


def sides_result(game, row, seat):
    """By the game's own scoring code, in a finished hand."""
    if game != "skat":
        if game != "schieber":
            return row["tricks_won"][seat] + row["tricks_won"][(seat + 2) % 4]
        points = schieber.score(glt_env.Hand(row), seat)
        return 157 if points == 257 else points
    hand = glt_env.Hand(row)
    if hand.order == skat.NULL_ORDER:
        return (hand.tricks_won[hand.declarer] == 0) == (seat == hand.declarer)
    points = skat.card_points(hand.won[hand.declarer] | hand.deck & ~hand.played)
    return points if seat == hand.declarer else 120 - points


def by_brute_force(game, batch):
    """[games, actions]: minimax over every line of play, for the side of each game's first chooser."""
    choosers = batch.current().player

    def values(batch, seats):
        if len(batch) > 4096:  # all the lines of four tricks would not fit in memory at once
            return np.vstack([values(batch[part], seats[part]) for part in np.array_split(np.arange(len(batch)), 4)])
        step = batch.current()
        found = np.full(step.action_mask.shape, np.nan)
        parents, actions = np.nonzero(step.action_mask)
        children = batch[parents]
        after, later = children.step(actions), simulator_of(children).rows
        ends = np.zeros(len(parents))
        ends[after.done] = [sides_result(game, later[at], seats[parents[at]]) for at in np.flatnonzero(after.done)]
        if (going := np.flatnonzero(~after.done)).size:
            own, mover, declarer = (
                seats[parents[going]],
                after.player[going],
                later["declarer"][going] if game == "skat" else 0,
            )
            is_an_ally = (own == declarer) == (mover == declarer) if game == "skat" else own % 2 == mover % 2
            deeper = values(children[going], own)
            ends[going] = np.where(is_an_ally, np.nanmax(deeper, axis=1), np.nanmin(deeper, axis=1))
        found[parents, actions] = ends
        return found

    return values(batch, choosers)


@pytest.mark.parametrize("game", ["euchre", "skat", "whist", "schieber"])
@pytest.mark.parametrize(("tricks", "games"), [(3, 40), pytest.param(4, 100, marks=pytest.mark.slow)])
def test_endings_are_worth_what_trying_every_line_gives(game, tricks, games):
    batch = endings(game, tricks, games)
    assert len(batch) > games // 3
    np.testing.assert_array_equal(glt_env.double_dummy(batch, threads=2), by_brute_force(game, batch))


@pytest.mark.parametrize(
    ("game", "tricks"), [("euchre", 5), ("skat", 6), pytest.param("skat", 8, marks=pytest.mark.slow)]
)
def test_the_two_searches_agree_on_longer_endings(game, tricks):
    batch = endings(game, tricks, 100 if tricks < 8 else 20)
    table = simulator_of(batch).table
    for position in (position_of(table, row) for row in simulator_of(batch).rows):
        assert solve_fast(position, lambda: None) == solve_by_the_rules(table, position, lambda: None)


@pytest.mark.parametrize(
    ("game", "cause"), [("hearts", "what two sides count"), ("glt", "two sides"), ("bridge", "has not begun")]
)
def test_what_cannot_be_solved_is_refused(game, cause):
    env = glt_env.env(game)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        glt_env.double_dummy(env)


def test_ctrl_c_stops_a_batch():
    batch = glt_env.batch_env(20_000, "bridge", num_hands=1, autoreset=False)
    batch.reset(seed=0)
    for call in ("bid 1NT", "pass", "pass", "pass"):
        batch.step(np.full(len(batch), batch.action_names.index(call)))
    glt_env.double_dummy(batch[[0]])
    threading.Timer(1.5, _thread.interrupt_main).start()
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        glt_env.double_dummy(batch, threads=2)
    for _ in range(100):
        if threading.active_count() <= threads:
            break
        time.sleep(0.1)
    assert threading.active_count() <= threads


def test_the_double_dummy_judge_says_that_it_sees_all_the_cards_and_what_was_lost():
    record = next(record for record in glt_env.match(["random"] * 4, game="euchre", games=1, seed=3).records())
    judge = "pimc:exact=true,peek=true"
    analysis = glt_env.analyse(record, judge)
    assert analysis.peeked
    assert "sees all the cards" in str(analysis)
    assert {decision.phase for decision in analysis.decisions} == {"play"}
    assert min(decision.loss for decision in analysis.decisions) == 0 < analysis.costliest(1)[0].loss
    assert "1 trick" in glt_env.replay_html(record, search=judge)
