"""What every built-in agent does: legal cards, seeds, probabilities, and the inputs that it takes or refuses."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glt_env
from tests.agents.helpers import (
    QUICK_SPECS,
    SHIPPED,
    Uniform,
    first_legal,
    first_observation,
    positions,
    shipped_tables,
)
from tests.tables import TABLES, every_table, table_id

SMALL_POLICY = Path(__file__).parents[1] / "data" / "run-v1"
SMALL_DECKS = [
    {"num_players": 3, "suits": (2, 3, 4)},
    {"num_players": 2, "suits": (3, 4, 5), "sweeps": False},
    {"num_players": 4, "suits": (2, 3, 5), "lead_trump": True},
    {"num_players": 5, "suits": (2, 3)},
]


def play_legally(spec, options, **agent_options):
    agent = glt_env.make_agent(spec, glt_env.env(**options), seed=0, **agent_options)  # it is never dealt
    batch = glt_env.batch_env(2, num_hands=2, autoreset=False, **options)
    step = batch.reset(seed=0)
    while not step.done.all():
        cards = agent.act_batch(step.observation, step.action_mask)
        assert step.action_mask[range(2), cards].all()
        step = batch.step(cards)


@pytest.mark.parametrize("options", [*TABLES, *SMALL_DECKS], ids=table_id)
def test_every_agent_plays_legal_cards_from_observations_alone(options):
    for spec in ["random", "heuristic", "pimc:worlds=2", "ismcts:simulations=8"]:
        play_legally(spec, options)
    if options in SMALL_DECKS:
        play_legally("expert:worlds=2", options, policy=Uniform)


@shipped_tables
@pytest.mark.parametrize("spec", ["ppo", "ppo:sample=true", "expert:worlds=2"])
def test_the_shipped_policies_play_legal_cards(spec, options):
    play_legally(spec, options)


@every_table
def test_the_heuristic_beats_random_play_by_over_a_point(options):
    floor = 0.5 if options.get("tie_rule") == "longest_suit" else 1  # whose points are on a narrower scale
    assert glt_env.evaluate("heuristic", "random", games=1500, **options).margin_ci[0] > floor


@shipped_tables
def test_each_shipped_policy_keeps_its_strength(options):
    floors = [7, 4.5, 2.5, 1.9, 4, 2.6]
    summary = glt_env.evaluate("ppo", "heuristic", games=1000, num_hands=1, **options)
    assert summary.margin_ci[0] > floors[SHIPPED.index(options)]
    path = glt_env.PolicyFile.shipped(**options).path
    assert path.stat().st_size <= 2_000_000
    assert path.with_suffix(".toml").is_file()


@pytest.mark.parametrize(("players", "checksum"), [(2, "4d058931a4bc6cf4"), (3, "8d008ec0ef03467d")])
def test_ppo_v2_keeps_its_weights_and_beats_ppo(players, checksum):
    file = glt_env.PolicyFile.shipped("ppo-v2", num_players=players)
    assert file.sha256.startswith(checksum)
    assert file.path.stat().st_size <= 3_000_000
    assert glt_env.newest_policy(glt_env.env(num_players=players)) == "ppo-v2"
    assert glt_env.evaluate("ppo-v2", "ppo", games=3000, num_hands=1, num_players=players).margin_ci[0] > 0


@pytest.mark.parametrize(
    ("game", "checksum", "floor"),
    [
        ("hearts", "bbdcf4a0b3f4", 3),
        ("oh_hell", "0253d9894549", 1),
        ("spades", "cebe96fd992a", 25),
        ("euchre", "2bf822a8adab", 0.1),
        ("skat", "fc156c60d327", 10),
        ("bridge", "0b59fd1feb53", 100),
    ],
)
def test_the_well_known_games_policies_keep_their_weights_and_their_strength(game, checksum, floor):
    file = glt_env.PolicyFile.shipped(game=game)
    assert file.sha256.startswith(checksum)
    assert file.path.stat().st_size <= 3_000_000
    assert file.path.with_suffix(".toml").is_file()
    assert glt_env.evaluate("ppo", "heuristic", games=150, game=game).margin_ci[0] > floor


@pytest.mark.parametrize(
    ("options", "checksum", "games"),
    [
        ({"game": "hearts", "num_hands": 1}, "87890036e45f", 2000),
        ({"game": "oh_hell", "num_hands": 1}, "e6e82e880b59", 2000),
        ({"game": "spades", "num_hands": 1}, "a7eddddbbdd6", 1000),
        ({"game": "spades", "play_to": 500}, "c7142e115e7d", 50),
    ],
    ids=["hearts", "oh_hell", "spades", "spades to 500"],
)
def test_the_well_known_games_ppo_v2_keeps_its_weights_and_beats_ppo(options, checksum, games):
    assert glt_env.PolicyFile.shipped("ppo-v2", **options).sha256.startswith(checksum)
    assert glt_env.evaluate("ppo-v2", "ppo", games=games, **options).margin_ci[0] > 0


@pytest.mark.parametrize("spec", ["ppo-v2", "expert:policy=ppo,worlds=32"])
def test_thirteen_spades_are_bid_as_thirteen_tricks(spec):
    env = glt_env.env("spades")
    seen = glt_env.observation_of("AKQJT98765432...", [], seat=0, game="spades")
    assert env.action_names[glt_env.make_agent(spec, env, seed=0).act(seen)] in ("bid 12", "bid 13")


def test_the_oh_hell_heuristic_leads_its_best_trump_when_it_needs_every_trick():
    options = {"game": "oh_hell", "hand_size": 2}
    seen = glt_env.observation_of("KS 3S", ["bid 2", "bid 0", "bid 0", "bid 1"], seat=0, shown="2S", **options)
    env = glt_env.env(**options)
    assert env.action_names[glt_env.make_agent("heuristic", env).act(seen)] == "KS"


@pytest.mark.parametrize("game", ["skat", "bridge"])
def test_an_expert_that_peeks_values_the_cards_double_dummy(game):
    record = next(glt_env.match(["ppo"] * glt_env.env(game).num_players, 1, game=game, num_hands=1).records())
    judges = ["expert:peek=true,worlds=1", "pimc:exact=true,peek=true"]
    expert, exact = (glt_env.analyse(record, judge, players=[0], searches=2).decisions for judge in judges)
    assert [decision.values for decision in expert if decision.phase == "play"] == [
        decision.values for decision in exact
    ]


def test_a_table_without_ppo_v2_says_so_and_keeps_ppo():
    env = glt_env.env(num_players=4)
    assert glt_env.newest_policy(env) == "ppo"
    with pytest.raises(glt_env.NoPolicyError, match="No ppo-v2 is shipped for Good Little Tricks with 4 players"):
        glt_env.make_agent("ppo-v2", env)
    with pytest.raises(ValueError, match="name must be one of 'ppo', 'ppo-v1', 'ppo-v2', not 'expert'"):
        glt_env.PolicyFile.shipped("expert")


@pytest.mark.parametrize("spec", ["random", "pimc:worlds=1", "ismcts:simulations=5", "ppo:sample=true"])
def test_a_seed_fixes_an_agents_choices(spec):
    env, seen = first_observation()
    choices = [[agent.act(seen) for _ in range(60)] for agent in (glt_env.make_agent(spec, env, s) for s in (1, 1, 2))]
    assert choices[0] == choices[1] != choices[2]


@pytest.mark.parametrize("spec", ["random", "heuristic", "ppo", "ppo:sample=true", f"{SMALL_POLICY}:sample=true"])
def test_cards_are_drawn_with_the_agents_action_probabilities(spec):
    env, seen = first_observation()
    agent = glt_env.make_agent(spec, env, seed=0)
    many = [np.tile(seen[key], (8000, 1)) for key in ("observation", "action_mask")]
    expected = agent.action_probabilities(many[0][:1], many[1][:1])[0]
    assert np.bincount(agent.act_batch(*many), minlength=27) / 8000 == pytest.approx(expected, abs=0.02)
    assert (expected.max() == 1) == (spec in ("heuristic", "ppo"))
    if spec == "random":
        assert expected == pytest.approx(seen["action_mask"] / seen["action_mask"].sum())
    if spec.endswith("sample=true"):
        assert (expected == agent.probabilities(many[0][:1], many[1][:1])[0]).all()


@pytest.mark.parametrize("spec", [*QUICK_SPECS, "resolve", first_legal])
def test_an_agent_refuses_what_it_cannot_play(spec):
    env, seen = first_observation()
    agent = glt_env.make_agent(spec, env)
    for observation, words in [
        (env.observe("player_1"), "no legal card"),
        (first_observation(num_players=4)[1], "observations"),
        (seen["observation"], "a dict"),
        (seen | {"observation": seen["observation"] * 0.999}, "observations"),
        (seen | {"action_mask": seen["action_mask"] * 2}, "masks"),
    ]:
        with pytest.raises(ValueError, match=words):
            agent.act(observation)
    waiting = env.observe("player_1")
    with pytest.raises(ValueError, match="no legal card"):
        agent.act_batch(waiting["observation"][None], waiting["action_mask"][None])


@pytest.mark.parametrize("spec", ["heuristic", "pimc", "ismcts", "expert"])
def test_random_bytes_are_no_position(spec):
    env, seen = first_observation()
    agent, random = glt_env.make_agent(spec, env), np.random.default_rng(0)
    for density in np.linspace(0, 1, 50):
        with pytest.raises(ValueError, match="observation"):
            agent.act(seen | {"observation": random.random(seen["observation"].shape) < density})


def disguise(array, dtype, layout):
    array = array.astype(dtype)
    if layout == "fortran":
        return np.asfortranarray(array)
    if layout == "strided":
        return np.repeat(array, 2, axis=1)[:, ::2]
    if layout == "reversed":
        return array[::-1].copy()[::-1]
    if layout == "read-only":
        return np.frombuffer(array.tobytes(), dtype).reshape(array.shape)
    if layout == "unaligned":
        return np.frombuffer(bytearray(b"\0" + array.tobytes()), dtype, offset=1).reshape(array.shape)
    return array.tolist() if layout == "list" and len(array) else array


DISGUISES = st.tuples(
    st.sampled_from(["?", "i1", "u1", ">i2", "i4", "u8", "f2", "f4", ">f8"]),
    st.sampled_from(["plain", "fortran", "strided", "reversed", "read-only", "unaligned", "list"]),
)
quick_examples = settings(derandomize=True, max_examples=25, deadline=None, database=None)


@pytest.mark.parametrize("spec", QUICK_SPECS)
@quick_examples
@given(st.lists(st.integers(0, 26), max_size=4), DISGUISES, DISGUISES)
def test_an_arrays_type_and_layout_change_nothing(spec, rows, of_observations, of_masks):
    observations, masks = (array[rows] for array in positions(1))
    agent = glt_env.make_agent(spec, glt_env.env())
    for method in ("act_batch", "action_probabilities", "probabilities", "logits", "action_values"):
        if hasattr(agent, method):
            agent.reseed(0)
            expected = getattr(agent, method)(observations, masks)
            agent.reseed(0)
            found = getattr(agent, method)(disguise(observations, *of_observations), disguise(masks, *of_masks))
            np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("spec", QUICK_SPECS)
@quick_examples
@given(st.data())
def test_any_arrays_get_legal_cards_or_a_value_error(spec, data):
    arrays = [array[:3] for array in positions(3)]
    which = data.draw(st.integers(0, 1))
    change = data.draw(st.sampled_from(["value", "shape", "type"]))
    if change == "value":
        value = np.array(data.draw(st.sampled_from([0, 1, np.int8(-1), np.int8(2), 256, 0.5, np.nan, np.inf])))
        arrays[which] = arrays[which].astype(value.dtype)
        arrays[which].flat[data.draw(st.integers(0, arrays[which].size - 1))] = value
    elif change == "shape":
        arrays[which] = np.resize(arrays[which], data.draw(st.lists(st.sampled_from([0, 1, 3, 27]), max_size=3)))
    else:
        arrays[which] = arrays[which].astype(data.draw(st.sampled_from(["U1", "O", "c8", "m8[s]"])))
    try:
        cards = glt_env.make_agent(spec, glt_env.env()).act_batch(*arrays)
    except ValueError:
        return
    assert np.isin(arrays[1], (0, 1)).all()
    assert arrays[1][range(3), cards].all()


@pytest.mark.parametrize("spec", [*QUICK_SPECS, "ppo:sample=true"])
@pytest.mark.parametrize("game", ["glt", "greem"])
def test_observations_without_features_get_the_same_cards(spec, game):
    full, lean = positions(1, game=game), positions(1, game=game, features=False)
    assert lean[0].shape[1] < full[0].shape[1]
    expected = glt_env.make_agent(spec, glt_env.env(game), seed=0).act_batch(*full)
    for features in (True, False):
        assert (glt_env.make_agent(spec, glt_env.env(game, features=features), 0).act_batch(*lean) == expected).all()


@pytest.mark.parametrize("spec", [*QUICK_SPECS, first_legal])
def test_an_agent_drives_the_vector_environment_past_the_end_of_a_game(spec):
    envs = gymnasium.make_vec("GoodLittleTricks-v0", 2, num_hands=1)
    agent, (seen, _), finished = glt_env.make_agent(spec, envs), envs.reset(seed=0), 0
    for _ in range(11):
        seen, _, terminated, _, _ = envs.step(agent.act_batch(seen["observation"], seen["action_mask"]))
        finished += terminated.sum()
    assert finished == 2


@pytest.mark.parametrize("spec", QUICK_SPECS)
def test_an_agent_plays_games_of_any_length_and_survives_pickling(spec):
    agent = glt_env.make_agent(spec, glt_env.env(num_hands=1), seed=0)
    copy, seen = pickle.loads(pickle.dumps(agent)), first_observation(num_hands=100)[1]
    assert agent.act(seen) == copy.act(seen)
    assert repr(agent) == f"<{spec} for Good Little Tricks with 3 players>"


@pytest.mark.parametrize(
    ("spec", "option", "good", "bad"),
    [
        ("pimc", "worlds", 3, -1),
        ("ismcts", "simulations", 3, 10**9),
        ("expert", "worlds", 3, 2.5),
        ("ppo", "sample", True, "no"),
    ],
)
def test_an_option_assigned_later_is_checked_and_takes_effect(spec, option, good, bad):
    env, arrays = glt_env.env(), positions(2)
    agent = glt_env.make_agent(spec, env, seed=0)
    with pytest.raises(ValueError, match=f"{option} must be"):
        setattr(agent, option, bad)
    setattr(agent, option, good)
    assert (agent.act_batch(*arrays) == glt_env.make_agent(spec, env, 0, **{option: good}).act_batch(*arrays)).all()


@pytest.mark.parametrize("option", ["policy", "opponents"])
def test_the_experts_models_cannot_be_replaced(option):
    with pytest.raises(AttributeError):
        setattr(glt_env.make_agent("expert", glt_env.env()), option, "heuristic")
