"""A run among other programs: threads, launchers, config libraries and other processors."""

import signal
import threading
from collections import UserDict, UserList
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import torch

import glt_env
from tests.trainer.helpers import Noisy, small_train, weights
from training import Config, Run
from training.config.resolving import resolved
from training.parallel import hardware

SHORT = {"steps": 32 * 27 * 2, "threads": 1}


@pytest.mark.slow
def test_runs_in_threads_get_the_weights_that_they_get_alone_and_leave_the_generator(tmp_path):
    def train(name, seed):
        return weights(small_train(tmp_path / f"{name} {seed}", Noisy if seed % 2 else None, seed=seed, **SHORT))

    before = torch.get_rng_state()
    alone = [train("alone", seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(train, ["together"] * 4, range(4))) == alone
    assert torch.equal(torch.get_rng_state(), before)


def test_a_run_of_our_own_code_never_touches_torchs_generator(tmp_path):
    alone, done = small_train(tmp_path / "alone", **SHORT), threading.Event()

    def draw():
        torch.manual_seed(1)
        twin = torch.Generator().manual_seed(1)
        while not done.wait(0.0001):
            assert torch.rand(()) == torch.rand((), generator=twin)

    with ThreadPoolExecutor(1) as pool:
        drawing = pool.submit(draw)
        try:
            assert weights(small_train(tmp_path / "beside", **SHORT)) == weights(alone)
        finally:
            done.set()
        drawing.result()


@pytest.mark.parametrize(("number", "ending"), [(signal.SIGTERM, SystemExit), (signal.SIGINT, KeyboardInterrupt)])
def test_a_launchers_handler_runs_once_the_run_is_saved(number, ending, tmp_path):
    saved_steps = []
    previous = signal.signal(number, lambda *_: saved_steps.append(Run(tmp_path).steps))
    try:
        with pytest.raises(ending):
            small_train(tmp_path, callback=lambda row: signal.raise_signal(number), save_every=10**6)
    finally:
        signal.signal(number, previous)
    assert saved_steps == [32 * 27]


def test_any_sequence_mapping_or_number_is_a_setting():
    plain = Config(suits=(2, 3, 4), eval_against=["random"], opponents={"self": 0.5, "past": 0.25}, clip=0.1, games=8)
    other = Config(
        suits=UserList([np.int8(2), 3, Fraction(4)]),
        eval_against=np.array(["random"]),
        opponents=UserDict({np.str_("self"): np.float32(0.5), "past": Fraction(1, 4)}),
        clip=Decimal("0.1"),
        games=torch.tensor(8),
    )
    assert repr(resolved(other)) == repr(resolved(plain))


def test_the_default_threads_are_those_that_the_job_was_given(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (resolved(Config()).threads, resolved(Config(threads=3)).threads) == (1, 3)


@pytest.mark.parametrize("has_it", [False, True])
def test_bfloat16_is_never_the_default_and_warns_on_a_processor_without_it(has_it, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda: has_it)
    assert resolved(Config()).precision == "float32"
    small_train(tmp_path, precision="bfloat16", steps=1)
    assert ("no bfloat16 instructions" in capsys.readouterr().err) != has_it


def test_a_ranks_gpu_is_the_current_one_only_during_the_run(monkeypatch):
    chosen = []
    for name, function in {
        "is_available": lambda: True,
        "device_count": lambda: 4,
        "current_device": lambda: 0,
    }.items():
        monkeypatch.setattr(torch.cuda, name, function)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    monkeypatch.setenv("LOCAL_RANK", "2")
    with hardware.using("cuda"):
        assert chosen == ["cuda:2"]
    assert chosen == ["cuda:2", 0]


def test_a_callback_draws_from_the_runs_seed_and_may_wait_for_another_run(tmp_path):
    together, before = threading.Barrier(2, timeout=60), torch.get_rng_state()

    def draws(name):
        drawn = []

        def callback(row):
            together.wait()
            drawn.extend([torch.rand(()), torch.rand_like(torch.ones(()))])

        small_train(tmp_path / name, callback=callback, **SHORT)
        return drawn

    seeded = [torch.Generator().manual_seed(glt_env.derive_seed(0, f"torch {update}", 0)) for update in (0, 1)]
    expected = [torch.rand((), generator=generator) for generator in seeded for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(draws, "ab")) == [expected, expected]
    assert torch.equal(torch.get_rng_state(), before)
