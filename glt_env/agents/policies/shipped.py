"""The policies that come with the package."""

from pathlib import Path

from ...games.table import Table

_PACKAGE = Path(__file__).parents[2]
# A wheel holds the folder inside the package; a checkout has it at the top.
_FOLDERS = (_PACKAGE / "checkpoints", _PACKAGE.parent / "checkpoints")


def shipped_path(table: Table) -> Path:
    variants = table.description.variants
    changed = {name: value for name, value in table.variant.items() if value != variants[name][0]}
    for folder in _FOLDERS:
        path = folder / f"{table.game}-{table.num_players}p.safetensors"
        if not changed and path.is_file():
            return path
    flags = "".join(
        f" --{name.replace('_', '-')}{'' if value is True else f' {value}'}" for name, value in changed.items()
    )
    raise ValueError(
        f"No policy is shipped for {table}. Train one, and give its run folder as the agent:\n"
        f"  python -m training.selfplay --game {table.game} --num-players {table.num_players}{flags}"
    )
