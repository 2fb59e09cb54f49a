import re

import numpy as np
import pytest

import glt_env
from tests.display.helpers import WORKED_MOVES, hand_of, legal_cards, random_moves, worked_hand
from tests.tables import TABLES, every_table_and_house_rule


@pytest.mark.parametrize(
    ("game", "card", "spellings"),
    [
        ("glt", "R7", ["r7", "R 7", "red 7", " Red7\n", "7r", "7 red", "r-7", "**R7**.", "★7"]),
        ("greem", "TH", ["10h", "TH", "h10", "10 of hearts", "the ten of Hearts", "10♥\ufe0f", "heart 10"]),
        ("greem", "AS", ["as", "sa", "ace of spades"]),
    ],
)
def test_cards_are_read_as_people_type_them(game, card, spellings):
    for env in (glt_env.env(game), glt_env.batch_env(2, game)):
        assert {env.card_names[env.parse_card(text)] for text in spellings} == {card}
        assert [env.parse_card(name) for name in env.card_names] == list(range(len(env.card_names)))


@pytest.mark.parametrize("text", ["", "7", "R8", "O3", "R0", "R7 R6", "TH", "red", None, 7])
def test_anything_else_is_refused_with_the_cards_that_exist(text):
    with pytest.raises(ValueError, match=r"is not a card of Good Little Tricks.*O1-O2.*R1-R7"):
        glt_env.env().parse_card(text)


def test_the_worked_hand_is_narrated_trick_by_trick():
    env, lines = worked_hand(), []
    for card in map(env.parse_card, WORKED_MOVES.split()):
        lines += env.narrate(card, ["Ann", "Bo"]).splitlines()
        env.step(card)
    assert lines[:4] == [
        "Ann played R1.",
        "Bo played R2.",
        "Dummy took trick 1. The Dummy turned up P5.",
        "Dummy led R5.",
    ]
    assert " ".join(line.split()[0] for line in lines if " took " in line) == "Dummy Bo Ann Bo Bo Bo Ann Ann Ann"
    assert [line for line in lines if "claimed" in line] == [
        "Bo took trick 6 and claimed Green (4 cards). The Dummy turned up M1.",
        "Ann took trick 8 and claimed Mauve and Red (10 cards).",
        "Ann took trick 9 and claimed Orange, Pink and Blue (13 cards). Scores for the hand: "
        "23 for Ann, 4 for Bo, 0 for Dummy.",
    ]
    assert lines[-1] == "Bo won, with a total of 4."


def test_narration_runs_on_into_the_dummys_lead_of_the_next_hand():
    env = worked_hand(moves=17, num_hands=2)
    last = env.narrate(env.parse_card("B4")).splitlines()[-1]
    env.step(env.parse_card("B4"))
    led = np.flatnonzero(env.last()[0]["observation"][env.observation_fields["played_in"].slice])
    assert last == f"Dummy led {env.card_names[led.item()]}."


def test_an_illegal_card_is_not_narrated():
    env = worked_hand()
    with pytest.raises(glt_env.IllegalActionError, match="must follow the led suit, Red"):
        env.narrate(env.parse_card("O1"))


def test_a_description_of_the_worked_hand():
    env = worked_hand(moves=13)
    lines = env.describe(env.observe("player_0")).splitlines()
    assert "- Dummy: total 0; line M1 P4; no more face down" in lines
    assert "- Green: claimed by Opponent 1" in lines
    assert "- Red: R1 R2 R3 R5 R6 R7; lacks R4" in lines
    assert lines[-5:] == [
        "7. Opponent 1 B2, Dummy B5. Winning so far: Dummy.",
        "Trump is Orange.",
        "Your cards: O1 B6 R4",
        "You to play.",
        "Legal cards: B6",
    ]


@every_table_and_house_rule
def test_a_description_has_the_legal_cards_and_the_trump_and_no_rivals_card(options):
    env = glt_env.env(**options, num_hands=2, render_mode="ansi")
    for _ in random_moves(env, seed=3):
        text = env.describe(env.last()[0])
        assert text.isascii()
        assert "\x1b" not in text
        assert text.endswith("Legal cards: " + " ".join(env.card_names[card] for card in legal_cards(env)))
        shown = re.sub(r"\x1b\[[\d;]*m", "", env.render())
        assert re.findall(r"Trump is (\w+)", text) == re.findall(r"Trump: (\w+)", shown)
        rivals = {card for agent in env.agents if agent != env.agent_selection for card in hand_of(env, agent)}
        assert not rivals & set(re.findall(r"\w+", re.sub(r"lacks .*", "", text)))
    assert re.search(r"(won|shared the win), with a total of -?[\d.]+\.$", env.describe(env.observe("player_1")))


def test_a_batch_describes_a_row_as_the_single_game_does():
    env = worked_hand(moves=5)
    batch = env.to_batch()
    assert batch.describe(batch.current().observation[0]) == env.describe(env.last()[0])
    assert "Legal cards" not in env.describe(env.observe("player_1"))
    with pytest.raises(ValueError, match="one observation of this table"):
        batch.describe(batch.current().observation)


@pytest.mark.parametrize("players", [3, 4])
def test_the_suit_values_shown_in_greem_give_the_scores_that_the_rules_pay(players):
    env = glt_env.env("greem", players)
    for seed in range(20):
        list(random_moves(env, seed))
        text = env.describe(env.observe("player_0"))
        worth = dict(re.findall(r"- (\w+): .*; (\S+) a card", text))
        pile = re.findall(r"(\w+) \((\d+)\)", re.search(r"- You: .*", text)[0])
        score = sum(float(worth[suit]) * int(number) for suit, number in pile)
        assert score == pytest.approx(env.infos["player_0"]["score"], abs=0.15)


def test_every_table_has_rules_of_its_own_that_fit_a_terminal():
    texts = [glt_env.env(**options).rules_text() for options in TABLES]
    assert len(set(texts)) == len(texts)
    assert all(text.isascii() and max(map(len, text.splitlines())) < 80 for text in texts)
    assert ["Dummy" in text for text in texts] == [options["num_players"] == 2 for options in TABLES]


@pytest.mark.parametrize(
    ("num_players", "reveal_trump", "start", "first"),
    [(4, False, "2 cards", "6S"), (4, True, "3 cards", "5S"), (3, False, "none", "2S"), (3, True, "1 card", "AS")],
)
def test_the_words_name_the_scoring_deck_cards_that_are_really_up(num_players, reveal_trump, start, first):
    env = glt_env.env("greem", num_players, reveal_trump=reveal_trump)
    scoring_deck = ["AS", "KS", "6S", "5S"] if num_players == 4 else ["2S", "AS"]
    dealt = 40 if num_players == 4 else 39
    top = [env.parse_card(name) for name in scoring_deck]
    rest = [card for card in range(52) if card not in top]
    env.reset(options={"deals": [rest[:dealt] + top + rest[dealt:]]})
    for _ in range(num_players):
        card = env.last()[0]["action_mask"].argmax()
        words = env.narrate(card)
        env.step(card)
    assert f"The Scoring Deck turned up {first}." in words
    assert f"Play starts with {start} of it face up" in " ".join(env.rules_text().split())
