"""The PPO trainer: beside another trainer, and beside the processor's best."""

import tempfile
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import glt_env
from training import Config, Run, train
from training.config.games import rollout_options, steps_per_update
from training.config.resolving import resolved

from .results import Comparison, Reading, Result
from .timing import Effort, Timed, Work, race

CORES = 2
UNTIMED_UPDATES = 5
UPDATES_A_SECOND = 12  # turns an effort into the length of a run
MATRIX_SIZE = 2048
LIKE_FOR_LIKE = Config(threads=CORES, sample_share=1, minibatch_size=4096)
"""By default the trainer learns from only some of its decisions. The peer learns from all, so both are timed."""


def training(effort: Effort) -> Result:
    """The trainer beside sb3-contrib's MaskablePPO and beside a matrix product, all on two cores.

    A step is one real player's move, on both sides. Ours is read from the log of a short run, once it has settled, so
    it includes playing, learning, logging and monitoring. The peer runs on one torch thread and on two, and the
    faster counts. `maskable_ppo.py` has the rest of its set-up.

    The useful arithmetic is the network's matrix products, as torch counts them: one forward pass to play each
    decision, and a forward and a backward pass for each epoch. Padding and the optimiser's own products do not count.
    Products with zero do, though the compiled network skips them.
    The yardstick is torch's product of two square matrices of side 2,048, in the trainer's precision.
    """
    config = resolved(LIKE_FOR_LIKE)
    peers = {f"MaskablePPO, threads={threads}": partial(_maskable_ppo, threads) for threads in (1, CORES)}
    configs = {"glt-env trainer": LIKE_FOR_LIKE, "glt-env trainer, defaults": Config(threads=CORES)}
    runs = {label: partial(_ours, timed, round(UPDATES_A_SECOND * effort.seconds)) for label, timed in configs.items()}
    ours, default, product, *tries = race({**runs, "Matrix product": _matrix_product, **peers}, effort, CORES)
    peer = max(tries, key=lambda reading: reading.median)
    operations = _operations_a_step(config)
    useful = Reading("glt-env trainer, arithmetic", [rate * operations / 1e9 for rate in ours.values], "GFLOP/s")
    yardstick = Reading(f"{product.label}, {config.precision}", [rate / 1e9 for rate in product.values], "GFLOP/s")
    note = (
        f"The trainer ran in {config.precision}, at {operations / 1e6:.2f} MFLOP a step. MaskablePPO has only float32."
    )
    own_moves = (
        "Counting only the moves that MaskablePPO makes and learns from, as sb3 does, "
        f"the ratio is {(config.num_players or 0) * ours.median / peer.median:.1f}x."
    )
    return Result([Comparison(ours, peer), Comparison(default, peer), Comparison(useful, yardstick)], [note, own_moves])


def _short_run(config: Config, updates: int) -> list[dict[str, Any]]:
    steps = updates * steps_per_update(resolved(config))
    with tempfile.TemporaryDirectory() as folder:
        config = replace(config, steps=steps, save_every=steps, out=folder)
        return Run(train(config, progress=False)).metrics()


def _ours(config: Config, timed_updates: int) -> Work:
    yield _short_run(config, 1)[0]["steps"]
    while True:
        first, *_, last = _short_run(config, UNTIMED_UPDATES + timed_updates)[UNTIMED_UPDATES - 1 :]
        yield Timed(last["steps"] - first["steps"], last["seconds"] - first["seconds"])


def _maskable_ppo(threads: int) -> Work:
    from .maskable_ppo import learn

    return learn(resolved(LIKE_FOR_LIKE), threads)


def _matrix_product() -> Work:
    import torch

    left, right, out = torch.randn(3, MATRIX_SIZE, MATRIX_SIZE).to(getattr(torch, resolved(LIKE_FOR_LIKE).precision))
    while True:
        torch.mm(left, right, out=out)
        yield 2 * MATRIX_SIZE**3


def _operations_a_step(config: Config) -> float:
    """Counted on the decisions of random play, which stands in for the play of a short run."""
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from training.networks.suit_network import SuitModel

    env = glt_env.batch_env(512, **rollout_options(config))
    agent, step, states, masks = glt_env.make_agent("random", env, seed=0), env.reset(seed=0), [], []
    for _ in range(env.steps_per_hand):
        deciding = step.action_mask.sum(axis=1) > 1
        states.append(env.state()[deciding])
        masks.append(step.action_mask[deciding])
        step = env.step(agent.act_batch(step.observation, step.action_mask))
    model = SuitModel(env, config.width or 0, config.depth or 0)
    with FlopCounterMode(display=False) as forward:
        logits, values = model.in_torch(torch.tensor(np.concatenate(states)), torch.tensor(np.concatenate(masks)))
    with FlopCounterMode(display=False) as backward:
        (logits.sum() + values.sum()).backward()
    total = (1 + config.epochs) * forward.get_total_flops() + config.epochs * backward.get_total_flops()
    return float(total / (len(env) * env.steps_per_hand))
