"""`pimc`, `ismcts` and `expert`."""

import signal
import threading
import time

import numpy as np
import pytest

import glt_env
from glt_env.agents.search import monte_carlo
from glt_env.agents.search.opponents import LEVELS, unknown
from glt_env.agents.search.racing import race
from glt_env.engine.row import PLAYING
from glt_env.envs.base import simulator_of, table_of
from glt_env.networks.beliefs import BeliefNetwork
from glt_env.networks.shipped import opponent_model_path
from glt_env.worlds import weighing
from glt_env.worlds.listing import Worlds
from glt_env.worlds.sampling import real_worlds, sample_worlds
from glt_env.worlds.weighing import OpponentModel, believe, weigh
from tests.agents.helpers import Uniform, first_observation, positions
from tests.tables import TABLES, table_id

SEARCHES = ["pimc:worlds=8", "ismcts:simulations=100", "expert:worlds=8"]
QUICK_TABLES = [TABLES[1], TABLES[8]]


def played_to(moves, spec="heuristic", seed=3, **options):
    env = glt_env.env(**options)
    env.reset(seed=seed)
    bot = glt_env.make_agent(spec, env, seed=0)
    for _ in range(moves):
        env.step(bot.act(env.last()[0]))
    return env, env.last()[0]


def as_batch(seen):
    return seen["observation"][None], seen["action_mask"][None]


@pytest.mark.parametrize(
    "options", [t if t in QUICK_TABLES else pytest.param(t, marks=pytest.mark.slow) for t in TABLES], ids=table_id
)
@pytest.mark.parametrize("spec", ["pimc", "ismcts"])
def test_search_beats_the_heuristic(spec, options):
    games = 250 if options.get("tie_rule") == "longest_suit" else 60
    assert glt_env.evaluate(spec, "heuristic", games=games, num_hands=1, **options).margin_ci[0] > 0


@pytest.mark.parametrize(
    ("more", "less"), [("pimc:worlds=32", "pimc:worlds=2"), ("ismcts:simulations=200", "ismcts:simulations=12")]
)
def test_more_budget_plays_better(more, less):
    assert glt_env.evaluate(more, less, games=200, num_hands=1).margin_ci[0] > 0


@pytest.mark.slow
def test_the_expert_beats_its_policy():
    assert glt_env.evaluate("expert", "ppo-v2", games=200, num_hands=1, num_players=2).margin_ci[0] > 0


@pytest.mark.parametrize("spec", SEARCHES)
def test_every_legal_card_gets_a_value_and_the_last_trick_its_true_margin(spec):
    observations, masks = positions(1)
    values = glt_env.make_agent(spec, glt_env.env(), seed=0).action_values(observations, masks)
    assert (np.isnan(values) == (masks == 0)).all()
    env, seen = played_to(26, num_hands=1)
    player, value = env.agent_selection, np.nanmax(glt_env.make_agent(spec, env).action_values(*as_batch(seen)))
    env.step(seen["action_mask"].argmax())
    assert value == env.rewards[player] != 0


def test_a_card_that_was_not_tried_has_no_value():
    env, seen = first_observation()
    values = glt_env.make_agent("ismcts:simulations=2", env).action_values(*as_batch(seen))
    assert np.isfinite(values).sum() == 2 < seen["action_mask"].sum()


@pytest.mark.parametrize("spec", SEARCHES[:2])
def test_searching_in_slices_changes_nothing(spec, monkeypatch):
    env, seen = first_observation()
    whole = glt_env.make_agent(spec, env, seed=0).action_values(*as_batch(seen))
    monkeypatch.setattr(monte_carlo, "SLICE", 3)
    np.testing.assert_array_equal(glt_env.make_agent(spec, env, seed=0).action_values(*as_batch(seen)), whole)


@pytest.mark.parametrize("spec", ["pimc:worlds=10M", "ismcts:simulations=10M", "expert:worlds=100k"])
def test_a_large_search_can_be_interrupted_in_any_thread(spec):
    env, seen = first_observation(game="greem")
    glt_env.make_agent(spec.partition("=")[0] + "=1", env).act(seen)  # so that nothing is left to compile
    agent, batch = glt_env.make_agent(spec, env), [array.repeat(100, axis=0) for array in as_batch(seen)]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler  # or the search below would run for hours
    began = time.process_time()
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        agent.action_values(*batch)
    agent.abandoned = threading.Event()
    threading.Timer(0.05, agent.abandoned.set).start()
    with pytest.raises(InterruptedError):
        agent.action_values(*batch)
    assert time.process_time() - began < 4


