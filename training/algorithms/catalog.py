"""The algorithms that `Config.algorithm` can name. Their defaults are in `config/defaults.py`."""

from .algorithm import Algorithm
from .dmc import DMC
from .mmd import MMD
from .ppo import PPO

ALGORITHMS: dict[str, type[Algorithm]] = {"ppo": PPO, "mmd": MMD, "dmc": DMC}
