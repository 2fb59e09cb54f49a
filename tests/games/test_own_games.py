"""Declaring a game: what is accepted, what is refused, and how a rule's mistakes are reported."""

import copy
import inspect
import pickle
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from numba.core import event

import glt_env
from glt_env import Deck, TrickGame, check_game, count_cards, register_game
from glt_env.games import hearts, registry
from glt_env.games.options import RESERVED

DECK = Deck(["Red", "Blue"], "123456")
REDS = DECK.suit("Red")


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "GAMES", {name: registry.find_game(name) for name in registry.BUILT_IN_NAMES})


def tricks(hand, seat):
    return hand.tricks_won[seat]


def trick_game(**changes):
    return TrickGame(**{"deck": DECK, "players": 4, "hand_size": 3, "score": tricks, "score_range": (0, 3)} | changes)


def declare(**changes):
    @register_game
    def mine():
        return trick_game(**changes)

    return "mine"


def play_out(env, seed=0):
    """Each player's total, if everyone takes their first legal action."""
    if seed is not None:
        env.reset(seed=seed)
    while not any(env.terminations.values()):
        env.step(env.last()[0]["action_mask"].argmax())
    return [info["score"] for info in env.infos.values()]


def test_a_deck_names_its_cards_suit_by_suit_without_gaps():
    deck = Deck(["Cups", "swords"], [9, 10, "K"], without=["10C"])
    assert (deck.all, deck.suit("Cups"), deck.suit("swords")) == (0b11111, 0b00011, 0b11100)
    assert (deck.cards("KC", "10S"), deck.cards(), count_cards(deck.all & ~deck.cards("9S"))) == (0b01010, 0, 4)
    with pytest.raises(ValueError, match=r"deck\.all"):
        count_cards(~deck.cards("9S"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["Stars", "stars"], "123"), "suits must differ"),
        (("Red", "123"), "list of names"),
        (({"Red", "Blue"}, "123"), "list of names"),
        ((["Red"], "1 2"), "space"),
        ((["Red"], "11"), "ranks must differ"),
        ((["Red", "Blue"], range(27)), "54 cards, and the limit is 52"),
        ((["Red"], "12", ["3R"]), "'3R' is not a card"),
        ((["Red"], "12", "1R"), "list of names"),
        ((["Red", "Blue"], "1", ["1R"]), "no card of Red"),
    ],
)
def test_a_bad_deck_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Deck(*arguments)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"players": 6}, "players must be a whole number from 2 to 5"),
        ({"hand_size": 18}, "hand_size must be a whole number from 1 to 17"),
        ({"hand_size": 4}, "take 16 cards, but the deck has 12"),
        ({"score": None}, r"score must be a function of \(hand, seat\)"),
        ({"legal_cards": lambda hand: 0}, r"function of \(hand, held\)"),
        ({"score_range": (3, 0)}, "must rise"),
        ({"score_range": (0, 2.5)}, "whole number"),
        ({"score_range": (0, 50_000)}, "a total could reach 200,000"),
        ({"trump": "Green"}, "'Red', 'Blue', 'turn_up'"),
        ({"trump": "turn_up"}, "needs a card left over"),
        ({"teams": [(0, 1), (2, 3)]}, "one seat to the left"),
        ({"teams": [(0, 2), (1,)]}, "Each seat"),
        ({"pass_cards": 4}, "pass_cards must be a whole number from 0 to 3"),
        ({"pass_cards": 1, "pass_to": (4,)}, "pass_to must be a whole number from 0 to 3"),
        ({"pass_to": (2,)}, "no effect without pass_cards"),
        ({"may_bid": lambda hand, bid: True}, "no effect without bids"),
        ({"opening_card": "1R", "hand_size": 2}, "might lie in the stock"),
        ({"opening_card": "9R"}, "not a card"),
    ],
)
def test_a_game_past_the_limits_is_refused_when_it_is_made(changes, cause):
    with pytest.raises(ValueError, match=cause):
        glt_env.env(declare(**changes))


def test_options_are_checked_stored_and_read_only():
    @register_game
    def two_suits(num_players=3, bonus=1, wild=False, label="plain"):
        """Win tricks."""
        return trick_game(players=num_players, score_range=(0, 3 + bonus), version=2)

    env = glt_env.env("two_suits", bonus=np.int64(2))
    assert (env.bonus, env.wild, env.num_players, env.num_hands, env.game_version) == (2, False, 3, 3, 2)
    assert glt_env.env(**env.options).options == env.options
    assert glt_env.GameOptions(game="two_suits", rules={"bonus": 2}).given_game_options()["bonus"] == 2
    assert "Win tricks." in env.rules_text()
    with pytest.raises(AttributeError, match="cannot be changed"):
        env.bonus = 3
    other = glt_env.env()
    other.bonus = "a wrapper's own"
    assert (other.bonus, hasattr(other, "wild")) == ("a wrapper's own", False)
    for options, cause in [
        ({"bonus": "2"}, "whole number"),
        ({"bonus": True}, "whole number"),
        ({"wild": 1}, "False, True"),
        ({"label": 3}, "text"),
        ({"bonsu": 1}, "Did you mean 'bonus'"),
        ({"game_version": 1}, "version 1 of the game two_suits, but version 2 is registered"),
    ]:
        with pytest.raises(ValueError, match=cause):
            glt_env.env("two_suits", **options)


