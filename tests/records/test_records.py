import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glt_env
from tests.display.helpers import random_moves, random_record
from tests.tables import every_table

# Users' files look like this one, so it must load in every later release.
FIXTURE = Path(__file__).parents[1] / "data" / "records-v1.jsonl"
FIRST = json.loads(FIXTURE.read_text().splitlines()[0])


def test_version_1_is_read_and_written_as_it_was_released(tmp_path):
    worked, greem = records = glt_env.load_records(FIXTURE)
    assert (worked.hand_scores, worked.finished, worked.agents) == (((23, 4),), True, ("human", "heuristic"))
    assert (greem.options["reveal_trump"], len(greem.moves), greem.dealer, greem.finished) == (True, 4, 0, False)
    glt_env.save_records(tmp_path / "again.jsonl", records)
    assert (tmp_path / "again.jsonl").read_text() == FIXTURE.read_text()


@every_table
def test_a_saved_game_replays_without_its_seed(options, tmp_path):
    env = glt_env.env(**options, num_hands=3)
    moves = list(random_moves(env, seed=2**64 - 1))
    record = glt_env.GameRecord.from_seed(env.options, 2**64 - 1, np.array(moves), ["é\u2028\n"] * env.num_players)
    glt_env.save_records(tmp_path / "games.jsonl", iter([record]))
    assert glt_env.load_records(tmp_path / "games.jsonl") == [record]
    again = glt_env.env(**record.options)
    again.reset(options={"deals": record.deals, "dealer": record.dealer})
    for card in record.moves:
        again.step(card)
    assert np.array_equal(again.state(), env.state())
    assert np.sum(record.hand_scores, axis=0) == pytest.approx([info["score"] for info in env.infos.values()])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
        lambda text: text.strip().encode(),
        lambda text: text.replace('"R1"', '"red 1"').encode(),
    ],
    ids=["bom", "utf-16", "crlf", "blank lines", "no final newline", "typed cards"],
)
def test_files_load_the_same_however_they_were_saved(saved, tmp_path):
    (tmp_path / "games.jsonl").write_bytes(saved(FIXTURE.read_text()))
    assert glt_env.load_records(tmp_path / "games.jsonl") == glt_env.load_records(FIXTURE)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (FIRST | {"moves": ["R1", "O2"]}, "move 2: player_1 cannot play O2.*follow the led suit, Red"),
        (FIRST | {"moves": ["R1", "R9"]}, "move 2: 'R9' is not a card"),
        (FIRST | {"moves": [20]}, "move 1: 20 is not a card"),
        (FIRST | {"moves": [*FIRST["moves"], "R1"]}, "move 19: the game is already over"),
        (FIRST | {"moves": "R1"}, "moves must be a list"),
        (FIRST | {"deals": []}, "hand 1, which has no deal"),
        (FIRST | {"deals": [["R1"] * 27]}, "deal 1 must list each of the 27 cards once, but it lacks O1"),
        (FIRST | {"options": {"num_players": 2}, "moves": [*FIRST["moves"], "R1"]}, "hand 2, which has no deal"),
        (FIRST | {"options": {"num_players": 9}}, "num_players"),
        (FIRST | {"options": {"num_players": [2]}}, "num_players"),
        (FIRST | {"options": {"num_players": None}}, "num_players is null"),
        (FIRST | {"options": None}, "options must map"),
        (FIRST | {"agents": ["one"]}, "2 names"),
        (FIRST | {"version": 2}, "has version 2"),
        (FIRST | {"dealor": 0}, "Did you mean 'dealer'"),
        ({"version": 1}, "lacks options, agents, deals, moves"),
        ([1], "not a game record"),
        (b'{"version": 1, "version": 1}', "appears twice"),
        (b'{"version": 1, "opt', "one JSON object on one line"),
        (b'"caf\xe9"', "not UTF-8"),
    ],
)
def test_an_error_names_the_line_and_the_cause(line, message, tmp_path):
    data = line if isinstance(line, bytes) else json.dumps(line).encode()
    (tmp_path / "games.jsonl").write_bytes(json.dumps(FIRST).encode() + b"\r\n\r\n" + data)
    with pytest.raises(ValueError, match=f"games.jsonl, line 3: .*{message}"):
        glt_env.load_records(tmp_path / "games.jsonl")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "games.jsonl"
    path.write_text("old")
    with pytest.raises(ValueError, match="expected a GameRecord"):
        glt_env.save_records(path, [random_record(), "no record"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("reward", ["margin", "points", "win"])
@pytest.mark.parametrize("options", [{"num_players": 2}, {"game": "greem", "num_hands": 2}])
def test_arrays_hold_what_the_environment_showed_and_paid(options, reward):
    env, rows = glt_env.env(**options, reward=reward), []
    for game in range(2):
        start = len(rows)
        for card in random_moves(env, seed=game):
            for row in rows[start:]:
                row["returns"] += env.rewards[f"player_{row['players']}"]
            seen, player = env.last()[0], env.possible_agents.index(env.agent_selection)
            rows.append({"observations": seen["observation"], "masks": seen["action_mask"], "actions": card})
            rows[-1] |= {"returns": 0.0, "players": player, "games": game}
        for row in rows[start:]:
            row["returns"] += env.rewards[f"player_{row['players']}"]
    arrays = glt_env.records_to_arrays(random_record(seed, **options, reward=reward) for seed in range(2))
    assert arrays.keys() == rows[0].keys()
    for name, array in arrays.items():
        np.testing.assert_allclose(array, [row[name] for row in rows], atol=1e-4, err_msg=name)


def test_arrays_refuse_games_that_do_not_belong_together():
    record = random_record()
    for records, message in [
        ([], "no records"),
        ([record, replace(record, moves=record.moves[:-1])], "record 1 .* unfinished"),
        ([record, random_record(game="greem")], "record 1 has game='greem'"),
        ([record, random_record(reward="win")], "record 1 has reward='win'"),
    ]:
        with pytest.raises(ValueError, match=message):
            glt_env.records_to_arrays(records)
