"""Every kind of agent, and how agents are named."""

import shutil

import numpy as np
import pytest

import glt_env
from glt_env.envs.worlds import batch_of
from tests.tables import TABLES, every_table, table_id

SHIPPED = [
    table for table in TABLES if glt_env.game_options(**table) == glt_env.game_options(**dict([*table.items()][:2]))
]
shipped_tables = pytest.mark.parametrize("options", SHIPPED, ids=table_id)


def first_legal(observation):
    return observation["action_mask"].argmax()


class NthLegal:
    def __init__(self, env, place=-1):
        self.env, self.place = env, place

    def act(self, observation):
        return np.flatnonzero(observation["action_mask"])[self.place]


def first_observation(**options):
    env = glt_env.env(**options)
    env.reset(seed=0)
    return env, env.last()[0]


@every_table
def test_every_agent_plays_legal_cards_from_observations_alone(options):
    specs = ["random", "heuristic", "pimc:worlds=2", "ismcts:simulations=8"]
    for spec in specs + ["ppo", "ppo:sample=true", "expert:worlds=2"] * (options in SHIPPED):
        agent = glt_env.make_agent(spec, glt_env.env(**options), seed=0)  # an environment that is never dealt
        batch = glt_env.batch_env(3, num_hands=2, autoreset=False, **options)
        step = batch.reset(seed=0)
        while not step.done.all():
            cards = agent.act_batch(step.observation, step.action_mask)
            assert step.action_mask[range(3), cards].all()
            step = batch.step(cards)


@every_table
def test_the_heuristic_beats_random_play_by_over_a_point(options):
    floor = 0.5 if options.get("tie_rule") == "longest_suit" else 1  # whose points are on a narrower scale
    assert glt_env.evaluate("heuristic", "random", games=1500, **options).margin_ci[0] > floor


@shipped_tables
def test_each_shipped_policy_keeps_its_strength(options):
    floors = {("glt", 2): 7, ("glt", 3): 4.5, ("glt", 4): 2.5, ("glt", 5): 1.9, ("greem", 3): 4, ("greem", 4): 2.6}
    summary = glt_env.evaluate("ppo", "heuristic", games=1000, num_hands=1, **options)
    assert summary.margin_ci[0] > floors[options["game"], options["num_players"]]
    path = glt_env.PolicyFile.shipped(**options).path
    assert path.stat().st_size <= 2_000_000
    assert path.with_suffix(".toml").is_file()


