"""What every result offers: tidy rows, a pandas frame, and tables for a terminal, a notebook or a paper."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from .tables import Cell, Row, TextTable, csv_text, figure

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

    def to_markdown(self) -> str:
        """The tables in Markdown."""
        return "\n\n".join(table.markdown() for table in self._text_tables())

    def to_latex(self) -> str:
        """The tables for pdfLaTeX, in a document that uses booktabs. With graphicx too, a wide one shrinks to fit."""
        return "\n\n".join(table.latex() for table in self._text_tables())

    def to_csv(self) -> str:
        """The rows of `to_rows()` as CSV text. A name that a spreadsheet would not read as text gets a leading '."""
        return csv_text(self.to_rows())

    def _to_text(self) -> str:
        return "\n\n".join(table.text() for table in self._text_tables())

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self._text_tables())

    def _text_tables(self) -> list[TextTable]:
        """Our own results override this, to look better than their rows do."""
        rows = self.to_rows()
        shown = rows[:MOST_ROWS_SHOWN]
        columns = {str(key): [_cell_text(row[key]) for row in shown] for key in (rows[0] if rows else ())}
        notes = [f"The first {len(shown)} of {len(rows):,} rows."] if len(rows) > len(shown) else []
        return [TextTable(columns, notes=notes)]


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return figure(cell, 3)
    return "" if cell is None else str(cell)