@pytest.mark.parametrize(("options", "moves"), [({"num_players": 4}, 14), ({"game": "greem"}, 30), ({}, 11)])
@pytest.mark.parametrize("by_weights", [False, True])
def test_drawn_beliefs_are_uniform_redeals_weighed_by_how_the_others_have_played(
    options, moves, by_weights, monkeypatch
):
    env, seen = played_to(moves, **options)
    table, random = table_of(env), np.random.default_rng(0)
    position = table.rebuild(seen["observation"][None])
    model = glt_env.make_agent("heuristic", env).action_probabilities
    models = [OpponentModel(model, noise=0.15)]

    def held(worlds):
        return worlds["hands"][:, 1 : env.num_players, None] >> np.arange(len(env.card_names)) & 1

    uniform = sample_worlds(position, 40_000, seed=0)
    weights = weigh(Worlds.drawn(table, position, uniform), models, range(1, env.num_players))[:, 0]
    weighed = np.average(held(uniform), axis=0, weights=weights)
    monkeypatch.setattr(weighing, "TRUST_IN_MODELS", 1.0)  # then any weights must be wholly divided out
    where = np.vstack([random.uniform(0.5, 2, (env.num_players, len(env.card_names))), np.ones(len(env.card_names))])
    drawn, weights = believe(table, position, models, 8000 * (1 + by_weights), random, where if by_weights else None)
    assert np.abs(np.average(held(drawn), axis=0, weights=weights[:, 0]) - weighed).max() < 0.1
    truth = env.state()[env.state_fields["other_hands"].slice]
    assert (weighed - held(uniform).mean(axis=0)).ravel() @ truth > 0.3  # nearer to the true hands


def assumed_opponents(spec="expert:policy=ppo", **options):
    return glt_env.make_agent(spec, glt_env.env(**options))._models()


def believed_models(opponents, spec):
    """The mean belief in each model, after six tricks at a table of that agent."""
    shares, random = [], np.random.default_rng(0)
    for seed in range(30):
        env, seen = played_to(18, spec, seed)
        position = table_of(env).rebuild(seen["observation"][None])
        shares.append(believe(table_of(env), position, opponents, 100, random)[1].sum(axis=0))
    return np.mean(shares, axis=0)


@pytest.mark.parametrize("with_shipped_models", [True, False])
@pytest.mark.parametrize(("spec", "least", "most"), [("ppo", 0.45, 1), ("heuristic", 0, 0.1)])
def test_the_expert_tells_its_own_policy_from_a_stranger(spec, least, most, with_shipped_models):
    opponents = assumed_opponents()
    if not with_shipped_models:
        opponents = unknown(opponents[0].strategy, {})
    assert least < believed_models(opponents, spec)[0] < most


@pytest.mark.parametrize(("index", "level"), list(enumerate(LEVELS, 1)))
def test_the_expert_recognises_each_of_its_shipped_models(index, level):
    opponents, path = assumed_opponents(), opponent_model_path(table_of(glt_env.env()), level)
    at_first = opponents[index].prior / sum(opponent.prior for opponent in opponents)
    assert believed_models(opponents, path)[index] > at_first + 0.25


