"""Tables as plain text, HTML, Markdown, LaTeX and CSV. In each of them, users' names stay text."""

import csv
import html
import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

Cell = str | int | float | bool | None
Row = dict[str, Cell]

_LATEX_ESCAPES = {
    **{letter: "\\" + letter for letter in "&%$#_{}"},
    # After the \\ that ends a row, LaTeX would read these as its arguments.
    **{letter: "{" + letter + "}" for letter in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
}
_NOT_TEXT_IN_A_SPREADSHEET = re.compile(
    r"""
    \s* [=+\-@] .*                # a formula
    | \.? \d [\d.,:/%e+\- ]*      # a number, a date or a time
    | true | false
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    """Sentences that go below the table."""
    name_columns: int = 1
    """How many of the first columns are aligned to the left. The rest hold numbers, and are aligned to the right."""
    caption: Sequence[str] = ()
    """Sentences that go above the table."""
    ends_in_words: bool = False
    """Whether the last column is aligned to the left too."""

    @classmethod
    def from_columns(
        cls,
        columns: Mapping[str, Sequence[str]],
        *,
        caption: Sequence[str] = (),
        notes: Sequence[str] = (),
        name_columns: int = 1,
        ends_in_words: bool = False,
    ) -> "TextTable":
        rows = list(zip(*columns.values(), strict=True))
        return cls(list(columns), rows, notes, name_columns, caption, ends_in_words)

    def text(self) -> str:
        header, *rows = self._aligned(one_line, "  ")
        rule = "-" * cell_len(header)
        table = "\n".join(line.rstrip() for line in [header, rule, *rows])
        return _paragraphs("\n".join(map(one_line, self.caption)), table, "\n".join(map(one_line, self.notes)))

    def markdown(self) -> str:
        header, *rows = self._aligned(_markdown, " | ")
        widths = enumerate(self._widths(_markdown))
        rule = " | ".join("-" * max(width - 1, 2) + ("-" if self._is_name(at) else ":") for at, width in widths)
        table = "\n".join(f"| {line} |" for line in [header, rule, *rows])
        return _paragraphs(_markdown(" ".join(self.caption)), table, _markdown(" ".join(self.notes)))

    def latex(self) -> str:
        """A floating table, for a document that uses the booktabs package."""
        header, *rows = (f"    {line} \\\\" for line in self._aligned(_latex, " & "))
        columns = "".join("l" if self._is_name(column) else "r" for column in range(len(self.header)))
        lines = [
            r"\begin{table}",
            r"  \centering",
            rf"  \caption{{{_latex(' '.join([*self.caption, *self.notes]))}}}",
            rf"  \begin{{tabular}}{{{columns}}}",
            r"    \toprule",
            header,
            r"    \midrule",
            *rows,
            r"    \bottomrule",
            r"  \end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines)

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ["left" if self._is_name(column) else "right" for column in range(len(cells))]
            tagged = (
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(tagged)}</tr>"

        def paragraph(sentences: Sequence[str]) -> str:
            return f"<p>{html.escape(' '.join(sentences))}</p>\n" if sentences else ""

        body = "\n".join(line(row, "td") for row in self.rows)
        table = f"<table>\n<thead>{line(self.header, 'th')}</thead>\n<tbody>\n{body}\n</tbody>\n</table>\n"
        # These classes keep a notebook's MathJax from reading a name with dollar signs as a formula.
        opening = '<div class="tex2jax_ignore mathjax_ignore">\n'
        return f"{opening}{paragraph(self.caption)}{table}{paragraph(self.notes)}</div>"

    def _is_name(self, column: int) -> bool:
        return column < self.name_columns or (self.ends_in_words and column == len(self.header) - 1)

    def _widths(self, escape: Callable[[str], str]) -> list[int]:
        return [max(cell_len(escape(cell)) for cell in column) for column in zip(self.header, *self.rows, strict=True)]

    def _aligned(self, escape: Callable[[str], str], separator: str) -> list[str]:
        """The header and the rows, escaped, and padded so that the columns line up."""
        widths = self._widths(escape)

        def padded(column: int, cell: str) -> str:
            padding = " " * (widths[column] - cell_len(cell))
            return cell + padding if self._is_name(column) else padding + cell

        lines = [self.header, *self.rows]
        return [separator.join(padded(column, escape(cell)) for column, cell in enumerate(line)) for line in lines]


def csv_text(rows: Sequence[Row]) -> str:
    """Numbers keep every digit. A missing or infinite one is an empty cell."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows(map(_csv_cell, row.values()) for row in rows)
    return output.getvalue()


def one_line(text: str) -> str:
    """The text with control characters spelled out, so that a name can neither break a row nor steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", one_line(text))


def _latex(text: str) -> str:
    escaped = "".join(_LATEX_ESCAPES.get(letter, letter) for letter in one_line(text))
    with_minus_signs = re.sub(r"(?<![^\s(])-(?=\d)", "$-$", escaped)
    return re.sub("-(?=-)", "-{}", with_minus_signs)  # two hyphens would become a dash


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        text = one_line(cell)
        return "'" + text if _NOT_TEXT_IN_A_SPREADSHEET.fullmatch(text) else text
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
