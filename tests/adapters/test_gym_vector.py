import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import glt_env
from glt_env.adapters.registration import IDS
from tests.adapters.players import Cheat, highest_card, lowest_card
from tests.tables import every_table

GAMES = 4


def random_cards(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


def assert_same_play(native, single, steps, mistakes=0.0, new_opponents=(), **reset):
    """Returns how many games finished."""
    rng, finished = np.random.default_rng(0), 0
    ours, theirs = native.reset(**reset), single.reset(**reset)
    assert data_equivalence(ours, theirs)
    for step in range(steps):
        if step in dict(new_opponents):
            native.set_opponent(new_opponents[step])
            single.call("set_opponent", new_opponents[step])
        masks = ours[0]["action_mask"]
        cards = np.where(rng.random(len(masks)) < mistakes, masks.argmin(axis=1), random_cards(masks, rng))
        ours, theirs = native.step(cards), single.step(cards)
        assert data_equivalence(ours, theirs)
        finished += (ours[2] | ours[3]).sum()
    return finished


def pair(options, mode="sync", vector_kwargs=None, games=GAMES):
    name = IDS[options.get("game", "glt")][0]
    return gymnasium.make_vec(name, games, **options), gymnasium.make_vec(name, games, mode, vector_kwargs, **options)


def test_make_vec_gives_the_native_environment():
    native, single = pair({})
    assert isinstance(native, glt_env.GymVectorEnv)
    assert native.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert (native.observation_space, native.action_space) == (single.observation_space, single.action_space)
    observation, _ = native.reset(seed=0)
    assert observation in native.observation_space
    single.reset(seed=0)
    assert np.array_equal(native.action_masks(), single.call("action_masks"))
    assert np.array_equal(native.state(), single.call("state"))


@every_table
def test_it_plays_as_single_environments_do(options):
    """The single environments' heuristic sees observations alone, so this also shows that the engine's never peeks."""
    assert assert_same_play(*pair(options | {"num_hands": 2}), steps=60, seed=7) >= 2 * GAMES


@pytest.mark.parametrize(
    "options",
    [
        {"opponent": highest_card, "reward": "points"},
        {"opponent": [lowest_card, "heuristic"], "reward": "win"},
        {"opponent": ["heuristic", highest_card, lowest_card], "game": "greem", "seat": 3},
        {"opponent": highest_card, "num_players": 2},
        {"opponent": ["ppo", highest_card], "features": False},
        {"opponent": ["heuristic", highest_card], "suits": (3, 4, 5), "sweeps": False, "lead_trump": True},
    ],
)
def test_it_does_so_with_other_opponents_and_with_forfeits(options):
    assert assert_same_play(*pair(options | {"num_hands": 2}), steps=80, mistakes=0.02, seed=1) >= 2 * GAMES


def test_it_does_so_from_chosen_starts_and_in_later_resets():
    native, single = pair({"num_hands": 2})
    start = {"deals": [range(27), range(26, -1, -1)], "dealer": 0}
    assert assert_same_play(native, single, steps=25, seed=[5, 5, 9, 2**64 - 1], options=start) == GAMES
    assert assert_same_play(native, single, steps=25) == GAMES


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_it_plays_as_worker_processes_do(context):
    native, workers = pair({"num_hands": 1}, "async", {"context": context}, games=2)
    try:
        assert assert_same_play(native, workers, steps=20, seed=3) == 4
    finally:
        workers.close()


def test_a_seed_fixes_random_opponents():
    first, second = (gymnasium.make_vec("Greem-v0", GAMES, opponent="random") for _ in range(2))
    assert assert_same_play(first, second, steps=25, seed=0) == 2 * GAMES


def test_episode_statistics_add_up_to_the_scores():
    envs = RecordEpisodeStatistics(gymnasium.make_vec("GoodLittleTricks-v0", GAMES, reward="points"))
    observation, _ = envs.reset(seed=0)
    for _ in range(6 * 9):
        observation, _, over, _, infos = envs.step(observation["action_mask"].argmax(axis=1))
    assert over.all()
    assert np.array_equal(infos["episode"]["r"], -infos["score"])


def test_what_a_step_returns_is_the_callers_to_keep():
    envs = gymnasium.make_vec("Greem-v0", GAMES)
    observation, infos = envs.reset(seed=0)
    kept = observation["observation"].copy()
    infos["seat"][:] = 0
    envs.step(observation["action_mask"].argmax(axis=1))
    assert np.array_equal(observation["observation"], kept)


def test_a_refused_step_changes_no_game():
    envs = glt_env.GymVectorEnv(GAMES, on_illegal="raise")
    masks = envs.reset(seed=0)[0]["action_mask"]
    before, cards = envs.state(), masks.argmax(axis=1)
    cards[2] = masks[2].argmin()
    with pytest.raises(glt_env.IllegalActionError, match="In game 2"):
        envs.step(cards)
    with pytest.raises(ValueError, match="4 integers"):
        envs.step(cards[:2])
    assert np.array_equal(envs.state(), before)


def test_an_opponents_illegal_card_raises():
    envs = glt_env.GymVectorEnv(GAMES, seat=0, opponent=Cheat(glt_env.env()))
    cards = envs.reset(seed=0)[0]["action_mask"].argmax(axis=1)
    with pytest.raises(glt_env.IllegalActionError, match=r"opponent 'Cheat'.*In game 0"):
        envs.step(cards)
    with pytest.raises(RuntimeError, match="an opponent failed"):
        envs.step(cards)


def test_what_it_lacks_points_to_the_sync_environment():
    with pytest.raises(ValueError, match='vectorization_mode="sync"'):
        gymnasium.make_vec("Greem-v0", GAMES, render_mode="rgb_array")
    with pytest.raises(ValueError, match='vectorization_mode="sync"'):
        glt_env.GymVectorEnv(GAMES).reset(options={"reset_mask": np.ones(GAMES, bool)})


@pytest.mark.parametrize("limit", [1, 4, 9, -1])
def test_a_time_limit_truncates_as_gymnasiums_wrapper_does(limit):
    native, single = pair({"num_hands": 1, "max_episode_steps": limit})
    assert assert_same_play(native, single, steps=30, mistakes=0.05, seed=0) >= 3 * GAMES


def test_each_game_keeps_its_opponents_until_it_restarts():
    """Forfeits make the games end at different times."""
    changes = {3: highest_card, 5: ["heuristic", lowest_card], 20: "heuristic"}
    assert assert_same_play(*pair({"num_hands": 1}), steps=40, mistakes=0.1, new_opponents=changes, seed=0) > 3 * GAMES


@pytest.mark.parametrize("name", ["random", "heuristic", "ppo"])
def test_our_agents_play_on_past_the_end_of_a_game(name):
    envs = gymnasium.make_vec("Greem-v0", GAMES, on_illegal="raise")
    agent, (seen, _), finished = glt_env.make_agent(name, envs), envs.reset(seed=0), 0
    for _ in range(22):
        seen, _, terminated, _, _ = envs.step(agent.act_batch(seen["observation"], seen["action_mask"]))
        finished += terminated.sum()
    assert finished == 2 * GAMES


def test_an_unpickled_environment_has_its_games_options(monkeypatch):
    pickled = pickle.dumps(glt_env.GymVectorEnv(1, "hearts"))
    monkeypatch.delattr(glt_env.TableEnv, "pass_to")  # as in a process that has not met the game
    assert pickle.loads(pickled).pass_to == glt_env.game_options(game="hearts")["pass_to"]
