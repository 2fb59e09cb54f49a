"""Extra loss terms, callbacks, and algorithms of one's own."""

import copy
from functools import partial

import numpy as np
import pytest
import torch

import glt_env
import training
from tests.trainer.helpers import Plain, no_terms, outcome, rows, small_train, stop_at, weights
from training import Run, resume


def kl_to_old(batch, output, weight=0.05):
    kl = output.log_policy.exp() * (output.log_policy - batch.old_log_policy)
    return {"kl_to_old": weight * kl.sum(dim=1).mean()}


def test_a_term_is_added_to_the_loss_and_logged_by_name(tmp_path):
    settings = {
        "epochs": 6,
        "sample_share": 1,
        "gae_lambda": 0.9,
        "entropy": 0.1,
        "final_entropy": 0.1,
        "learning_rate": 0.03,
    }
    plain = small_train(tmp_path / "plain", loss=no_terms, **settings)
    assert weights(small_train(tmp_path / "zero", loss=partial(kl_to_old, weight=0), **settings)) == weights(plain)

    pulled = small_train(tmp_path / "pulled", loss=partial(kl_to_old, weight=50), **settings)
    assert sum(row["approx_kl"] for row in rows(pulled)) < sum(row["approx_kl"] for row in rows(plain)) / 2
    assert Run(pulled).labels["loss"] == f"{__name__}:kl_to_old(weight=50)"
    assert glt_env.PolicyFile.load(pulled).labels["loss"] == Run(pulled).labels["loss"]
    mmd = small_train(tmp_path / "mmd", algorithm="mmd", kl_weight=50, **settings)
    assert rows(pulled)[1]["kl_to_old"] == pytest.approx(50 * rows(mmd)[1]["reverse_kl"], rel=0.02)


def test_a_term_can_teach_an_extra_output_the_hidden_cards(tmp_path):
    hands = glt_env.batch_env(1).state_fields["other_hands"].slice

    def hidden_cards(batch, output):
        (belief,) = output.extras
        return {"hidden_cards": torch.nn.functional.binary_cross_entropy_with_logits(belief, batch.states[:, hands])}

    run = small_train(tmp_path, Plain, hidden_cards, minibatch_size=32, steps=32 * 27 * 8)
    losses = [row["hidden_cards"] for row in rows(run)]
    assert losses[-1] < losses[0] - 0.1


def test_a_callback_sees_each_row_and_can_stop_a_run_that_then_resumes_with_its_loss(tmp_path):
    seen = []
    straight = small_train(tmp_path / "a", loss=kl_to_old, callback=seen.append)
    assert seen == rows(straight)
    stopped = small_train(tmp_path / "b", loss=kl_to_old, callback=stop_at(2))
    assert (Run(stopped).finished, Run(stopped).steps) == (False, 2 * 32 * 27)
    for wrong in ({}, {"loss": lambda batch, output: {}}):
        with pytest.raises(ValueError, match=r"needs its loss, .*kl_to_old"):
            resume(stopped, **wrong)
    with pytest.raises(ValueError, match="no algorithm of your own"):
        resume(stopped, loss=kl_to_old, algorithm=Magnet)
    resume(stopped, loss=kl_to_old, progress=False)
    assert outcome(stopped) == outcome(straight)


class Magnet(training.PPO):
    """It has every kind of state that a save keeps by itself."""

    def start(self):
        self.magnet = copy.deepcopy(self.model)
        self.weight, self.moves, self.history, self.mean = 0.5, 0, np.zeros(2), torch.zeros(())

    def loss(self, batch, output):
        loss, metrics = super().loss(batch, output)
        with torch.no_grad():
            target = batch.output_of(self.magnet).log_policy
        pull = (output.log_policy.exp() * (output.log_policy - target)).sum(dim=1).mean()
        extra = self.mean + self.history.sum() + self.moves
        return loss + self.weight * pull, {**metrics, "pull": pull, "extra": extra}

    def after_update(self, metrics, progress):
        self.weight *= 1.1
        self.moves += 1
        self.history += progress
        self.mean = (self.mean + metrics["entropy"]) / 2
        if self.moves % 2 == 0:
            self.magnet.load_state_dict(self.model.state_dict())


