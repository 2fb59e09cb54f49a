"""How often the intervals cover the truth, by simulation."""

import numpy as np
import pytest
from scipy import stats

import glt_env
from glt_env.arena.statistics import surprising_margin
from glt_env.games.table import Table
from glt_env.results.intervals import (
    Moments,
    PerHand,
    Sample,
    interval_over_seeds,
    interval_over_seeds_and_deals,
    mean_interval,
    rate_interval,
)

REPEATS = 2000
"""A true coverage of 95% is then measured to within one point."""
POPULATIONS = {
    "one hand": (["random"] * 3, {"num_hands": 1}, 4000),
    "six hands": (["heuristic", "random", "random"], {}, 2000),
    "a small deck": (["random", "heuristic"], {"num_hands": 1, "suits": (2, 3, 4)}, 4000),
    "greem": (["random"] + ["heuristic"] * 3, {"game": "greem"}, 1500),
}


@pytest.fixture(scope="module", params=POPULATIONS)
def played(request):
    lineup, options, games = POPULATIONS[request.param]
    return glt_env.match(lineup, games, threads=1, **options)


def coverage(population, games, interval):
    """Draw experiments from a population of games, whose mean is then the truth."""
    draws = np.random.default_rng(games).choice(population, (REPEATS, games))
    sums = zip(draws.sum(axis=1).tolist(), np.square(draws).sum(axis=1).tolist(), strict=True)
    lows, highs = np.array([interval(Moments(games, total, squares)) for total, squares in sums]).T
    return np.mean((lows <= population.mean()) & (population.mean() <= highs))


@pytest.mark.parametrize("games", [2, 3, 5, 10, 30, 300])
def test_intervals_cover_the_truth_at_any_number_of_games(played, games):
    surprise, margins = surprising_margin(Table(**played.options)), played.margins[:, 0]
    rarely_different = np.where(np.arange(len(margins)) % 20, 0, margins)  # as between two versions of one agent
    rare_event = (played.wins[:, 0] > 0.6) / 3  # as sweeps are
    usual = [
        coverage(margins, games, lambda samples: mean_interval(samples, surprise)),
        coverage(played.wins[:, 0], games, rate_interval),
    ]
    rare = [
        coverage(rarely_different, games, lambda samples: mean_interval(samples, surprise)),
        coverage(rare_event, games, rate_interval),
    ]
    assert min(usual + rare) > 0.935
    assert games < 300 or max(usual) < 0.97


def test_two_games_that_happen_to_agree_give_no_certainty():
    played = glt_env.match(["random"] * 3, 2, seed=44, num_hands=1)
    assert played.margins[:, 0].tolist() == [4.5, 4.5]
    assert played.summaries[0].margin_ci[0] < 0


def test_one_game_gives_no_bound_on_the_margin():
    assert glt_env.evaluate("random", games=1).margin_ci == (-np.inf, np.inf)


def test_a_rate_that_was_never_seen_has_the_exact_binomial_bound():
    assert rate_interval(Moments(10, 0, 0)) == pytest.approx((0, 1 - 0.025**0.1))


def simulated_groups(random, runs, deals, seed_spread, method_by_deal=0.0):
    """Two groups with the same true margin. They share the deals' effects, and the noise is as large as in play."""
    shared = random.normal(0, 3, deals)
    return [
        Sample(
            shared
            + random.normal(0, method_by_deal, deals)
            + random.normal(0, seed_spread, (count, 1))
            + random.normal(0, 4, (count, deals))
        )
        for count in runs
    ]


@pytest.mark.parametrize(
    ("runs", "seed_spread", "method_by_deal"),
    [((3, 3), 1, 0), ((5, 5), 1, 0), ((3, 8), 1, 0), ((5, 5), 0, 0), ((5, 5), 0.2, 4)],
    ids=["three seeds", "five seeds", "unequal groups", "seeds do not matter", "deals favour one method"],
)
def test_groups_that_differ_only_by_seed_are_told_apart_about_one_time_in_twenty(runs, seed_spread, method_by_deal):
    random, told_apart, missed = np.random.default_rng(0), 0, 0
    for _ in range(REPEATS):
        first, second = simulated_groups(random, runs, 200, seed_spread, method_by_deal)
        low, high = interval_over_seeds_and_deals(first, second, surprise=9)
        told_apart += not low <= 0 <= high
        low, high = interval_over_seeds_and_deals(first, None, surprise=9)
        missed += not low <= 0 <= high
    assert 0.025 < told_apart / REPEATS < 0.07
    assert 0.025 < missed / REPEATS < 0.07


def test_shared_deals_narrow_a_difference():
    random = np.random.default_rng(0)
    first, second = simulated_groups(random, (20, 20), 200, seed_spread=0)
    on_other_deals = Sample(random.permutation(second.values, axis=1))
    shared, separate = (np.ptp(interval_over_seeds_and_deals(first, other, 9)) for other in (second, on_other_deals))
    assert shared < 0.5 * separate


def test_seeds_that_tie_give_no_certainty_but_a_fixed_agent_is_exact():
    assert interval_over_seeds(Sample(np.full((3, 1), 0.1)), None) == (-np.inf, np.inf)
    assert interval_over_seeds(Sample(np.full((1, 1), 0.1), fixed=True), None) == (0.1, 0.1)
    low, high = interval_over_seeds_and_deals(Sample(np.ones((3, 50))), None, surprise=9)
    assert 0 < low < 1 < high < 2


def test_a_mean_per_hand_is_covered_when_one_sided_games_are_short():
    random = np.random.default_rng(0)
    form = random.normal(1, 4, 20_000)  # shared by a game's hands
    hands = np.ceil(40 / (2 + np.abs(form)))
    games = np.column_stack([form * hands, hands, np.zeros(len(form)), np.ones(len(form))])
    truth = (form * hands).sum() / hands.sum()
    ends = [mean_interval(PerHand(random.choice(games, 100)), surprise=1) for _ in range(REPEATS)]
    assert abs(truth - form.mean()) > 0.3
    assert 0.935 < np.mean([low <= truth <= high for low, high in ends]) < 0.965


def test_an_exact_measure_gets_welchs_interval():
    first, second = [0.11, 0.15, 0.12], [0.2, 0.4, 0.25, 0.31]
    samples = [Sample(np.array(values)[:, None]) for values in (first, second)]
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert interval_over_seeds(*samples) == pytest.approx(tuple(welch))
