"""An algorithm's own weights and state, and its use in several runs."""

import copy
import random
from collections import Counter, defaultdict, deque, namedtuple
from enum import Enum
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

import glt_env
import training
from glt_env.engine.digest import digest
from tests.trainer.helpers import Plain, outcome, rows, small_train, stop_at
from training import Run, resume
from training.algorithms.algorithm import own_attributes
from training.algorithms.state import from_state, to_state

SHORT = {"steps": 32 * 27 * 2}
Pair = namedtuple("Pair", "first second")


class Everything(training.PPO):
    """Its loss depends on every kind of part."""

    def start(self):
        self.temperature, self.unused = nn.Parameter(torch.zeros(())), nn.Linear(9, 9)
        self.heads = {"count": nn.Sequential(nn.BatchNorm1d(27), nn.Linear(27, 1))}
        self.own = nn.Parameter(torch.ones(3))
        self.optimiser = torch.optim.Adam([self.own], 0.1)
        self.schedule = torch.optim.lr_scheduler.StepLR(self.optimiser, 2)
        self.pool, self.recent, self.best = [copy.deepcopy(self.model)], deque([0.0], maxlen=2), None
        self.dice = [np.random.default_rng(0), random.Random(0), torch.Generator().manual_seed(0)]
        self.first = {name: part.clone() for name, part in self.state_dict().items() if name.startswith("unused")}

    def loss(self, batch, output):
        loss, _ = super().loss(batch, output)
        pull = (output.values - batch.output_of(self.pool[-1]).values).square().mean()
        count = (self.heads["count"](batch.masks.float()) - 1).square().mean()
        weight = self.temperature.exp() + self.own.sum() + sum(self.recent)
        return loss + weight * pull + count + (self.temperature - 1).square(), {"count": count, "weight": weight}

    def after_update(self, metrics, progress):
        self.own.square().sum().backward()
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.schedule.step()
        self.pool.append(copy.deepcopy(self.model))
        self.best = torch.rand((), generator=self.dice[2]) + (self.best or 0)
        self.recent.append(self.dice[0].random() + self.dice[1].random() + float(self.best))


def test_parts_learn_copies_stay_frozen_and_all_of_it_resumes_exactly(capsys, tmp_path):
    algorithm, frozen = Everything(), []
    straight = small_train(
        tmp_path / "a",
        algorithm=algorithm,
        callback=lambda row: frozen.append(digest(algorithm.pool[0])),
        adam_rate=0.05,
    )
    assert rows(straight)[-1]["count"] < rows(straight)[0]["count"] * 0.8
    assert algorithm.temperature > 0.05
    assert len(set(frozen)) == 1
    assert torch.equal(algorithm.unused.weight, algorithm.first["unused.weight"])
    assert algorithm.own.tolist()[0] == pytest.approx(
        1 - 0.1 * 2 * 1.11, abs=0.002
    )  # six steps of its own optimiser alone

    stopped = small_train(tmp_path / "b", algorithm=algorithm, callback=stop_at(3), adam_rate=0.05)
    assert outcome(resume(stopped, algorithm=Everything(), progress=False)) == outcome(straight)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("make", [Plain, partial(training.SuitNetwork, width=8)], ids=["own", "standard"])
def test_a_second_network_learns_through_output_of(make, tmp_path):
    class Twin(training.PPO):
        def start(self):
            self.twin, self.copy = make(glt_env.batch_env(1)), copy.deepcopy(self.network)
            self.before = digest(self.twin), digest(self.copy)

        def loss(self, batch, output):
            errors = [
                (batch.output_of(other).values - batch.returns).square().mean() for other in (self.twin, self.copy)
            ]
            return super().loss(batch, output)[0] + sum(errors), {}

    algorithm = Twin()
    small_train(tmp_path, algorithm=algorithm, **SHORT)
    assert digest(algorithm.twin) != algorithm.before[0]
    assert digest(algorithm.copy) == algorithm.before[1]


def test_plain_data_comes_back_with_its_types():
    data = {
        "numbers": [1, 2.5, True, None, "é", 2**80, float("inf"), np.float32(0.1), b"ab"],
        "keys": {1: "a", (2, "b"): {3}, None: frozenset()},
        "counts": [Counter("aab"), defaultdict(list, a=[1]), deque([Pair(1, (2,))], maxlen=3)],
        "arrays": (np.arange(3, dtype=np.uint8), np.array(1.5), torch.ones(2, dtype=torch.bfloat16)),
        "big": 2**70,
    }
    assert repr(from_state(to_state(data), {})) == repr(data)


