import os
import re
import subprocess
import sys
from contextlib import nullcontext

import pytest

import glt_env
from tests.display.helpers import HighCards, hand_of, legal_cards
from training.cli import play

AGENTS = ["--against", "heuristic", "--search", "pimc", "--seed", "5"]


@pytest.fixture
def run(monkeypatch, capsys):
    """Plays with the given lines, or exceptions, and then the first legal card at each prompt."""

    def run_with(typed, *argv, hint="heuristic"):
        lines = iter(typed)

        def answer(prompt):
            line = next(lines, re.search(r"\((\w+)", prompt)[1].lower())
            if not isinstance(line, str):
                raise line
            return line

        monkeypatch.setattr("builtins.input", answer)
        play.main([*AGENTS, "--hint", hint, *map(str, argv)])
        return capsys.readouterr().out

    return run_with


def first_position():
    env = glt_env.env()
    env.reset(seed=glt_env.derive_seed(5, "deals"))
    return env


@pytest.mark.parametrize(
    "table",
    [
        ["--num-players", 2, "--seat", 1],
        ["--game", "greem", "--num-players", 3],
        ["--suits", 2, 3, 4, "--no-sweeps", "--lead-trump"],
    ],
)
def test_a_whole_game_is_told_and_recorded(run, table, tmp_path):
    text = run([], *table, "--record", tmp_path / "games.jsonl")
    [record] = glt_env.load_records(tmp_path / "games.jsonl")
    assert record.finished
    assert record.agents.index("human") == (1 if "--seat" in table else 0)
    scores = re.findall(r"(-?[\d.]+) for You", " ".join(text.split()))
    yours = {round(hand[record.agents.index("human")], 2) for hand in record.hand_scores}
    assert set(map(float, scores)) == yours
    assert re.search(r"(won|shared the win), with a total", text)
    assert max(map(len, text.splitlines())) < 80


def test_a_team_game_has_bids_and_a_partner(run, tmp_path):
    flags = ["--game", "spades", "--num-hands", 1, "--seat", 2, "--partner", "random"]
    text = " ".join(run(["AS", "14", "hint", "Bid 13", "nil"], *flags, "--record", tmp_path / "games.jsonl").split())
    [record] = glt_env.load_records(tmp_path / "games.jsonl")
    assert (record.agents, record.moves[2], record.finished) == (
        ("random", "heuristic", "human", "heuristic"),
        52,
        True,
    )
    assert "'AS' is not a bid, which is a number from 0 to 13." in text
    assert "You cannot bid 13: partners' bids may not add up to more than 13. Legal bids: 0" in text
    assert re.search(r"heuristic would bid \d", text)
    with pytest.raises(ValueError, match="glt has no teams"):
        run([], "--partner", "random")


def test_only_your_own_pass_is_told(run):
    env = glt_env.env("hearts")
    env.reset(seed=glt_env.derive_seed(5, "deals"))
    mine = hand_of(env, "player_0")
    text = run([mine[0], "undo", *mine[-3:], "quit"], "--game", "hearts").partition("The cards were passed")
    assert set(re.findall(r"\b\w[CDHS]\b", text[0])) == set(mine)
    assert f"passed {' '.join(mine[-3:])}; received" in text[2]


class Diary(glt_env.StatefulAgent):
    latest = None

    def begin_game(self):
        Diary.latest = self.events = []

    def act(self, observation):
        self.events.append("act")
        return observation["action_mask"].argmax()

    def end_hand(self, observation):
        self.events.append("end")


def test_an_agent_with_memory_forgets_the_moves_that_were_taken_back(monkeypatch):
    lines = iter([None] * 11 + ["undo"] * 4)
    monkeypatch.setattr("builtins.input", lambda prompt: next(lines, None) or re.search(r"\((\w+)", prompt)[1])
    flags = ["--num-players", "2", "--num-hands", "2", "--hint", "random", "--search", "pimc"]
    play.main(["--against", f"py:{__name__}:Diary", *flags])
    assert Diary.latest == (["act"] * 9 + ["end"]) * 2


def test_the_other_hands_stay_hidden(run):
    env, text = first_position(), re.sub(r"lacks .*|such as .*", "", run(["history", "hint", "quit"]))
    assert set(re.findall(r"\b[A-Z]\d\b", text)) == set(hand_of(env, "player_0"))


