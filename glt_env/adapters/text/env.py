"""One seat of one game, as a Gymnasium environment of strings."""

import string
from dataclasses import asdict
from typing import Any, NoReturn

from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory

from ..._checks import one_of
from ...envs import aec
from ...envs.aec import Env
from ...envs.fixed import fixed
from ...envs.illegal import IllegalActionError
from ..gym_env import Info, SeatEnv
from ..seating import Opponents
from .prompts import ReplyCounts, Turn, checked_retries

_LONGEST_PROMPT = 8192
_LONGEST_SAMPLED_REPLY = 64
_ASCII = string.ascii_letters + string.digits + string.punctuation + " \n"


def text_env(
    game: str = "glt",
    *,
    opponent: Opponents = None,
    seat: int | None = None,
    retries: int = 2,
    repeat_rules: bool = True,
    on_illegal: str = "forfeit",
    **game_options: Any,
) -> "TextEnv":
    r"""One game as a Gymnasium environment for a language model: an observation is a prompt, and an action is a reply.

    A reply is the card or the bid alone, a sentence that chooses it and names no other, such as "I play R7", or
    anything with the choice in `<answer>` tags or in `\boxed{}`. A `<think>` block is skipped. Any other reply, None
    included, pays nothing, and the next prompt says what was wrong with it.

    Besides `seat` and `score`, an info has `legal_cards` (the names of the legal cards or bids), `problem` (what was
    wrong with the latest reply, or ""), `tries_left` on this turn, and the episode's counts of `replies`,
    `unreadable_replies`, `illegal_replies` and `forfeits`.

    Args:
        game: the name of any registered game.
        opponent: as for `GymEnv`.
        seat: the model's seat. By default it is drawn at each reset.
        retries: how many further tries the model gets on each turn, after a bad reply.
        repeat_rules: put the rules in every prompt. Turn this off for a chat, which keeps the first prompt anyway.
        on_illegal: whether running out of tries should "forfeit" the game or "raise" an `IllegalActionError`.
        **game_options: the other options of `glt_env.env`.
    """
    env = aec.env(game, on_illegal=on_illegal, **game_options)
    return TextEnv(env, opponent, seat, retries, repeat_rules)


class AnyText(spaces.Text):
    """Any string: a model may write anything, and a user's rules are in any language.

    The characters and the length that are given apply only to `sample` and `flatten`.
    """

    def contains(self, x: object) -> bool:
        return isinstance(x, str)


@create_shared_memory.register(AnyText)
def _refuse_shared_memory(*arguments: object, **keywords: object) -> NoReturn:
    """Gymnasium reads a `Text` from shared memory only once, before it is written, so every prompt would be wrong."""
    raise ValueError(
        "Gymnasium cannot pass text through shared memory. Make the vector environment with "
        "AsyncVectorEnv(..., shared_memory=False), or use SyncVectorEnv."
    )


class TextEnv(SeatEnv[str, str]):
    """One game as a Gymnasium environment of prompts and replies. Make one with `glt_env.text_env`."""

    _turn: Turn

    def __init__(self, env: Env, opponent: Opponents, seat: int | None, retries: int, repeat_rules: bool) -> None:
        super().__init__(env, opponent, seat)
        self.observation_space = AnyText(_LONGEST_PROMPT, charset=_ASCII)
        self.action_space = AnyText(_LONGEST_SAMPLED_REPLY, min_length=0, charset=_ASCII)
        self._retries = checked_retries(retries)
        self._repeat_rules = one_of("repeat_rules", repeat_rules, (True, False))
        self._counts = ReplyCounts()

    @fixed
    def retries(self) -> int:
        """How many further tries the model gets on each turn, after a bad reply."""
        return self._retries

    @fixed
    def repeat_rules(self) -> bool:
        """Whether every prompt has the rules, and not just the first."""
        return self._repeat_rules

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, Info]:
        """Start a game, and return the prompt for the model's first turn. `options` are those of `glt_env.env`."""
        self._start(seed, options)
        self._counts = ReplyCounts()
        self._turn = self._new_turn()
        return self._turn.prompt(), self._text_info(problem="")

    def step(self, action: str | None) -> tuple[str, float, bool, bool, Info]:
        """Take the model's whole reply. The reward is all that the model is paid until its next turn."""
        self._require_turn()
        turn, reward = self._turn, 0.0
        card = turn.answer(action, self._counts)
        problem = turn.problem if card is None else ""
        if card is None and not turn.tries_left:
            if self.on_illegal == "raise":
                self._turn = self._new_turn()
                raise IllegalActionError(turn.failure("The model", action))
            card = turn.illegal_action
        if card is not None:
            reward = self._play(card)
            self._turn = self._new_turn()
        prompt = self._turn.prompt(self._repeat_rules)
        if problem and self._is_over():
            prompt = f"{problem} You have no tries left, so you forfeit the game."
        return prompt, reward, self._is_over(), False, self._text_info(problem)

    def _new_turn(self) -> Turn:
        observation = self._observe()
        return Turn(self._table, observation["observation"], observation["action_mask"], self._retries)

    def _text_info(self, problem: str) -> Info:
        return {
            **self._info(),
            "legal_cards": [self.action_names[action] for action in self._turn.legal_actions],
            "problem": problem,
            "tries_left": self._turn.tries_left,
            **asdict(self._counts),
        }
