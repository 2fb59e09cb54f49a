import json
import random
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

import glt_env
from benchmarks.serve import Player
from glt_env.envs.simulator import OneGame
from glt_env.games.table import Table
from glt_env.web import lobby as lobby_module
from glt_env.web.visit import Visit
from tests.display.helpers import HighCards
from tests.web.servers import command, running

ONE_HAND = {"game": "glt", "options": {"num_hands": 1}, "agents": ["heuristic", "random"], "seed": "7"}


@pytest.fixture(scope="module")
def address():
    with running() as (address, _):
        yield address


def seated(address, **details):
    player = Player(address)
    player.act("start", **ONE_HAND | details)
    return player


def finish(player):
    chance = random.Random(0)
    while not player.state["over"]:
        player.act("move", actions=player.any_move(chance))


def get(player, path, **headers):
    player.connection.request("GET", path, headers=player.headers | headers)
    response = player.connection.getresponse()
    return response.status, response.read().decode()


def test_a_finished_game_is_added_to_the_file_and_an_unfinished_one_is_not(tmp_path):
    path, earlier = tmp_path / "games.jsonl", glt_env.GameRecord.from_seed({}, 0, [], ["a", "b", "c"])
    glt_env.save_records(path, [earlier])
    with running(record=path) as (address, _):
        seated(address)
        finish(player := seated(address))
        first, record = glt_env.load_records(path)
        player.act("advance")
    assert glt_env.load_records(path) == [earlier, record] == [first, record]
    assert record.agents == ("human", "heuristic", "random")
    assert player.state["frames"][-1]["scores"] == [[f"{score:g}" for score in record.hand_scores[0]]]
    assert len(glt_env.records_to_arrays([record])["actions"]) == 27


@pytest.mark.parametrize("game", ["glt", "greem", "hearts", "oh_hell", "spades"])
def test_swapping_hidden_cards_changes_nothing_that_is_sent(game, monkeypatch):
    """Two deals differ in two cards of other players. Each reply is the same until one of those cards shows."""
    table, env = Table(game), glt_env.env(game)
    deal, size = np.random.default_rng(0).permutation(table.setup.cards).tolist(), table.setup.hand_size
    pairs = product(range(size, 2 * size), range(2 * size, 3 * size))
    alike = [(a, b) for a, b in pairs if env.card_suits[deal[a]] == env.card_suits[deal[b]]]
    first, second = max(alike, key=lambda pair: min(deal[pair[0]], deal[pair[1]]))
    swapped = list(deal)
    swapped[first], swapped[second] = deal[second], deal[first]
    secret, start, replies = {deal[first], deal[second]}, OneGame.start, []

    def avoid_the_secret(observation):
        return min(np.flatnonzero(observation["action_mask"]).tolist(), key=lambda action: (action in secret, action))

    for cards in (deal, swapped):
        monkeypatch.setattr(OneGame, "start", lambda *given, cards=cards: start(*given, options=[{"deals": [cards]}]))
        agents = [glt_env.make_agent(avoid_the_secret, env) for _ in range(table.num_players - 1)]
        visit, sent = Visit(table, 1, 0, agents, glt_env.make_agent("pimc:worlds=2", env, seed=0)), []
        while visit.state["at"] < 5 * table.num_players:
            while visit.state["waiting"]:
                sent += visit.advance()["frames"]
            sent += [visit.hint(visit.state["at"]), visit.state]
            sent += visit.move(visit.state["at"], sent[-2]["actions"])["frames"]
        replies.append(sent)
        assert visit.state["seed"] is None
    shown = [secret & {card for trick in reply.get("tricks", []) for _, card in trick["plays"]} for reply in replies[0]]
    until = next((place for place, cards in enumerate(shown) if cards), len(shown))
    assert until > 2 * table.num_players
    assert json.dumps(replies[0][:until]) == json.dumps(replies[1][:until])


def test_a_repeated_a_stale_or_an_illegal_move_changes_nothing(address):
    player = seated(address)
    stale, move = dict(player.state), player.any_move(random.Random(0))
    player.act("move", actions=move)
    legal = player.state["frames"][-1]["legal"]
    barred = next(card for card in range(27) if card not in legal)
    position = player.send("state")
    for details, status in [
        ({"at": stale["at"], "actions": move}, 409),
        ({"at": stale["at"], "actions": legal[:1]}, 409),
        ({"id": "another", "actions": legal[:1]}, 409),
        *(({"actions": actions}, 400) for actions in ([barred], [], legal[:1] * 2, [-1], [2**70], ["R1"], [[1]], 3)),
    ]:
        assert player.send("move", **details)[0] == status, details
    assert player.send("state") == position
    assert position[1]["frames"] == player.state["frames"][-1:]


def test_one_player_cannot_see_or_move_anothers_game(address):
    owner, stranger = seated(address), Player(address)
    details = {"at": 0, "actions": owner.any_move(random.Random(0))}
    for id in (None, "", owner.state["id"][:-1], [owner.state["id"]]):
        assert [stranger.send(name, id=id, **details)[0] for name in ("move", "hint", "advance", "review")] == [409] * 4
        assert stranger.send("state", id=id)[1] == {}
    assert owner.send("state")[1]["at"] == 0