@pytest.mark.parametrize("algorithm", [Magnet, "mmd", "dmc"], ids=["own", "mmd", "dmc"])
def test_every_algorithm_resumes_exactly(algorithm, tmp_path):
    straight = small_train(tmp_path / "a", algorithm=algorithm)
    stopped = small_train(tmp_path / "b", algorithm=algorithm, callback=stop_at(3))
    own = None if isinstance(algorithm, str) else algorithm()
    if own:
        with pytest.raises(ValueError, match=r"needs its algorithm, .*Magnet"):
            resume(stopped)
    assert outcome(resume(stopped, algorithm=own, progress=False)) == outcome(straight)


def test_dmc_plays_its_best_card_apart_from_epsilon():
    algorithm, masks = training.DMC(), torch.tensor([[True, False, True, True]])
    algorithm.config = training.Config(algorithm="dmc", epsilon=0.6, final_epsilon=0)
    logits = torch.tensor([[1.0, -1e15, 3.0, 2.0]])
    chances = algorithm.behaviour(training.Output(logits, logits, (), logits), masks, progress=0.5).exp()
    assert chances[0].tolist() == pytest.approx([0.1, 0, 0.8, 0.1])


BAD_TERMS = {
    "raises": (lambda output: 1 / 0, ZeroDivisionError, r"the loss late \(test_methods.py, line \d+\) raised"),
    "a key error": (lambda output: {}["x"], KeyError, "raised by the loss late"),
    "no dict": (lambda output: output.values.mean(), ValueError, "the loss late must return a dict"),
    "a row each": (lambda output: {"x": output.values[:, 0]}, ValueError, "late: the term 'x' must be a tensor with"),
    "a float": (lambda output: {"x": 0.5}, ValueError, "late: the term 'x' must be a tensor"),
    "NaN": (lambda output: {"x": output.values.mean() * torch.nan}, FloatingPointError, "late: the term 'x' is not"),
    "NaN later": (lambda output: {"x": (0 * output.values).sqrt().mean()}, FloatingPointError, "gradient of .* late"),
    "a taken name": (lambda output: {"entropy": output.values.mean()}, ValueError, "late returned 'entropy'"),
}


@pytest.mark.parametrize(("terms", "kind", "words"), BAD_TERMS.values(), ids=BAD_TERMS)
def test_a_loss_that_fails_is_named_and_the_last_update_is_saved(terms, kind, words, tmp_path):
    def late(batch, output):
        return terms(output) if batch.progress > 0.3 else {}

    with pytest.raises(kind, match=words):
        small_train(tmp_path / "run", loss=late, save_every=10**6)
    assert weights(tmp_path / "run") == weights(small_train(tmp_path / "good", loss=no_terms, callback=stop_at(2)))
    assert Run(tmp_path / "run").steps == 2 * 32 * 27


@pytest.mark.parametrize(
    ("methods", "words"),
    [
        ({"loss": lambda self, batch, output: output.values.mean()}, "Mine: loss must return the loss and a dict"),
        ({"loss": lambda self, batch, output: (output.values, {})}, "Mine: the loss must be a tensor with one number"),
        ({"loss": lambda self, batch, output: (torch.zeros(()), {})}, "Mine: the loss has no gradient"),
        ({"behaviour": lambda self, output, masks, progress: output.values}, "Mine: behaviour must return shape"),
        ({"behaviour": lambda self, output, masks, progress: 0 * output.logits}, "probability zero for every illegal"),
        ({"state_dict": lambda self: {"count": 1}}, "Mine: state_dict must return"),
    ],
    ids=range(6),
)
def test_an_algorithm_that_breaks_the_contract_is_named_and_leaves_no_folder(methods, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        small_train(tmp_path / "run", algorithm=type("Mine", (training.PPO,), methods))
    assert not list(tmp_path.iterdir())


class Pruned(Exception):
    pass


def test_a_callbacks_error_keeps_its_type_and_a_strange_answer_is_refused(tmp_path):
    def prune(row):
        raise Pruned

    with pytest.raises(Pruned, match="the callback prune"):
        small_train(tmp_path, callback=prune)
    with pytest.raises(ValueError, match="the callback len must return True"):
        resume(tmp_path, callback=len, progress=False)
    assert len(rows(resume(tmp_path, progress=False))) == 6
