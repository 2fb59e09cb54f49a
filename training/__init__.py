"""Self-play training for `glt_env`. The names in `__all__` are the public interface; torch is imported at first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .config.files import load_config
from .config.settings import Config
from .networks.files import load_policy, save_policy
from .run.launch import resume, train
from .run.reading import Run

if TYPE_CHECKING:
    from .algorithms.algorithm import Algorithm
    from .algorithms.batch import Batch
    from .algorithms.dmc import DMC
    from .algorithms.mmd import MMD
    from .algorithms.ppo import PPO
    from .attacks import Exploitability, exploit
    from .networks.model import Output
    from .networks.standard import SuitNetwork
    from .plots.curves import draw_curves, plot_runs
    from .plots.heatmap import plot_tournament

__all__ = [
    "DMC",
    "MMD",
    "PPO",
    "Algorithm",
    "Batch",
    "Config",
    "Exploitability",
    "Output",
    "Run",
    "SuitNetwork",
    "draw_curves",
    "exploit",
    "load_config",
    "load_policy",
    "plot_runs",
    "plot_tournament",
    "resume",
    "save_policy",
    "train",
]

# These need torch, Numba or Matplotlib, which take seconds to import.
_HOMES = {
    "Algorithm": ".algorithms.algorithm",
    "Batch": ".algorithms.batch",
    "DMC": ".algorithms.dmc",
    "Exploitability": ".attacks",
    "MMD": ".algorithms.mmd",
    "Output": ".networks.model",
    "PPO": ".algorithms.ppo",
    "SuitNetwork": ".networks.standard",
    "draw_curves": ".plots.curves",
    "exploit": ".attacks",
    "plot_runs": ".plots.curves",
    "plot_tournament": ".plots.heatmap",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
