"""`observation_of` and `advise`: from a player's own account of a hand."""

import json

import numpy as np
import pytest

import glt_env
from glt_env.engine.cards import members
from glt_env.engine.row import BIDDING, PASSING, PLAYING
from glt_env.envs.base import simulator_of
from tests.games.contract_games import SMALL, name_of, random_actions, registered
from tests.trainer.helpers import glt

GAMES = [{"game": game} for game in ("hearts", "oh_hell", "spades", "euchre", "skat", "bridge", "greem")]
SPADES = "AS KS QS 2S AH 3H 4H 5D 6D 7D 8C 9C TC"


def shown_to(row, seat):
    """All that the rules have shown a seat, in order."""
    stock = row["deal"][row["players"] * row["hand_size"] : row["cards"]].tolist()
    cards = stock[: int(row["face_up"]).bit_count()]
    if "exchanger" in row.dtype.names:
        cards = members(row["turned_up"])
        cards += members(row["taken"] & ~row["face_up"]) if row["exchanger"] == seat else []
        if row["open_seat"] not in (-1, seat):
            cards += members((row["hands"] | row["played_by"])[row["open_seat"]] & ~row["turned_up"])
    elif row["pass_offset"] and row["phase"] != PASSING:
        cards += members(row["passed"][(seat - row["pass_offset"]) % row["players"]])
    return cards


@pytest.mark.parametrize("options", [*GAMES, {"game": "glt", "num_players": 2}, *SMALL[2:]], ids=name_of)
def test_a_true_story_gives_the_environments_observation(options):
    env, random = glt_env.env(**registered(options), num_hands=1), np.random.default_rng(0)
    for seed in range(6):
        dealer, moves = seed % env.num_players, []
        env.reset(seed=seed, options={"dealer": dealer, "hand": seed % 4})
        row = simulator_of(env).rows[0]
        while not env.terminations["player_0"]:
            seat, seen = int(row["turn"]), env.last()[0]
            if random.random() < 0.15 or len(moves) < 2:
                hand = row["deal"][seat * row["hand_size"] :][: row["hand_size"]].tolist()
                told = [name if is_public or mover == seat else None for mover, name, is_public in moves]
                story = {"seat": seat, "dealer": dealer, "shown": shown_to(row, seat), "first_hand": seed % 4}
                np.testing.assert_equal(glt_env.observation_of(hand, told, **story, **env.options), seen)
            action = random_actions(seen["action_mask"][None], random, 0.3, len(env.card_names))[0]
            moves.append((seat, env.action_names[action], row["phase"] in (PLAYING, BIDDING)))
            env.step(action)


@pytest.mark.parametrize(
    ("hand", "moves", "cause"),
    [
        (SPADES, "3 3 3 3 AH", "move 5 .*player_0 is on turn, and cannot hold"),
        (SPADES, "3 3 3 3 2H 5H 5D", "move 7 .*must follow"),
        (SPADES, "9 1 9", "move 3 .*more than 13"),
        (SPADES, "3 3 3 3 2H 2D 3H 5H 6H 7H 8H", "move 11 .*player_1 is on turn, and cannot hold"),
        (SPADES, "3 3 3 3 3S", "move 5 .*no deal"),
        (SPADES, "3 ?", "move 2 .*everyone sees"),
        (SPADES, "3 three banana", "'banana' is not a card or a call"),
        (SPADES[3:], "", "13 cards that were dealt, not 12"),
        (f"KS {SPADES[3:]}", "", "KS twice"),
    ],
)
def test_an_impossible_story_is_refused_at_its_first_wrong_move(hand, moves, cause):
    with pytest.raises(ValueError, match=cause):
        glt_env.observation_of(hand, moves, seat=2, game="spades")


def test_what_was_shown_must_be_told_and_nothing_else():
    hand = "AKQ2.T98.J4.7653"
    with pytest.raises(ValueError, match=r"move 5 .*shown lacks the open hand"):
        glt_env.observation_of(hand, "1C pass pass pass 2H", seat=3, game="bridge")
    with pytest.raises(ValueError, match="have not shown 2H"):
        glt_env.observation_of(hand, "1C", seat=0, shown="2H", game="bridge")


def test_the_command_takes_sloppy_words_and_finds_the_seat(capsys):
    hand = "ace of spades, ks, Q♠ 2s AH 3h 4h 5d 6d 7d 8c 9c 10 of clubs"
    words = ["--game", "spades", "--hand", hand, "--moves", "bid 3", "nil", "--agent", "pimc:worlds=4"]
    status, out, _ = glt(capsys, "advise", *words, "--json")
    actions = json.loads(out)["actions"]
    assert (status, sorted(row["action"] for row in actions)) == (0, sorted(f"bid {bid}" for bid in range(11)))
    assert (actions[0]["probability"], actions[0]["value"]) == (1, max(row["value"] for row in actions))
    assert "Your cards: 8C 9C TC" in glt(capsys, "advise", *words)[1]
    assert "another player's turn" in glt(capsys, "advise", *words, "--seat", "0")[2]
