"""Attributes of an environment that follow from the options that it was made with."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    fixed = property  # which type checkers know to be read-only
else:

    class fixed(property):
        """A property that says what to do when someone assigns to it."""

        def __init__(self, getter: object) -> None:
            super().__init__(getter)
            self.__doc__ = getter.__doc__

        def __set_name__(self, owner: type, name: str) -> None:
            self._name = name

        def __set__(self, env: object, value: object) -> None:
            raise AttributeError(
                f"{self._name} cannot be changed once an environment is made."
                " Make a new environment with the options that you want."
            )
