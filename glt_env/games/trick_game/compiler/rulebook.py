"""A game's rulebook: its compiled rules and its orders of the cards, laid out as `engine/rule_calls.py` reads them."""

import _thread
import ctypes
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ....engine import rule_calls
from ....engine.row import Row, Setup
from ....engine.rule_calls import (
    FAILED,
    FIRST_ORDER,
    HEURISTIC,
    IN_PYTHON,
    NOTE_MISREADING,
    RULE_NAMES,
    SCORE,
    WORD_MISTAKE,
    RuleError,
)
from ..contracts import order_tables
from ..definition import RULES, TrickGame, row_type_of, written_rules
from ..hand import Hand
from .freezing import Frozen, frozen
from .machine_code import WHAT_COMPILES, address_of
from .mistakes import mistake_text, traced

_Function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


class Rulebook:
    def __init__(self, name: str, game: TrickGame, rules: dict[str, Frozen]) -> None:
        self._name, self._game, self._rules, self._row_type = name, game, rules, row_type_of(game)
        self._words = np.array([0] * FIRST_ORDER + order_tables(game.deck, game.orders), np.int64)
        self.address: int = self._words.ctypes.data
        self.written = sum(1 << RULE_NAMES.index(rule) for rule in rules)
        self.attributes = self.read_by(*rules.keys() - {"heuristic"})
        """What the rules read of `hand`, among other names."""
        self.misreads = False
        """Whether a play has been seen to show something about a hand that was not so."""
        self.tried: set[Setup] = set()
        """The tables at which sample games have found no mistake."""

        in_python = {IN_PYTHON: self._answer, WORD_MISTAKE: self._word_mistake, NOTE_MISREADING: self._note_misreading}
        self._callbacks = {place: self._for_the_engine(method) for place, method in in_python.items()}
        for place, callback in self._callbacks.items():
            self._words[place] = ctypes.cast(callback, ctypes.c_void_p).value or 0
        for rule in sorted(rules.keys() - {"heuristic"}):
            self._compile(rule)

    def read_by(self, *rules: str) -> set[str]:
        return {name for rule in rules if rule in self._rules for name in self._rules[rule].attributes}

    @property
    def heuristic_waits(self) -> bool:
        """A heuristic takes the longest to compile, and many programs never use it. Until then it runs in Python."""
        return "heuristic" in self._rules and not self._words[HEURISTIC]

    @contextmanager
    def compiling_heuristic(self) -> Iterator[bool]:
        """Gives whether the heuristic is a user's. If the block that tries it fails, it is taken out again."""
        self._compile("heuristic")
        try:
            yield not self._rules["heuristic"].is_ours
        except BaseException:
            self._words[HEURISTIC] = 0
            raise

    def compare_heuristic(self, rows: Any) -> None:
        row = rows[0]
        held = int(row["hands"][row["turn"]])
        self._answer(row, HEURISTIC, held, self._compiled_answer(row, HEURISTIC, held))
        if row["answer"] not in range(64) or not row["legal"] >> row["answer"] & 1:
            self._word_mistake(row, HEURISTIC, held, int(row["answer"]))
            raise RuleError

    def score(self, row: Row, seat: int) -> int:
        """Of a hand that no kernel finished."""
        compiled = self._compiled_answer(row, SCORE, seat)
        return self._python_answer(row, SCORE, seat) if compiled == FAILED else compiled

    def _compile(self, rule: str) -> None:
        with _explained(self._name, rule):
            self._words[RULE_NAMES.index(rule)] = address_of(rule, self._rules[rule], self._row_type)

    def _for_the_engine(self, method: Callable[[Row, int, int, int], None]) -> Any:
        memory = ctypes.c_char * self._row_type.itemsize

        def callback(address: int, rule: int, argument: int, answer: int) -> int:
            try:
                method(
                    np.frombuffer(memoryview(memory.from_address(address)), self._row_type)[0], rule, argument, answer
                )
            except KeyboardInterrupt:  # it cannot pass through compiled code, so have it raised again afterwards
                rule_calls.report.message = "interrupted"
                _thread.interrupt_main()
            return 0

        return _Function(callback)

    def _answer(self, row: Row, rule: int, argument: int, compiled: int) -> None:
        row["answer"] = FAILED
        with suppress(Exception):  # it is raised again for the message
            answer = self._python_answer(row, rule, argument)
            if compiled in (FAILED, answer):
                row["answer"] = answer

    def _python_answer(self, row: Row, rule: int, argument: int) -> int:
        name = RULE_NAMES[rule]
        arguments = (Hand(row), argument, int(row["legal"]))[: len(RULES[name].arguments)]
        answer = self._rules[name].function(*arguments)
        if not isinstance(answer, int | np.integer | np.bool_) or not FAILED < answer < 2**63:
            raise TypeError(f"it must always return {RULES[name].answer}, but it returned {answer!r}")
        return int(answer)

    def _compiled_answer(self, row: Row, rule: int, argument: int) -> int:
        if not self._words[rule]:
            return FAILED
        copy = np.frombuffer(bytearray(row.tobytes()), np.uint8)  # type: ignore[attr-defined]
        return int(_Function(int(self._words[rule]))(copy.ctypes.data, rule, argument, 0))

    def _word_mistake(self, row: Row, rule: int, argument: int, answer: int) -> None:
        failure = None
        if answer == FAILED:
            try:
                in_python, compiled = (
                    self._python_answer(row, rule, argument),
                    self._compiled_answer(row, rule, argument),
                )
                failure = (
                    f"it gives {in_python} in Python, but {compiled} when compiled. Compiled lists and arrays hold one"
                    " type of number, so look for a fraction or a small integer type."
                )
            except Exception as error:
                failure = traced(error)
        text = mistake_text(self._game, row, RULE_NAMES[rule], argument, answer, failure, self.attributes)
        rule_calls.report.message = f"In the game {self._name}, the rule {RULE_NAMES[rule]} {text}"

    def _note_misreading(self, row: Row, rule: int, argument: int, answer: int) -> None:
        self.misreads = True


_rulebooks: dict[Hashable, Rulebook] = {}


def rulebook_for(name: str, game: TrickGame) -> Rulebook:
    rules = {}
    for rule, function in written_rules(game).items():
        with _explained(name, rule):
            rules[rule] = frozen(function)
    key = (name, game.deck, game.calls, game.orders, row_type_of(game), *rules.items())
    if key not in _rulebooks:
        _rulebooks.setdefault(key, Rulebook(name, game, rules))
    return _rulebooks[key]


@contextmanager
def _explained(name: str, rule: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise RuleError(f"In the game {name}, the rule {rule} does not compile: {error}\n{WHAT_COMPILES}") from None
