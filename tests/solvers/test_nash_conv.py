"""NashConv against known figures, and against an obvious best response."""

import numpy as np
import pytest

import glt_env
from tests.solvers.obvious import Quirky, all_deals, expected_margin, table

NINE_CARDS = {"num_players": 3, "suits": (2, 3, 4)}


@pytest.mark.parametrize(
    ("players", "suits", "deals", "endings", "states", "gains"),
    [
        (3, (2, 3, 4), 1680, 45_504, 19_911, (0.679911, 0.710677, 0.728683)),
        (2, (2, 3, 4), 1680, 13_104, 10_428, (1.159077, 1.217411)),
        pytest.param(
            3, (3, 4, 5), 34_650, 12_314_880, 6_524_013, (1.483792, 1.332859, 1.40635), marks=pytest.mark.slow
        ),
    ],
)
def test_uniform_play_has_the_known_figures(players, suits, deals, endings, states, gains):
    exact = glt_env.nash_conv("random", num_players=players, suits=suits)
    assert (exact.endings, exact.information_states) == (endings, states)
    assert exact.gains == pytest.approx(gains, abs=1e-6)
    assert exact.nash_conv == pytest.approx(sum(gains), abs=2e-6)
    assert sum(exact.values) == pytest.approx(0, abs=1e-9)
    size = glt_env.game_size(num_players=players, suits=suits)
    assert (size.deals, size.endings, size.solvable) == (deals, pytest.approx(endings, rel=0.05), True)


@pytest.mark.parametrize(
    ("options", "sample"),
    [
        ({"num_players": 3, "suits": (2, 4), "sweeps": False, "lead_trump": True}, False),
        pytest.param({"num_players": 3, "suits": (3, 4)}, True, marks=pytest.mark.slow),
        pytest.param({"num_players": 2, "suits": (2, 3, 4)}, False, marks=pytest.mark.slow),
        pytest.param({"num_players": 4, "suits": (3, 5)}, False, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_it_agrees_with_an_obvious_best_response(options, sample):
    agent, deals = Quirky(table(**options), sample=sample), all_deals(**options)
    weights = np.full(len(deals), 1 / len(deals))
    exact = glt_env.nash_conv(agent)
    assert exact.nash_conv > 0.05
    for player in range(options["num_players"]):
        value, best = (expected_margin(deals, weights, agent, player, best) for best in (False, True))
        assert (exact.values[player], exact.gains[player]) == pytest.approx((value, best - value), abs=1e-6)


def test_the_agent_is_asked_once_about_each_choice_and_in_batches():
    batches = []

    class Counted(Quirky):
        _repeatable = True  # as a stored policy is; any other agent is asked twice, to see whether it draws

        def logits(self, observations, masks):
            batches.append([row.tobytes() for row in observations])
            return super().logits(observations, masks)

    glt_env.nash_conv(Counted, **NINE_CARDS)
    asked = [row for batch in batches for row in batch]
    assert len(asked) == len(set(asked)) == 19_911
    assert len(batches) < 100


def test_a_deck_with_no_choices_has_nothing_to_gain():
    exact = glt_env.nash_conv("heuristic", num_players=5, suits=(2, 3))
    assert (exact.nash_conv, exact.information_states, exact.endings) == (0, 0, 120)


@pytest.mark.parametrize("options", [{}, {"game": "greem"}, {"suits": (4, 5, 6)}], ids=str)
def test_a_large_game_is_refused_before_the_agent_is_asked(options):
    assert not glt_env.game_size(**options).solvable
    with pytest.raises(glt_env.GameTooLargeError, match=r"limit .* 30,000,000.*endgame_gain"):
        glt_env.nash_conv(lambda observation: 1 / 0, **options)


def test_another_reward_is_refused():
    with pytest.raises(ValueError, match="reward='win'"):
        glt_env.nash_conv("random", reward="win", **NINE_CARDS)


def test_randomised_search_gets_a_warning():
    with pytest.warns(UserWarning, match="one draw"):
        glt_env.nash_conv("pimc:worlds=1", suits=(2, 4))


def test_the_result_shows_itself():
    exact = glt_env.nash_conv("random", **NINE_CARDS)
    assert repr(exact) == "<NashConv of random: 2.1193 = 0.6799 + 0.7107 + 0.7287>"
    assert exact.to_frame()["gain"].tolist() == list(exact.gains)
    assert "0.7107" in exact._repr_html_()
