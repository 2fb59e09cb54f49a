"""Pools of opponents."""

import numpy as np
import pytest
import torch

import glt_env
from tests.trainer.helpers import Plain, outcome, rows, small_train, stop_at, weights
from training import resume
from training.algorithms import opponents
from training.algorithms.opponents import OpponentPool, PastPolicies

POOL = {"self": 0.5, "past": 0.3, "random": 0.2}


class Dice:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def act_batch(self, observations, masks):
        return np.apply_along_axis(lambda mask: self.random.choice(mask.nonzero()[0]), 1, masks)


def test_the_smallest_run_against_an_agent_of_ones_own_is_repeatable(tmp_path):
    settings = {"games": 2, "minibatch_size": 1, "steps": 150, "against": f"py:{__name__}:Dice"}
    first, second = (small_train(tmp_path / name, **settings) for name in "ab")
    assert outcome(first) == outcome(second)


def test_each_game_draws_one_entry_in_proportion():
    model, past = torch.nn.Linear(1, 1), PastPolicies()
    past.offer(model, 0, seed=0)
    pool = OpponentPool(POOL, {"random": glt_env.make_agent("random", glt_env.env())}, past, model)
    lineup = pool.draw(20_000, seed=0)
    drawn = np.array([lineup[name] for name in POOL])
    assert (drawn.sum(axis=0) == 1).all()
    assert drawn.mean(axis=1) == pytest.approx(list(POOL.values()), abs=0.015)


def test_the_past_is_an_even_sample_of_a_fixed_size():
    model, kept = torch.nn.Linear(1, 1, bias=False), []
    for trial in range(30):
        past = PastPolicies()
        for number in range(200):
            model.weight.data.fill_(number)
            past.offer(model, number, seed=200 * trial + number)
        assert len(past.weights) == opponents.PAST_POLICIES
        kept += [array.item() for array in past.weights.values()]
    assert np.histogram(kept, 4, (0, 200))[0] / len(kept) == pytest.approx([0.25] * 4, abs=0.06)


def test_a_pool_of_one_is_plain_self_play_or_against(tmp_path):
    for name, plain in {"self": {}, "random": {"against": "random"}}.items():
        pooled = small_train(tmp_path / f"{name} pool", opponents={name: 1, "heuristic": 0})
        assert weights(pooled) == weights(small_train(tmp_path / name, **plain))


def test_only_one_seat_learns_beside_an_opponent(tmp_path):
    pools = [{"self": 1}, {"self": 1, "past": 1}, {"past": 1}]
    totals = [
        rows(small_train(tmp_path / str(i), opponents=pool))[-1]["total_decisions"] for i, pool in enumerate(pools)
    ]
    assert np.divide(totals, totals[0]) == pytest.approx([1, 2 / 3, 1 / 3], abs=0.06)


@pytest.mark.parametrize("changes", [{"precision": "bfloat16"}, {"network": Plain}], ids=["standard", "own"])
def test_a_pool_resumes_exactly_once_its_past_is_full(changes, monkeypatch, tmp_path):
    monkeypatch.setattr(opponents, "PAST_POLICIES", 2)
    straight = small_train(tmp_path / "a", opponents=POOL, **changes)
    stopped = small_train(tmp_path / "b", opponents=POOL, callback=stop_at(3), **changes)
    assert outcome(resume(stopped, changes.get("network"), progress=False)) == outcome(straight)


def test_an_opponent_may_be_any_python_object_and_a_resume_needs_it_again(tmp_path):
    calls = []

    def lowest(observation):
        calls.append(None)
        return int(observation["action_mask"].argmax())

    bot = glt_env.make_agent("random", glt_env.env())
    pool = {"self": 1, lowest: 1, bot: 1}
    straight = small_train(tmp_path / "a", opponents=pool)
    stopped = small_train(tmp_path / "b", opponents=pool, callback=stop_at(2))
    assert calls
    with pytest.raises(ValueError, match="object:lowest, object:random"):
        resume(stopped)
    assert outcome(resume(stopped, agents=[lowest, bot], progress=False)) == outcome(straight)