@pytest.mark.parametrize(
    ("game", "players"),
    [
        *(("glt", count) for count in range(2, 6)),
        *(("greem", 3), ("skat", 3)),
        *((game, 4) for game in ("greem", "hearts", "oh_hell", "spades", "euchre", "bridge")),
    ],
)
def test_every_table_has_models_of_strangers_and_beliefs_that_beat_the_rules_alone(game, players):
    strategies = {model.strategy for model in assumed_opponents(game=game, num_players=players)}
    assert len(strategies) == (4 if (game, players) == ("glt", 3) else 3)
    batch = glt_env.batch_env(400, game, num_players=players, num_hands=1)
    table, policy, step = table_of(batch), glt_env.make_agent("ppo", batch), batch.reset(seed=0)
    for _ in range(table.setup.hand_size * (players - 1) * 3 // 4 + 12 * (game in ("hearts", "skat", "bridge"))):
        step = batch.step(policy.act_batch(step.observation, step.action_mask))
    network, odds = BeliefNetwork(glt_env.PolicyFile.load(opponent_model_path(table, "beliefs"))), []
    for seen, real in zip(step.observation, real_worlds(table, simulator_of(batch).rows), strict=True):
        logs, drawn = np.log(network.weights(seen)[1:-1]), sample_worlds(table.rebuild(seen[None]), 8, seed=0)
        hands = np.vstack([real["hands"], drawn["hands"]])[:, 1:players, None] >> np.arange(table.setup.cards) & 1
        totals = (hands * logs).sum(axis=(1, 2))
        odds.append(totals[0] - totals[1:].mean())
    assert np.mean(odds) > 2 * np.std(odds) / len(odds) ** 0.5


@pytest.mark.parametrize(
    "options",
    [
        *({"num_players": count, "sweeps": False} for count in range(2, 6)),
        *({"game": "greem", "num_players": count, "reveal_trump": True} for count in (3, 4)),
    ],
)
def test_other_rules_have_no_models_of_strangers(options):
    assert len({model.strategy for model in assumed_opponents("expert:transfer=true", **options)}) == 1


@pytest.mark.parametrize("options", [{"game": "spades", "play_to": 500}, {"game": "hearts", "pass_to": "left"}])
def test_a_game_to_a_target_or_with_one_pass_has_the_models_too(options):
    env, seen = played_to(40, **options)
    expert = glt_env.make_agent("expert:worlds=4", env, seed=0)
    assert expert._learned
    assert seen["action_mask"][expert.act(seen)]


def test_the_expert_does_not_look_for_jacks_in_a_skat_that_was_discarded():
    by_beliefs, by_moves_alone = [], []
    for seed in range(24):
        env, _ = played_to(0, game="skat", num_hands=1, seed=seed)
        bot, row = glt_env.make_agent("ppo", env), simulator_of(env).rows[0]
        while not env.last()[2] and (row["phase"] != PLAYING or row["turn"] == row["declarer"]):
            env.step(bot.act(env.last()[0]))
        if env.last()[2] or not row["discards"]:
            continue
        position = table_of(env).rebuild(env.last()[0]["observation"][None])
        jacks = sum(1 << env.card_names.index(f"J{suit}") for suit in "CSHD")
        expert = glt_env.make_agent("expert", env, seed=0)
        for shares in (by_beliefs, by_moves_alone):
            worlds, weights = expert._candidates(position, expert._models(), 64, None)
            shares.append((worlds["discards"] & jacks != 0) @ weights.sum(axis=1))
            expert._learned = None
    assert np.mean(by_beliefs) < 0.6 * np.mean(by_moves_alone)


def test_a_race_keeps_an_action_that_one_more_world_could_put_first():
    def trial(actions, world):
        return np.array([[0.0, 12.0 * (world == 2), -50.0]] * 2)[:, actions]

    actions, bonuses = np.arange(3), np.array([0.0, -0.5, 0.0])
    assert race(actions, range(3), trial, None).tolist() == [0, 4, -50]
    np.testing.assert_equal(race(actions, range(3), trial, bonuses), [0, np.nan, np.nan])
    np.testing.assert_equal(race(actions, range(3), trial, bonuses, surprise=4), [0, 4, np.nan])


def test_on_a_small_deck_the_expert_that_knows_its_opponents_is_an_exact_best_response():
    small = {"num_players": 3, "suits": (2, 3, 4), "num_hands": 1}
    expert = glt_env.make_agent("expert", glt_env.env(**small), 0, policy=Uniform, opponents="random")
    summary = glt_env.evaluate(expert, "random", games=400, **small)
    exact = glt_env.nash_conv("random", progress=False, **small)
    assert 0 < summary.margin_ci[0] < np.mean(exact.gains) < summary.margin_ci[1]


def test_playouts_agree_with_the_exact_values_when_no_choice_is_left():
    differences = []
    for seed in range(10):
        env, seen = played_to(21, "ppo", seed)
        expert = glt_env.make_agent("expert:opponents=ppo:sample=true", env, seed=0, worlds=3000)
        position, cards = table_of(env).rebuild(seen["observation"][None]), np.flatnonzero(seen["action_mask"])
        exact = expert.action_values(*as_batch(seen))[0, cards]
        differences.extend(exact - expert._mean_of_playouts(position, cards, bonuses=None))
    assert 0 < np.abs(differences).max() < 0.8


def test_the_expert_asks_once_about_an_observation_that_many_worlds_share():
    class Counting(Uniform):
        def logits(self, observations, masks):
            assert len(np.unique(observations, axis=0)) == len(observations)
            asked.append(len(observations))
            return super().logits(observations, masks)

    asked, (env, seen) = [], played_to(15)
    glt_env.make_agent("expert", env, seed=0, policy=Counting, worlds=500).action_values(*as_batch(seen))
    assert max(asked) > 100
