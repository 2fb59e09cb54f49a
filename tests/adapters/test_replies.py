"""Which card a language model's reply plays."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glt_env.adapters.text.replies import BadReplyError, ReplyReader
from glt_env.games.table import Table

TABLES = {game: Table(game) for game in ("glt", "greem")}
READERS = {game: ReplyReader(table) for game, table in TABLES.items()}


def read(game, reply):
    return TABLES[game].description.card_names[READERS[game].choice_in(reply)]


@pytest.mark.parametrize(
    "reply",
    [
        "R7",
        " r7.\n",
        "**R7**",
        "7 red",
        "\uff327",
        "I play R7.",
        "I'll go with the red 7!",
        "My card is the 7 of Red",
        "R7, because R7 is my highest card.",
        "I can't follow suit, so I play R7.",
        "I don't want to win this trick. I'll play _R7_",
        "I have 3 red cards and 2 blue ones, and I play R7.",
        "Win or lose, R7 it is.",
        "B1 would lose, and so would G2. <answer>R7</answer>",
        "<ANSWER>\nred 7\n</ANSWER> That beats R6.",
        "Not B1. <answer>R7",
        "You said <answer>CARD</answer>. <answer>R7</answer>",
        r"B1 is bad, so $\boxed{R7}$",
        r"B1 is bad, so \boxed{\text{\textbf{R}}_{7}}",
        r"<answer>\boxed{R7}</answer>",
        "<think>B1 or G2? <answer>B1</answer> No.</think>R7",
        "B1 or G2? Neither.</think>\n\nI play R7.",
        "R7 <think>Should it have been B1",
        "I play R7 because I have no blue cards, and it might not win.",
        "I'm playing R7 to take the trick",
        "Let me see. I choose R7, as it wins. That keeps my trumps.",
        "If I duck I lose the lead, so I will play R7.",
        "I'd like to play R7.",
        "I lead with R7.",
        "I'll follow suit with R7.",
        "I play R7, keeping my trumps.",
        "I play R7 in this trick.",
        "I play R7 for safety.",
        "Play R7 to win.",
        "Playing R7.",
        "Okay, R7.",
        "Final answer: **R7**",
        "My choice is:\nR7",
        "I cannot follow suit.\n\nR7",
        "R7\n\nIt is my highest card",
        "I play R7 (my highest card).",
        "I play 'R7'.",
        "I must put the card between <answer> and </answer>, so R6 is out. <answer>R7</answer>",
        "You asked for <answer> tags and R6 is too low.\n<answer>R7</answer>",
        "You asked for <answer> tags. I play R7.",
        "<answer>R7</answer> is in <answer> tags. R6 was too low.",
        "<answer></answer> I play R7.",
        "<answer>R7<answer>",
    ],
)
def test_a_reply_that_chooses_one_card_plays_it(reply):
    assert read("glt", reply) == "R7"


@pytest.mark.parametrize(
    ("reply", "card"),
    [
        ("as", "AS"),
        ("I play AS", "AS"),
        ("As it's a heart lead, I'd play KH as my best card. Ah well.", "KH"),
        ("I have two clubs and 3 spades, so I lead the ten of hearts", "TH"),
        ("I lead 10h", "TH"),
        ("i play qs", "QS"),
        ("I play the Q\u2660\ufe0f, which should win.", "QS"),
        ("2C is out. <answer>as</answer>", "AS"),
        (r"\boxed{Q\spadesuit}", "QS"),
        ("I play the A of diamonds", "AD"),
    ],
)
def test_english_words_are_not_taken_for_greems_cards(reply, card):
    assert read("greem", reply) == card


@pytest.mark.parametrize(
    ("game", "reply", "reason"),
    [
        ("glt", " ", "empty"),
        ("glt", "26", "no card"),
        ("glt", "I hold 3 red cards", "no card"),
        ("glt", "<think>R7", "no card"),
        ("glt", "<think>R7</think>", "no card"),
        ("glt", "R7 is good. <answer>pass</answer>", "not clearly"),
        ("greem", "I play a club", "no card"),
        ("glt", "I play R9", "not in this deck"),
        ("glt", "I play R77", "not in this deck"),
        ("glt", "R7 or B1", "more than one card: B1, R7"),
        ("glt", "R7\nB1", "more than one"),
        ("glt", "R9, and failing that R7", "more than one"),
        ("glt", "They led B1, so I play R7", "more than one"),
        ("glt", "<answer>R7</answer> Wait. <answer>B1</answer>", "more than one"),
        ("glt", r"<answer>R7</answer> \boxed{B1}", "more than one"),
        ("glt", "<answer>R7, B1</answer>", "more than one"),
        ("glt", "<answer>R6 <answer>R7</answer>", "more than one"),
        ("glt", "<answer>R7</answer> No: <answer>R6", "more than one"),
        ("glt", "[THINK]I play R7", "no card"),
        ("glt", "I won't play R7", "not clearly"),
        ("glt", "R7 is not a good idea", "not clearly"),
        ("glt", "Anything but R7", "not clearly"),
        ("glt", "I am saving R7 for later", "not clearly"),
        ("glt", "red 7 or 6", "not clearly"),
        ("greem", "the king or queen of spades", "not clearly"),
    ],
)
def test_any_other_reply_is_never_guessed_at(game, reply, reason):
    with pytest.raises(BadReplyError, match=reason):
        read(game, reply)


@pytest.mark.parametrize(
    "reply",
    [
        "R7 would be a mistake here.",
        "I'll hold on to R7 for later.",
        "Playing R7 loses the trick.",
        "Playing R7 to win would be bad",
        "Playing R7, which is risky, is a mistake",
        "R7 as a lead is bad.",
        "R7 to start would be a mistake",
        "R7, as my highest card, should be kept",
        "They win and play R7",
        "Option 1: play R7",
        "I should play R7, but it is not legal.",
        "R7 should win.",
        "I need something lower than R7.",
        "My opponent will play R7.",
        "Last trick I played R7.",
        "If they lead red, I play R7.",
        "If I play R7, it wins.",
        "Next trick, I will play R7.",
        "I'll play R7 next time.",
        "I would play R7, as it wins, but it is not legal.",
        "Should I play R7?",
        "I could play R7",
        "Do not play R7.",
        "R7? No.",
        "R7: too risky",
        "I play R7. No, wait.",
        "Cards to avoid:\nR7",
        "Let me think. I play R7. Then the next player has to",
        "Okay, let me think. I play R7 and then they",
        "<answer>not R7</answer>",
        "<answer>R7 would",
        "You asked for <answer> tags. R7 is too high.",
    ],
)
def test_a_card_that_is_named_but_not_chosen_is_not_played(reply):
    with pytest.raises(BadReplyError, match="not clearly"):
        read("glt", reply)


@pytest.mark.parametrize(
    ("reply", "bid"),
    [
        ("3", 3),
        ("bid 3", 3),
        ("Nil.", 0),
        ("I hold AS, KS and 2 small hearts, so I bid three tricks.", 3),
        ("I bid 12 because I have 4 aces.", 12),
        ("A bid of 4 is too high. <answer>bid 3</answer>", 3),
        ("I bid 3 or 4", None),
        ("I bid 2.5", None),
        ("I bid -1", None),
        ("I have 3 spades.", None),
        ("I won't bid nil.", None),
        ("They bid 2, so I bid 3.", None),
        ("<answer>3</answer><answer>4</answer>", None),
        ("I play 3S", None),
    ],
)
def test_a_bid_is_read_by_the_same_rule(reply, bid):
    if bid is None:
        with pytest.raises(BadReplyError, match="bid"):
            READERS["greem"].choice_in(reply, bidding=True)
    else:
        assert READERS["greem"].choice_in(reply, bidding=True) == bid


@pytest.mark.parametrize("game", TABLES)
@pytest.mark.parametrize("form", ["{}", "I play {}.", "<answer>{}</answer>", "\\boxed{{{}}}", "<think>Hm</think>{}"])
def test_every_card_can_be_named_in_every_form(game, form):
    names = TABLES[game].description.card_names
    assert tuple(read(game, form.format(name)) for name in names) == names


def test_a_card_that_a_small_deck_lacks_is_still_a_card():
    with pytest.raises(BadReplyError, match="M1, one that is not in this deck"):
        ReplyReader(Table(suits=(3, 4, 5))).choice_in("R7 is best, then M1")


PIECES = ["<think>", "</think>", "<answer>", "</answer>", "\\boxed{", "}", " ", "R7", "red", "7", "AS", "of", "not"]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from(list(TABLES)), st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_text_gives_a_card_or_a_reason_and_thinking_changes_nothing(game, reply):
    def outcome(text):
        try:
            return read(game, text)
        except BadReplyError as error:
            return str(error)

    assert outcome(reply).isascii()
    if "think>" not in reply and reply.strip():
        assert outcome(f"<think>B1 or 2C</think>{reply}") == outcome(reply)
