"""Growing the standard network without changing what it computes (Chen et al., 2015, arXiv:1511.05641)."""

import torch
from torch import Tensor

from .suit_network import SuitModel


@torch.no_grad()
def copy_into_wider(narrow: SuitModel, wide: SuitModel) -> None:
    """The new units keep the random weights that they were made with, and nothing old reads them until it learns to."""
    for name, weights in wide.named_parameters():
        layer, old = name.rpartition(".")[0], narrow.get_parameter(name)
        rows = _kept(_output_parts(narrow, layer), _output_parts(wide, layer))
        if layer == "context":
            weights[len(weights) // 2 :] = 0  # the half that reads the logit out of a card's units
        weights[rows] = 0
        if weights.ndim == 1:
            weights[rows] = old
        else:
            weights[rows[:, None], _kept(_input_parts(narrow, layer), _input_parts(wide, layer))] = old


def _output_parts(model: SuitModel, layer: str) -> list[int]:
    outputs = len(model.get_parameter(f"{layer}.weight"))
    return [outputs // 2] * 2 if layer == "context" else [outputs]


def _input_parts(model: SuitModel, layer: str) -> list[int]:
    """The sizes of the two things that a layer reads side by side. The second may be empty."""
    inputs = model.get_parameter(f"{layer}.weight").shape[1]
    firsts = {
        "trunk.0": model.suit.out_features,
        "card": model.card_inputs.shape[1],
        "critic.0": model.value.in_features,
    }
    first = firsts.get(layer, inputs)
    return [first, inputs - first]


def _kept(narrow_parts: list[int], wide_parts: list[int]) -> Tensor:
    """Where the old units lie in the wider layer, which is at the start of each part."""
    parts = torch.arange(sum(wide_parts)).split(wide_parts)
    return torch.cat([part[:size] for part, size in zip(parts, narrow_parts, strict=True)])
