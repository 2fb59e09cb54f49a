"""OpenSpiel's `State`, as a thin layer over a playthrough."""

from collections.abc import Callable, Iterable

import pyspiel

from ..._checks import whole_number
from .playthrough import CHANCE, TERMINAL, Playthrough
from .redealing import resampled_history


class SpielState(pyspiel.State):  # type: ignore[misc]
    """Everything is paid when the game ends.

    OpenSpiel's learners see only their own turns and the last step, so they would miss most rewards paid after a hand.
    """

    def __init__(self, game: pyspiel.Game, start: Playthrough, actions: Iterable[int] = ()) -> None:
        super().__init__(game)
        self.playthrough = start
        for action in actions:
            self.apply_action(action)

    def current_player(self) -> int:
        return self.playthrough.player

    def is_terminal(self) -> bool:
        return self.playthrough.player == TERMINAL

    def returns(self) -> list[float]:
        totals = self.playthrough.totals
        return list(totals) if self.is_terminal() else [0.0] * len(totals)

    def rewards(self) -> list[float]:
        return self.returns()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        playthrough = self.playthrough
        return playthrough.dealing.outcomes(playthrough.dealt) if playthrough.player == CHANCE else []

    def resample_from_infostate(self, player_id: int, rng: Callable[[], float]) -> "SpielState":
        """A state that the player cannot tell from this one, with the unseen cards redealt uniformly."""
        player = whole_number("player_id", player_id, 0, self.num_players() - 1)
        history = resampled_history(self.playthrough, self.history(), player, seed=int(rng() * 2**53))
        return SpielState(self.get_game(), self.playthrough.restarted(), history)

    def __str__(self) -> str:
        """The whole position, hidden cards included."""
        playthrough = self.playthrough
        names = playthrough.table.description.card_names
        deals = [*playthrough.finished_rows()["deal"][:, : len(names)], playthrough.dealt]
        texts = [" ".join(["deal", *(names[card] for card in deal)]) for deal in deals]
        template = playthrough.log + ("\n{}" if playthrough.player == CHANCE else "")
        return template.format(*texts).lstrip()

    # OpenSpiel calls these three by name.

    def _legal_actions(self, player: int) -> list[int]:
        return self.playthrough.legal_cards() if player == self.playthrough.player else []

    def _action_to_string(self, player: int, action: int) -> str:
        names = self.playthrough.table.description.card_names
        name = names[whole_number("action", action, 0, len(names) - 1)]
        return f"deal {name}" if player == CHANCE else name

    def _apply_action(self, action: int) -> None:
        self.playthrough = self.playthrough.after(action)
