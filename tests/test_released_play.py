"""A seeded search plays the moves that it played when it was released."""

import json
from pathlib import Path

import pytest

import glt_env

RECORD = Path(__file__).parent / "data/search-moves.json"
TABLES = {
    "glt-2p": {"num_players": 2},
    "glt-3p": {"num_players": 3},
    "glt-4p": {"num_players": 4},
    "greem-4p": {"game": "greem"},
}
SEARCHES = ["pimc:worlds=8", "ismcts:simulations=60", "expert:worlds=24"]
CASES = [(agent, table) for agent in SEARCHES for table in TABLES]
CASES += [("expert:worlds=24,opponents=heuristic", "glt-3p"), ("resolve", "glt-2p"), ("resolve:sample=true", "glt-3p")]


def moves_of(spec, table):
    batch = glt_env.batch_env(3, num_hands=1, autoreset=False, **TABLES[table])
    agent, step, moves = glt_env.make_agent(spec, batch, seed=1), batch.reset(seed=21), []
    while not step.done.all():
        actions = agent.act_batch(step.observation, step.action_mask)
        moves.append(actions.tolist())
        step = batch.step(actions)
    return moves


@pytest.mark.parametrize(("agent", "table"), CASES)
def test_a_seeded_search_plays_its_released_moves(agent, table):
    assert moves_of(agent, table) == json.loads(RECORD.read_text())[f"{agent} at {table}"]
