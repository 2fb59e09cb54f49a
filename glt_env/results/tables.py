"""Tables as plain text, HTML, Markdown, LaTeX and CSV. In each of them, users' names stay text."""

import csv
import html
import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .intervals import Interval

Cell = str | int | float | bool | None
Row = dict[str, Cell]

NARROW_INTERVAL = 0.05
"""Below this width, two decimals would hide most of an interval."""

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
    columns: Mapping[str, Sequence[str]]
    """Each heading, and the cells below it."""
    caption: Sequence[str] = ()
    """Sentences that go above the table."""
    notes: Sequence[str] = ()
    """Sentences that go below the table."""
    words: Sequence[int] = (0,)
    """The columns that are aligned to the left. The rest hold numbers, and are aligned to the right."""

    def text(self) -> str:
        caption, notes = ("\n".join(map(one_line, sentences)) for sentences in (self.caption, self.notes))
        return _paragraphs(caption, self._laid_out("simple", one_line), notes)

    def markdown(self) -> str:
        caption, notes = (_markdown(" ".join(sentences)) for sentences in (self.caption, self.notes))
        return _paragraphs(caption, self._laid_out("pipe", _markdown), notes)

    def latex(self) -> str:
        """A floating table, for a document that uses the booktabs package."""
        caption = _latex(" ".join([*self.caption, *self.notes]))
        # tabulate's own booktabs format would escape our escapes.
        tabular = self._laid_out("latex_raw", _latex)
        for rule in (r"\toprule", r"\midrule", r"\bottomrule"):
            tabular = tabular.replace(r"\hline", rule, 1)
        return "\n".join([r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", tabular, r"\end{table}"])

    def html(self) -> str:
        caption, notes = (html.escape(" ".join(sentences)) for sentences in (self.caption, self.notes))
        # A notebook aligns to the right whatever has no style of its own.
        table = re.sub("<(t[hd])>", r'<\1 style="text-align: left;">', self._laid_out("html", one_line))
        body = _paragraphs(caption and f"<p>{caption}</p>", table, notes and f"<p>{notes}</p>")
        # These classes keep a notebook's MathJax from reading a name with dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'

    def _laid_out(self, style: str, escape: Callable[[str], str]) -> str:
        from tabulate import tabulate  # imported here because most programs show no table

        cells = {escape(heading): list(map(escape, column)) for heading, column in self.columns.items()}
        sides = ["left" if column in self.words else "right" for column in range(len(cells))]
        return tabulate(cells, "keys", style, colalign=sides, disable_numparse=True)


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def interval_columns(name: str, value: float | None, ends: Interval | None) -> Row:
    low, high = ends or (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def with_interval(value: float, ends: Interval, style: str) -> str:
    bounds = f"{ends[0]:{style}}, {ends[1]:{style}}" if math.isfinite(ends[1] - ends[0]) else "no interval"
    return f"{value:{style}} ({bounds})"


def with_intervals(estimates: Sequence[tuple[float, Interval]], signed: bool = True) -> list[str]:
    """A column of figures, all with the number of decimals that its narrowest interval needs."""
    decimals = 3 if any(0 < high - low < NARROW_INTERVAL for _, (low, high) in estimates) else 2
    return [with_interval(value, ends, f"{'+' if signed else ''}z.{decimals}f") for value, ends in estimates]


def csv_text(rows: Sequence[Row]) -> str:
    """Numbers keep every digit. A missing or infinite one is an empty cell."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerows(rows[:1])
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
