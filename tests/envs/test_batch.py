"""A batch is its single games, stepped together."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import glt_env
from tests.oracle.lockstep import is_over, legal, play_on, random_actions, snapshot, started
from tests.tables import every_table_and_house_rule


def assert_shows(batch, step, envs):
    states = batch.state()
    for index, env in enumerate(envs):
        seen = env.last()[0]
        assert f"player_{step.player[index]}" == env.agent_selection
        assert step.observation[index].tobytes() == seen["observation"].tobytes()
        assert step.action_mask[index].tobytes() == seen["action_mask"].tobytes()
        assert states[index].tobytes() == env.state().tobytes()


def story(batch, moves):
    """Every step of playing the lowest legal cards."""
    steps = [batch.current()]
    for _ in range(moves):
        steps.append(copy.deepcopy(batch.step(steps[-1].action_mask.argmax(axis=1))))
    return [vars(step) for step in steps[1:]]


def totals(env):
    return np.array([info["score"] for info in env.infos.values()])


@every_table_and_house_rule
@pytest.mark.parametrize(
    ("reward", "autoreset", "copies", "on_illegal"),
    [("margin", True, True, "raise"), ("points", False, False, "raise"), ("win", True, False, "forfeit")],
)
def test_a_batch_equals_its_single_games(options, reward, autoreset, copies, on_illegal):
    options = {**options, "num_hands": 2, "reward": reward, "on_illegal": on_illegal}
    batch, rng = glt_env.batch_env(4, **options, autoreset=autoreset, copy=copies), np.random.default_rng(0)
    step, envs = batch.reset(seed=10), [started(options, 10 + index) for index in range(4)]
    moves, games_ended = [0] * 4, 0
    for _ in range(5 * batch.steps_per_hand):
        assert_shows(batch, step, envs)
        cards, active = random_actions(step.action_mask, rng), rng.random(4) < 0.8
        forfeits = (rng.random(4) < 0.01) & (on_illegal == "forfeit")
        cards = np.where(forfeits, step.action_mask.argmin(axis=1), cards)
        step = batch.step(np.where(active, cards, -1), active=active)
        for index, env in enumerate(envs):
            rewards, before, hand_done = [0] * env.num_players, totals(env), False
            if active[index] and not is_over(env):
                env.step(cards[index])
                moves[index] += 1
                rewards = list(env.rewards.values())
                hand_done = not forfeits[index] and moves[index] % env.steps_per_hand == 0
            assert (step.done[index], step.hand_done[index]) == (is_over(env), hand_done)
            assert abs(step.rewards[index] - rewards).max() < 1e-5
            assert abs(step.hand_scores[index] - (totals(env) - before)).max() < 1e-9
            games_ended += is_over(env)
            if is_over(env) and autoreset:
                env.reset()
                moves[index] = 0
    assert games_ended >= 4


@every_table_and_house_rule
def test_each_game_can_have_its_own_seed_and_start(options):
    options = {**options, "num_hands": 2}
    batch = glt_env.batch_env(3, **options)
    deal = list(range(len(batch.card_names)))
    seeds, starts = [2**64 - 1, 0, 77], [{"deals": [deal, deal[::-1]]}, None, {"deals": [deal], "dealer": 0}]
    step = batch.reset(seed=seeds, options=starts)
    envs = [started(options, seed, start) for seed, start in zip(seeds, starts, strict=True)]
    twin = batch[[2, 0]]
    for _ in range(3 * batch.steps_per_hand):
        cards = [play_on(env, 1)[0] for env in envs]
        step, twin_step = batch.step(cards), twin.step([cards[2], cards[0]])
        for env in filter(is_over, envs):
            env.reset()
        assert_shows(batch, step, envs)
        assert_shows(twin, twin_step, [envs[2], envs[0]])


def test_one_start_serves_every_game_and_an_unseeded_reset_moves_each_on():
    batch, start = glt_env.batch_env(3), {"deals": [list(range(27))], "dealer": 1}
    envs = [started({}, 5 + index, start) for index in range(3)]
    assert_shows(batch, batch.reset(seed=np.array([5, 6, 7]), options=start), envs)
    for env in envs:
        env.reset()
    assert_shows(batch, batch.reset(), envs)


@every_table_and_house_rule
def test_shapes_spaces_fields_and_options_are_those_of_the_single_game(options):
    env, batch = glt_env.env(**options), glt_env.batch_env(5, **options)
    for name in [
        "options",
        *env.options,
        "card_names",
        "card_suits",
        "observation_fields",
        "state_fields",
        "state_space",
    ]:
        assert getattr(batch, name) == getattr(env, name)
    assert batch.options == {name: getattr(batch, name) for name in batch.options}
    assert (batch.observation_space, batch.action_space) == (
        env.observation_space("player_0"),
        env.action_space("player_0"),
    )
    assert batch.observation_version == env.observation_version == 1
    assert len(batch) == batch.num_games == 5
    assert {name: (array.shape, array.dtype) for name, array in vars(batch.reset()).items()} == {
        "observation": ((5, *batch.observation_space["observation"].shape), np.int8),
        "action_mask": ((5, batch.action_space.n), np.int8),
        "player": ((5,), np.int64),
        "rewards": ((5, batch.num_players), np.float32),
        "done": ((5,), bool),
        "hand_done": ((5,), bool),
        "hand_scores": ((5, batch.num_players), np.float64),
        "moves": ((5,), np.int64),
    }


@every_table_and_house_rule
def test_observe_shows_any_seat(options):
    batch, players = glt_env.batch_env(6, **options), np.arange(6) % options["num_players"]
    batch.reset(seed=0)
    story(batch, 5)
    for index, player in enumerate(players):
        env = started(options, index)
        play_on(env, 5)
        expected = env.observe(f"player_{player}")["observation"].tolist()
        assert batch.observe(players)[index].tolist() == batch.observe(player)[index].tolist() == expected


def test_a_finished_game_without_autoreset_ignores_any_action():
    batch = glt_env.batch_env(2, num_hands=1, autoreset=False)
    batch.reset(seed=0)
    last = story(batch, 27)[-1]
    assert last["rewards"].any()
    step = batch.step([-5, 99])
    assert step.done.all()
    assert not any(array.any() for array in (step.rewards, step.hand_done, step.hand_scores, step.action_mask))
    np.testing.assert_array_equal(step.observation, last["observation"])


def test_a_finished_game_that_is_not_active_stays_put():
    env = started({}, num_hands=1)
    play_on(env)
    batch = env.to_batch()
    batch.step([0], active=[False])
    assert batch.state().tobytes() == env.state().tobytes()


@pytest.mark.parametrize("copies", [True, False])
def test_only_copy_false_overwrites_the_last_step(copies):
    batch = glt_env.batch_env(3, copy=copies)
    first = batch.reset(seed=0)
    second = batch.step(first.action_mask.argmax(axis=1))
    for name, array in vars(first).items():
        assert np.shares_memory(array, getattr(second, name)) != copies


@pytest.mark.parametrize("copies", [True, False])
def test_writing_to_a_step_changes_no_game(copies):
    batch, untouched = glt_env.batch_env(3, copy=copies), glt_env.batch_env(3)
    untouched.reset(seed=0)
    step = batch.reset(seed=0)
    for array in vars(step).values():
        array[:] = 1
    step.observation = step.observation[:1]
    np.testing.assert_equal(story(batch, 30), story(untouched, 30))


@every_table_and_house_rule
@pytest.mark.parametrize(
    "clone",
    [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch)), lambda batch: batch[:]],
    ids=["deep", "pickle", "slice"],
)
def test_a_copy_is_independent_and_keeps_future_deals(options, clone):
    batch = glt_env.batch_env(3, **options, num_hands=1, copy=False)
    batch.reset(seed=0)
    story(batch, 5)
    twin = clone(batch)
    expected = story(batch, batch.steps_per_hand)
    np.testing.assert_equal(story(twin, batch.steps_per_hand)[-1], expected[-1])


@pytest.mark.parametrize("indices", [2, -1, [3, 3, 0], slice(1, None, 2), np.array([True, False, False, True])])
def test_games_are_chosen_as_in_numpy(indices):
    batch = glt_env.batch_env(4, autoreset=False)
    batch.reset(seed=0)
    np.testing.assert_array_equal(batch[indices].state(), np.atleast_2d(batch.state()[indices]))
    assert not batch[indices].autoreset
    with pytest.raises(IndexError):
        batch[4]


@every_table_and_house_rule
def test_to_batch_is_an_independent_copy(options):
    env = started(options, num_hands=2)
    play_on(env, 5)
    batch, before = env.to_batch(), snapshot(env)
    step = glt_env.Step(**story(batch, env.steps_per_hand)[-1])
    assert snapshot(env) == before
    play_on(env, env.steps_per_hand)
    assert_shows(batch, step, [env])


@pytest.mark.parametrize(
    "convert",
    [list, lambda cards: cards.astype(np.uint8), lambda cards: cards.repeat(2)[::2], lambda c: np.broadcast_to(c, 3)],
    ids=["list", "uint8", "strided", "read-only"],
)
def test_any_array_of_integers_is_actions(convert):
    batch = glt_env.batch_env(3)
    cards = batch.reset(seed=0).action_mask.argmax(axis=1)
    np.testing.assert_equal(vars(batch[:].step(convert(cards))), vars(batch.step(cards)))


def test_batches_on_two_threads_play_as_they_do_alone():
    batch = glt_env.batch_env(64, num_hands=1)
    batch.reset(seed=0)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(story, [batch[:32], batch[32:]], [40, 40]))
    np.testing.assert_equal(together, [story(batch[:32], 40), story(batch[32:], 40)])


def test_use_before_reset_says_so():
    batch = glt_env.batch_env(1)
    for use in (lambda: batch.step([0]), batch.state, batch.current, lambda: batch.observe(0), lambda: batch[0]):
        with pytest.raises(RuntimeError, match="reset"):
            use()


@every_table_and_house_rule
@pytest.mark.parametrize("autoreset", [True, False])
def test_skip_forced_plays_on_to_the_next_choice_or_the_end_of_the_hand(options, autoreset):
    options = {**options, "num_hands": 2}
    batch, rng = glt_env.batch_env(4, **options, autoreset=autoreset), np.random.default_rng(0)
    step, envs = batch.reset(seed=0), [started(options, index) for index in range(4)]
    moves = np.zeros(4, int)
    for _ in range(3 * batch.steps_per_hand):
        cards, active = random_actions(step.action_mask, rng), rng.random(4) < 0.9
        step = batch.step(cards, active=active, skip_forced=True)
        for index, env in enumerate(envs):
            before, rewards = moves[index], [0] * env.num_players
            if active[index] and not is_over(env):
                env.step(cards[index])
                moves[index] += 1
                while moves[index] % env.steps_per_hand and len(legal(env)) == 1:
                    moves[index] += len(play_on(env, 1))
                rewards = list(env.rewards.values())
            assert step.moves[index] == moves[index] - before
            assert step.hand_done[index] == (moves[index] > before and moves[index] % env.steps_per_hand == 0)
            assert step.done[index] == is_over(env)
            assert abs(step.rewards[index] - rewards).max() < 1e-5
            if is_over(env) and autoreset:
                env.reset()
        assert_shows(batch, step, envs)
    assert moves.min() >= 2 * batch.steps_per_hand


def test_skip_forced_stops_at_a_forfeit():
    batch = glt_env.batch_env(1, on_illegal="forfeit")
    step = batch.step(batch.reset(seed=0).action_mask.argmin(axis=1), skip_forced=True)
    assert (step.done[0], step.hand_done[0], step.moves[0]) == (True, False, 1)
