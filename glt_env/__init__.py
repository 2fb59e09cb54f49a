"""Good Little Tricks and GREEM as reinforcement-learning environments.

The names in `__all__` are the public interface. The subpackages are internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

__all__ = ["BatchEnv", "Env", "Field", "IllegalActionError", "Step", "__version__", "batch_env", "env"]

if TYPE_CHECKING:
    from .envs.aec import Env
    from .envs.batch import BatchEnv, Step
    from .envs.factories import batch_env, env
    from .envs.illegal import IllegalActionError
    from .games.table import Field

# Each name is imported at first use, so that `import glt_env` does not wait for Numba.
_HOMES = {
    ".envs.aec": ("Env",),
    ".envs.batch": ("BatchEnv", "Step"),
    ".envs.factories": ("batch_env", "env"),
    ".envs.illegal": ("IllegalActionError",),
    ".games.table": ("Field",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(module, __name__), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