def test_views_of_a_frozen_module_enums_and_keys_that_are_code_come_back():
    phases = Enum("Phase", "EARLY LATE")

    def started():
        target = nn.Linear(2, 2).requires_grad_(False)
        return {
            "views": [*target.parameters()],
            "target": target,
            "phase": phases.EARLY,
            "uses": {phases.LATE: 0, min: 0},
        }

    trained = started() | {"phase": phases.LATE, "uses": {phases.LATE: 2, min: 1}}
    resumed = from_state(to_state(trained), started())
    assert resumed["views"][0] is resumed["target"].weight
    assert torch.equal(resumed["target"].weight, trained["target"].weight)
    assert (resumed["phase"], resumed["uses"]) == (phases.LATE, trained["uses"])


def test_a_part_may_be_frozen_later_but_not_replaced(tmp_path):
    class Fickle(training.PPO):
        def start(self):
            self.part = nn.Parameter(torch.ones(()))

        def loss(self, batch, output):
            return super().loss(batch, output)[0] + self.part, {"part": self.part}

        def after_update(self, metrics, progress):
            self.part.requires_grad_(False)

    first, second, third = (row["part"] for row in rows(small_train(tmp_path, algorithm=Fickle, steps=32 * 27 * 3)))
    assert first > second == third
    Fickle.after_update = lambda self, metrics, progress: self.start()
    with pytest.raises(ValueError, match="replaced 'part'"):
        small_train(tmp_path / "b", algorithm=Fickle)


def test_parts_resume_exactly_beside_an_own_state_dict_and_stay_frozen(tmp_path):
    class Terse(training.PPO):
        def start(self):
            self.head, self.early = nn.Sequential(nn.BatchNorm1d(27), nn.Linear(27, 1)), nn.Parameter(torch.ones(()))

        def loss(self, batch, output):
            error = (self.head(batch.masks.float()) - self.early).square().mean()
            return super().loss(batch, output)[0] + error, {"error": error, "mean": self.head[0].running_mean.sum()}

        def after_update(self, metrics, progress):
            self.early.requires_grad_(False)

        def state_dict(self):
            return {}

    straight = small_train(tmp_path / "a", algorithm=Terse, **SHORT)
    stopped = small_train(tmp_path / "b", algorithm=Terse, callback=stop_at(1), **SHORT)
    assert outcome(resume(stopped, algorithm=Terse, progress=False)) == outcome(straight)


class Schedule:
    weight = 1.0


@pytest.mark.parametrize(
    "change",
    [
        lambda self: setattr(self, "weight", self.weight / 2),
        lambda self: self.seen.append(1),
        lambda self: self.table.update(kept=self.table["kept"] + 1, reset=1),
        lambda self: setattr(self, "made_later", 1),
        lambda self: setattr(self.schedule, "weight", 0.5),
        lambda self: self.dice.random(),
    ],
    ids=["number", "list", "part of a dict", "new attribute", "object", "generator"],
)
def test_an_algorithm_that_a_run_has_changed_resumes_and_begins_a_new_one_as_it_was_given(change, tmp_path):
    class Changing(training.PPO):
        def __init__(self):
            self.weight, self.seen, self.table, self.dice = 1.0, [], {"kept": 0}, random.Random(0)
            self.schedule = Schedule()

        def start(self):
            self.table["reset"] = 0

        def after_update(self, metrics, progress):
            change(self)

    algorithm = Changing()
    small_train(tmp_path / "a", algorithm=algorithm, callback=stop_at(1), **SHORT)
    assert Run(resume(tmp_path / "a", algorithm=algorithm, progress=False)).finished
    fresh, first = Changing(), Run(tmp_path / "a").labels
    for name, given in {"b": algorithm, "c": fresh}.items():
        assert Run(small_train(tmp_path / name, algorithm=given, steps=1)).labels == first
    assert digest(own_attributes(algorithm)) == digest(own_attributes(fresh))


WEIGHT = 0.0


def first_or_last(observation):
    return int(observation["action_mask"].nonzero()[0][-bool(WEIGHT)])


def test_an_opponent_named_by_a_spec_is_told_apart_by_its_code(monkeypatch, tmp_path):
    def label(name, **more):
        return Run(small_train(tmp_path / name, against=f"py:{__name__}:first_or_last", steps=1, **more)).labels[
            "agents"
        ]

    first = label("a")
    assert label("b", eval_against=[first_or_last]) == first
    monkeypatch.setitem(globals(), "WEIGHT", 1.0)
    assert label("c") != first
