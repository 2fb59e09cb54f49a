"""Following one game, to show it as text or a picture."""

from collections.abc import Sequence
from dataclasses import replace

from ..display import words
from ..display.names import seat_names
from ..display.scene import Scene, scene_of
from .simulator import OneGame, Simulator


class Watcher:
    """Shows the first game of an engine. The step that ends a hand also clears it away, so it can `follow` moves."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._table = simulator, simulator.table
        self._latest = simulator.rows.copy()
        self._hand_end: tuple[OneGame, int] | None = None  # the game before the card that has just ended a hand

    def follow(self, card: int) -> None:
        """Take note of a card that has just been played."""
        before, self._latest = self._latest, self._simulator.rows.copy()
        ended_a_hand = self._latest["hands_done"][0] > before["hands_done"][0]
        self._hand_end = (OneGame(self._table, before), card) if ended_a_hand else None

    def scene(self, viewer: int | None = None, names: Sequence[str] | None = None) -> Scene:
        seats = seat_names(self._table, names)
        scene = scene_of(self._table, self._simulator.rows, seats, viewer)
        if self._hand_end is None:
            return scene
        before, card = self._hand_end
        return replace(scene, news=scene_of(self._table, before.after(card).rows, seats, before=before.rows).news)

    def png(self) -> bytes:
        from ..display.picture import png  # Pillow is slow to import

        return png(self._table, self.scene())


def narration(game: OneGame, card: int, names: Sequence[str] | None) -> str:
    """What everyone will see when a legal card is played."""
    table, after = game.table, game.after(card)
    seats = seat_names(table, names)
    scenes = [scene_of(table, game.rows, seats), scene_of(table, after.rows, seats, before=game.rows)]
    if scenes[-1].turn is None and not after.over:
        scenes.append(scene_of(table, game.after(card, deal_next=True).rows, seats))
    return words.narrate(table, scenes, seats)
