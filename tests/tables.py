"""Every registered game, table size and variant."""

from itertools import product

import pytest

from glt_env.games.catalog import GAMES

TABLES = [
    {"game": game.name, "num_players": players, **dict(zip(game.variants, values, strict=True))}
    for game in GAMES
    for players in game.table_sizes
    for values in product(*game.variants.values())
]


def table_id(options):
    return "-".join(map(str, options.values()))


every_table = pytest.mark.parametrize("options", TABLES, ids=table_id)
