"""What every result offers: tidy rows, a pandas frame, and a table in a notebook."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from .tables import Cell, Row, TextTable

if TYPE_CHECKING:
    import pandas

MOST_ROWS_SHOWN = 60


class Result(ABC):
    """The base of every result, such as `Summary` and `NashConv`. A notebook shows a result as a table.

    A subclass needs only `to_rows`.
    """

    @abstractmethod
    def to_rows(self) -> list[Row]:
        """The result as a tidy table: a dict of plain values for each row, all with the same keys."""

    def to_frame(self) -> "pandas.DataFrame":
        """The rows of `to_rows()` as a pandas DataFrame. Only this method needs pandas."""
        try:
            import pandas
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "to_frame() needs pandas. Run `pip install pandas`, or use to_rows() for plain dicts.", name="pandas"
            ) from error
        return pandas.DataFrame(self.to_rows())

    def _text_table(self) -> TextTable:
        """Our own results override this, to look better than their rows do."""
        rows = self.to_rows()
        shown = [[_cell_text(cell) for cell in row.values()] for row in rows[:MOST_ROWS_SHOWN]]
        notes = [f"The first {len(shown)} of {len(rows):,} rows."] if len(rows) > len(shown) else []
        return TextTable(list(rows[0]) if rows else [], shown, notes)

    def _repr_html_(self) -> str:
        return self._text_table().html()


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return "" if cell is None else str(cell)
