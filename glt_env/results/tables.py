"""Tables as plain text, HTML, Markdown, LaTeX and CSV. In each of them, users' names stay text."""

import csv
import html
import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from . import latex
from .intervals import ROUNDING_ERROR, Interval

Cell = str | int | float | bool | None
Row = dict[str, Cell]

_MONTH = r"(?: jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)?"
_MONTH += r"| sep(?:t|tember)? | oct(?:ober)? | (?:nov|dec)(?:ember)? )"
_NOT_TEXT_IN_A_SPREADSHEET = re.compile(
    rf"""
    \s* [=+\-@\#] .*                                          # a formula or an error
    | (?=.*\d) (?: [\d.,:/%+\-\s()$€£¥] | (?<=\d)[etz] | {_MONTH} | [ap]m )+  # a number, a price, a date or a time
    | \s* (?: true | false ) \s*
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
        """A floating table, or one for each page of a long table."""
        caption, floats = _latex(" ".join([*self.caption, *self.notes])), []
        for start in range(0, max([1, *map(len, self.columns.values())]), latex.ROWS_ON_A_PAGE):
            page = {head: cells[start : start + latex.ROWS_ON_A_PAGE] or [""] for head, cells in self.columns.items()}
            tabular = TextTable(page or {"": [""]}, words=self.words)._laid_out("latex_raw", _latex)
            floats.append(latex.floating(tabular, "The table, continued." if start else caption))
        # LaTeX runs out of room if many floats are waiting for a page.
        return ("\n\\clearpage\n" if len(floats) > 4 else "\n\n").join(floats)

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


def decimals_for(value: float, least: int, digits: int = 2) -> int:
    """At least that many decimals, and more where the value would otherwise show too few significant digits."""
    if not ROUNDING_ERROR <= abs(value) < math.inf:
        return least
    return max(least, digits - 1 - math.floor(math.log10(abs(value))))


def figure(value: float, decimals: int = 2, sign: str = "") -> str:
    """The value with that many decimals, or with more if it is small. `sign` is "+" to show one always."""
    return f"{value:{sign}z.{decimals_for(value, decimals)}f}"


def figures(value: float, ends: Interval, decimals: int = 2, sign: str = "") -> list[str]:
    """A value and the ends of its interval, with enough decimals for both the value and the interval's width."""
    width = ends[1] - ends[0]
    decimals = max(decimals_for(value, decimals, digits=2 if 0 < width < math.inf else 3), decimals_for(width, 0))
    return [f"{number:{sign}z.{decimals}f}" for number in (value, *ends)]


def with_interval(value: float, ends: Interval, decimals: int = 2, sign: str = "") -> str:
    middle, low, high = figures(value, ends, decimals, sign)
    return f"{middle} ({low}, {high})" if math.isfinite(ends[1] - ends[0]) else f"{middle} (no interval)"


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


def _latex(text: str) -> str:
    return latex.escaped(one_line(text))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", one_line(text))


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        text = one_line(cell)
        return "'" + text if _NOT_TEXT_IN_A_SPREADSHEET.fullmatch(text) else text
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
