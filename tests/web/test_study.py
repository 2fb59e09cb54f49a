import json
import random
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import glt_env
from benchmarks.serve import Player
from glt_env.arena.statistics import surprising_margin
from glt_env.games.table import Table
from glt_env.networks.shipped import shipped_path
from glt_env.web.schedule import Schedule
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
    schedule, orders, game = (
        Schedule(Table(**SMALL), dict(zip("abc", "xyz", strict=True)), {}, 6),
        set(),
        game_of("", "a", **SMALL),
    )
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
    path, code = tmp_path / "study.jsonl", "=<b>p1</b>"
    with running(record=path, games=1, **SMALL) as (address, _):
        player, elsewhere = Player(address), Player(address)
        assert [player.send("start", code=bad)[0] for bad in ("", " ", "x" * 65, "a\x07b", 7)] == [400] * 5
        player.act("start", code=code, game="greem", seed="1")
        assert [player.send(name)[0] for name in ("hint", "seats")] == [403, 404]
        finish(player)
        assert (player.send("review")[0], player.state["seed"], player.state["done"]) == (403, None, 1)
        for name in ("heuristic", '"random"'):
            assert name not in json.dumps(player.state) + json.dumps(data_of(get(player, "/")[1]))
        player.act("start", code=code)
        player.act("move", actions=player.any_move(random.Random(0)))
        elsewhere.act("start", code=f" {code.upper()}\u200b ")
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
    # Student's t, with one imaginary participant in the variance.
    surprise = surprising_margin(Table(**options)) ** 2 / (7 / 3)
    low, high = stats.t.interval(0.95, 3, np.mean(means), np.sqrt((np.var(means) + surprise / 3) / 3))
    assert (row["started"], row["participants"], row["games"], row["abandoned"]) == (4, 3, 7, 1)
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


def play_all(address, code):
    """Returns how many games were owed."""
    player, games = Player(address), 0
    while player.send("start", code=code)[0] == 200:
        player.act("start", code=code)
        finish(player)
        games += 1
    return games


def test_everyone_is_counted_once_from_the_moment_that_they_start(tmp_path, capsys):
    def broken(observation):
        raise RuntimeError

    path = tmp_path / "study.jsonl"
    with running(["random"], path, games=1, **SMALL) as (address, _):
        assert [play_all(address, code) for code in ("ab12", "AB 12", "\uff41b12\ufeff", "cd34")] == [1, 0, 0, 1]
        Player(address).act("start", code="leaver")
        [row] = glt_env.study(glt_env.load_records(path)).to_rows()
        assert (row["started"], row["participants"], row["games"], row["abandoned"]) == (3, 2, 2, 1)
        assert glt_env.load_record(path, 0).finished
    with running([broken], path, games=1, **SMALL) as (address, _):
        (player := Player(address)).act("start", code="unlucky")
        finish(player)
    assert [record.participant for record in glt_env.load_records(path)] == ["ab12", "cd34", "leaver", "unlucky"]
    capsys.readouterr()
    study.main([str(path), "--without", "CD34", "--json"])
    rows = json.loads(capsys.readouterr().out)["agents"]
    assert [(row["started"], row["games"], row["abandoned"], row["failed"]) for row in rows] == [
        (1, 0, 0, 1),
        (2, 1, 1, 0),
    ]
    assert "Of 4 codes in all, 2 finished a game and 2 did not." in str(glt_env.study(glt_env.load_records(path)))
    with pytest.raises(ValueError, match="no participant has the code 'cd43'"):
        study.main([str(path), "--without", "cd43"])


@pytest.mark.parametrize("retry", [True, False])
def test_a_game_is_not_called_done_until_it_is_written(retry, tmp_path):
    folder, elsewhere = tmp_path / "disk", tmp_path / "unplugged"
    folder.mkdir()
    with running(["random"], folder / "study.jsonl", 1, finish_url="https://lab.test/", **SMALL) as (address, _):
        (player := Player(address)).act("start", code="p")
        folder.rename(elsewhere)
        finish(player)
        assert [player.state[key] for key in ("unsaved", "done", "finishUrl")] == [True, 0, False]
        assert Player(address).send("start", code="q")[0] == 503
        elsewhere.rename(folder)
        if retry:
            player.act("state")
            assert [player.state[key] for key in ("unsaved", "done", "finishUrl")] == [False, 1, "https://lab.test/"]
    assert [record.finished for record in glt_env.load_records(folder / "study.jsonl")] == [True]


def test_an_agent_is_known_by_what_it_is_and_a_new_one_is_owed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("mine.safetensors", "copy.safetensors"):
        shutil.copy(shipped_path(Table()), name)

    def owed(*against, games=1, **options):
        with running(against, "study.jsonl", games, **{"num_hands": 1} | options) as (address, _):
            return play_all(address, "p")

    assert [owed("mine.safetensors", games=2), owed("./mine.safetensors"), owed("copy.safetensors", games=3)] == [
        2,
        0,
        1,
    ]
    assert [owed("ppo", "random"), owed("mine.safetensors:sample=true")] == [1, 1]
    rows = glt_env.study(glt_env.load_records("study.jsonl")).to_rows()
    assert {row["agent"]: row["games"] for row in rows} == {
        "mine.safetensors": 3,
        "mine.safetensors:sample=true": 1,
        "random": 1,
    }
    with pytest.raises(ValueError, match=r"players, 1 hand, and this is .* 6 hands\. Start it as before"):
        owed("random", num_hands=None)
    shutil.copy(shipped_path(Table(), 2), "mine.safetensors")
    with pytest.raises(ValueError, match=r"mine\.safetensors has changed"):
        owed("mine.safetensors")


def test_a_released_study_goes_on_but_not_with_another_partner(tmp_path):
    path, options = tmp_path / "study.jsonl", {"game": "spades", "num_hands": 1}
    glt_env.save_records(
        path, [replace(random_record(0, ["human", "random", "heuristic", "random"], **options), participant="P")]
    )
    with running(["random"], path, 2, "heuristic", **options) as (address, _):
        assert play_all(address, "p") == 1
    [row] = glt_env.study(glt_env.load_records(path)).to_rows()
    assert (row["participants"], row["games"]) == (1, 2)
    with (
        pytest.raises(ValueError, match="had heuristic as the partner"),
        running(["random"], path, 2, "pimc", **options),
    ):
        pass