def test_the_replay_comes_only_after_the_game():
    with running(against=["random"]) as (address, _):
        player = seated(address, options={"suits": [3, 4, 5], "num_hands": 1}, agents=["random"] * 2)
        assert player.send("review")[0] == 403
        finish(player)
        assert player.state["seed"] == "7"
        assert '"searchers":["pimc",null,null]' in player.send("review")[1]["page"]


@pytest.mark.parametrize(
    "details",
    [
        {"agents": ["py:no_such_module:agent", "random"]},
        {"agents": ["checkpoints/glt-3p.safetensors", "random"]},
        {"agents": ["pimc", "random"]},
        {"agents": ["random"]},
        {"agents": [{}, []]},
        {"game": "py:no_such_module:game"},
        {"game": ["glt"]},
        {"options": {"reward": "win"}},
        {"options": {"num_players": 9}},
        {"options": {"num_hands": 10**9}},
        {"options": []},
        {"game": "greem", "options": {"tie_rule": "a/file"}, "agents": ["random"] * 3},
        {"seed": "-1"},
        {"seed": "9" * 30},
    ],
)
def test_a_browser_chooses_only_what_is_offered(address, details):
    status, reply = Player(address).send("start", **ONE_HAND | details)
    assert (status, list(reply)) == (400, ["error"])


def test_each_agent_is_offered_at_the_tables_that_it_can_play():
    with running(against=["ppo", "cfr:iterations=2", "random"]) as (address, _):
        player = Player(address)
        assert player.send("seats", game="glt")[1]["seats"] == [["ppo", "random"]] * 2
        assert player.send("seats", game="glt", options={"suits": [2, 4]})[1]["seats"][0][0] == "cfr:iterations=2"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.test"}, 400),
        ({"Host": "["}, 400),
        ({"Host": "LAB.test:80"}, 200),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://lab.test"}, 200),
        ({"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-origin"}, 200),  # a proxy on another port
        ({"Origin": "https://other.test", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_other_sites_and_names_are_refused(address, headers, status):
    player = Player(address)
    player.headers |= headers
    answer, reply = player.send("state")
    assert answer == status
    assert ("--allow-host" in reply.get("error", "")) == (status in (400, 403))


@pytest.mark.parametrize(
    ("body", "status"), [("{", 400), ("[]", 400), ("[" * 4000, 400), (" " * 4097, 413)], ids=range(4)
)
def test_a_request_must_be_a_small_json_object(address, body, status):
    player = Player(address)
    player.connection.request("POST", "/api/state", body, player.headers)
    assert player.connection.getresponse().status == status


def test_an_agent_that_fails_ends_one_game_and_gives_nothing_away(caplog):
    def broken(observation):
        raise RuntimeError("I hold R7")

    with running(against=[broken, "random"]) as (address, _):
        unlucky, other = seated(address, agents=["broken"] * 2), seated(address, agents=["random"] * 2)
        unlucky.act("move", actions=unlucky.any_move(random.Random(0)))
        finish(other)
    assert unlucky.state["over"]
    assert unlucky.state["failure"].startswith("The agent that plays West failed")
    assert "I hold R7" in caplog.text
    assert "I hold" not in json.dumps(unlucky.state)
    assert not other.state["failure"]


def test_a_slow_search_holds_up_no_other_table():
    thinking, may_go_on = threading.Event(), threading.Event()

    def slow(observation):
        thinking.set()
        assert may_go_on.wait(60)
        return observation["action_mask"].argmax()

    with running(against=[slow, "random"]) as (address, _), ThreadPoolExecutor() as pool:
        waiting, reloaded = seated(address, agents=["slow"] * 2), Player(address)
        move = pool.submit(waiting.act, "move", actions=waiting.any_move(random.Random(0)))
        assert thinking.wait(60)
        finish(seated(address, agents=["random"] * 2))
        reloaded.state = reloaded.send("state", id=waiting.state["id"])[1]
        assert (reloaded.state["at"], reloaded.send("advance")[0], move.done()) == (1, 423, False)
        may_go_on.set()
        move.result()
    assert not waiting.state["failure"]


def test_tables_are_limited_and_idle_ones_close(monkeypatch):
    monkeypatch.setattr(lobby_module, "MAX_TABLES", 2)
    with running() as (address, lobby):
        first, second = seated(address), seated(address)
        assert Player(address).send("start", **ONE_HAND)[0] == 503
        finish(first)
        third = seated(address)
        lobby.find(second.state["id"]).last_used -= lobby_module.IDLE_SECONDS
        lobby.close_idle(lobby_module.IDLE_SECONDS)
        assert [bool(player.send("state")[1]) for player in (first, second, third)] == [False, False, True]


def test_a_hint_has_the_policys_choice_and_probabilities():
    with running(against=[HighCards(glt_env.env())]) as (address, _):
        player = seated(address, agents=["HighCards"] * 2)
        hint, legal = player.send("hint")[1], player.state["frames"][-1]["legal"]
    assert hint["actions"] == [max(legal)]
    assert hint["notes"] == {str(card): f"{(card + 1) / (sum(legal) + len(legal)):.0%}" for card in legal}


def test_each_seat_of_a_stateful_agent_has_its_own_memory():
    memories = []

    class Counter(glt_env.StatefulAgent):
        def begin_game(self):
            self.events = []
            memories.append(self.events)

        def act(self, observation):
            self.events.append("act")
            return observation["action_mask"].argmax()

        def end_hand(self, observation):
            self.events.append("end")

    with running(against=[Counter]) as (address, _):
        finish(seated(address, agents=["Counter"] * 2, options={"num_hands": 2}))
    assert memories == [(["act"] * 9 + ["end"]) * 2] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"against": ["heuristc"]}, "Did you mean"),
        ({"against": ["ppo"], "suits": (2, 3, 4)}, "No policy is shipped"),
        ({"study": True, "against": ["random"]}, "--record"),
        ({"study": True, "against": ["random"], "record": "a.jsonl", "game": "spades"}, "needs --partner"),
        ({"games": 3}, "--study"),
        ({"finish_url": "https://lab.test/done"}, "--study"),
        ({"study": True, "against": ["random"], "record": "a.jsonl", "finish_url": "lab.test"}, "a whole address"),
        ({"study": True, "against": ["ppo", "ppo-v1"], "record": "a.jsonl"}, "the same agent"),
        ({"on_illegal": "forfeit"}, "no forfeits"),
        ({"record": "nowhere/games.jsonl"}, "no folder"),
        ({"allow_hosts": ["https://lab.test"]}, "a host is a name"),
        ({"port": 70000}, "port"),
    ],
)
def test_a_mistake_stops_the_server_before_it_opens(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        glt_env.serve(**{"port": 0} | arguments)


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "state"), [("SIGKILL", "open"), *product(["SIGTERM", "SIGINT", "SIGHUP"], ["ended"])])
def test_every_game_survives_the_end_of_the_command(stop, state, tmp_path):
    path = tmp_path / "study.jsonl"
    with command("--study", "--against", "random", "--record", path, "--num-hands", 1) as (address, process):
        assert address.startswith("http://127.0.0.1:")
        player = Player(address)
        player.act("start", code="p1")
        finish(player)
        player.act("start", code="p1")
        process.send_signal(getattr(signal, stop))
        process.wait(30)
    kept = [(record.finished, record.study["state"]) for record in glt_env.load_records(path)]
    assert kept == [(True, "ended"), (False, state)]


