"""Hearts, Oh Hell and Spades, move by move, with OpenSpiel as the referee."""

import numpy as np
import pytest

import glt_env

pyspiel = pytest.importorskip("pyspiel")

PASSES = {"left": 1, "across": 2, "right": 3, "nobody": 0}
SPADES = range(39, 52)


def fair_deal(random, cards):
    return random.permutation(cards).tolist()


def lopsided_deal(random, cards):
    """One player gets most of the high cards."""
    deal = np.argsort(-(np.arange(cards) % 13) + random.normal(0, 1.5, cards))
    return np.roll(deal, 13 * random.integers(4)).tolist()


def by_rank(card, suits, ranks):
    return suits * (card % ranks) + card // ranks


def referee(env, state, deal, their_action, choose, ruling=lambda legal, played: legal):
    """Play a dealt hand in both. Returns our scores, and the moves."""
    env.reset(options={"deals": [deal]})
    moves = []
    while not state.is_terminal():
        assert env.agent_selection == f"player_{state.current_player()}"
        legal = np.flatnonzero(env.last()[0]["action_mask"]).tolist()
        theirs = ruling(legal, moves)
        assert sorted(map(their_action, theirs)) == state.legal_actions()
        moves.append(choose(theirs))
        env.step(moves[-1])
        state.apply_action(their_action(moves[-1]))
    assert all(env.terminations.values())
    return [env.infos[agent]["score"] for agent in env.possible_agents], moves


def dealt(state, first_moves, deal, players, hand_size, their_action, more=0):
    """OpenSpiel deals round the table, one card at a time."""
    round_by_round = np.reshape(deal[: players * hand_size], (players, hand_size)).T.ravel().tolist()
    cards = [*round_by_round, *deal[players * hand_size :][:more]]
    for action in [*first_moves, *map(their_action, cards)]:
        state.apply_action(action)
    return state


def hearts_hands(hands, pass_to, jack):
    random, moons = np.random.default_rng(1), 0
    env = glt_env.env("hearts", num_hands=1, pass_to=pass_to, jack_of_diamonds=jack)
    game = pyspiel.load_game("hearts", {"jd_bonus": jack})

    def theirs(card):
        return by_rank(card, 4, 13)

    def choose(legal):
        return legal[random.integers(len(legal))]

    for hand in range(hands):
        deal = (lopsided_deal if hand % 3 == 0 else fair_deal)(random, 52)
        state = dealt(game.new_initial_state(), [PASSES[pass_to]], deal, 4, 13, theirs)
        scores, _ = referee(env, state, deal, theirs, choose)
        assert [26 - score for score in scores] == state.returns()
        moons += sum(scores) > 26
    return moons


def oh_hell_hands(hands, players, hand_size, suits, ranks):
    random, cards = np.random.default_rng(2), suits * ranks
    env = glt_env.env("oh_hell", players, 1, hand_size=hand_size, num_suits=suits, num_ranks=ranks)
    sizes = {"players": players, "num_suits": suits, "num_cards_per_suit": ranks, "num_tricks_fixed": hand_size}
    game = pyspiel.load_game("oh_hell", sizes)

    def theirs(action):
        return by_rank(action, suits, ranks) if action < cards else action

    for _ in range(hands):
        deal = fair_deal(random, cards)
        state = dealt(game.new_initial_state(), [hand_size, players - 1], deal, players, hand_size, theirs, more=1)
        scores, _ = referee(env, state, deal, theirs, lambda legal: legal[random.integers(len(legal))])
        assert scores == state.returns()


def spades_hands(hands):
    """Returns how many nils were made, how many teams took ten overtricks, and how often our ruling told."""
    random, env, game = np.random.default_rng(3), glt_env.env("spades", num_hands=1), pyspiel.load_game("spades")
    seen = {"nil": 0, "ten overtricks": 0, "ruling": 0}

    def never_lift_the_ban(legal, moves):
        """OpenSpiel 2.0.2 bars a spade lead even once spades are broken."""
        others = [card for card in legal if card not in SPADES]
        if len(moves) % 4 or not set(moves) & set(SPADES) or others in ([], legal):
            return legal
        seen["ruling"] += 1
        return others

    def choose(legal):
        return legal[random.integers(min(len(legal), 2) if legal[0] >= 52 and bids_low else len(legal))]

    for hand in range(hands):
        bids_low = hand % 2 == 0
        deal = (lopsided_deal if hand % 4 == 0 else fair_deal)(random, 52)
        state = dealt(game.new_initial_state(), [], deal, 4, 13, int)
        scores, moves = referee(env, state, deal, int, choose, never_lift_the_ban)
        assert scores == state.returns()
        bids, fields = np.array(moves[:4]) - 52, env.observation_fields
        tricks = env.observe("player_0")["observation"][fields["tricks_won"].slice].reshape(4, 13).sum(axis=1)
        seen["nil"] += ((bids == 0) & (tricks == 0)).sum()
        seen["ten overtricks"] += ((tricks - bids).reshape(2, 2).sum(axis=0) >= 10).sum()
    return seen


few_and_many = pytest.mark.parametrize("hands", [40, pytest.param(800, marks=pytest.mark.slow)])


@few_and_many
@pytest.mark.parametrize(
    ("pass_to", "jack"), [("left", False), ("right", True), ("across", False), ("nobody", False), ("nobody", True)]
)
def test_hearts_agrees(hands, pass_to, jack):
    assert hearts_hands(hands, pass_to, jack) > 0


@few_and_many
@pytest.mark.parametrize("sizes", [(4, 7, 4, 13), (3, 17, 4, 13), (5, 10, 4, 13), (4, 1, 4, 13), (3, 2, 2, 4)])
def test_oh_hell_agrees(hands, sizes):
    oh_hell_hands(hands, *sizes)


@few_and_many
def test_spades_agrees(hands):
    assert all(spades_hands(5 * hands).values())
