from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

import glt_env
from tests.display.helpers import random_moves, random_record


@pytest.mark.parametrize("reward", ["margin", "points", "win"])
@pytest.mark.parametrize("options", [{"num_players": 2}, {"game": "greem", "num_hands": 2}, {"suits": [2, 3, 4]}])
def test_arrays_hold_what_the_environment_showed_and_paid(options, reward):
    env, rows = glt_env.env(**options, reward=reward), []
    for game in range(2):
        start, latest = len(rows), {}  # each player's last row so far
        for card in chain(random_moves(env, seed=game), [None]):
            for row in rows[start:]:
                row["returns"] += env.rewards[f"player_{row['players']}"]
            for agent, row in latest.items():
                row["rewards"] += env.rewards[agent]
                if card is None or agent == env.agent_selection:
                    seen = env.observe(agent)
                    row |= {"next_observations": seen["observation"], "next_masks": seen["action_mask"]}
                    row["terminals"] = card is None
            if card is not None:
                seen, player = env.last()[0], env.possible_agents.index(env.agent_selection)
                rows.append({"observations": seen["observation"], "masks": seen["action_mask"], "actions": card})
                rows[-1] |= {"returns": 0.0, "rewards": 0.0, "players": player, "games": game, "states": env.state()}
                latest[env.agent_selection] = rows[-1]
    arrays = glt_env.records_to_arrays(
        (random_record(seed, **options, reward=reward) for seed in range(2)), states=True
    )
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


def test_states_are_left_out_unless_asked_for():
    arrays = glt_env.records_to_arrays([random_record(num_hands=1)])
    assert {name: array.dtype.name for name, array in arrays.items()} == {
        "observations": "int8",
        "masks": "int8",
        "actions": "int64",
        "returns": "float32",
        "players": "int64",
        "games": "int64",
        "rewards": "float32",
        "next_observations": "int8",
        "next_masks": "int8",
        "terminals": "bool",
    }
