"""PPO self-play for `glt_env`. The names in `__all__` are the public interface; torch is imported at first use."""

from .config import Config
from .runs import load_policy, resume, train

__all__ = ["Config", "load_policy", "resume", "train"]
