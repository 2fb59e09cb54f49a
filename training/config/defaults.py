"""The defaults that depend on the algorithm, or on the version of a config file."""

DEFAULT_STEPS = 8_000_000
SUIT_NETWORK, HISTORY_NETWORK = STANDARD_NETWORKS = ("suit-network", "history-network")
DEFAULT_WIDTH, DEFAULT_DEPTH = 128, 2

TUNED: dict[str, dict[str, float]] = {
    "ppo": {
        "games": 2048,
        "minibatch_size": 2048,
        "sample_share": 0.4,
        "learning_rate": 0.03,
        "adam_rate": 0.0025,
        "entropy": 0.15,
        "final_entropy": 0.03,
        "gae_lambda": 0.75,
        "value_weight": 1.0,
        "weight_decay": 0.0,
    },
    "mmd": {"games": 1024, "minibatch_size": 1024},  # its KL term has no gradient in an update's first step
    "dmc": {"games": 512, "sample_share": 1.0, "gae_lambda": 1.0},
    "imitation": {
        "games": 512,
        "sample_share": 1.0,
        "gae_lambda": 1.0,
        "learning_rate": 0.02,
        "value_weight": 0.1,
        "weight_decay": 0.02,
    },
}
"""The other algorithms list only what differs from `ppo`."""

# In a `TrickGame`, hands can be long, and with all the `games` above a run would have few updates. A bid or a pass is
# also paid for many turns later, and a policy that settles before it learns that gives up its rarer bids for good.
MOST_STEPS_AN_UPDATE = 2**15
TUNED_FOR_TRICK_GAMES = {"entropy": 0.4, "gae_lambda": 0.9}
"""For `ppo` and `mmd`."""

UNUSED: dict[str, tuple[str, ...]] = {
    "ppo": ("kl_weight", "epsilon", "final_epsilon"),
    "mmd": ("epsilon", "final_epsilon"),
    "dmc": (
        "anchor",
        "kl_weight",
        "clip",
        "entropy",
        "final_entropy",
        "log_barrier",
        "final_log_barrier",
        "exploration",
        "final_exploration",
    ),
}
UNUSED["imitation"] = (
    *UNUSED["dmc"],
    "epsilon",
    "final_epsilon",
    "gamma",
    "gae_lambda",
    "against",
    "opponents",
    "lopsided",
)
"""The settings that each algorithm has no use for."""

VERSION_1: dict[str, object] = {
    "eval_against": ("heuristic",),
    "games": 2048,
    "minibatch_size": 4096,
    "sample_share": 1.0,
    "learning_rate": 0.03,
    "adam_rate": 0.0025,
    "entropy": 0.15,
    "final_entropy": 0.03,
    "gae_lambda": 0.9,
}
"""What a config file of version 1 means by leaving a setting out."""


class DefaultFloat(float):
    """A number that nobody chose. It is marked, so that `replace(config, algorithm=...)` brings the new defaults."""

    def __deepcopy__(self, memo: object) -> float:
        return float(self)  # so `dataclasses.asdict` gives plain data


class DefaultInt(int):
    """As `DefaultFloat`."""

    def __deepcopy__(self, memo: object) -> int:
        return int(self)


def tuned(algorithm: str, name: str) -> DefaultInt | DefaultFloat:
    value = (TUNED["ppo"] | TUNED[algorithm])[name]
    return DefaultInt(value) if isinstance(value, int) else DefaultFloat(value)
