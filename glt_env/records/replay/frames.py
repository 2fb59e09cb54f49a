"""What the page shows: a frame before each move, and one at the end of each hand."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...display.names import seat_names
from ...display.scene import Scene, scene_of
from ...envs.watching import after_move
from ..record import GameRecord, Replay, table_for

Frame = dict[str, Any]


def frames(record: GameRecord, policies: Sequence[Any]) -> list[Frame]:
    table = table_for(record.options)
    names, replay = seat_names(table, record.agents), Replay(table, record.deals, record.dealer)
    observations = np.empty((len(record.moves), table.observation.size), np.int8)
    masks = np.empty((len(record.moves), table.setup.cards), np.int8)
    shown: list[Frame] = []
    choices: list[Frame] = []
    for move, card in enumerate(record.moves):
        before, hand = replay.games.copy(), int(replay.games["hands_done"][0])
        replay.observe(observations[move], masks[move])
        choices.append(_frame(scene_of(table, before, names), hand) | {"card": card})
        shown.append(choices[-1])
        if replay.play(card):
            shown.append(_frame(scene_of(table, after_move(table, before, card), names, before=before), hand))
    hand = len(record.hand_scores)
    if not record.finished and hand < len(record.deals):
        shown.append(_frame(scene_of(table, replay.games, names), hand) | {"status": "The record stops here."})
    for player, policy in enumerate(policies):
        moves = [move for move, frame in enumerate(choices) if frame["turn"] == player]
        if policy is not None and moves:
            for move, chances in zip(moves, policy.probabilities(observations[moves], masks[moves]), strict=True):
                choices[move]["chances"] = {card: round(float(chances[card]), 4) for card in choices[move]["legal"]}
    return shown


def _frame(scene: Scene, hand: int) -> Frame:
    return {
        "hand": hand,
        "tricksDone": sum(bool(trick.outcome) for trick in scene.tricks),
        "progress": scene.progress,
        "seats": [seat._asdict() for seat in scene.seats],
        "turn": scene.turn,
        "legal": scene.legal,
        "trump": scene.trump,
        "trick": scene.trick
        and {"plays": scene.trick.plays, "best": scene.trick.best_seat, "done": bool(scene.trick.outcome)},
        "board": scene.board._asdict() | {"rows": [row._asdict() for row in scene.board.rows]},
        "news": scene.news,
        "status": scene.status,
    }