def test_a_game_without_num_players_has_one_size():
    assert glt_env.env(declare(), num_players=4).num_players == 4
    with pytest.raises(ValueError, match="must be 4, not 3"):
        glt_env.env("mine", num_players=3)


def test_names_that_are_taken_are_refused():
    def spades(): ...
    def seeded(seed=0): ...
    def unset(bonus): ...
    def fractional(bonus=0.5): ...

    causes = {spades: "built-in", seeded: "called seed", unset: "default", fractional: "default", print: "function"}
    for function, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            register_game(function)


def test_every_keyword_and_attribute_is_reserved():
    takers = [getattr(glt_env, name) for name in glt_env.__all__]
    signatures = [inspect.signature(taker) for taker in takers if inspect.isfunction(taker) or taker is glt_env.GymEnv]
    with_options = [one for one in signatures if any(part.kind is part.VAR_KEYWORD for part in one.parameters.values())]
    names = {name for one in with_options for name, part in one.parameters.items() if "VAR" not in part.kind.name}
    env = glt_env.env()
    env.reset()
    envs = [env, env.to_batch(), glt_env.parallel_env(), glt_env.GymEnv(), glt_env.GymVectorEnv(1), glt_env.text_env()]
    names |= {name for one in envs for name in dir(one) if hasattr(one, name) and name[0] != "_"}
    names -= {"hand", "moves", "dealer", "shown", "first_hand"}  # `observation_of` came after games could use these
    assert names - RESERVED - {"num_players", *inspect.signature(TrickGame).parameters} == set()


def test_a_game_is_never_imported_by_its_name():
    with pytest.raises(ValueError, match="not registered: import its module"):
        glt_env.env("py:examples.polignac:polignac")


SCRIPT = """
import glt_env
from glt_env import Deck, TrickGame, register_game

DECK = Deck(["Red", "Blue"], "123456")
WORTH = [1, 1]

def worth(cards):
    return WORTH[0] * glt_env.count_cards(cards & DECK.suit("Red")) + WORTH[1] * glt_env.count_cards(cards & ~63)

@register_game
def cell():
    return TrickGame(DECK, 4, 3, lambda hand, seat: worth(hand.won[seat]), (0, 99))
"""


def test_an_edit_takes_effect_and_never_recompiles_the_engine():
    notebook = {"__name__": "__main__"}
    exec(SCRIPT, notebook)
    first = glt_env.env("cell", num_hands=1)
    assert sum(play_out(first)) == 12

    with event.install_recorder("numba:compile") as compiles:
        assert sum(play_out(glt_env.env("cell", num_hands=1))) == 12
        assert not compiles.buffer
        notebook["WORTH"][1] = 3
        assert sum(play_out(glt_env.env("cell", num_hands=1))) == 24
        exec("def worth(cards): return 5", notebook)
        assert sum(play_out(glt_env.env("cell", num_hands=1))) == 20
    assert not compiles.buffer, "a rule is compiled by itself, and never as a kernel is"
    assert sum(play_out(first)) == 12, "an environment keeps the rules that it was made with"


def test_a_game_in_progress_opens_in_a_process_that_never_registered_it():
    exec(SCRIPT, {"__name__": "__main__"})
    env = glt_env.env("cell")
    env.reset(seed=3)
    env.step(env.last()[0]["action_mask"].argmax())
    script = f"import pickle, sys\n{inspect.getsource(play_out)}\nprint(play_out(pickle.load(sys.stdin.buffer), None))"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(env))
    assert printed.decode().strip() == str(play_out(copy.deepcopy(env), None))


def test_a_copy_of_a_built_in_file_is_the_same_game_with_the_same_heuristic():
    source = Path(hearts.__file__).read_text(encoding="utf-8").replace("def hearts(", "def my_hearts(")
    exec(source, {"__name__": "my_hearts"})
    assert play_out(glt_env.env("my_hearts")) == play_out(glt_env.env("hearts"))
    ours, copied = (glt_env.evaluate("heuristic", "random", 4, game=game) for game in ("hearts", "my_hearts"))
    assert copied.margin == ours.margin


