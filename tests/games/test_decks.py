"""Small decks and house rules: every deck against the oracle, and the options that choose them."""

import dataclasses
import json
import subprocess
import sys
import tomllib
from itertools import combinations, permutations

import pytest
import tomli_w

import glt_env
from glt_env.envs import kernels
from glt_env.games.registry import find_game
from glt_env.games.table import Table
from tests.games.test_fields import assert_fields
from tests.games.test_rules import assert_agreement
from tests.oracle.fields import fields_of
from tests.oracle.lockstep import engine_after, legal, play_on, side_by_side, started
from tests.tables import TABLES

SPECIALISED = [find_game("glt"), find_game("greem")]

DECKS = [deck for suits in range(2, 7) for deck in combinations(range(2, 8), suits)]
DEALABLE = [(deck, players) for deck in DECKS for players in (2, 3, 4, 5) if players > 2 or sum(deck) % 3 == 0]
NINE_CARDS = {"suits": (2, 3, 4), "num_hands": 1}


def one_hand_at(number):
    suits, players = DEALABLE[number]
    options = {"suits": suits, "num_players": players, "sweeps": number % 3 > 0, "lead_trump": number % 5 < 2}
    return side_by_side(options, seed=number, num_hands=1)


def test_every_deck_plays_as_the_oracle_does():
    for number in range(len(DEALABLE)):
        assert_agreement(one_hand_at(number))


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.slow)])
def test_every_decks_fields_match_the_oracle(stride):
    for number in range(0, len(DEALABLE), stride):
        for env, oracle, _ in one_hand_at(number):
            assert_fields(env, env.state(), env.state_fields, fields_of(oracle, 0 if oracle.over else oracle.hand.turn))


@pytest.mark.parametrize(("players", "endings"), [(3, 45_504), (2, 13_104)])
def test_nine_cards_have_the_known_number_of_endings(players, endings):
    deals = {
        tuple(sorted(order[:3]) + sorted(order[3:6]) + sorted(order[6:]))
        for order in permutations(range(9))
        if order[0] < order[1] < order[2]
    }
    batch = glt_env.batch_env(len(deals), num_players=players, autoreset=False, **NINE_CARDS)
    step = batch.reset(seed=0, options=[{"deals": [deal]} for deal in deals])
    while not step.done.all():
        games, cards = step.action_mask.nonzero()
        batch = batch[games]
        step = batch.step(cards)
    assert (len(deals), len(batch)) == (1680, endings)


def test_cards_keep_their_names_and_the_spaces_shrink():
    env = glt_env.env(suits=[5, 3])
    assert env.suits == (3, 5)
    assert env.card_names == ("M1", "M2", "M3", "P1", "P2", "P3", "P4", "P5")
    assert env.card_suits == (0, 0, 0, 1, 1, 1, 1, 1)
    assert (env.action_space("player_0").n, env.steps_per_hand, env.parse_card("pink 1")) == (8, 6, 3)
    with pytest.raises(ValueError, match="The cards are M1-M3, P1-P5"):
        env.parse_card("R7")


@pytest.mark.parametrize(("sweeps", "scores"), [(True, [0, 9, 9]), (False, [9, 0, 0])])
def test_a_sweep_is_worth_the_deck_unless_sweeps_are_off(sweeps, scores):
    # player_0 holds O2, M3 and G4, and takes every trick.
    env = engine_after({**NINE_CARDS, "sweeps": sweeps}, [[1, 4, 8, 0, 2, 5, 3, 6, 7]], [8, 5, 6, 4, 2, 3, 1, 0])
    assert ("That is a sweep!" in env.narrate(7)) == sweeps
    env.step(7)
    assert [info["score"] for info in env.infos.values()] == scores


@pytest.mark.parametrize(("lead_trump", "cards"), [(False, [2]), (True, [0, 1, 2])])
def test_a_trump_may_be_led_only_under_the_house_rule(lead_trump, cards):
    assert legal(started(NINE_CARDS, start={"deals": [range(9)]}, lead_trump=lead_trump)) == cards


def test_the_rules_in_words_follow_the_deck_and_the_house_rules():
    text = " ".join(glt_env.env(num_players=2, suits=(2, 4), sweeps=False, lead_trump=True).rules_text().split())
    for words in ("6 cards in two suits: Orange O1-O2, Green G1-G4.", "any card, even a trump", "no sweeps"):
        assert words in text
    assert "stack" not in text
    assert "27" not in glt_env.env(suits=(3, 4, 5)).rules_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"suits": (7,)}, "at least two suits"),
        ({"suits": (2, 8)}, "8 is no suit"),
        ({"suits": (2, 3.0)}, "3.0 is no suit"),
        ({"suits": (3, 3)}, "lists 3 twice"),
        ({"suits": "234"}, "must be a list"),
        ({"suits": 3}, "must be a list"),
        ({"suits": (3, 4), "num_players": 2}, "7 cards.*multiple of 3"),
        ({"sweeps": "no"}, "sweeps must be one of True, False"),
        ({"game": "greem", "suits": (2, 3)}, "belongs to game='glt'"),
    ],
)
def test_an_impossible_deck_is_refused_with_the_reason(options, cause):
    with pytest.raises(ValueError, match=cause):
        glt_env.env(**options)


def test_options_survive_json_and_toml_and_prose_names_only_the_changes():
    options = glt_env.env(suits=(2, 3, 4), lead_trump=True).options
    for stored in (json.loads(json.dumps(options)), tomllib.loads(tomli_w.dumps(options))):
        assert glt_env.env(**stored).options == options
    assert str(Table(**options)) == "Good Little Tricks with 3 players, suits=(2, 3, 4), lead_trump=True"
    assert str(Table(suits=range(2, 8), sweeps=True)) == "Good Little Tricks with 3 players"


def test_a_new_deck_compiles_nothing():
    play_on(started({}, num_hands=1))
    compiled = kernels.step_one.signatures, kernels.start.signatures
    for options in ({"suits": (4, 6), "sweeps": False}, {"game": "greem"}):
        play_on(started(options, num_hands=1))
    assert (kernels.step_one.signatures, kernels.start.signatures) == compiled


def test_game_options_has_every_games_options_and_needs_no_numba():
    names = {field.name for field in dataclasses.fields(glt_env.GameOptions)}
    assert names == {"game", "num_players", "num_hands", "play_to", "rules"}.union(
        *(game.options for game in SPECIALISED)
    )
    assert glt_env.GameOptions(sweeps=False).given_game_options() == {"sweeps": False}
    script = "import sys, glt_env; glt_env.GameOptions(); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_the_shared_tests_cover_every_table_of_every_game():
    tested = {(table["game"], table["num_players"]) for table in TABLES}
    assert tested == {(game.name, players) for game in SPECIALISED for players in game.table_sizes}
