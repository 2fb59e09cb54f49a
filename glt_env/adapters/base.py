"""What the adapters that wrap one AEC environment pass on to it."""

from typing import Any

from ..envs.aec import Env
from ..envs.base import TableEnv, table_of
from ..games.core.bits import Bits


class AecAdapter(TableEnv):
    def __init__(self, env: Env) -> None:
        super().__init__(table_of(env))
        self._env = env
        self.metadata, self.render_mode = env.metadata, env.render_mode

    def state(self) -> Bits:
        """The whole position with its history, hidden cards included."""
        return self._env.state()

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()
