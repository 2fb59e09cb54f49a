"""Write a policy with the standard network as an ONNX graph, to play it without this library's code.

It takes int8 `observations` and `masks`, and gives the likeliest action as `chosen`, and the `logits`. It needs the
package onnx.
"""

from pathlib import Path
from typing import Any

import numpy as np
import tyro

import glt_env


def onnx_model(file: glt_env.PolicyFile) -> Any:
    """Like the compiled network, it scores only the legal actions."""
    import onnx

    depth, (actions, _) = file.architecture["depth"], file.weights["card_inputs"].shape
    trunk = "\n".join(
        f"linear{index} = Gemm<transB=1>(hidden{index}, trunk_{index}_weight, trunk_{index}_bias)\n"
        f"hidden{index + 1} = Relu(linear{index})"
        for index in range(depth)
    )
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        policy (int8[games, features] observations, int8[games, {actions}] masks)
            => (int64[games] chosen, float[games, {actions}] logits)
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
            suit_row = GatherND(suits, suit_pairs)
            has_suit = Gather(is_card, card)
            own_suit = Mul(suit_row, has_suit)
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
    calls = (0, actions - len(arrays["suit_of"]))  # a call has no suit
    arrays["is_card"] = np.pad(np.ones(len(arrays["suit_of"]), np.float32), calls)[:, None]
    arrays["suit_of"] = np.pad(arrays["suit_of"], calls)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(arrays[name], name) for name in used & arrays.keys())
    return model


def main(policy: Path | None = None, out: Path = Path("policy.onnx")) -> None:
    """Export a policy file or a run folder, or by default `ppo` for three-player Good Little Tricks."""
    file = glt_env.PolicyFile.load(policy) if policy else glt_env.PolicyFile.shipped()
    with glt_env.atomic_write(out) as written:
        written.write(onnx_model(file).SerializeToString())
    print(f"Wrote {out}")


if __name__ == "__main__":
    tyro.cli(main)
