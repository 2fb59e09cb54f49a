"""`glt_env.CompiledNetwork` as one step of torch's autograd."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

if TYPE_CHECKING:
    from .suit_network import SuitModel


class CompiledPass(torch.autograd.Function):
    """What `SuitModel.in_torch` computes, for float32 on the CPU. `names` and `tensors` are the model's whole state."""

    @staticmethod
    def forward(
        context: Any, model: "SuitModel", states: Tensor, masks: Tensor, names: list[str], *tensors: Tensor
    ) -> tuple[Tensor, Tensor]:
        context.model, context.names = model, names
        context.weights = {name: tensor.numpy() for name, tensor in zip(names, tensors, strict=True)}
        context.save_for_backward(states, masks, *tensors)
        logits, values = model.compiled.outputs(context.weights, states.numpy(), masks.numpy())
        return torch.from_numpy(logits), torch.from_numpy(values)

    @staticmethod
    def backward(context: Any, of_logits: Tensor, of_values: Tensor) -> tuple[Tensor | None, ...]:
        model, (states, masks, *tensors) = context.model, context.saved_tensors
        trained = {name: tensor for name, tensor in zip(context.names, tensors, strict=True) if tensor.requires_grad}
        if torch.is_grad_enabled():  # someone wants a second derivative, which only torch can give
            outputs, of_outputs = model.in_torch(states, masks), (of_logits, of_values)
            found = torch.autograd.grad(outputs, list(trained.values()), of_outputs, create_graph=True)
            gradients = dict(zip(trained, found, strict=True))
        else:
            arguments = (tensor.numpy() for tensor in (states, masks, of_logits, of_values))
            arrays = model.compiled.gradients(context.weights, *arguments)
            gradients = {name: torch.from_numpy(arrays[name]) for name in trained}
        return None, None, None, None, *map(gradients.get, context.names)
