"""What an environment tells about itself, and what happens when someone assigns to it."""

import io

import numpy as np
import pytest
from PIL import Image

import glt_env
from tests.oracle.lockstep import play_on, started

OPTIONS = ["game", "num_players", "num_hands", "reward", "features", "suits", "sweeps", "lead_trump"]
DERIVED = ["options", "low_score_wins", "steps_per_hand", "card_names", "observation_fields", "state_fields"]


@pytest.mark.parametrize(("make", "more"), [(glt_env.env, "on_illegal"), (lambda: glt_env.batch_env(2), "num_games")])
def test_assigning_to_an_option_says_what_to_do(make, more):
    env = make()
    for name in [*OPTIONS, *DERIVED, more]:
        with pytest.raises(AttributeError, match=f"{name} cannot be changed.*Make a new environment"):
            setattr(env, name, 1)
    assert not hasattr(env, "tie_rule")


def test_a_batchs_switches_take_effect_when_they_are_set():
    batch = glt_env.batch_env(2, copy=False)
    first = batch.reset(seed=0)
    batch.copy, batch.autoreset, batch.on_illegal = True, False, "forfeit"
    step = batch.step(first.action_mask.argmin(axis=1))
    assert step.done.all()
    assert not step.action_mask.any()
    assert not np.shares_memory(step.observation, first.observation)
    assert batch.options["on_illegal"] == batch[0].on_illegal == "forfeit"
    for name in ("copy", "autoreset", "on_illegal"):
        with pytest.raises(ValueError, match=f"{name} must be one of"):
            setattr(batch, name, "no")


def test_a_render_mode_can_be_set_in_the_middle_of_a_game():
    env = started({})
    play_on(env, 26)
    env.render_mode = "ansi"
    play_on(env, 1)
    assert "Scores for the hand" in env.render()
    with pytest.raises(ValueError, match="render_mode must be one of"):
        env.render_mode = "png"


def test_reprs_name_the_table_and_whatever_is_unusual():
    env = glt_env.env(suits=(3, 4, 5), reward="win")
    assert repr(env) == "<Env: Good Little Tricks with 3 players, suits=(3, 4, 5), reward='win', not reset yet>"
    env.reset(seed=0)
    play_on(env, 15)
    assert repr(env).endswith("hand 2 of 6, trick 2 of 4>")
    batch = glt_env.batch_env(1000, "greem", features=False)
    assert repr(batch) == "<BatchEnv: 1,000 games of GREEM with 4 players, features=False>"
    assert "action_mask=[1000, 52]" in repr(batch.reset(seed=0))


def test_a_notebook_shows_one_game_as_its_picture():
    env, batch = started({}, render_mode="rgb_array"), glt_env.batch_env(2)
    batch.reset(seed=0)
    assert np.array_equal(Image.open(io.BytesIO(started({})._repr_png_())), env.render())
    assert batch[0]._repr_png_() == env._repr_png_()
    assert batch._repr_png_() is glt_env.env()._repr_png_() is None


def test_a_refusal_has_its_facts_as_fields():
    env = started({}, start={"deals": [range(27)]})
    env.step(8)
    with pytest.raises(glt_env.IllegalActionError) as caught:
        env.step(0)
    error = caught.value
    assert (error.player, error.action, error.legal_cards) == (1, 0, tuple(range(9, 18)))
    assert error.rule == "that card is not in your hand"
