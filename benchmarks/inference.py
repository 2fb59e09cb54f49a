"""How fast the shipped policy chooses cards, beside the same weights in ONNX Runtime."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import glt_env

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
    """The standard network as an ONNX graph. Like ours, it runs the card layer for legal cards only."""
    import onnx
    import onnxruntime

    depth, (cards, _) = file.architecture["depth"], file.weights["card_inputs"].shape
    trunk = "\n".join(
        f"linear{index} = Gemm<transB=1>(hidden{index}, trunk_{index}_weight, trunk_{index}_bias)\n"
        f"hidden{index + 1} = Relu(linear{index})"
        for index in range(depth)
    )
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        policy (int8[games, features] observations, int8[games, {cards}] masks) => (int64[games] chosen)
        <int64[1] axis1 = {{1}}, int64 first = {{0}}, int64 second = {{1}}, float ruled_out = {{-1e30}}> {{
            suit_flags = Gather<axis=1>(observations, suit_inputs)
            suit_floats = Cast<to=1>(suit_flags)
            suit_matrix = Transpose(suit_weight)
            suit_linear = MatMul(suit_floats, suit_matrix)
            suits = Relu(suit_linear)
            summed = ReduceSum<keepdims=0>(suits, axis1)
            table_flags = Gather<axis=1>(observations, table_inputs)
            table_floats = Cast<to=1>(table_flags)
            hidden0 = Concat<axis=1>(summed, table_floats)
            {trunk}
            context = Gemm<transB=1>(hidden{depth}, context_weight, context_bias)

            is_legal = Cast<to=9>(masks)
            legal = NonZero(is_legal)
            pairs = Transpose(legal)
            game = Gather(legal, first)
            card = Gather(legal, second)
            suit = Gather(suit_of, card)
            game_column = Unsqueeze(game, axis1)
            suit_column = Unsqueeze(suit, axis1)
            suit_pairs = Concat<axis=1>(game_column, suit_column)
            own_suit = GatherND(suits, suit_pairs)
            all_card_flags = Gather<axis=1>(observations, card_inputs)
            card_flags = GatherND(all_card_flags, pairs)
            card_floats = Cast<to=1>(card_flags)
            card_row = Concat<axis=1>(card_floats, own_suit)
            own_context = Gather(context, game)
            shift, readout = Split<axis=1>(own_context)
            card_linear = Gemm<transB=1>(card_row, card_weight, shift)
            card_hidden = Relu(card_linear)
            products = Mul(card_hidden, readout)
            scores = ReduceSum<keepdims=0>(products, axis1)
            shape = Shape(masks)
            floor = Expand(ruled_out, shape)
            logits = ScatterND(floor, pairs, scores)
            chosen = ArgMax<axis=1, keepdims=0>(logits)
        }}
    """)
    used = {name for node in model.graph.node for name in node.input}
    arrays = {name.replace(".", "_"): array for name, array in file.weights.items()}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(arrays[name], name) for name in used & arrays.keys())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return lambda observations, masks: session.run(None, {"observations": observations, "masks": masks})[0]
