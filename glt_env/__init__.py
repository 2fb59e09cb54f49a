"""Trick-taking card games as reinforcement-learning environments.

The names in `__all__`, which `__init__.pyi` lists, are the public interface. The subpackages are internal, and may
change in any release.
"""

import lazy_loader as _lazy_loader

from .adapters.registration import register as _register

__version__ = "0.1.0"

# Each name is imported at first use, so that `import glt_env` does not wait for Numba.
__getattr__, __dir__, _names = _lazy_loader.attach_stub(__name__, __file__)
__all__ = [*_names, "__version__"]

_register()
