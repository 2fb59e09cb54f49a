"""A resume is exact, or it is refused with the cause."""

import itertools
import random
from types import SimpleNamespace

import numpy as np
import pytest
from torch import nn

import glt_env
import training
from tests.trainer.helpers import Plain, contents, outcome, rows, small_train, stop_at
from tests.trainer.test_games import DECK
from training import Run, resume

TINY = {"steps": 8 * 27 * 3, "games": 8, "threads": 1}
WEIGHT = 0.1


def weighted_by(number):
    """A PPO whose entropy bonus is whatever `number(self)` says."""

    class Weighted(training.PPO):
        def loss(self, batch, output):
            loss, logs = super().loss(batch, output)
            return loss - number(self) * logs["entropy"], logs

    return Weighted


def class_level_dict():
    class Mine(weighted_by(lambda self: len(self.table))):
        table = {}  # noqa: RUF012

        def after_update(self, metrics, progress):
            self.table[len(self.table)] = 1

    return {"algorithm": Mine}


def view_of_an_array():
    class Mine(weighted_by(lambda self: float(self.front[0]))):
        def start(self):
            self.all = np.zeros(3)
            self.front = self.all[:2]

        def after_update(self, metrics, progress):
            self.all += 1

    return {"algorithm": Mine}


def iterator():
    class Mine(weighted_by(lambda self: next(self.schedule))):
        def start(self):
            self.schedule = (step / 10 for step in itertools.count())

    return {"algorithm": Mine}


def closure():
    calls = 0

    def fading(batch, output):
        nonlocal calls
        calls += 1
        return {"fading": output.values.mean() / calls}

    return {"loss": fading}


def attribute_of_a_network():
    class Cooling(Plain):
        heat = 1.0

        def forward(self, observations):
            self.heat *= 0.99
            return super().forward(observations)[0] / self.heat

    return {"network": Cooling}


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (class_level_dict, "algorithm.class.table"),
        (view_of_an_array, "algorithm.front"),
        (iterator, "algorithm.schedule"),
        (closure, "loss.calls"),
        (attribute_of_a_network, "network.heat"),
    ],
)
def test_state_that_a_save_would_lose_is_named_before_training(code, name, tmp_path):
    with pytest.raises(ValueError, match=f"a save loses {name}\\. "):
        small_train(tmp_path / "run", **code(), **TINY)
    assert not list(tmp_path.iterdir())


class Auxiliary(nn.Module):
    """It has weights, a counter and an object, and draws from every global generator."""

    def __init__(self):
        super().__init__()
        self.head, self.calls, self.notes = nn.Linear(27, 1), 0, SimpleNamespace(total=0.0)
        nn.init.zeros_(self.head.weight), nn.init.zeros_(self.head.bias)

    def forward(self, batch, output):
        self.calls += 1
        self.notes.total += np.random.random() + random.random()
        error = (self.head(output.log_policy.exp()) - 1).square().mean()
        return {"error": error, "pull": output.values.mean() * self.notes.total / self.calls}


def test_a_losss_own_weights_learn_and_all_its_state_resumes(tmp_path):
    loss, settings = Auxiliary(), TINY | {"adam_rate": 0.1}
    straight = small_train(tmp_path / "a", loss=loss, **settings)
    assert (rows(straight)[0]["error"], loss.calls) == (1, 3)
    assert rows(straight)[-1]["error"] < 0.8
    stopped = small_train(tmp_path / "b", loss=Auxiliary(), callback=stop_at(2), **settings)
    assert outcome(resume(stopped, loss=Auxiliary(), progress=False)) == outcome(straight)


def test_weights_that_nothing_would_train_are_refused_until_they_are_frozen(tmp_path):
    head = nn.Linear(27, 1, bias=False)

    def term(batch, output):
        return {"term": head(output.log_policy.exp()).mean()}

    with pytest.raises(ValueError, match=r"the loss term gives a gradient .* shape \(1, 27\)"):
        small_train(tmp_path, loss=term, **TINY)
    head.requires_grad_(False)
    assert Run(small_train(tmp_path, loss=term, **TINY)).finished


def test_edited_code_is_refused_but_may_branch_off_and_a_log_is_no_edit(monkeypatch, tmp_path):
    log = []

    def pull(batch, output):
        log.append(len(batch))
        return {"pull": WEIGHT * output.values.square().mean()}

    run = small_train(tmp_path / "run", loss=pull, callback=stop_at(1), **TINY)
    before = contents(run)
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "WEIGHT", 0.0)
        with pytest.raises(ValueError, match=r"changed: loss\.WEIGHT.*branch="):
            resume(run, loss=pull)
        branch = resume(run, loss=pull, branch=tmp_path / "branch", callback=stop_at(2), progress=False)
    assert [row["pull"] > 0 for row in rows(branch)] == [True, False]
    assert contents(run) == before
    with pytest.raises(ValueError, match="WEIGHT"):
        resume(branch, loss=pull)
    assert Run(resume(run, loss=pull, progress=False)).finished


def test_an_opponent_that_was_edited_or_keeps_state_is_refused_at_a_resume(monkeypatch, tmp_path):
    dice = random.Random(0)

    def choosy(observation):
        return observation["action_mask"].nonzero()[0][-bool(WEIGHT)]

    def fickle(observation):
        return dice.choice(observation["action_mask"].nonzero()[0])

    for agent in (choosy, fickle):
        small_train(tmp_path / agent.__name__, against=agent, callback=stop_at(1), **TINY)
    monkeypatch.setitem(globals(), "WEIGHT", 0.0)
    with pytest.raises(ValueError, match=r"changed: opponent object:choosy\.WEIGHT"):
        resume(tmp_path / "choosy", agents=[choosy])
    with pytest.raises(ValueError, match=r"\(object:fickle\) keeps state"):
        resume(tmp_path / "fickle", agents=[fickle])


def register(stake):
    @glt_env.register_game
    def staked_tricks():
        return glt_env.TrickGame(DECK, 2, 3, lambda hand, seat: stake * hand.tricks_won[seat], (0, 6))


def test_a_run_and_an_attack_know_their_rules(tmp_path):
    def attack():
        return training.exploit("random", game="staked_tricks", out=tmp_path / "attack", progress=False)

    register(stake=1)
    run = small_train(tmp_path / "run", game="staked_tricks", callback=stop_at(1), steps=8 * 6 * 2, games=8)
    assert attack().findings == attack().findings
    register(stake=2)
    with pytest.raises(ValueError, match="changed: rules"):
        resume(run)
    with pytest.raises(ValueError, match="other rules of staked_tricks"):
        attack()
    assert Run(resume(run, branch=tmp_path / "branch", progress=False)).labels["rules"] != Run(run).labels["rules"]