@pytest.mark.parametrize(
    "options", [t if t in SHIPPED[1::4] else pytest.param(t, marks=pytest.mark.slow) for t in TABLES], ids=table_id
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
    assert glt_env.evaluate("expert", "ppo", games=200, num_hands=1, num_players=2).margin_ci[0] > 0


@pytest.mark.parametrize(
    ("options", "moves"), [({"num_players": 3}, 11), ({"num_players": 4}, 14), ({"game": "greem"}, 30)]
)
def test_the_experts_worlds_are_uniform_redeals_weighed_by_how_the_others_have_played(options, moves):
    env = glt_env.env(**options)
    env.reset(seed=3)
    bot = glt_env.make_agent("heuristic", env)
    for _ in range(moves):
        env.step(bot.act(env.last()[0]))
    seen, hidden = env.last()[0]["observation"], env.state_fields["other_hands"].slice
    expert = glt_env.make_agent("expert", env, seed=0, opponents="heuristic", worlds=4000)
    drawn = batch_of(env._table, expert._likely_worlds(env._table.rebuild(seen[None])))
    assert len(drawn) == 4000
    assert (drawn.observe(0) == seen).all()

    uniform = glt_env.redeal(seen, env, 40_000, seed=0)
    weights = np.prod([expert._likelihoods(uniform._games, player) for player in range(1, env.num_players)], axis=0)
    held = uniform.state()[:, hidden]
    weighed = np.average(held, axis=0, weights=weights)
    assert np.abs(drawn.state()[:, hidden].mean(axis=0) - weighed).max() < 0.1
    assert (weighed - held.mean(axis=0)) @ env.state()[hidden] > 0.3  # nearer to the true hands


@pytest.mark.parametrize("spec", ["random", "pimc:worlds=1", "ismcts:simulations=5", "ppo:sample=true"])
def test_a_seed_fixes_an_agents_choices(spec):
    env, seen = first_observation()
    choices = [[agent.act(seen) for _ in range(60)] for agent in (glt_env.make_agent(spec, env, s) for s in (1, 1, 2))]
    assert choices[0] == choices[1] != choices[2]


@pytest.mark.parametrize("spec", ["random", "SAMPLED"])
def test_cards_are_drawn_with_their_probabilities(spec, small_run):
    env, seen = first_observation()
    agent = glt_env.make_agent(f"{small_run}:sample=true" if spec == "SAMPLED" else spec, env, seed=0)
    many = [np.tile(seen[key], (8000, 1)) for key in ("observation", "action_mask")]
    expected = agent.probabilities(*many)[0] if spec == "SAMPLED" else seen["action_mask"] / seen["action_mask"].sum()
    assert np.bincount(agent.act_batch(*many), minlength=27) / 8000 == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("spec", [*glt_env.AGENT_NAMES, first_legal])
def test_an_agent_refuses_what_it_cannot_play(spec):
    env, seen = first_observation()
    agent = glt_env.make_agent(spec, env)
    for observation, words in [
        (env.observe("player_1"), "no legal card"),
        (first_observation(num_players=4)[1], "observations at this table"),
        (seen["observation"], "a dict"),
    ]:
        with pytest.raises(ValueError, match=words):
            agent.act(observation)


@pytest.mark.parametrize("spec", ["heuristic", "pimc", "ismcts", "expert"])
def test_random_bytes_are_no_position(spec):
    env, seen = first_observation()
    agent, random = glt_env.make_agent(spec, env), np.random.default_rng(0)
    for density in np.linspace(0, 1, 50):
        with pytest.raises(ValueError, match="observation"):
            agent.act(seen | {"observation": random.random(seen["observation"].shape) < density})


@pytest.mark.parametrize(
    ("spec", "place"),
    [
        (first_legal, 0),
        (NthLegal(None), -1),
        (NthLegal, -1),
        (f"py:{__name__}:first_legal", 0),
        (f"py:{__name__}:NthLegal:place=1", 1),
    ],
)
def test_your_own_agent_works_in_any_form(spec, place):
    env, seen = first_observation()
    assert glt_env.make_agent(spec, env).act(seen) == np.flatnonzero(seen["action_mask"])[place]
    assert glt_env.evaluate(spec if place != 1 else first_legal, games=2).games == 2


@pytest.mark.parametrize("card", [None, 1.0, -1, 27, "R7", True])
def test_your_own_agents_bad_card_is_never_repaired(card):
    with pytest.raises(glt_env.IllegalActionError, match="<lambda> chose"):
        glt_env.evaluate(lambda observation: card, games=2, on_illegal="forfeit")


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("heuristc", "Did you mean 'heuristic'"),
        ("", "neither the name of an agent"),
        ("pimc:world=3", "Did you mean 'worlds'"),
        ("pimc:256", "option=value"),
        ("pimc:worlds=0", "worlds must be a whole number from 1"),
        ("random:size=1", "it has none"),
        ("py:math:sin:seed=1", "seed is not an option"),
        ("ppo:sample=maybe", "sample must be one of"),
        ("expert:policy=heuristic", "on top of a policy"),
        ("py:no_such_module:bot", "No module named"),
        ("py:math:bot", "no attribute"),
        ("py:math:pi", "an agent is"),
        ("py:bots", "py:module:name"),
        (7, "an agent is"),
    ],
)
def test_a_bad_spec_is_explained(spec, words):
    with pytest.raises(ValueError, match=words):
        glt_env.make_agent(spec, glt_env.env())


def test_a_variant_with_no_shipped_policy_gives_the_command_that_trains_one():
    flags = "--game greem --num-players 3 --reveal-trump --tie-rule longest_suit"
    with pytest.raises(ValueError, match=f"python -m training.selfplay {flags}$"):
        glt_env.make_agent("ppo", glt_env.env("greem", 3, reveal_trump=True, tie_rule="longest_suit"))


def test_a_name_comes_before_a_folder_and_a_path_may_look_like_options(small_run, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("random", "sweep:lr=0.1"):
        shutil.copytree(small_run, name)
    assert not isinstance(glt_env.make_agent("random", glt_env.env()), glt_env.Policy)
    assert not glt_env.make_agent("sweep:lr=0.1", glt_env.env()).sample
    assert glt_env.make_agent("sweep:lr=0.1:sample=true", glt_env.env()).sample


class Uniform(glt_env.Policy):
    def logits(self, observations, masks):
        return np.zeros(masks.shape)


def test_a_policy_class_of_your_own_stays_a_policy():
    env, seen = first_observation()
    assert glt_env.make_agent(f"py:{__name__}:Uniform:sample=true", env).sample
    assert seen["action_mask"][glt_env.make_agent("expert", env, policy=Uniform, worlds=1).act(seen)]
