"""Tables of text in several formats. In each of them, users' names stay text."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | int | float | bool | None
Row = dict[str, Cell]


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    """Sentences that go below the table."""
    name_columns: int = 1
    """How many of the first columns are aligned to the left. The rest hold numbers, and are aligned to the right."""

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ["left" if column < self.name_columns else "right" for column in range(len(cells))]
            tagged = (
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(tagged)}</tr>"

        body = "\n".join(line(row, "td") for row in self.rows)
        table = f"<table>\n<thead>{line(self.header, 'th')}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
        notes = "".join(f"\n<p>{html.escape(note)}</p>" for note in self.notes)
        # These classes keep a notebook's MathJax from reading a name with dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{table}{notes}\n</div>'
