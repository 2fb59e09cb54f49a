from dataclasses import replace
from itertools import chain, count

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


@pytest.mark.parametrize("seed", [None, 0])
def test_batches_hold_every_row_once(seed):
    records = list(glt_env.match(["random"] * 3, games=3, num_hands=1).records())
    whole, batches = glt_env.records_to_arrays(records), list(glt_env.records_to_batches(records, 10, seed=seed))
    assert [len(batch["actions"]) for batch in batches] == [10] * 24 + [3]
    joined = {name: np.concatenate([batch[name] for batch in batches]) for name in whole}
    assert np.array_equal(joined["games"], whole["games"]) == (seed is None)
    here, there = (np.lexsort((arrays["actions"], arrays["games"])) for arrays in (joined, whole))
    assert all(np.array_equal(joined[name][here], whole[name][there]) for name in whole)


def test_batches_take_records_only_as_they_need_them():
    record, taken = next(glt_env.match(["random"] * 3, games=1, num_hands=1).records()), count()
    next(glt_env.records_to_batches((record for _ in taken), 27))
    assert next(taken) == 8
