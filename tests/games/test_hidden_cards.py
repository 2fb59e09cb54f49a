"""Nothing that a player cannot see changes what they are shown."""

import random

import pytest

import glt_env
from tests.oracle import Game
from tests.oracle.fields import fields_of
from tests.oracle.lockstep import engine_after, oracle_after, random_deals, started
from tests.tables import every_table_and_house_rule


def shown_to(env, player):
    agent = f"player_{player}"
    return [array.tobytes() for array in env.observe(agent).values()], env.infos[agent], env.rewards[agent]


@every_table_and_house_rule
@pytest.mark.parametrize("trials", [60, pytest.param(1500, marks=pytest.mark.slow)])
def test_swapping_unseen_cards_and_later_deals_changes_nothing(options, trials):
    options, rng = {**options, "num_hands": 2}, random.Random(0)
    env = glt_env.env(**options)
    across_suits = into_the_stock = 0
    for _ in range(trials):
        deals, cards = random_deals(env, rng), []
        oracle = Game(deals, **options)
        for _ in range(rng.randrange(env.steps_per_hand)):
            cards.append(rng.choice(oracle.hand.legal()))
            oracle.play(cards[-1])
        observer = rng.choice([oracle.hand.turn, *oracle.players])
        unseen = fields_of(oracle, observer).hidden
        if len(unseen) < 2:
            continue
        first, second = rng.sample(unseen, 2)
        swapped = [[{first: second, second: first}.get(card, card) for card in deals[0]], random_deals(env, rng)[1]]
        if oracle_after(options, swapped, cards) is None:
            continue
        real, other = engine_after(options, deals, cards), engine_after(options, swapped, cards)
        assert shown_to(real, observer) == shown_to(other, observer)
        across_suits += oracle.hand.suit_of(first) != oracle.hand.suit_of(second)
        if (first in oracle.hand.face_down()) != (second in oracle.hand.face_down()):
            into_the_stock += 1
            assert real.state().tobytes() != other.state().tobytes()
    assert across_suits
    assert into_the_stock or "face_down" not in env.state_fields


@every_table_and_house_rule
def test_the_seed_of_later_hands_does_not_show(options):
    deal = random_deals(glt_env.env(**options), random.Random(0))[0]
    one, other = (started(options, seed, {"deals": [deal]}, num_hands=2) for seed in (1, 2))
    for player in range(one.num_players):
        assert shown_to(one, player) == shown_to(other, player)
    assert one.state().tobytes() == other.state().tobytes()
