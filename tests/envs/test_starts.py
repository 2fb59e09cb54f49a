"""Defaults, seeds and chosen deals."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import glt_env
from tests.oracle.lockstep import field, ids, play_on, snapshot, started
from tests.tables import TABLES, every_table_and_house_rule

ROOT = Path(__file__).parents[2]


def hands_of(env):
    """Each player's cards, in words."""
    hands = [ids(field(env, env.observe(agent)["observation"], "hand")) for agent in env.possible_agents]
    return " | ".join(" ".join(env.card_names[card] for card in hand) for hand in hands)


def deals_met(env, choose=min):
    """The deal of each hand of this game and the next."""
    deals = []
    for _ in range(2):
        for _ in range(env.num_hands):
            deals.append((hands_of(env), field(env, env.state(), "face_down").tobytes()))
            play_on(env, env.steps_per_hand, choose)
        env.reset()
    return deals


def dealer_of(env):
    return ids(field(env, env.observe("player_0")["observation"], "dealer"))[0]


def test_defaults():
    common = {"reward": "margin", "on_illegal": "raise"}
    greem = {"game": "greem", "num_players": 4, "num_hands": 1, "reveal_trump": False, "tie_rule": "share"}
    house_rules = {"suits": (2, 3, 4, 5, 6, 7), "sweeps": True, "lead_trump": False}
    assert glt_env.env().options == {"game": "glt", "num_players": 3, "num_hands": 6, **house_rules, **common}
    assert glt_env.env(game="greem").options == glt_env.batch_env(1, game="greem").options == {**greem, **common}
    assert [glt_env.env(num_players=players).num_hands for players in (2, 3, 4, 5)] == [4, 6, 4, 5]
    assert glt_env.env().render_mode is None


@pytest.mark.parametrize(
    ("options", "seed", "deals"),
    [
        (
            {},
            0,
            [
                "O2 M2 G2 P3 B1 B5 R1 R4 R6 | O1 G1 G3 P2 P4 B3 B6 R2 R3 | M1 M3 G4 P1 P5 B2 B4 R5 R7",
                "O1 M3 G2 P1 B1 B2 R1 R4 R6 | M2 G3 P2 P3 P5 B4 B5 R3 R7 | O2 M1 G1 G4 P4 B3 B6 R2 R5",
                "O1 O2 G1 G3 P1 P2 P3 B2 R4 | M1 M2 G2 B1 B3 B5 B6 R1 R2 | M3 G4 P4 P5 B4 R3 R5 R6 R7",
            ],
        ),
        (
            {"num_players": 2},
            1,
            [
                "O1 M2 P5 B3 B4 B5 R3 R4 R6 | O2 M1 G1 G4 P2 P3 B1 R1 R2",
                "O2 M1 M3 G2 G4 P2 B1 R1 R4 | O1 M2 G1 P3 P5 B2 B5 B6 R3",
                "O1 O2 G3 P2 B5 B6 R2 R3 R5 | M2 G1 G2 G4 P1 P4 B4 R1 R7",
            ],
        ),
        (
            {"num_players": 5},
            2**64 - 1,
            [
                "G1 P4 B6 R1 R2 | O2 G2 G3 P5 R5 | M3 G4 P3 R4 R6 | P1 B1 B4 R3 R7 | O1 M1 M2 P2 B5",
                "M1 P1 B1 B4 B6 | O1 G1 G2 P2 P4 | M2 B3 R5 R6 R7 | O2 M3 G4 B2 R1 | G3 P3 P5 B5 R3",
                "O1 M2 P1 B5 R1 | G3 G4 B1 B3 R2 | M1 P2 B6 R5 R6 | P4 P5 B2 B4 R3 | O2 M3 G1 G2 P3",
            ],
        ),
        (
            {"game": "greem", "num_players": 3},
            12345,
            [
                "2C 6C 7C AC 3D 4D 7D 8D 9D QD 2H QH QS | 3C 4C TC JC QC JD AD 3H 7H 8H JH 5S AS"
                " | 9C 2D 5D 6D TD 5H 6H 9H AH 4S 7S 8S 9S",
                "2C 3C QC AC 5D JD 3H 6H 8H 4S TS QS KS | 5C JC 2D 7D 9D KD AD 7H KH AH 2S 6S AS"
                " | 6C 9C TC 3D 6D 8D TD 5H TH JH QH 7S JS",
                "7C JC KC AC 2D 4D KD TH JH AH 8S 9S KS | 3C 4C 5C 9C TC 6H 9H KH 2S 4S TS QS AS"
                " | 2C 6C 3D 6D 8D QD AD 3H 4H 8H QH 3S 5S",
            ],
        ),
    ],
)
def test_the_deals_of_a_seed_never_change(options, seed, deals):
    """The first hand, the second, and the first of the next game. Users' published results depend on these."""
    assert [hands for hands, _ in deals_met(started(options, seed, num_hands=2))[:3]] == deals


