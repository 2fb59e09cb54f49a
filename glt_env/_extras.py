"""Optional dependencies, imported at first use."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{module} is not installed. In your clone of glt-env, run: pip install ".[{extra}]"', name=module
        ) from error
