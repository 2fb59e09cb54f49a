"""The compiled twins of playing, of the returns and of each loss, against the torch code that reads like its paper."""

import pytest

import training
from tests.trainer.helpers import assert_alike, no_terms, outcome, rows, small_train, stop_at
from training import Config, resume
from training.compiled.gradient import Share
from training.config.resolving import resolved

TWO_UPDATES = {"steps": 32 * 27 * 2, "epochs": 2, "adam_rate": 1e-4}
CASES = {
    "ppo": (training.PPO, {"log_barrier": 0.05, "clip": 0.02}),
    "mmd": (training.MMD, {"kl_weight": 3.0, "exploration": 0.2, "gamma": 0.95}),
    "dmc": (training.DMC, {"value_weight": 0.5}),
}


@pytest.mark.parametrize("name", CASES)
def test_a_compiled_update_is_the_one_that_torch_makes(name, tmp_path, monkeypatch):
    base, settings = CASES[name]

    class InTorch(base):
        def behaviour(self, *arguments):
            return super().behaviour(*arguments)

        def targets(self, games):
            return super().targets(games)

    # With one game in a block, both ways of playing give each choice the same random number.
    settings = TWO_UPDATES | settings | {"games": 2, "steps": 2 * 27 * 3, "eval_against": (), "width": 16, "threads": 2}
    compiled = training.train(Config(algorithm=name, out=tmp_path / "a", **settings), progress=False)
    monkeypatch.setattr(Share, "take", lambda *arguments: pytest.fail("a user's code must be run"))
    config = Config(algorithm=name, out=tmp_path / "b", **settings)
    in_torch = training.train(config, loss=no_terms, algorithm=InTorch, progress=False)
    assert_alike(compiled, in_torch)
    for ours, theirs in zip(rows(compiled), rows(in_torch), strict=True):
        assert ours | {"seconds": 0} == pytest.approx(theirs | {"seconds": 0}, abs=1e-3, rel=1e-3)


@pytest.mark.parametrize("threads", [8, 16])
def test_many_threads_resume_exactly_and_take_the_gradient_that_torch_does(threads, tmp_path):
    settings = TWO_UPDATES | {"threads": threads}
    straight = small_train(tmp_path / "a", **settings)
    stopped = small_train(tmp_path / "b", callback=stop_at(1), **settings)
    assert outcome(resume(stopped, progress=False)) == outcome(straight)
    assert_alike(straight, small_train(tmp_path / "c", loss=no_terms, **settings))


def test_the_default_takes_as_many_cores_as_pay(monkeypatch):
    monkeypatch.setattr("glt_env.cpu_count", lambda: 64)
    assert [resolved(Config(games=games)).threads for games in (2048, 256, 32)] == [16, 8, 4]
    assert resolved(Config(against="heuristic")).threads == resolved(Config(), own_loss=True).threads == 4
