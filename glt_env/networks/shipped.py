"""The policies that come with the package.

Version 1 of a table's policy is `ppo`, in a file such as glt-3p.safetensors. A later one is glt-3p-v2.safetensors.
Where a game to a target needs another policy, as in Spades with its bags, its name ends in -target.
The small ones with which `expert` models strangers have names such as opponent-models/glt-3p-novice.safetensors,
and its belief networks lie beside them.
"""

import hashlib
import json
import shlex
from pathlib import Path
from typing import Any

from .._checks import one_of
from ..envs.base import EnvLike, table_of
from ..games.registry import BUILT_IN_NAMES
from ..games.table import Table

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package; a checkout has it at the top.
_FOLDERS = (_PACKAGE / "checkpoints", _PACKAGE.parent / "checkpoints")
VERSIONS = {"ppo": 1, "ppo-v1": 1, "ppo-v2": 2}
"""By the agents' names."""


class NoPolicyError(ValueError):
    """No policy is shipped for these game options."""

    def __init__(self, reason: str, game_options: dict[str, Any], command: str, can_transfer: bool) -> None:
        super().__init__(reason, game_options, command, can_transfer)
        self.reason = reason
        """One sentence that says which policy is missing."""
        self.game_options = game_options
        """The game, number of players and rules that it was wanted for."""
        self.command = command
        """A shell command that trains such a policy."""
        self.can_transfer = can_transfer
        """Whether `ppo:transfer=true` can play here, with the policy for the game's default rules."""

    def __str__(self) -> str:
        transfer = " To try the policy for the default rules, add the option transfer=true, as in ppo:transfer=true."
        train = " Train one, and give its run folder as the agent:"
        return f"{self.reason}{transfer if self.can_transfer else ''}{train}\n  {self.command}"


def newest_policy(env: EnvLike, *, transfer: bool = False) -> str:
    """The name of the strongest shipped policy for the game options of `env`, such as "ppo".

    Args:
        env: any of our environments.
        transfer: also consider the policies for the game's default rules, or for the built-in game that it copies.

    Raises:
        NoPolicyError: if there is none.
    """
    table = table_of(env)
    shipped_path(table, 1, transfer)
    names = [name for name, version in VERSIONS.items() if _find(table, version, transfer)]
    return max(names, key=VERSIONS.__getitem__)


def shipped_path(table: Table, version: int = 1, transfer: bool = False) -> Path:
    path = _find(table, version, one_of("transfer", transfer, (False, True)))
    if path and (transfer or _has_default_rules(table)):
        return path
    game = table.game if table.game in BUILT_IN_NAMES else f"py:MODULE:{table.game}"
    flags = [_flag(name, value, table) for name, value in table.changed_variant.items()]
    command = " ".join([f"python -m training.selfplay --game {game} --num-players {table.num_players}", *flags])
    wanted = "policy" if version == 1 else f"ppo-v{version}"
    raise NoPolicyError(f"No {wanted} is shipped for {table}.", table.identity, command, path is not None)


def opponent_model_path(table: Table, level: str) -> Path | None:
    """Only the default rules have any."""
    return _file(f"opponent-models/{table.game}-{table.num_players}p-{level}") if _has_default_rules(table) else None


def layout_digest(table: Table) -> str:
    """It is equal for two tables at which each action, and each entry of an observation, stands for the same thing."""
    layout = [table.action_names, {name: field.shape for name, field in table.observation.fields.items()}]
    return hashlib.sha256(json.dumps(layout).encode()).hexdigest()[:16]


def _has_default_rules(table: Table) -> bool:
    """Or any others that the policy for those can play under."""
    return not table.changed_variant or (
        table.changed_variant.keys() == {"pass_to"} and table.plays_like(Table(table.game, table.num_players))
    )


def _find(table: Table, version: int, transfer: bool) -> Path | None:
    """The policy with the table's layout. A user's game may be a copy of any of ours, which are slow to try."""
    games = [table.game] if table.game in BUILT_IN_NAMES else BUILT_IN_NAMES if transfer else []
    for game in games:
        name = f"{game}-{table.num_players}p{'' if version == 1 else f'-v{version}'}"
        path = (_file(f"{name}-target") if table.play_to else None) or _file(name)
        if path and layout_digest(Table(game, table.num_players)) == layout_digest(table):
            return path
    return None


def _file(name: str) -> Path | None:
    return next(filter(Path.is_file, (folder / f"{name}.safetensors" for folder in _FOLDERS)), None)


def _flag(option: str, value: object, table: Table) -> str:
    if table.description.trick_game is not None:
        return f"--rules {shlex.quote(f'{option}={str(value).lower() if isinstance(value, bool) else value}')}"
    name = option.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    words = value if isinstance(value, tuple | list) else [value]
    return " ".join([f"--{name}", *map(str, words)])
