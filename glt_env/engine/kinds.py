"""One compiled function that differs with the type of the row. A kernel has only the code for its own type."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from .jit.linking import register_choice
from .row import CONTRACT_ROW, SPECIALISED_ROW, TRICK_GAME_ROW

F = TypeVar("F", bound=Callable[..., Any])


def by_row_type(specialised: F, in_a_trick_game: F, in_a_contract_game: F) -> F:
    @functools.wraps(in_a_trick_game)
    def any_of_them(*arguments: object) -> None:
        raise TypeError("only compiled code can call this")

    choices = {SPECIALISED_ROW: specialised, TRICK_GAME_ROW: in_a_trick_game, CONTRACT_ROW: in_a_contract_game}
    register_choice(any_of_them, choices)
    return cast(F, any_of_them)


def with_contracts(function: F, otherwise: F) -> F:
    return by_row_type(otherwise, otherwise, function)