NOTEBOOK_CELL = """
import asyncio, glt_env
async def cell():
    try:
        glt_env.serve("random", port=0)
    except KeyboardInterrupt:
        print("the kernel lives on")
asyncio.new_event_loop().run_until_complete(cell())
"""


@pytest.mark.slow
def test_it_serves_inside_an_event_loop_as_in_a_notebook():
    with command(script=NOTEBOOK_CELL) as (address, process):
        finish(seated(address, agents=["random"] * 2))
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0] == "the kernel lives on\n"


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("glt", {"num_hands": 0}, "Hands must be .* from 1 to 100, not 0."),
        ("glt", {"num_hands": 50_000}, "Hands must be a whole number, of at most 100."),
        ("greem", {"tie_rule": "toss"}, "Tie rule must be longest_suit or share."),
        ("glt", {"colour": 1}, "The options of this game are Players, Hands, Suits, Sweeps, Lead trump."),
    ],
)
def test_a_refused_option_is_named_as_the_form_names_it_with_its_allowed_values(address, game, options, message):
    assert re.fullmatch(message, Player(address).send("seats", game=game, options=options)[1]["error"])


def test_a_wrong_address_gets_a_sentence(address):
    status, text = get(Player(address), "/replay")
    assert (status, text[:22]) == (404, "There is no such page.")


def test_a_searchs_hint_is_the_best_of_its_own_figures():
    env = glt_env.env()
    for seed in range(8):
        agents = [glt_env.make_agent("random", env)] * 2
        hint = Visit(Table(), seed, 0, agents, glt_env.make_agent("pimc:worlds=1", env, seed)).hint(0)
        assert float(hint["notes"][hint["actions"][0]]) == max(map(float, hint["notes"].values()))


def test_no_hint_comes_from_the_random_agent(monkeypatch):
    monkeypatch.setattr("glt_env.web.menu.USUAL_AGENTS", ("random",))
    with running(against=["random"]) as (address, _):
        player = seated(address, agents=["random"] * 2)
        assert (player.state["game"]["hasHints"], player.send("hint")[0]) == (False, 403)
        finish(player)
        assert player.state["seed"] == "7"


def test_a_record_has_the_reward_that_the_command_named(tmp_path):
    with running(record=tmp_path / "games.jsonl", reward="win") as (address, _):
        finish(seated(address))
    assert glt_env.load_record(tmp_path / "games.jsonl").options["reward"] == "win"
