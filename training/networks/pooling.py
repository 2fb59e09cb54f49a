"""A fused ReLU and sum over the suits."""

import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx


class PoolSuits(torch.autograd.Function):
    """ReLU in place, then each game's sum over its suits, and some chosen rows.

    These are the network's largest tensors, and autograd's own backward makes twice as many passes over them.
    """

    @staticmethod
    def forward(context: FunctionCtx, rows: Tensor, num_suits: int, chosen: Tensor) -> tuple[Tensor, Tensor]:
        by_game = rows.relu_().unflatten(0, (-1, num_suits))
        context.save_for_backward(by_game, chosen)
        return by_game.sum(dim=1), rows.index_select(0, chosen)

    @staticmethod
    def backward(context: FunctionCtx, of_sums: Tensor, of_chosen: Tensor) -> tuple[Tensor, None, None]:
        by_game, chosen = context.saved_tensors  # type: ignore[attr-defined]
        gradient = of_sums[:, None].expand_as(by_game).contiguous().flatten(0, 1).index_add_(0, chosen, of_chosen)
        return torch.ops.aten.threshold_backward(gradient, by_game.flatten(0, 1), 0), None, None
