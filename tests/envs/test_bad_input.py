"""Bad actions, deals and options get an error that names the cause, and change nothing."""

import warnings

import numpy as np
import pytest

import glt_env
from tests.oracle.lockstep import legal, play_on, side_by_side, snapshot, started
from tests.tables import every_table_and_house_rule

DEAL = list(range(27))


@every_table_and_house_rule
@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_what_is_no_card_id_is_always_refused(options, on_illegal):
    env = started(options, on_illegal=on_illegal)
    play_on(env, 2)
    before, card = snapshot(env), legal(env)[0]
    near_misses = [float(card), [card], np.array([card]), card + 64, card + 2**64]
    for action in [-1, len(env.card_names), 1.5, None, "R9", True, np.nan, *near_misses]:
        with pytest.raises(glt_env.IllegalActionError, match="card id"):
            env.step(action)
        assert snapshot(env) == before


@every_table_and_house_rule
def test_an_illegal_card_is_refused_with_the_rule_and_the_legal_cards(options):
    rules_met = set()
    for seed in range(2):
        for env, oracle, _ in side_by_side(options, seed=seed, num_hands=1):
            hand, before = oracle.hand, snapshot(env)
            held = hand.held[hand.turn]
            for card in [] if oracle.over else [*set(held) - set(hand.legal()), min(set(hand.deal) - set(held))]:
                rule = "not in their hand" if card not in held else "follow" if hand.trick else "trump"
                with pytest.raises(glt_env.IllegalActionError, match=f"play {hand.names[card]} .*{rule}") as refusal:
                    env.step(card)
                listed = str(refusal.value).split("Legal cards:")[1]
                assert [card for card, name in enumerate(hand.names) if name in listed] == hand.legal()
                rules_met.add(rule)
            assert snapshot(env) == before
    assert len(rules_met) == (3 if options["game"] == "glt" and not options.get("lead_trump") else 2)


def test_an_illegal_action_is_a_value_error():
    assert issubclass(glt_env.IllegalActionError, ValueError)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.int64, np.uint64, np.array])
def test_numpy_integers_are_actions(kind):
    env, plain = started({}), started({})
    env.step(kind(*play_on(plain, 1)))
    assert snapshot(env) == snapshot(plain)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ({"deals": DEAL}, r"deals=\[deal\]"),
        ({"deals": [DEAL[:-1]]}, "26 entries"),
        ({"deals": [[*DEAL, 27]]}, "28 entries"),
        ({"deals": [[1, *DEAL[1:]]]}, r"lacks O1 \(0\)"),
        ({"deals": [[-1, *DEAL[1:]]]}, r"lacks O1 \(0\)"),
        ({"deals": [[256, *DEAL[1:]]]}, r"lacks O1 \(0\)"),
        ({"deals": [[0.5, *DEAL[1:]]]}, r"lacks O1 \(0\)"),
        ({"deals": [[None, *DEAL[1:]]]}, r"lacks O1 \(0\)"),
        ({"deals": [list(map(str, DEAL))]}, r"deals\[0\]"),
        ({"deals": [DEAL, []]}, r"deals\[1\]"),
        ({"deals": [DEAL] * 7}, "7 deals"),
        ({"deals": "O1 O2"}, "list of deals"),
        ({"deals": 3}, "list of deals"),
        ({"dealer": 3}, "dealer"),
        ({"dealer": -1}, "dealer"),
        ({"dealer": 1.0}, "dealer"),
        ({"dealer": "player_0"}, "dealer"),
        ("deals", "dict"),
    ],
)
def test_a_bad_start_is_refused_and_the_game_goes_on(start, cause):
    env = started({})
    play_on(env, 4)
    batch, before = env.to_batch(), snapshot(env)
    for target in (env, batch):
        with pytest.raises(ValueError, match=cause):
            target.reset(seed=9, options=start)
    assert snapshot(env) == before
    assert batch.state().tobytes() == env.state().tobytes()


@pytest.mark.parametrize("key", ["deal", "Deals", "dealers"])
def test_a_near_miss_among_the_reset_options_warns_at_the_caller(key):
    with pytest.warns(UserWarning, match=f"{key}.*Did you mean") as caught:
        glt_env.env().reset(options={key: 0})
    assert caught[0].filename == __file__


def test_other_reset_options_are_ignored_in_silence():
    with warnings.catch_warnings(action="error"):
        assert snapshot(started({}, 3, {"options": 1, 5: None})) == snapshot(started({}, 3))


