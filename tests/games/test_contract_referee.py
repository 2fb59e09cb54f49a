"""Euchre, bridge and the play of Skat, move by move, with OpenSpiel as the referee."""

from collections import Counter

import numpy as np
import pytest

import glt_env
from glt_env.envs.base import simulator_of
from tests.games.test_openspiel_referee import by_rank, dealt, fair_deal, lopsided_deal

pyspiel = pytest.importorskip("pyspiel")
few_and_many = pytest.mark.parametrize("hands", [120, pytest.param(3000, marks=pytest.mark.slow)])


def play_in_both(env, state, theirs, choose):
    """Returns our scores, and the names of the moves."""
    moves = []
    while not all(env.terminations.values()):
        legal = np.flatnonzero(env.last()[0]["action_mask"]).tolist()
        assert env.agent_selection == f"player_{state.current_player()}"
        assert sorted(map(theirs, legal)) == state.legal_actions()
        env.step(action := choose(legal))
        state.apply_action(theirs(action))
        moves.append(env.action_names[action])
    return np.array([info["score"] for info in env.infos.values()]), moves


@few_and_many
@pytest.mark.parametrize("stick", [True, False])
def test_euchre_agrees(hands, stick):
    random, seen = np.random.default_rng(0), Counter()
    env = glt_env.env("euchre", num_hands=1, stick_the_dealer=stick)
    game = pyspiel.load_game("euchre", {"stick_the_dealer": stick})

    def theirs(action):
        return by_rank(action, 4, 6) if action < 24 else action

    def choose(legal):
        return 24 if legal[0] == 24 and random.random() < 0.6 else random.choice(legal)

    for hand in range(hands):
        dealer, deal = hand % 4, fair_deal(random, 24)
        if hand % 3 == 0:  # one player has most of the jacks and aces
            deal = np.argsort(random.normal(0, 1, 24) - 3 * np.isin(np.arange(24) % 6, (2, 5))).tolist()
        from_the_dealer = [*np.roll(deal[:20], -5 * dealer).tolist(), *deal[20:]]
        state = dealt(game.new_initial_state(), [dealer], from_the_dealer, 4, 5, theirs, more=1)
        env.reset(options={"deals": [deal], "dealer": dealer})
        scores, moves = play_in_both(env, state, theirs, choose)
        assert (scores - np.roll(scores, 1)).tolist() == state.returns()
        seen.update({"alone": "alone" in moves, "a march": scores.max() > 1, "eight passes": moves.count("pass") == 8})
    assert seen["alone"]
    assert seen["a march"]
    assert bool(seen["eight passes"]) != stick


@few_and_many
def test_bridge_agrees(hands):
    random, env, seen = np.random.default_rng(1), glt_env.env("bridge", num_hands=1), Counter()

    def theirs(action):
        return by_rank(action, 4, 13) if action < 52 else action

    def choose(legal):
        if legal[0] < 52:
            return random.choice(legal)
        doubles, bids = [call for call in legal if call in (53, 54)], [call for call in legal if call > 54]
        if doubles and random.random() < 0.4:
            return doubles[0]
        return random.choice(bids[: 3 if hand % 2 else None]) if bids and random.random() < 0.25 else 52

    for hand in range(hands):
        dealer, number = random.integers(4, size=2).tolist()
        vulnerable = {"dealer_vul": number in (1, 3), "non_dealer_vul": number in (2, 3)}
        game = pyspiel.load_game("bridge", {"use_double_dummy_result": False, "dealer": dealer, **vulnerable})
        deal = (fair_deal if hand % 2 else lopsided_deal)(random, 52)
        state = dealt(game.new_initial_state(), [], deal, 4, 13, theirs)
        env.reset(options={"deals": [deal], "dealer": dealer, "hand": number})
        scores, moves = play_in_both(env, state, theirs, choose)
        assert (scores - np.roll(scores, 1)).tolist() == state.returns()
        made = scores[simulator_of(env).rows["declarer"][0]] > 0
        slam = any(move.startswith(("bid 6", "bid 7")) for move in moves)
        seen.update({"passed out": len(moves) == 4, "slam": made and slam, "redoubled": made and "redouble" in moves})
    assert min(seen.values()) > 0


@few_and_many
def test_the_play_of_skat_agrees(hands):
    """OpenSpiel has no auction and no values of games, so only the legal cards and the card points are compared."""
    random, env, game = np.random.default_rng(2), glt_env.env("skat", num_hands=1), pyspiel.load_game("skat")
    games = ["diamonds", "hearts", "spades", "clubs", "grand", "null"]
    worth = np.tile([0, 0, 0, 10, 2, 3, 4, 11], 4)

    def theirs(card):
        rank, suit = env.card_names[card]
        return 8 * "DHSC".index(suit) + "789QKTAJ".index(rank)

    for hand in range(hands):
        deal, name = fair_deal(random, 32), games[hand % 6]
        held, state = np.reshape(deal[:30], (3, 10)), game.new_initial_state()
        for card in [*held[:, :3].flat, *deal[30:], *held[:, 3:7].flat, *held[:, 7:].flat]:
            state.apply_action(theirs(card))
        discards = random.choice([*deal[:10], *deal[30:]], 2, replace=False).tolist()
        for action in (33 + hand % 6, *map(theirs, discards)):
            state.apply_action(action)
        env.reset(options={"deals": [deal]})
        for move in ("pass", "pass", "raise", "pick up", *discards, name, *["plain"] * (name == "null")):
            env.step(move)
        play_in_both(env, state, theirs, random.choice)
        row = simulator_of(env).rows[0]
        if name != "null":
            points = worth[list(glt_env.ids_of(int(row["won"][0] | row["discards"])))].sum()
            assert state.returns()[0] == pytest.approx((points - 60) / 120)
