"""Deep Monte Carlo, as in DouZero (Zha et al., 2021, https://arxiv.org/abs/2106.06135)."""

from torch import Tensor
from torch.nn import functional

from ..config.settings import scheduled
from ..networks.model import Output
from .algorithm import Algorithm, Metrics
from .batch import Batch


class DMC(Algorithm):
    """Reads each card's logit as its action value, and fits that to the return which followed the card."""

    greedy = True

    def behaviour(self, output: Output, masks: Tensor, progress: float) -> Tensor:
        """Epsilon-greedy: the best card, or with probability epsilon any legal one."""
        epsilon = scheduled(self.config.epsilon, self.config.final_epsilon, progress)
        best = functional.one_hot(output.logits.argmax(dim=1), masks.shape[1])
        uniform = masks / masks.sum(dim=1, keepdim=True)
        return ((1 - epsilon) * best + epsilon * uniform).log()

    def loss(self, batch: Batch, output: Output) -> tuple[Tensor, Metrics]:
        action_values = batch.played(output.logits)
        action_value_loss = (action_values - batch.returns[:, 0]).square().mean()
        value_loss = (output.values - batch.returns).square().mean()
        loss = action_value_loss + self.config.value_weight * value_loss
        return loss, {"action_value_loss": action_value_loss, "value_loss": value_loss}
