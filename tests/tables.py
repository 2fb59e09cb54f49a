"""Every game and table size, with each variant of GREEM and a spread of small decks and house rules."""

from itertools import product

import pytest

TABLES = [
    *({"game": "glt", "num_players": players} for players in (2, 3, 4, 5)),
    *(
        {"game": "greem", "num_players": players, "reveal_trump": reveal_trump, "tie_rule": tie_rule}
        for players, reveal_trump, tie_rule in product((3, 4), (False, True), ("share", "longest_suit"))
    ),
]
HOUSE_TABLES = [
    {"game": "glt", "num_players": 2, "suits": (3, 4, 5), "lead_trump": True},
    {"game": "glt", "num_players": 3, "suits": (2, 4, 7), "sweeps": False},
]


def table_id(options):
    return "-".join("".join(map(str, value)) if isinstance(value, tuple) else str(value) for value in options.values())


every_table = pytest.mark.parametrize("options", TABLES, ids=table_id)
every_table_and_house_rule = pytest.mark.parametrize("options", TABLES + HOUSE_TABLES, ids=table_id)
