"""The worlds and the solvers in games with passes, bids, teams and a hidden stock."""

from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest

import glt_env
from glt_env import Deck, TrickGame, count_cards
from glt_env.games import registry
from tests.solvers.obvious import Quirky, expected_margin, table

SIX, SEVEN = Deck(["Clubs", "Hearts"], "234"), Deck(["Clubs", "Hearts"], "2345", without=["5H"])
SMALL_OH_HELL = {"game": "oh_hell", "num_players": 3, "hand_size": 2, "num_suits": 2, "num_ranks": 4}


@glt_env.register_game
def tiny_pass(stock=False, bids=0, opening=False):
    """Three players pass one of their two cards to the right, and then to nobody. Each heart counts against them."""
    deck = SEVEN if stock else SIX
    hearts = deck.suit("Hearts")

    def score(hand, seat):
        return count_cards(hand.won[seat] & hearts) + 2 * (hand.bids[seat] != hand.tricks_won[seat])

    rules = {"pass_cards": 1, "pass_to": (2, 0), "bids": bids, "opening_card": "2C" if opening else None}
    return TrickGame(deck=deck, players=3, hand_size=2, score=score, score_range=(0, 5), low_score_wins=True, **rules)


@glt_env.register_game
def tiny_teams():
    def score(hand, seat):
        return hand.tricks_won[seat] + hand.tricks_won[(seat + 2) % 4]

    deck = Deck(["Clubs", "Hearts"], "2345")
    return TrickGame(deck=deck, players=4, hand_size=2, teams=[(0, 2), (1, 3)], score=score, score_range=(0, 2))


PASS_AND_STOCK = {"game": "tiny_pass", "stock": True}
PASS_BID_AND_OPENING = {"game": "tiny_pass", "bids": 2, "opening": True}
TINY = pytest.mark.parametrize("options", [PASS_AND_STOCK, PASS_BID_AND_OPENING], ids=["stock", "bids"])


def every_deal(options):
    env = table(**options)
    orders = permutations(range(len(env.card_names)))
    deals = [deal for deal in orders if all(deal[2 * seat] < deal[2 * seat + 1] for seat in range(env.num_players))]
    games = glt_env.batch_env(len(deals), num_hands=1, autoreset=False, **options)
    games.reset(seed=0, options=[{"deals": [deal]} for deal in deals])
    return games


@TINY
def test_beliefs_are_the_histories_that_look_alike_with_their_probabilities(options):
    env, games, random = table(**options), every_deal(options), np.random.default_rng(0)
    agent, reach = Quirky(env), np.ones(len(games))
    for _ in range(env.steps_per_hand):
        step, seen, alike = games.current(), games.observe(np.zeros(len(games), np.int64)), defaultdict(list)
        for row, observation in enumerate(seen):
            alike[observation.tobytes()].append(row)
        for rows in (alike[seen[row].tobytes()] for row in random.integers(len(games), size=3)):
            worlds, weights = glt_env.beliefs(seen[rows[0]], env, agent)
            assert np.sort(weights) == pytest.approx(np.sort(reach[rows] / reach[rows].sum()), abs=1e-6)
            assert {state.tobytes() for state in worlds.state()} == {state.tobytes() for state in games[rows].state()}
        rows, actions = step.action_mask.nonzero()
        reach = reach[rows] * agent.action_probabilities(step.observation, step.action_mask)[rows, actions]
        games = games[rows]
        games.step(actions)


@pytest.mark.slow
@pytest.mark.parametrize("options", [PASS_AND_STOCK, PASS_BID_AND_OPENING, {"game": "tiny_teams"}], ids=str)
def test_nash_conv_agrees_with_an_obvious_search(options):
    agent, deals = Quirky(table(**options)), every_deal(options)
    exact, weights = glt_env.nash_conv(agent), np.full(len(deals), 1 / len(deals))
    size = glt_env.game_size(**options)
    assert (size.deals, size.endings) == (len(deals), pytest.approx(exact.endings, rel=0.05))
    for player in (0, 2):
        value, best = (expected_margin(deals, weights, agent, player, best) for best in (False, True))
        assert (exact.values[player], exact.gains[player]) == pytest.approx((value, best - value), abs=1e-6)


