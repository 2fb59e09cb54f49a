"""What the page shows: a frame before each move, and one at the end of each hand."""

from collections.abc import Sequence
from typing import TypeAlias

from ...display.names import seat_names
from ...display.scene import Scene, scene_of
from ...envs.simulator import OneGame
from ...records.record import GameRecord, Positions

Frame: TypeAlias = dict[str, object]
"""A JSON object, which replay.js draws."""


def frames(record: GameRecord, positions: Positions, notes: Sequence[Frame]) -> list[Frame]:
    """`notes` has, for each move, the keys to add to its frame."""
    table = positions.before.table
    names = seat_names(table, record.agents)
    moves_per_hand = table.num_players * table.setup.hand_size
    shown: list[Frame] = []
    for move, card in enumerate(record.moves):
        before, hand = positions.before.rows[move : move + 1], move // moves_per_hand
        shown.append(_frame(scene_of(table, before, names), hand) | {"move": move, "card": card} | notes[move])
        if (move + 1) % moves_per_hand == 0:
            after = OneGame(table, before).after(card).rows
            shown.append(_frame(scene_of(table, after, names, before=before), hand))
    hand = len(record.hand_scores)
    if not record.finished and hand < len(record.deals):
        shown.append(_frame(scene_of(table, positions.last.rows, names), hand) | {"status": "The record stops here."})
    return shown


def _frame(scene: Scene, hand: int) -> Frame:
    trick = scene.trick
    return {
        "hand": hand,
        "tricksDone": sum(bool(trick.outcome) for trick in scene.tricks),
        "progress": scene.progress,
        "seats": [seat._asdict() for seat in scene.seats],
        "turn": scene.turn,
        "legal": scene.legal,
        "trump": scene.trump,
        "trick": None
        if trick is None
        else {"plays": trick.plays, "best": trick.best_seat, "done": bool(trick.outcome)},
        "board": scene.board._asdict() | {"rows": [row._asdict() for row in scene.board.rows]},
        "news": scene.news,
        "status": scene.status,
    }
