"""Who is paid what, and when. The amounts are also checked against the oracle in tests/games."""

import random

import numpy as np
import pytest

import glt_env
from tests.oracle.lockstep import field, is_over, legal, play_on, random_actions, started
from tests.tables import every_table_and_house_rule

every_reward = pytest.mark.parametrize("reward", ["margin", "points", "win"])


def illegal_card(env):
    return next(card for card in range(len(env.card_names)) if card not in legal(env))


@every_table_and_house_rule
@every_reward
def test_last_pays_each_agent_what_rewards_listed_the_last_hand_included(options, reward):
    env, rng = started(options, num_hands=3, reward=reward), random.Random(0)
    owed, received = dict.fromkeys(env.agents, 0.0), dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        _, paid, terminated, _, _ = env.last()
        received[agent] += paid
        assert received[agent] == pytest.approx(owed[agent])
        if len(env.agents) == env.num_players:
            totals = np.array([info["score"] for info in env.infos.values()])
        env.step(None if terminated else rng.choice(legal(env)))
        for other, amount in env.rewards.items():
            owed[other] += amount

    points = -totals if options["game"] == "glt" else totals
    expected = {
        "points": points,
        "margin": points - (points.sum() - points) / (len(points) - 1),
        "win": (points == points.max()) / (points == points.max()).sum(),
    }
    assert list(received.values()) == pytest.approx(expected[reward].tolist())


@every_table_and_house_rule
@every_reward
@pytest.mark.parametrize("hands_played", [0, 2])
def test_a_forfeit_ends_the_game_and_pays_as_documented(options, reward, hands_played):
    env = started(options, num_hands=3, reward=reward, on_illegal="forfeit")
    play_on(env, hands_played * env.steps_per_hand + env.num_players + 1)
    offender, infos, batch = env.agent_selection, env.infos, env.to_batch(autoreset=False)
    card = illegal_card(env)
    env.step(card)

    worst = (
        -len(env.card_names) if env.game == "glt" else -13 if reward == "points" else {3: -52, 4: -39}[env.num_players]
    )
    penalty = -1 if reward == "win" else worst * (3 - hands_played) - 1
    share = 0 if reward == "points" else -penalty / (env.num_players - 1)
    expected = {agent: penalty if agent == offender else share for agent in env.agents}
    assert is_over(env)
    assert env.infos == infos
    assert env.rewards == pytest.approx(expected)
    assert not field(env, env.state(), "hands_left").any()

    step = batch.step([card])
    assert (step.done[0], step.hand_done[0], step.action_mask.any()) == (True, False, False)
    assert step.rewards[0].tolist() == pytest.approx(list(expected.values()))

    for agent in env.agent_iter():
        observation, paid, *_ = env.last()
        assert paid == pytest.approx(expected.pop(agent))
        assert not observation["action_mask"].any()
        env.step(None)
    assert not expected


@every_table_and_house_rule
@every_reward
def test_a_forfeit_is_worse_than_playing_on(options, reward):
    batch = glt_env.batch_env(500, **options, num_hands=1, reward=reward, on_illegal="forfeit")
    step, rng = batch.reset(seed=0), np.random.default_rng(0)
    penalty = batch[0].step([step.action_mask[0].argmin()]).rewards[0, step.player[0]]
    while not step.done.any():
        step = batch.step(random_actions(step.action_mask, rng))
    assert penalty <= step.rewards.min() - 1


def test_a_forfeit_on_the_first_card_of_a_hand_keeps_the_reward_of_the_hand_before():
    env = started({}, num_hands=2, reward="points", on_illegal="forfeit")
    play_on(env, env.steps_per_hand)
    earned, offender = dict(env.rewards), env.agent_selection
    env.step(illegal_card(env))
    for agent in env.agent_iter():
        assert env.last()[1] == (-28 if agent == offender else earned[agent])
        env.step(None)
