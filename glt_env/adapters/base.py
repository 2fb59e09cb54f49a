"""What the adapters that wrap one AEC environment pass on to it."""

from typing import Any

from ..engine.bits import Bits
from ..envs.aec import Env
from ..envs.base import TableEnv, table_of


class AecAdapter(TableEnv):
    def __init__(self, env: Env) -> None:
        super().__init__(table_of(env), env.features)
        self._env = env
        self.metadata = env.metadata

    @property
    def render_mode(self) -> str | None:
        """What `render` does: None, "ansi", "human" or "rgb_array". It can be changed at any time."""
        return self._env.render_mode

    @render_mode.setter
    def render_mode(self, value: str | None) -> None:
        self._env.render_mode = value

    def _repr_png_(self) -> bytes | None:
        """Notebooks look for this name, and show the position as a picture."""
        return self._env._repr_png_()

    def state(self) -> Bits:
        """The whole position with its history, hidden cards included."""
        return self._env.state()

    def render(self) -> Any:
        """The table, as `render_mode` asks: returned as text or a picture, or printed."""
        return self._env.render()

    def close(self) -> None:
        """There is nothing to release."""
        self._env.close()
