"""Passes, bids and teams, in each way of showing a game."""

import itertools
import re

import numpy as np
import pytest

import glt_env
from tests.display import games
from tests.display.helpers import hand_of, legal_cards, random_moves

every_game = pytest.mark.parametrize("game", ["hearts", "oh_hell", "spades", games.long_hands.__name__])


@pytest.fixture(autouse=True)
def _no_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")


def played(game, moves, **options):
    """The game after the highest legal action, that many times, on a deal that gives the cards out in turn."""
    env = glt_env.env(game, render_mode="ansi", **options)
    env.reset(options={"deals": [[card for first in range(4) for card in range(first, 52, 4)]]})
    for _ in range(moves):
        env.step(legal_cards(env)[-1])
    return env


@every_game
def test_a_seat_is_shown_only_cards_that_it_has_seen_in_80_columns(game):
    env = glt_env.env(game, num_hands=1, render_mode="ansi")
    seen = set()
    for action in random_moves(env, seed=1):
        told = set(re.findall(r"\w+", env.narrate(action)))
        text = env.render("player_1", ["a very long name, " * 3] * env.num_players)
        seen |= {*hand_of(env, "player_1"), *re.findall(r"Turned up: (\w+)", text)}
        words = set(re.findall(r"\w+", text + env.describe(env.observe("player_1"))))
        assert set(hand_of(env, "player_1")) <= words & set(env.card_names) <= seen
        assert max(map(len, text.splitlines())) < 80
        is_pick = "passing" in text.lower()
        assert told & set(env.card_names) == (set() if is_pick else {env.action_names[action]} & set(env.card_names))
        seen |= told


def test_another_players_pass_changes_no_text_and_no_picture():
    """player_1 passes to player_2, so player_0 never learns what went."""
    shown = []
    for choice in (-1, -2):
        env, views = played("hearts", 3), []
        for _ in range(9):
            action = legal_cards(env)[choice if env.agent_selection == "player_1" else -1]
            views.append(env.narrate(action))
            env.step(action)
            views += [env.render("player_0"), env.describe(env.observe("player_0"))]
        env.render_mode = "rgb_array"
        shown.append((views, env.render("player_0").tobytes(), env.render().tobytes()))
    assert shown[0][:2] == shown[1][:2]
    assert shown[0][2] != shown[1][2]


def test_a_player_sees_what_they_passed_and_what_came():
    assert played("hearts", 1).render("player_0").endswith("player_0 to pass 2 more cards to player_1.")
    env = played("hearts", 12)
    for text in (env.render("player_0"), env.describe(env.observe("player_0"))):
        assert "passed 3S 7S JS; received 6S TS AS" in text
        assert "The cards were passed to the left." in text


def test_bids_and_teams_are_shown():
    env = played("spades", 2)
    assert env.narrate(legal_cards(env)[-1], list("WNES")) == "E bid nil."
    assert re.findall(r"team (\d)", env.render()) == list("1212")
    lines = env.describe(env.last()[0]).splitlines()
    assert "- Partner: total 0; 13 cards in hand; partner; bid 13" in lines
    assert lines[-2:] == ["You to bid.", "Legal bids: bid 0"]
    env = glt_env.env("spades", num_hands=1)
    *_, last = (env.narrate(action, list("WNES")) for action in random_moves(env, seed=0))
    assert f"{env.infos['player_0']['score']:g} for W and E, {env.infos['player_1']['score']:g} for N and S." in last
    assert re.search(r"(W and E|N and S) won, with a total", last)


def test_the_piles_shown_in_hearts_add_up_to_the_scores():
    env = glt_env.env("hearts", num_hands=1, jack_of_diamonds=True)
    list(random_moves(env, seed=0))
    for agent in env.possible_agents:
        pile = re.search(r"- You: .*?(won [^;\n]*|$)", env.describe(env.observe(agent)), re.MULTILINE)[1]
        hearts = sum(map(int, re.findall(r"Hearts \((\d+)\)", pile)))
        assert hearts + 13 * ("QS" in pile) - 10 * ("JD" in pile) == env.infos[agent]["score"]


@every_game
def test_pictures_follow_each_phase(game):
    env = glt_env.env(game, num_hands=1, render_mode="rgb_array")
    frames = [env.render() for _ in itertools.islice(random_moves(env, seed=2), 1, 16, 7)]
    assert len({frame.tobytes() for frame in frames}) == 3
    assert np.shape(frames) == (3, 576, 1024, 3)


def test_a_users_deck_is_read_and_described():
    env = glt_env.env("long_hands")
    assert [env.parse_card(name.lower()) for name in env.card_names] == list(range(51))
    assert [env.card_names[env.parse_card(text)] for text in ("6 of acorns", "king of bells")] == ["6A", "KingB"]
    rules = " ".join(env.rules_text().split())
    for words in ("lacks 5A", "passes 4 cards face down, to the left", "from 0 to 17", "Each <b>king</b> is a point."):
        assert words in rules
