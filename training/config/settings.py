"""A run's settings. They are the trainer's flags, and the keys of a config file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import glt_env

from .defaults import TUNED, DefaultFloat, DefaultInt, tuned

SELF, PAST = "self", "past"
"""The two opponents that are not agents."""

OWN_NETWORK = "custom"
"""The kind of any network that is not a standard one."""

AgentObject: TypeAlias = object
"""Anything that `glt_env.make_agent` takes. Naming its type here would import Numba."""


def scheduled(first: float, last: float | None, progress: float) -> float:
    """A setting that moves in a straight line to its `final_` one, if that is given."""
    return first if last is None else first + (last - first) * progress


def _within(least: float, most: float, default: float | None) -> Any:
    return field(default=default, metadata={"limits": (least, most)})


@dataclass(kw_only=True, frozen=True)
class Config(glt_env.GameOptions):
    """The settings of a training run.

    The defaults shown here are those of ppo. mmd has 1,024 for `games` and `minibatch_size`. dmc and imitation have 512
    `games`, and 1 for `sample_share` and `gae_lambda`. Imitation has 0.1 for `value_weight`, and 0.02 for
    `learning_rate` and `weight_decay`.

    In any game but Good Little Tricks and GREEM, `games` is lowered until that many hands have about 32,768 moves,
    and ppo and mmd have 0.4 for `entropy` and 0.9 for `gae_lambda`.
    """

    reward: str = "margin"
    """What the policy plays for: margin, points or win."""

    game_version: int | None = None
    """The version of the game's rules that these settings are for; any other is refused. By default, today's."""

    algorithm: str = "ppo"
    """ppo; mmd, for magnetic mirror descent; dmc, for deep Monte Carlo; or imitation, which `imitate` chooses."""
    steps: int | None = _within(1, 10**15, default=None)
    """The budget, in players' moves, rounded up to a whole update. By default, 8 million."""
    minutes: float | None = _within(1e-6, 10**7, default=None)
    """The budget as time in the training loop, summed over resumes, in place of steps."""
    seed: int = _within(0, 2**64 - 1, default=0)
    """Fixes the first weights, the deals and every random choice."""
    out: str | Path | None = None
    """A new or empty folder for the run. By default, a new one under runs/."""
    save_every: int | None = _within(1, 10**15, default=None)
    """Steps between the checkpoints that are kept. By default, a tenth of the budget."""
    init: str | Path | None = None
    """Start from this policy: a file, a run folder, ppo or ppo-v2. The game options then default to its own."""
    imitate: Sequence[str | AgentObject] | None = None
    """Learn to move as others do, in place of self-play: from files or folders of records, or from one agent."""
    anchor: float = _within(0, 1000, default=0.0)
    """ppo and mmd: the weight of the KL divergence to the policy in init, which keeps self-play near that."""
    against: str | AgentObject | None = None
    """Train one seat against this agent in all the other seats, in place of self-play."""
    opponents: Mapping[Any, float] | None = None
    """A pool of opponents with their shares, from which each game draws one: self, past, or any agent."""
    eval_against: Sequence[str | AgentObject] | None = None
    """The agents to measure the policy against as it learns. By default heuristic and ppo, or random without them."""
    tensorboard: bool = False
    """Write TensorBoard logs too."""

    network: str | None = None
    """Which standard network: history-network, or suit-network, which does not read the order of the tricks.

    By default it is the init policy's; or suit-network in GREEM and on Good Little Tricks' full deck; or else
    history-network. Outside a file it may be py:module:name. A run with a network of your own stores custom.
    """
    width: int | None = _within(8, 4096, default=None)
    """Units in a layer of the standard network's trunk. By default 128, or the init policy's."""
    depth: int | None = _within(1, 16, default=None)
    """Layers in the standard network's trunk. By default 2, or the init policy's."""

    games: int = _within(1, 2**18, default=tuned("ppo", "games"))
    """Games played for each update, over all threads and ranks. Each is one hand, unless the hands are tied."""
    minibatch_size: int = _within(1, 2**18, default=tuned("ppo", "minibatch_size"))
    """Decisions in each gradient step, over all threads and ranks."""
    sample_share: float = _within(0.01, 1, default=tuned("ppo", "sample_share"))
    """The share of the decisions that an epoch learns from.

    Below 1, they are drawn in proportion to the size of the advantage plus 0.25. To fill whole minibatches, an epoch
    may take a few more, or up to a tenth fewer.
    """
    epochs: int = _within(1, 100, default=1)
    """Passes over each update's decisions."""
    optimiser: str = "muon"
    """muon, which leaves biases and thin matrices to Adam; or adam for everything."""
    learning_rate: float = _within(0, 1000, default=tuned("ppo", "learning_rate"))
    """Muon's peak learning rate. Both rates warm up briefly, and then fall to zero."""
    adam_rate: float = _within(0, 1000, default=tuned("ppo", "adam_rate"))
    """Adam's peak learning rate."""
    weight_decay: float = _within(0, 1, default=tuned("ppo", "weight_decay"))
    """Decoupled weight decay of Muon's matrices."""
    entropy: float = _within(0, 1000, default=tuned("ppo", "entropy"))
    """ppo and mmd: the entropy bonus at the start."""
    final_entropy: float = _within(0, 1000, default=tuned("ppo", "final_entropy"))
    """ppo and mmd: the entropy bonus at the end."""
    log_barrier: float = _within(0, 1000, default=0.0)
    """ppo and mmd: the bonus for the mean log-probability of the legal actions, at the start.

    Unlike entropy, it still pulls on an action that the policy has all but given up, so the policy can return to it.
    """
    final_log_barrier: float | None = _within(0, 1000, default=None)
    """ppo and mmd: that bonus at the end. By default it stays the same."""
    clip: float = _within(1e-6, 1000, default=0.2)
    """ppo and mmd: the limit on the change of a probability ratio."""
    exploration: float = _within(0, 1, default=0.0)
    """ppo and mmd: the share of the learner's moves that are uniformly random at the start.

    The policy then meets positions that it would avoid. Importance weights keep its targets those of its own play.
    """
    final_exploration: float | None = _within(0, 1, default=None)
    """ppo and mmd: that share at the end. By default it stays the same."""
    lopsided: float = _within(0, 1, default=0.0)
    """The share of the training deals in which one player gets extreme cards, such as the eight top trumps.

    A shuffle deals those too seldom to learn from. Evaluations keep to fair deals.
    """
    kl_weight: float = _within(0, 1000, default=0.1)
    """mmd: the weight of the KL divergence to the previous policy. It acts from an update's second gradient step."""
    epsilon: float = _within(0, 1, default=0.1)
    """dmc: the chance of playing a random action at the start."""
    final_epsilon: float = _within(0, 1, default=0.02)
    """dmc: the chance of playing a random action at the end."""
    gamma: float = _within(0, 1, default=1.0)
    """The discount for each decision at the table."""
    gae_lambda: float = _within(0, 1, default=tuned("ppo", "gae_lambda"))
    """The decay of advantages for each decision at the table. At 1, a return is what the rest of the game paid."""
    value_weight: float = _within(0, 1000, default=tuned("ppo", "value_weight"))
    """The weight of the critic's loss."""
    reward_scale: float | None = _within(1e-6, 10**9, default=None)
    """About the size of a hand's reward, in points. By default it follows from the game.

    The critic learns points divided by this. With the reward win, it is the lead before the last hand that is taken to
    multiply the odds of winning by e.
    """
    max_grad_norm: float = _within(1e-6, 10**9, default=10.0)
    """Larger gradients are scaled down to this norm."""

    threads: int | None = _within(1, 256, default=None)
    """Threads for each process. By default, its share of the cores that the job was given, up to 16.

    With opponents or with code of your own, which run in Python, the default is at most 4.
    """
    precision: str = "auto"
    """float32 or bfloat16. auto takes float32, in which a standard network is compiled on a CPU, and is fastest."""
    device: str = "cpu"
    """cpu, cuda, cuda:N or mps. auto takes a GPU if there is one."""
    rank_timeout: float = _within(1, 10**6, default=120.0)
    """Seconds to wait for another process under torchrun."""

    def __post_init__(self) -> None:
        if self.imitate is not None and self.algorithm == "ppo":
            object.__setattr__(self, "algorithm", "imitation")
        if self.algorithm in list(TUNED):  # any other value is refused when the run starts
            for name in TUNED["ppo"]:
                if isinstance(getattr(self, name), DefaultInt | DefaultFloat):
                    object.__setattr__(self, name, tuned(self.algorithm, name))

    def game_options(self) -> dict[str, Any]:
        """The game options that are set, as keyword arguments for `glt_env.env`."""
        return self.given_game_options() | {"reward": self.reward}
