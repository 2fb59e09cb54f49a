"""The documented layout of the observation is the real one."""

import math
import re

import glt_env
from docs.make_reference import PAGE
from glt_env.envs.base import table_of
from tests.tables import every_table


@every_table
def test_the_page_gives_every_tables_fields_in_their_places(options):
    env = glt_env.env(**options)
    section = PAGE.read_text(encoding="utf-8").split(f"\n### {table_of(env).description.title}\n")[1].split("\n### ")[0]
    header, *rows = (line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("|"))
    column, documented, end = header.index(f"{env.num_players} players"), {}, 0
    for row in rows:
        if row[0].startswith("`") and row[column] != "-":
            shape = tuple(map(int, re.findall(r"\d+", row[column])))
            documented[row[0].strip("`")] = (slice(end, end := end + math.prod(shape)), shape)
            assert len(row[-1].split()) > 1, f"{row[0]} has no meaning"
    assert documented == env.state_fields