def test_a_seed_gives_the_same_deals_in_another_process():
    script = (
        "from tests.envs.test_starts import TABLES, deals_met, started;"
        "print([deals_met(started(options, 2**63 + 5, num_hands=2)) for options in TABLES], end='')"
    )
    outputs = subprocess.check_output(
        [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": "1"}, cwd=ROOT
    )
    assert outputs.decode() == repr([deals_met(started(options, 2**63 + 5, num_hands=2)) for options in TABLES])


@every_table_and_house_rule
def test_deals_all_differ_and_do_not_depend_on_the_cards_played(options):
    low, high = (deals_met(started(options, 7, num_hands=3), choose) for choose in (min, max))
    assert low == high
    assert len(set(low)) == 6


@every_table_and_house_rule
def test_the_next_game_is_the_same_however_this_one_ends(options):
    finished, abandoned, forfeited = (started(options, 7, num_hands=2, on_illegal="forfeit") for _ in range(3))
    play_on(finished)
    forfeited.step(forfeited.last()[0]["action_mask"].argmin())
    for env in (finished, abandoned, forfeited):
        env.reset()
    assert snapshot(finished) == snapshot(abandoned) == snapshot(forfeited)


def test_nearby_seeds_and_the_high_bits_give_unrelated_deals():
    seeds = [*range(20), 2**32, 2**32 + 1, 2**63, 2**64 - 1]
    deals = [deal for seed in seeds for deal in deals_met(started({}, seed, num_hands=3))]
    assert len(set(deals)) == len(deals)


def test_without_a_seed_environments_differ_and_global_generators_are_left_alone():
    before = np.random.get_state()[1].tolist(), np.random.get_state()[2]
    assert hands_of(started({}, None)) != hands_of(started({}, None))
    assert len(np.unique(glt_env.batch_env(50).reset().observation, axis=0)) > 45
    assert (np.random.get_state()[1].tolist(), np.random.get_state()[2]) == before


@pytest.mark.parametrize("options", [{"num_players": 2}, {"game": "greem", "num_players": 3}], ids=["glt", "greem"])
def test_every_card_is_as_likely_in_every_place(options):
    batch = glt_env.batch_env(20_000, **options)
    batch.reset(seed=0)
    states = batch.state()
    places = [field(batch, states, name).sum(axis=0) for name in ("other_hands", "face_down")]
    counts = np.concatenate(places)
    chance = counts.mean(axis=1, keepdims=True) / len(batch)
    errors = (counts - chance * len(batch)) / np.sqrt(len(batch) * chance * (1 - chance))
    assert abs(errors).max() < 4.5
    assert errors.std() == pytest.approx(1, abs=0.2)


@every_table_and_house_rule
def test_the_last_player_deals_first_and_the_deal_moves_left(options):
    for start, first in [(None, options["num_players"] - 1), ({"dealer": 0}, 0)]:
        env = started(options, start=start, num_hands=3)
        for hand in range(3):
            assert dealer_of(env) == (first + hand) % env.num_players
            play_on(env, env.steps_per_hand)


@every_table_and_house_rule
@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_chosen_deals_fix_the_first_hands_and_the_seed_fixes_the_rest(options, kind):
    shuffled = started(options, 4, num_hands=2)
    names, each = shuffled.card_names, shuffled.steps_per_hand // shuffled.num_players
    env = started(options, 4, {"deals": kind([kind(range(len(names)))]), "dealer": 1}, num_hands=2)
    assert hands_of(env) == " | ".join(" ".join(names[p * each : (p + 1) * each]) for p in range(env.num_players))
    assert deals_met(env)[1:] == deals_met(shuffled)[1:]


def test_chosen_deals_are_copied():
    deals = np.array([range(27), range(27)], np.int8)
    env = started({}, start={"deals": deals})
    first = hands_of(env)
    deals[:] = 0
    play_on(env, env.steps_per_hand)
    assert hands_of(env) == first