@pytest.mark.parametrize("seed", [-1, 2**64, 1.5, "0", True])
def test_a_bad_seed_is_refused(seed):
    batch = glt_env.batch_env(2)
    for reset in (glt_env.env().reset, batch.reset, lambda seed: batch.reset([seed, seed])):
        with pytest.raises(ValueError, match="seed"):
            reset(seed)


@pytest.mark.parametrize("make", [glt_env.env, lambda **options: glt_env.batch_env(2, **options)], ids=["aec", "batch"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": "tarot"}, "'glt', 'greem'"),
        ({"num_players": 1}, "2 to 5"),
        ({"num_players": 6}, "2 to 5"),
        ({"num_players": 3.0}, "2 to 5"),
        ({"num_players": "3"}, "2 to 5"),
        ({"game": "greem", "num_players": 5}, "3 to 4"),
        ({"game": "greem", "num_players": 2}, "3 to 4"),
        ({"num_hands": 0}, "1 to 100"),
        ({"num_hands": 101}, "1 to 100"),
        ({"reward": "score"}, "'margin', 'points', 'win'"),
        ({"on_illegal": "ignore"}, "'raise', 'forfeit'"),
        ({"render_mode": "video"}, "render_mode"),
        ({"reveal_trump": True}, "its options are .*greem"),
        ({"tie_rule": "share"}, "its options are .*greem"),
        ({"game": "greem", "tie_rule": "coin"}, "'share', 'longest_suit'"),
        ({"game": "greem", "reveal_trump": "false"}, "False, True"),
        ({"num_player": 3}, "Did you mean 'num_players'"),
        ({"nonsense": None}, "nonsense"),
    ],
)
def test_a_bad_option_says_what_is_allowed(make, options, cause):
    with pytest.raises(ValueError, match=cause):
        make(**options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_games": 0}, "num_games"),
        ({"num_games": 2.0}, "num_games"),
        ({"num_games": 10**12}, "num_games"),
        ({"num_games": 2, "autoreset": "no"}, "autoreset"),
        ({"num_games": 2, "copy": None}, "copy"),
    ],
)
def test_a_bad_batch_option_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        glt_env.batch_env(**options)


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda batch, cards: batch.step(cards[:2]), "3 integers"),
        (lambda batch, cards: batch.step(cards[0]), "3 integers"),
        (lambda batch, cards: batch.step(cards[:, None]), "3 integers"),
        (lambda batch, cards: batch.step(cards.astype(float)), "3 integers"),
        (lambda batch, cards: batch.step([*cards[:2], None]), "3 integers"),
        (lambda batch, cards: batch.step([*cards[:2], "R9"]), "game 2.*'R9'"),
        (lambda batch, cards: batch.step([*cards[:2], -1]), "game 2"),
        (lambda batch, cards: batch.step([*cards[:2], 27]), "game 2"),
        (lambda batch, cards: batch.step(cards + 256), "game 0"),
        (lambda batch, cards: batch.step(cards, active=[0, 1, 2]), "active"),
        (lambda batch, cards: batch.step(cards, active=[True]), "active"),
        (lambda batch, cards: batch.observe([0, 1, 3]), "0 to 2"),
        (lambda batch, cards: batch.observe([0, -1, 2]), "0 to 2"),
        (lambda batch, cards: batch.observe([0, 1]), "3 integers"),
        (lambda batch, cards: batch.reset(seed=[1, 2]), "2 seeds for 3 games"),
        (lambda batch, cards: batch.reset(options=[None, None]), "2 entries for 3 games"),
        (lambda batch, cards: batch[[]], "one game or more"),
    ],
)
@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_misuse_of_a_batch_changes_no_game(misuse, cause, on_illegal):
    batch = glt_env.batch_env(3, on_illegal=on_illegal)
    cards = batch.reset(seed=0).action_mask.argmax(axis=1)
    before = batch.state()
    with pytest.raises(ValueError, match=cause):
        misuse(batch, cards)
    np.testing.assert_array_equal(batch.state(), before)


@every_table_and_house_rule
@pytest.mark.parametrize("copy", [True, False])
def test_one_illegal_card_names_its_game_and_changes_no_game(options, copy):
    batch = glt_env.batch_env(8, **options, copy=copy)
    step = batch.reset(seed=0)
    cards, before, observations = step.action_mask.argmax(axis=1), batch.state(), step.observation.copy()
    cards[5] = step.action_mask[5].argmin()
    with pytest.raises(glt_env.IllegalActionError, match=f"game 5, .*{batch.card_names[cards[5]]}"):
        batch.step(cards)
    np.testing.assert_array_equal(batch.state(), before)
    np.testing.assert_array_equal(step.observation, observations)
