import json
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import glt_env
from benchmarks.serve import Player
from glt_env.games.table import Table
from glt_env.web.study import Schedule
from tests.display.helpers import random_record
from tests.web.servers import running
from tests.web.test_replay import data_of
from tests.web.test_server import finish, get
from training.cli import study

SMALL = {"suits": (2, 3, 4), "num_hands": 2}


def game_of(code, agent, seat=0, seed=0, **options):
    names = [agent] * glt_env.env(**options).num_players
    names[seat] = "human"
    return replace(random_record(seed, names, **options), participant=code)


def test_each_participant_meets_each_agent_equally_from_each_seat_in_an_order_of_their_own():
    schedule, orders, game = Schedule(Table(**SMALL), ["a", "b", "c"], 6), set(), game_of("", "a", **SMALL)
    for code in "pqrs":
        met = []
        while schedule.done(code) < schedule.length:
            met.append(schedule.next_game(code))
            agent, seat = met[-1]
            schedule.note(replace(game, participant=code, agents=["human" if k == seat else agent for k in range(3)]))
        assert Counter(met) == {(agent, seat): 2 for agent in "abc" for seat in range(3)}
        assert all({agent for agent, _ in met[start : start + 3]} == set("abc") for start in range(0, 18, 3))
        orders.add("".join(agent for agent, _ in met))
    assert len(orders) > 1


def test_a_study_is_blind_and_keeps_each_place_over_a_restart(tmp_path):
    path, code = tmp_path / "study.jsonl", "=<b>p 1</b>"
    with running(record=path, games=1, **SMALL) as (address, _):
        player, elsewhere = Player(address), Player(address)
        assert [player.send("start", code=bad)[0] for bad in ("", " ", "x" * 65, "a\nb", 7)] == [400] * 5
        player.act("start", code=code, game="greem", seed="1")
        assert [player.send(name)[0] for name in ("hint", "seats")] == [403, 404]
        finish(player)
        assert (player.send("review")[0], player.state["seed"], player.state["done"]) == (403, None, 1)
        for name in ("heuristic", '"random"'):
            assert name not in json.dumps(player.state) + json.dumps(data_of(get(player, "/")[1]))
        player.act("start", code=code)
        player.act("move", actions=player.any_move(random.Random(0)))
        elsewhere.act("start", code=f" {code} ")
        assert elsewhere.state["frames"] == player.state["frames"][-1:]
        assert player.send("state")[1] == {}
    with running(record=path, games=1, **SMALL) as (address, _):
        player = Player(address)
        player.act("start", code=code)
        finish(player)
        assert "all of your games" in player.send("start", code=code)[1]["error"]
    first, abandoned, second = records = glt_env.load_records(path)
    assert [record.finished for record in records] == [True, False, True]
    assert abandoned.agents == second.agents
    assert abandoned.deals[0] != second.deals[0]
    assert {*first.agents, *second.agents} == {"human", "heuristic", "random"}
    assert all(record.participant == code and len(record.seconds) == len(record.moves) for record in records)


@pytest.mark.parametrize("options", [SMALL, {"game": "spades", "num_hands": 2}], ids=["glt", "spades"])
def test_the_margin_is_the_reward_and_its_interval_is_over_participants(options):
    records, means = [], []
    for participant, games in enumerate([1, 4, 2]):
        own = [game_of(f"p{participant}", "bot", seat % 3, 10 * participant + seat, **options) for seat in range(games)]
        margins = []
        for record in own:
            arrays = glt_env.records_to_arrays([record])
            margins.append(arrays["returns"][arrays["players"] == record.agents.index("human")][0] / 2)
        records, means = records + own, [*means, np.mean(margins)]
    left = replace(records[0], moves=[], participant="p9")
    [row] = glt_env.study([*records, left, replace(records[0], participant=None)]).to_rows()
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    assert (row["participants"], row["games"], row["abandoned"]) == (3, 7, 1)
    assert [row["margin_low"], row["margin"], row["margin_high"]] == pytest.approx(
        [low, np.mean(means), high], abs=1e-3
    )


def test_the_command_keeps_tables_apart_and_names_as_text(tmp_path, capsys):
    path, name = str(tmp_path / "study.jsonl"), "=1+1\x1b[2J"
    games = [game_of("p", name, **SMALL), game_of("p", name, game="greem"), random_record(**SMALL)]
    glt_env.save_records(path, [*games, replace(game_of("q", "other", **SMALL), moves=[])])
    study.main([path])
    text = capsys.readouterr().out
    assert [text.count(words) for words in ("no interval", "no finished game", "\x1b", "code: 1 game")] == [2, 1, 0, 1]
    study.main([path, "--json"])
    rows = json.loads(capsys.readouterr().out)["agents"]
    assert [(row["agent"], row["margin_low"]) for row in rows] == [(name, None), (name, None), ("other", None)]
    assert ",'=1+1" in glt_env.study(games).to_csv()
    with pytest.raises(ValueError, match="glt serve --study"):
        glt_env.study(games[2:])