def test_a_rule_sees_the_table_as_tuples_and_can_call_a_module_of_helpers():
    helpers = types.ModuleType("helpers")
    exec("def last(entries): return entries[-1]", vars(helpers))

    def legal_cards(hand, held):
        fits = len(hand.tricks) == len(hand.winners) == hand.tricks_done and len(hand.bids) == hand.players == 4
        fits &= (hand.winning == -1) == (hand.led == 0) == (hand.beating == DECK.all) and hand.trump == REDS
        fits &= hand.led != 0 or hand.tricks_done == 0 or helpers.last(hand.winners) == hand.turn
        return held if fits else 0

    def score(hand, seat):
        taken = 0
        for trick in range(hand.tricks_done):
            taken |= hand.tricks[trick] if hand.winners[trick] == seat else 0
        fits = taken == hand.won[seat] and sum(hand.tricks_won) == 3 and hand.played == DECK.all and hand.trump == REDS
        return hand.number + hand.bids[seat - 4] * hand.tricks_won[seat] if fits else -1

    env = glt_env.env(declare(legal_cards=legal_cards, score=score, score_range=(0, 12), trump="Red", bids=2))
    assert play_out(env) == [0 + 1 + 2 + 3] * 4
    env.reset(options={"hand": 5})
    assert play_out(env, None) == [5 + 6 + 7 + 8] * 4
    assert env.hand_cycle == 4


def calls_itself(hand, seat):
    return calls_itself(hand, seat)


def writes(hand, seat):
    hand.won[seat] = 0
    return 0


POINTS = {"R": 1}
MISTAKES = [
    ({"score": lambda hand, seat: hand.hands[seat]}, "score does not compile: .*no attribute 'hands'"),
    ({"score": lambda hand, seat: POINTS["R"]}, "score does not compile: .*POINTS"),
    ({"score": lambda hand, seat: DECK.cards("9R")}, "score does not compile: .*'9R' is not a card"),
    ({"score": lambda hand, seat: hand.tricks_won[seat] / 2}, "score does not compile: .*whole number"),
    ({"score": calls_itself}, "calls itself"),
    ({"score": writes}, "score does not compile"),
    ({"score": lambda hand, seat: hand.tricks_won[seat + 1]}, "score failed for seat 3: IndexError.*test_own_games"),
    ({"score": lambda hand, seat: 3 // hand.tricks_won[seat]}, "score failed .*ZeroDivisionError"),
    ({"score": lambda hand, seat: count_cards(~hand.won[seat])}, r"score failed .*deck\.all"),
    ({"score_range": (1, 3)}, r"score gave 0 for seat \d, outside its score_range of \(1, 3\)"),
    ({"teams": [(0, 2), (1, 3)]}, "Partners must get the same"),
    ({"legal_cards": lambda hand, held: held & hand.led}, r"legal_cards allows no card for held = \["),
    ({"legal_cards": lambda hand, held: REDS}, "legal_cards allows cards that are not held"),
    ({"legal_cards": lambda hand, held: held | hand.tricks[0]}, "legal_cards failed .*IndexError"),
    ({"bids": 2, "may_bid": lambda hand, bid: bid > 1}, "may_bid allows no bid"),
    ({"trump": lambda hand: 3}, r"trump gave \[1R 2R\], which is neither"),
]


@pytest.mark.parametrize(("changes", "cause"), MISTAKES, ids=[cause[:30] for _, cause in MISTAKES])
def test_a_mistake_is_an_error_that_names_the_game_the_rule_and_the_cause(changes, cause):
    name = declare(**changes)
    for use in (lambda: glt_env.env(name), lambda: check_game(name)):
        with pytest.raises(ValueError, match=f"(?s)In the game mine, the rule .*{cause}") as raised:
            use()
        assert "does not compile" in str(raised.value) or "hand.tricks_won = (" in str(raised.value)


def test_a_mistake_that_the_trial_misses_is_an_error_when_it_comes():
    env = glt_env.env(declare(score=lambda hand, seat: hand.tricks_won[seat] + 9 * (hand.number == 50)))
    env.reset(seed=0, options={"hand": 50})
    with pytest.raises(ValueError, match="the rule score gave"):
        glt_env.make_agent("pimc:worlds=2", env, seed=0).act(env.last()[0])


@pytest.mark.parametrize(
    "changes",
    [
        {"score": lambda hand, seat: hand.tricks_won[seat] if seat else 0},
        {"legal_cards": lambda hand, held: held if hand.turn else held & hand.led or held},
    ],
)
def test_only_the_check_finds_a_rule_that_singles_out_a_seat(changes):
    play_out(glt_env.env(declare(**changes)))
    with pytest.raises(ValueError, match=f"(?s)the rule {next(iter(changes))} singles out a seat.*The position"):
        check_game("mine")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", registry.BUILT_IN_NAMES)
def test_the_built_in_games_pass_the_check(name):
    assert check_game(name) is None


def test_a_long_suit_has_the_right_derived_fields():
    deck = Deck(["Long", "Short"], range(40), without=[f"{rank}S" for rank in range(12, 40)])
    env = glt_env.env(declare(deck=deck))
    env.reset(options={"deals": [[39, 40, 41, *range(39), *range(42, 52)]]})
    own_above = env.last()[0]["observation"][env.observation_fields["own_above"].slice]
    assert np.flatnonzero(own_above).tolist() == [*range(39), 40]
