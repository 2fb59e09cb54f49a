from dataclasses import replace

import numpy as np
import pytest

import glt_env
from glt_env.records.analysis.losses import measure_losses
from tests.display.helpers import legal_cards, random_moves, random_record

QUICK = "pimc:worlds=8"


class NoisySearch(glt_env.SearchAgent):
    """A card is worth `slope` points for each step of its id, and every search adds a point of noise to it."""

    def __init__(self, env, slope):
        super().__init__(env)
        self.slope = slope

    def _mean_margins(self, positions, masks):
        noisy = self.slope * np.arange(masks.shape[1]) + self.random_stream.normal(size=masks.shape)
        return np.where(masks, noisy, np.nan)


@pytest.fixture(scope="module")
def records():
    return [random_record(seed, ["ann", "bob", "ann"], num_hands=2) for seed in range(10)]


@pytest.fixture(scope="module")
def equal_cards(records):
    """An analysis in which no card is really better than another."""
    return glt_env.analyse(records, NoisySearch(glt_env.env(), slope=0))


def test_noise_alone_loses_no_points():
    random = np.random.default_rng(0)
    losses = measure_losses(lambda rows: random.normal(size=(len(rows), 6)), np.zeros(4000, np.int64), searches=8)
    assert np.mean([loss.apparent for loss in losses]) > 0.4  # what taking the best value would have reported
    assert np.mean([loss.points for loss in losses]) == pytest.approx(0, abs=0.02)


def test_the_costliest_of_many_equal_cards_lose_nothing_on_average(equal_cards):
    assert np.mean([decision.loss for decision in equal_cards.costliest(40)]) == pytest.approx(0, abs=0.2)
    assert np.mean([decision.is_mistake for decision in equal_cards.decisions]) < 0.04
    assert all(total.loss_ci[0] < 0 < total.loss_ci[1] for total in equal_cards.by_player().values())


def test_the_intervals_cover_the_true_loss(records):
    env = glt_env.env()
    decisions = glt_env.analyse(records, NoisySearch(env, slope=0.5)).decisions
    covered = []
    for decision in decisions:
        if decision.better:
            true_loss = 0.5 * (env.parse_card(decision.better) - env.parse_card(decision.played))
            covered.append(decision.loss_ci[0] <= true_loss <= decision.loss_ci[1])
    assert len(covered) > 150
    assert 0.91 < np.mean(covered) < 0.99


def test_each_decision_names_its_place_its_position_and_the_best_card():
    env = glt_env.env(num_players=2, num_hands=2)
    analysis = glt_env.analyse(random_record(3, ["a", "b"], **env.options), NoisySearch(env, slope=100))
    decisions = iter(analysis.decisions)
    for move, card in enumerate(random_moves(env, seed=3)):
        legal = legal_cards(env)
        if len(legal) > 1:
            decision = next(decisions)
            assert (decision.move, decision.hand, decision.trick) == (move, move // 18 + 1, move % 18 // 2 + 1)
            assert decision.name == "ab"[decision.player] == "ab"[env.possible_agents.index(env.agent_selection)]
            assert decision.position == env.describe(env.last()[0])
            assert list(decision.values) == [env.card_names[other] for other in legal]
            assert decision.played == env.card_names[card]
            assert decision.better == (None if card == max(legal) else env.card_names[max(legal)])
            assert decision.loss == pytest.approx(100 * (max(legal) - card), abs=2)
    assert next(decisions, None) is None


def test_the_totals_add_up_by_name_and_by_trick(equal_cards):
    frame = equal_cards.to_frame()
    for totals, column in [(equal_cards.by_player(), "name"), (equal_cards.by_trick(), "trick")]:
        sums = frame.groupby(column)["loss"].sum().to_dict()
        assert {key: total.loss for key, total in totals.items()} == pytest.approx(sums)
    assert {name: total.hands for name, total in equal_cards.by_player().items()} == {"ann": 40, "bob": 20}


def test_the_values_do_not_depend_on_cards_that_the_player_could_not_see():
    record = random_record(num_hands=1)
    deal = list(record.deals[0])
    first_move = replace(record, moves=record.moves[:1])
    others_swapped = replace(first_move, deals=[deal[:9] + deal[18:] + deal[9:18]])
    [decision] = glt_env.analyse(first_move, QUICK).decisions
    assert glt_env.analyse(others_swapped, QUICK).decisions == (decision,)


def test_a_stronger_player_loses_less():
    played = glt_env.match(["pimc", "random", "random"], games=4, num_hands=1).records()
    totals = glt_env.analyse(played, "pimc:worlds=32").by_player()
    assert totals["pimc"].loss_ci[1] / totals["pimc"].hands < totals["random"].loss_ci[0] / totals["random"].hands


def test_the_seed_fixes_the_result_and_the_threads_do_not(records):
    first = glt_env.analyse(records[:2], QUICK, threads=1)
    assert first == glt_env.analyse(records[:2], QUICK, threads=3) != glt_env.analyse(records[:2], QUICK, seed=1)


def test_players_are_chosen_by_name_or_by_seat(records):
    for players, seats in [(["ann"], {0, 2}), ([0, "bob"], {0, 1})]:
        assert {each.player for each in glt_env.analyse(records[0], QUICK, players=players).decisions} == seats


def test_records_of_several_tables_can_be_analysed_together():
    tables = [{"suits": (2, 3, 4), "sweeps": False, "lead_trump": True}, {"game": "greem"}, {"num_players": 5}]
    mixed = [random_record(**options, num_hands=1) for options in tables]
    analysis = glt_env.analyse([*mixed, replace(mixed[0], moves=[])], QUICK, searches=2)
    assert {decision.game for decision in analysis.decisions} == {0, 1, 2}


def test_names_stay_text():
    analysis = glt_env.analyse(random_record(0, ["<b>\x1b[2J\n"] * 3, num_hands=1), QUICK)
    assert r"<b>\x1b[2J\n in seat" in str(analysis)
    assert "\x1b" not in str(analysis)
    assert "<b>" not in analysis._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"records": []}, "no records"),
        ({"agent": "heuristic"}, "heuristic does not search"),
        ({"agent": "ismcts:simulations=2"}, "did not try every legal card"),
        ({"players": ["carl"]}, "no player 'carl'.*'ann', 'bob'"),
        ({"players": [3]}, "a seat from 0 to 2"),
        ({"players": "ann"}, "must be a list"),
        ({"searches": 1}, "searches must be a whole number from 2"),
    ],
)
def test_a_mistaken_argument_is_named(records, arguments, message):
    with pytest.raises(ValueError, match=message):
        glt_env.analyse(**{"records": records[0], "agent": QUICK} | arguments)
