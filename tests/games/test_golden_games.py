"""Recorded games, which both the engine and the oracle must reproduce."""

import json
from pathlib import Path

import pytest

import glt_env
from tests.oracle import DUMMY, Game
from tests.oracle.decoder import decode
from tests.oracle.glt import NAMES
from tests.oracle.lockstep import field, ids, is_over, legal, started

GOLDEN = [json.loads(line) for line in (Path(__file__).parents[1] / "data/golden-games.jsonl").read_text().splitlines()]
every_golden_game = pytest.mark.parametrize("golden", GOLDEN, ids=lambda golden: golden["name"])


@every_golden_game
def test_aec_environment(golden):
    env = started(golden["options"], start={"deals": golden["deals"]})
    for move in golden["moves"]:
        assert (env.agent_selection, legal(env)) == (f"player_{move['player']}", move["legal"])
        env.step(move["card"])
    assert is_over(env)
    totals = [sum(scores) for scores in zip(*golden["hand_scores"], strict=True)]
    assert [env.infos[agent]["score"] for agent in env.agents] == pytest.approx(totals, abs=1e-5)


@every_golden_game
def test_batch_environment(golden):
    batch = glt_env.batch_env(1, **golden["options"])
    step, scores = batch.reset(options={"deals": golden["deals"]}), []
    for move in golden["moves"]:
        assert (step.player[0], ids(step.action_mask), step.done[0]) == (move["player"], move["legal"], False)
        step = batch.step([move["card"]])
        scores += step.hand_scores[step.hand_done].round(6).tolist()
    assert step.done[0]
    assert scores == golden["hand_scores"]


@every_golden_game
def test_oracle(golden):
    game = Game(golden["deals"], **golden["options"])
    for move in golden["moves"]:
        assert (game.hand.turn, game.hand.legal()) == (move["player"], move["legal"])
        game.play(move["card"])
    assert game.over
    scores = [[round(float(hand.scores()[player]), 6) for player in game.players] for hand in game.finished_hands]
    assert scores == golden["hand_scores"]


def test_a_hand_against_the_dummy_card_by_card():
    def cards(text):
        return [NAMES.index(name) for name in text.split()]

    deal = cards("O1 G4 P3 B1 B3 B6 R1 R3 R4  O2 M2 G1 G2 G3 B2 B4 R2 R6  B5 R5 R7 P5 P1 P4 M3 P2 M1")
    env = started({"num_players": 2, "num_hands": 1}, start={"deals": [deal]})
    assert ids(field(env, env.observe("player_0")["observation"], "dummy_line")) == cards("B5 R5")
    for card in cards("R1 R2  R3 R6  G1 G4  P3 O2  G2 B1  G3 B3  B2 B6  R4 M2  O1 B4"):
        env.step(card)
    seen = decode(env, env.observe("player_0")["observation"])
    assert [card for seat, card in seen.plays if seat == DUMMY] == cards("R7 R5 P1 P5 M3 P2 B5 M1 P4")
    assert seen.leaders == [DUMMY, DUMMY, 1, 0, 1, 1, 1, 0, 0]
    assert [env.infos[agent]["score"] for agent in env.agents] == [23, 4]
