"""A function from a prompt to a reply, as an agent."""

from collections.abc import Callable

from ...agents.base import BatchAgent
from ...agents.options import Option
from ...agents.user_code import UserCode, name_of
from ...engine.arrays import Integers
from ...engine.bits import Bits
from ...envs.base import EnvLike
from ...envs.illegal import IllegalActionError
from .prompts import ReplyCounts, Turn, checked_retries


class TextAgent(BatchAgent):
    """A language model as an agent, for `evaluate`, `match` or any other place that takes one.

    The prompts, and the way that replies are read, are those of `text_env`. A forced move is made without asking.
    A model that runs out of tries forfeits the game under `on_illegal="forfeit"`, and otherwise raises an error.

    Args:
        ask: a function from a prompt to the model's reply. None counts as a bad reply.
        env: any of our environments. It is used only for its game options.
        retries: how many further tries the model gets on each turn, after a bad reply.
    """

    needs_features = False
    retries = Option(lambda agent, name, value: checked_retries(value))
    """How many further tries the model gets on each turn."""
    counts: ReplyCounts
    """The totals so far of `replies`, `unreadable_replies`, `illegal_replies` and `forfeits`, in all its games."""

    def __init__(self, ask: Callable[[str], str | None], env: EnvLike, *, retries: int = 2) -> None:
        if not callable(ask):
            raise ValueError(f"ask must be a function from a prompt to a reply, not {ask!r:.80}")
        super().__init__(env)
        self.name = name_of(ask)
        self.counts = ReplyCounts()
        self.retries = retries
        self._ask = ask

    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        return self._checked_actions([self._card(*row) for row in zip(observations, masks, strict=True)], masks)

    def _card(self, observation: Bits, mask: Bits) -> int:
        turn = Turn(self.game_table, observation, mask, self.retries)
        if len(turn.legal_actions) == 1:
            return turn.legal_actions[0]
        while turn.tries_left:
            prompt = turn.prompt()
            with UserCode(f"the agent {self.name}"):
                reply = self._ask(prompt)
            card = turn.answer(reply, self.counts)
            if card is not None:
                return card
        if self.game_table.on_illegal == "raise":
            raise IllegalActionError(turn.failure(f"The agent {self.name}", reply))
        return turn.illegal_action
