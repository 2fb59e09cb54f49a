"""A seed gives the games that it gave in each release, and a seeded search plays the same moves."""

import json
from pathlib import Path

import pytest

import glt_env
import training
from tests.playthroughs import playthrough

DATA = Path(__file__).parent / "data"
RECORD = DATA / "search-moves.json"
PLAYTHROUGHS = [game for file in sorted(DATA.glob("playthroughs-v*.json")) for game in json.loads(file.read_text())]
TABLES = {
    "glt-2p": {"num_players": 2},
    "glt-3p": {"num_players": 3},
    "glt-4p": {"num_players": 4},
    "greem-4p": {"game": "greem"},
}
SEARCHES = ["pimc:worlds=8", "ismcts:simulations=60"]
CASES = [(agent, table) for agent in SEARCHES for table in TABLES]
CASES += [("resolve", "glt-2p"), ("resolve:sample=true", "glt-3p")]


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


@pytest.mark.parametrize("released", PLAYTHROUGHS, ids=lambda game: "-".join(map(str, game["options"].values())))
def test_a_seed_gives_its_released_deals_views_and_scores(released):
    assert playthrough(released["options"]) == released


def test_files_of_a_users_game_still_open():
    from tests import released_game

    glt_env.register_game(released_game.stored_game)
    folder = DATA / "own-game-v1"
    records = glt_env.load_records(folder / "games.jsonl")
    assert [list(map(list, record.hand_scores)) for record in records] == json.loads(
        (folder / "scores.json").read_text()
    )
    assert training.load_config(folder / "run/config.toml").rules == {"bonus": 2}
    assert glt_env.game_options(folder / "run")["bonus"] == 2
    assert glt_env.evaluate(folder / "run", "random", games=2, threads=1).games == 2


def test_records_of_version_3_still_open():
    bridge, skat = glt_env.load_records(DATA / "records-v3.jsonl")
    assert (bridge.claim, bridge.hand_scores) == (9, ((0.0, 110.0, 0.0, 110.0),))
    assert (len(skat.moves), skat.hand_scores) == (37, ((0.0, 0.0, 86.0),))