def test_the_small_oh_hell_has_its_known_size_and_gains():
    exact = glt_env.nash_conv("random", **SMALL_OH_HELL)
    assert (glt_env.game_size(**SMALL_OH_HELL).deals, exact.endings) == (5040, 435_456)
    assert exact.gains == pytest.approx((5.326058, 5.326058, 3.725220), abs=1e-6)


@TINY
def test_a_solution_is_hard_to_exploit_and_plays_every_hand_of_a_game(options, tmp_path):
    glt_env.solve(100, **options).save(path := tmp_path / "cfr.safetensors")
    assert glt_env.nash_conv(path).nash_conv < 0.05 * glt_env.nash_conv("random", **options).nash_conv
    assert glt_env.evaluate(path, "random", games=200).margin_ci[0] > 0


@TINY
def test_a_mixture_and_a_best_response_cover_passes_and_bids(options):
    members = [Quirky, glt_env.best_response(Quirky, **options)]
    mixed = glt_env.mixture(members, [0.4, 0.6], **options)
    usual, best, found = (glt_env.exact_margins([Quirky, agent, Quirky], **options)[1] for agent in (*members, mixed))
    assert best - usual == pytest.approx(glt_env.nash_conv(Quirky, **options).gains[1])
    assert found == pytest.approx(0.4 * usual + 0.6 * best)


@pytest.mark.slow
@TINY
def test_the_whole_hand_as_the_endgame_gives_nash_conv_and_resolve_removes_it(options):
    exact, late = glt_env.nash_conv(Quirky, **options), glt_env.endgame_gain(Quirky, 2, 300, prune=0, **options)
    assert late.gain_ci[0] < exact.nash_conv / 3 < late.gain_ci[1]
    resolve = glt_env.make_agent("resolve", table(**options), policy=Quirky, iterations=100)
    assert glt_env.nash_conv(resolve).nash_conv < 0.1 * exact.nash_conv


@glt_env.register_game
def longer_pass():
    def score(hand, seat):
        return 3 * (hand.bids[seat] == hand.tricks_won[seat])

    deck = Deck(["Clubs", "Hearts", "Spades"], "234")
    return TrickGame(
        deck=deck, players=3, hand_size=3, pass_cards=1, bids=2, opening_card="2C", score=score, score_range=(0, 3)
    )


@pytest.mark.slow
def test_resolve_solves_the_last_tricks_after_hidden_passes():
    resolve = glt_env.make_agent("resolve", table(game="longer_pass"), policy=Quirky, tricks=2, iterations=100)
    before, after = (glt_env.endgame_gain(agent, 2, 60, game="longer_pass").gain for agent in (Quirky, resolve))
    assert after < 0.2 * before


@pytest.mark.parametrize(("game", "cause"), [("hearts", "hidden passes"), ("oh_hell", "hidden stock")])
def test_an_endgame_with_too_many_worlds_is_refused_with_its_size(game, cause):
    with pytest.raises(glt_env.GameTooLargeError, match=rf"come to [\d,.e]+, .*because of the {cause}"):
        glt_env.endgame_gain("random", game=game)
    with pytest.raises(glt_env.GameTooLargeError, match=rf"dealt in [\d,.e]+ ways.*because of the {cause}"):
        glt_env.make_agent("resolve", table(game=game), policy=Quirky)
    with pytest.raises(glt_env.GameTooLargeError, match="endings"):
        glt_env.nash_conv("random", game=game)


@pytest.mark.parametrize("options", [{"game": "spades"}, {"game": "hearts", "pass_to": "nobody"}], ids=str)
def test_the_endgame_gain_works_on_a_full_deck_whose_worlds_can_be_counted(options):
    late = glt_env.endgame_gain("heuristic", samples=10, **options)
    assert late.tricks == 3
    assert 0 <= late.gain < late.gain_ci[1]


def test_cfr_solves_every_hand_of_a_long_game_whose_rules_read_the_hands_number(monkeypatch):
    def turnabout():
        def score(hand, seat):
            return 3 - hand.tricks_won[seat] if hand.number % 2 else hand.tricks_won[seat]

        deck = glt_env.Deck(suits=["Cups", "Swords"], ranks="123")
        return glt_env.TrickGame(deck=deck, players=2, hand_size=3, score=score, score_range=(0, 3))

    monkeypatch.setitem(registry.GAMES, "turnabout", registry.RegisteredGame(turnabout))
    assert glt_env.evaluate("cfr:iterations=20", "random", 50, game="turnabout", num_hands=5).margin_ci[0] > 0
