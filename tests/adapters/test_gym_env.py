import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import glt_env
from glt_env.adapters.registration import IDS
from glt_env.games.registry import BUILT_IN_NAMES
from tests.adapters.players import Cheat, highest_card, lowest_card
from tests.tables import every_table


def make(options, **more):
    return gymnasium.make(IDS[options["game"]][0], **options, **more)


def episode(env, **reset):
    """Everything that the environment returns while the learner plays its lowest cards."""
    results = [env.reset(**reset)]
    while results[-1][0]["action_mask"].any():
        results.append(env.step(lowest_card(results[-1][0])))
    return results


def test_every_game_has_ids():
    assert list(IDS) == list(BUILT_IN_NAMES)
    assert gymnasium.make("GoodLittleTricks-v0").unwrapped.game == "glt"
    assert gymnasium.make("Greem-v0").unwrapped.game == "greem"


def test_an_id_imports_the_package_and_loads_nothing_heavy():
    code = (
        "import sys, gymnasium, glt_env; gymnasium.spec('Greem-v0');"
        "assert not {'numba', 'torch', 'pyspiel'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
    code = "import gymnasium; assert gymnasium.make('glt_env:Greem-v0').action_space.n == 52"
    subprocess.run([sys.executable, "-c", code], check=True)


@every_table
@pytest.mark.filterwarnings("error")
def test_check_env(options):
    check_env(make(options, opponent="random").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", ["GoodLittleTricks-v0", "Greem-v0"])
def test_check_env_with_the_defaults_and_every_render_mode(name):
    check_env(gymnasium.make(name).unwrapped)


def test_rendering_is_that_of_the_aec_environment():
    env, aec = gymnasium.make("GoodLittleTricks-v0", seat=0, render_mode="ansi"), glt_env.env(render_mode="ansi")
    env.reset(seed=3)
    aec.reset(seed=3)
    assert env.render() == aec.render()
    assert env.metadata == aec.metadata


@every_table
@pytest.mark.parametrize("reward", ["margin", "points", "win"])
def test_the_learner_gets_what_its_seat_gets_in_the_aec_game(options, reward):
    options = options | {"reward": reward, "num_hands": 3}
    env, aec = make(options, opponent=highest_card), glt_env.env(**options)
    for seed in range(2):
        results = episode(env, seed=seed)
        learner, expected = f"player_{results[0][1]['seat']}", []
        aec.reset(seed=seed)
        for agent in aec.agent_iter():
            observation, paid, over, _, info = aec.last()
            if agent == learner:
                expected.append((observation, paid, over, False, info | {"seat": results[0][1]["seat"]}))
            aec.step(None if over else (lowest_card if agent == learner else highest_card)(observation))
        assert data_equivalence(results[0][0], expected[0][0])
        assert data_equivalence(results[1:], expected[1:], exact=True)


def test_a_reward_paid_on_an_opponents_turn_reaches_the_learner():
    env, checked = gymnasium.make("Greem-v0", reward="points"), 0
    for seed in range(12):
        *_, (last_turn, *_), (_, reward, over, _, info) = episode(env, seed=seed)
        trick = last_turn["observation"][env.unwrapped.observation_fields["played_in"].slice].reshape(10, 52)[-1]
        if trick.sum() < 3 and info["score"]:  # an opponent played the last card
            assert (reward, over) == (pytest.approx(info["score"]), True)
            checked += 1
    assert checked


def test_a_seat_is_fixed_or_drawn_evenly():
    fixed, drawn = (gymnasium.make("Greem-v0", seat=seat) for seat in (2, None))
    assert {fixed.reset(seed=seed)[1]["seat"] for seed in range(10)} == {2}
    drawn.reset(seed=0)
    assert np.bincount([drawn.reset()[1]["seat"] for _ in range(400)], minlength=4).min() > 70


def test_listed_opponents_sit_clockwise_from_the_learner():
    hands = {}

    def spy(place):
        def play(observation):
            hands.setdefault(place, set(np.flatnonzero(observation["observation"][field])))
            return lowest_card(observation)

        return play

    env = gymnasium.make("GoodLittleTricks-v0", seat=1, opponent=[spy("left"), spy("right")])
    field = env.unwrapped.observation_fields["hand"].slice
    episode(env, options={"deals": [range(27)]})
    assert hands == {"left": set(range(18, 27)), "right": set(range(9))}


def test_a_seed_fixes_the_opponents_too_and_later_episodes():
    agent = glt_env.make_agent("random", glt_env.env())
    first, second = (gymnasium.make("GoodLittleTricks-v0", opponent=agent) for _ in range(2))
    assert data_equivalence(episode(first, seed=2**64 - 1), episode(second, seed=np.uint64(2**64 - 1)))
    assert data_equivalence(episode(first), episode(second))
    assert not data_equivalence(episode(first, seed=1), episode(second, seed=2))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_game_and_the_opponents_streams(duplicate):
    env = glt_env.GymEnv(opponent="random")
    observation, _ = env.reset(seed=0)
    twin = duplicate(env)
    while observation["action_mask"].any():
        assert np.array_equal(env.action_masks(), observation["action_mask"])
        results = [each.step(lowest_card(observation)) for each in (env, twin)]
        assert data_equivalence(*results)
        observation = results[0][0]


def test_an_illegal_card_forfeits_by_default():
    env = gymnasium.make("GoodLittleTricks-v0")
    observation, _ = env.reset(seed=0)
    observation, *flags, _ = env.step(observation["action_mask"].argmin())
    assert flags == [-27 * 6 - 1, True, False]
    assert not observation["action_mask"].any()
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


def test_an_illegal_card_can_raise_and_change_nothing():
    env = glt_env.GymEnv(on_illegal="raise")
    observation, _ = env.reset(seed=0)
    before = env.state()
    with pytest.raises(glt_env.IllegalActionError, match="Legal cards"):
        env.step(observation["action_mask"].argmin())
    assert np.array_equal(env.state(), before)


def test_an_opponents_illegal_card_raises_and_pays_nothing():
    env = glt_env.GymEnv(seat=0, opponent=Cheat(glt_env.env()))
    observation, _ = env.reset(seed=0)
    with pytest.raises(glt_env.IllegalActionError, match="opponent 'Cheat'"):
        env.step(lowest_card(observation))
    with pytest.raises(RuntimeError, match="an opponent failed"):
        env.step(0)


@pytest.mark.parametrize("kind", ["GymEnv", "GymVectorEnv"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seat": 3}, "seat must be a whole number from 0 to 2"),
        ({"opponent": ["random"]}, "2 other seats"),
        ({"opponent": "heurstic"}, "Did you mean 'heuristic'"),
        ({"num_player": 4}, "num_players"),
    ],
)
def test_bad_options_name_their_cause(kind, options, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(glt_env, kind)(**options)


def test_a_step_needs_a_reset():
    with pytest.raises(RuntimeError, match="reset"):
        glt_env.GymEnv().step(0)


def test_a_new_opponent_plays_from_the_next_episode_on():
    env, low, high = (glt_env.GymEnv(opponent=each, num_hands=1) for each in (lowest_card, lowest_card, highest_card))
    observation, _ = env.reset(seed=0)
    env.set_opponent(highest_card)
    for expected in episode(low, seed=0)[1:]:
        result = env.step(lowest_card(observation))
        assert data_equivalence(result, expected)
        observation = result[0]
    high.reset(seed=0)
    assert data_equivalence(episode(env), episode(high))


def test_the_seed_fixes_a_new_opponent_and_a_bad_one_changes_nothing():
    first, second = glt_env.GymEnv(num_hands=1), glt_env.GymEnv(num_hands=1)
    for env in (first, second):
        env.reset(seed=0)
        env.set_opponent("random")
    with pytest.raises(ValueError, match="Did you mean"):
        second.set_opponent("randon")
    assert data_equivalence(episode(first), episode(second))
