"""Cards, calls and deals by name, wherever their ids are taken."""

import numpy as np
import pytest

import glt_env

DOTTED = "AKQJ.T98.765.432 T98.765.432.AKQJ 765.432.AKQJ.T98 432.AKQJ.T98.765"
HANDS = [
    "2C 3C 4C 5D 6D 7D 8H 9H TH JS QS KS AS",
    "JC QC KC AC 2D 3D 4D 5H 6H 7H 8S 9S TS",
    "8C 9C TC JD QD KD AD 2H 3H 4H 5S 6S 7S",
    "5C 6C 7C 8D 9D TD JH QH KH AH 2S 3S 4S",
]
NAMES = [name for hand in HANDS for name in hand.split()]


def spades(deal=NAMES):
    env = glt_env.env(game="spades")
    env.reset(seed=0, options={"deals": [deal]})
    return env


@pytest.mark.parametrize(
    ("typed", "name"),
    [("two of clubs", "2C"), ("Deuce of Clubs", "2C"), ("10h", "TH"), ("♡10", "TH"), ("nine diamonds", "9D")],
)
def test_a_card_in_words(typed, name):
    env = glt_env.env(game="hearts")
    assert env.card_names[env.parse_card(typed)] == name


@pytest.mark.parametrize(("typed", "bid"), [("3", 3), ("bid 3", 3), (" Bid Three ", 3), ("nil", 0), ("13", 13)])
def test_a_bid_is_stepped_by_name(typed, bid):
    by_name, by_id = spades(), spades()
    by_name.step(typed)
    by_id.step(52 + bid)
    assert np.array_equal(by_name.state(), by_id.state())


@pytest.mark.parametrize("typed", ["-3", "bid -3", "14", "3.5", "", "bid"])
def test_what_is_no_bid_is_refused(typed):
    with pytest.raises(glt_env.IllegalActionError, match="or its name"):
        spades().step(typed)


@pytest.mark.parametrize(
    "deal",
    [
        " ".join(HANDS),
        ", ".join(NAMES).lower(),
        np.array(NAMES),
        [hand.split() for hand in HANDS],
        DOTTED,
        f"N:{DOTTED}".replace("T", "10").lower(),
        "W:432.AKQJ.T98.765 AKQJ.T98.765.432 - 765.432.AKQJ.T98",
    ],
)
def test_a_deal_in_any_form(deal):
    record = glt_env.GameRecord({"game": "spades"}, [deal], ["4", "nil", "bid 3", 54, "two of clubs"], list("abcd"))
    assert [spades().card_names[card] for card in record.deals[0]] == NAMES
    assert record.moves == (56, 52, 55, 54, 0)
    assert np.array_equal(spades(deal).state(), spades().state())


@pytest.mark.parametrize(
    ("deal", "cause"),
    [
        (DOTTED.replace("AKQJ.T98.765.432 T", "AKQJT.T98.765.432 "), "13 cards, but player 0 has"),
        (DOTTED.replace("AKQJ", "AKQQ", 1), "lacks JS"),
        (DOTTED.replace("AKQJ.", "AKQJ", 1), "a part for each of spades, hearts"),
        (f"Q:{DOTTED}", "a seat and then 4 hands"),
        (["1S", *NAMES[1:]], "'1S' is not a card"),
    ],
)
def test_a_wrong_deal_names_its_fault(deal, cause):
    with pytest.raises(ValueError, match=rf"deals\[0\].*{cause}"):
        spades(deal)


def test_a_batch_and_a_watched_game_take_names():
    batches = [glt_env.batch_env(3, "spades") for _ in range(2)]
    for batch, actions in zip(batches, [["nil", 55, "2"], [52, 55, 54]], strict=True):
        batch.reset(0)
        batch.step(actions)
    assert np.array_equal(*(batch.state() for batch in batches))

    pictures = []
    for spelled in (str, glt_env.env().parse_card):
        env = glt_env.env(render_mode="ansi")
        env.reset(seed=0)
        for _ in range(env.steps_per_hand):
            env.step(spelled(env.card_names[env.last()[0]["action_mask"].argmax()]))
        pictures.append(env.render())
    assert pictures[0] == pictures[1]