def test_a_wrong_entry_gets_its_reason_and_another_try(run):
    env = first_position()
    text = " ".join(run([hand_of(env, "player_1")[0], "\x1b[2J", "", "undo", "RULES", "quit"]).split())
    assert f"You cannot play {hand_of(env, 'player_1')[0]}: that card is not in your hand. Legal cards:" in text
    assert r"'\x1b[2J' is not a card" in text
    assert "You have played no card yet." in text
    assert " ".join(env.rules_text().split()) in text


def test_the_hint_is_the_advisers_card(run):
    env = first_position()
    card = glt_env.make_agent("heuristic", env, glt_env.derive_seed(5, "hint")).act(env.last()[0])
    assert f"heuristic would play {env.card_names[card]}." in run(["hint", "quit"])


def test_a_policys_hint_gives_its_probabilities(run, monkeypatch):
    env = first_position()
    monkeypatch.setattr("tests.display.helpers.policy", HighCards(env), raising=False)
    text = " ".join(run(["hint", "quit"], hint="py:tests.display.helpers:policy").split())
    shown = {env.parse_card(card): int(share) for card, share in re.findall(r"(\w\d) \S+ probability (\d+)%", text)}
    legal = legal_cards(env)
    assert shown == pytest.approx({card: 100 * (card + 1) / (sum(legal) + len(legal)) for card in legal}, abs=0.51)


def test_a_hint_gives_each_legal_cards_value(run):
    env = first_position()
    seen = env.last()[0]
    careful = glt_env.make_agent("pimc:worlds=4096", env, seed=0)
    expected = careful.action_values(seen["observation"][None], seen["action_mask"][None])[0]
    shown = dict(re.findall(r"(\w\d) +([+-]\d+\.\d)", run(["hint", "quit"])))
    assert sorted(map(env.parse_card, shown)) == legal_cards(env)
    assert list(map(float, shown.values())) == pytest.approx(
        [expected[env.parse_card(card)] for card in shown], abs=1.5
    )


def test_the_review_shows_your_own_costliest_mistakes(run, tmp_path):
    text = run([], "--num-hands", 2, "--seat", 1, "--review", "--record", tmp_path / "games.jsonl")
    record = glt_env.load_record(tmp_path / "games.jsonl")
    analysis = glt_env.analyse(record, "pimc", players=["human"], seed=glt_env.derive_seed(5, "deals"))
    expected = [(each.played, each.better) for each in analysis.costliest(3) if each.is_mistake]
    assert expected
    assert re.findall(r"Played (\w+) instead of (\w+)", text) == expected
    assert "You have made no decision to review yet." in run(["review", "quit"])


def test_undo_returns_to_the_same_position_and_leaves_no_trace_in_the_record(run, tmp_path):
    *_, first, second = hand_of(first_position(), "player_0")
    text = run([first, "undo", second, "quit"], "--record", tmp_path / "games.jsonl")
    assert "now holds 2 games" in " ".join(run([second, "quit"], "--record", tmp_path / "games.jsonl").split())
    tables = re.findall(r"Good Little Tricks \|.*?You to \w+\.", text, re.DOTALL)
    assert tables[0] == tables[2] != tables[1]
    undone, direct = glt_env.load_records(tmp_path / "games.jsonl")
    assert undone == direct


@pytest.mark.parametrize("ending", [KeyboardInterrupt, EOFError, "quit"])
def test_leaving_is_clean_and_keeps_the_game_so_far(run, ending, tmp_path, capsys):
    card = hand_of(first_position(), "player_0")[-1]
    with pytest.raises(ending) if ending is KeyboardInterrupt else nullcontext():
        print(run([card, ending], "--record", tmp_path / "games.jsonl"))
    assert "You left the game." in capsys.readouterr().out
    assert glt_env.load_records(tmp_path / "games.jsonl")[0].moves[0] == first_position().parse_card(card)


def test_mistakes_stop_the_game_before_it_starts(run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for argv, message in [
        (["--seat", 3], "seat must be .*from 0 to 2"),
        (["--record", tmp_path / "notes.txt"], "something other than game records"),
        (["--record", tmp_path / "nowhere" / "games.jsonl"], "there is no folder"),
    ]:
        with pytest.raises(ValueError, match=message):
            run([AssertionError("the game started")], *argv)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_command_runs_with_no_shipped_policy_and_no_unicode():
    command = [
        sys.executable,
        "-c",
        "from training.cli.main import main; main()",
        "play",
        "--game",
        "greem",
        "--reveal-trump",
    ]
    done = subprocess.run(
        command, input="é♥\n".encode(), capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0
    assert b"Using the heuristic agent instead." in done.stderr
    assert b"is not a card of GREEM" in done.stdout
    assert done.stdout.isascii()
