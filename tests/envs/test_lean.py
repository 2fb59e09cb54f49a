"""`features=False` gives the history alone, and the rest can be worked out from it."""

import numpy as np
import pytest

import glt_env
from tests.oracle.decoder import HISTORY_GROUPS
from tests.oracle.lockstep import play_on, random_actions, started
from tests.tables import every_table_and_house_rule


@every_table_and_house_rule
def test_a_lean_batch_gives_the_first_fields_and_they_complete_to_the_rest(options):
    full, lean = (glt_env.batch_env(5, num_hands=2, autoreset=False, features=on, **options) for on in (True, False))
    assert tuple(lean.observation_groups) == HISTORY_GROUPS
    width = full.observation_fields["played_by"].slice.stop
    assert lean.observation_space["observation"].shape == (width,)
    rng, step, lean_step = np.random.default_rng(0), full.reset(seed=0), lean.reset(seed=0)
    while not step.done.all():
        cards = random_actions(step.action_mask, rng)
        step, lean_step = full.step(cards), lean.step(cards)
        assert np.array_equal(lean_step.observation, step.observation[:, :width])
        assert np.array_equal(lean_step.action_mask, step.action_mask)
        assert np.array_equal(lean.add_features(lean_step.observation), step.observation)
        assert np.array_equal(lean.add_features(lean.observe(1)), full.observe(1))
    assert np.array_equal(lean.state(), full.state())


def test_one_lean_game_stays_lean_in_its_copies_and_worlds():
    full, lean = started({}), started({}, features=False)
    assert play_on(full, 7) == play_on(lean, 7)
    for agent in lean.agents:
        seen = lean.observe(agent)
        assert lean.observation_space(agent).contains(seen)
        assert lean.describe(seen) == full.describe(full.observe(agent))
    seen = lean.last()[0]
    for batch in (lean.to_batch(), lean.to_batch()[[0, 0]], glt_env.redeal(seen, lean, 3, seed=0)):
        assert (batch.current().observation == seen["observation"]).all()


def test_a_history_that_no_game_gives_is_not_completed():
    env = started({}, features=False)
    play_on(env, 4)
    history = env.last()[0]["observation"]
    history[env.observation_fields["leaders"].slice] = 0
    with pytest.raises(ValueError, match="observation 0 cannot occur"):
        env.add_features([history])
