"""OLD NAMES: import these from factory.py and spec.py."""

from .factory import game_options, make_agent
from .spec import AGENT_NAMES

__all__ = ["AGENT_NAMES", "game_options", "make_agent"]
