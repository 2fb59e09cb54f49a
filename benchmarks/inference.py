"""How fast the shipped policy chooses cards, beside the same weights in ONNX Runtime."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import glt_env
from examples.export_onnx import onnx_model

from .results import Comparison, Reading, Result
from .timing import Effort, Work, race

Flags = NDArray[np.int8]
Chooser = Callable[[Flags, Flags], NDArray[np.int64]]

BATCH = 256
CHOICES_A_SECOND = "choices/s"


def inference(effort: Effort) -> Result:
    """Three-player `ppo` on one core, in batches of 256 and one observation at a time.

    The positions come from self-play, and each has more than one legal card. Our side is `act_batch` and `act`, with
    their checks. The peer runs the same network as one ONNX graph, from the observation to the card, in float32.
    """
    comparisons = []
    for size, how in ((BATCH, f"batches of {BATCH}"), (1, "one at a time")):
        contenders = {f"glt-env ppo, {how}": partial(_ours, size), f"ONNX Runtime, {how}": partial(_peer, size)}
        ours, peer = (Reading(found.label, found.values, CHOICES_A_SECOND) for found in race(contenders, effort))
        comparisons.append(Comparison(ours, peer))
    return Result(comparisons)


def _ours(size: int) -> Work:
    agent = glt_env.make_agent("ppo", glt_env.env())
    if size > 1:
        return _choose(agent.act_batch, size)
    return _choose(lambda rows, masks: agent.act({"observation": rows[0], "action_mask": masks[0]}), size)


def _peer(size: int) -> Work:
    choose = _onnx_chooser(glt_env.PolicyFile.shipped())
    observations, masks = _positions()
    agreement = np.mean(
        choose(observations, masks) == glt_env.make_agent("ppo", glt_env.env()).act_batch(*_positions())
    )
    if agreement < 0.99:  # they may differ between tied cards
        raise RuntimeError(f"the ONNX graph is not the same policy: it agrees on {agreement:.1%} of the cards")
    return _choose(choose, size)


def _choose(choose: Callable[[Flags, Flags], object], size: int) -> Work:
    observations, masks = _positions()
    starts = range(0, len(masks) - size + 1, size)
    while True:
        for start in starts:
            choose(observations[start : start + size], masks[start : start + size])
        yield len(starts) * size


def _positions() -> tuple[Flags, Flags]:
    batch = glt_env.batch_env(64, num_hands=1, autoreset=False)
    agent, steps = glt_env.make_agent("ppo", batch), [batch.reset(seed=0)]
    while not steps[-1].done.all():
        steps.append(batch.step(agent.act_batch(steps[-1].observation, steps[-1].action_mask)))
    masks = np.concatenate([step.action_mask for step in steps])
    choices = masks.sum(axis=1) > 1
    return np.concatenate([step.observation for step in steps])[choices], masks[choices]


def _onnx_chooser(file: glt_env.PolicyFile) -> Chooser:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(onnx_model(file).SerializeToString(), options, ["CPUExecutionProvider"])
    return lambda observations, masks: session.run(["chosen"], {"observations": observations, "masks": masks})[0]
