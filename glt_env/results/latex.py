"""Tables that pdfLaTeX compiles with only the booktabs package, and that fit the page of its `article` class."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

# Lengths are in the width of a digit.
LINE, SMALL_LINE = 67, 79
"""The text's width, in the normal size and in that of a footnote."""
GAP, SMALL_GAP = 2.4, 1.9
"""Between two columns."""
NARROWEST_NAMES = 14
LINES_ON_A_PAGE, LETTERS_IN_A_CAPTION_LINE = 40, 60

_WIDTHS = {
    **dict.fromkeys(" .,:;!'()[]fijlt-", 0.75),
    **dict.fromkeys("abcdeghknopqrsuvxyz/_", 1.1),
    **dict.fromkeys("0123456789", 1.0),
    **dict.fromkeys("MW", 2.1),
}
_ESCAPES = {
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
_GREEK = """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
"""
_SYMBOLS = {
    **{
        f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name.upper().replace('MBD', 'MD')}": f"$\\{name}$"
        for name in _GREEK.split()
    },
    "MICRO SIGN": r"$\mu$",
    "PLUS-MINUS SIGN": r"$\pm$",
    "MULTIPLICATION SIGN": r"$\times$",
    "MINUS SIGN": "$-$",
    "LESS-THAN OR EQUAL TO": r"$\leq$",
    "GREATER-THAN OR EQUAL TO": r"$\geq$",
    "ALMOST EQUAL TO": r"$\approx$",
    "INFINITY": r"$\infty$",
    "RIGHTWARDS ARROW": r"$\to$",
    "SUPERSCRIPT TWO": "$^2$",
    "EN DASH": r"\textendash{}",
    "EM DASH": r"\textemdash{}",
    "LATIN SMALL LETTER SHARP S": r"\ss{}",
    "LATIN SMALL LETTER O WITH STROKE": r"\o{}",
    "LATIN SMALL LETTER L WITH STROKE": r"\l{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc", strict=True))


class Page(NamedTuple):
    """As much of a table as fits on a page."""

    columns: list[list[str]]
    """Each is its heading and then its cells, in LaTeX."""
    words: list[int]
    """Which of them hold words."""
    small: bool


def pages(columns: Sequence[Sequence[str]], words: Sequence[int], caption_length: int) -> Iterator[Page]:
    """A table that is too wide gets smaller type. Then its names are wrapped, and then its figures are shared out."""
    widths = [max(map(_width, column)) for column in columns]
    small = sum(widths) + GAP * len(widths) > LINE
    names = [column for column in range(len(columns)) if column in words or widths[column] > SMALL_LINE / 2]
    least_for_names = sum(min(widths[column], NARROWEST_NAMES) + SMALL_GAP for column in names)
    others = {column: width + SMALL_GAP for column, width in enumerate(widths) if column not in names}
    for figures in _runs(others, SMALL_LINE - least_for_names):
        shown = sorted([*names, *figures])
        room = SMALL_LINE - sum(widths[column] for column in figures) - SMALL_GAP * len(shown)
        limits = dict.fromkeys(figures, math.inf)
        for done, column in enumerate(sorted(names, key=widths.__getitem__)):  # a narrow one leaves more for the rest
            limits[column] = min(widths[column], max(room / (len(names) - done), 1))
            room -= limits[column]
        rows = range(1, len(columns[0]))
        heights = {row: max(_lines(columns[column][row], limits[column]) for column in shown) for row in rows}
        for part in _runs(heights, max(LINES_ON_A_PAGE - caption_length / LETTERS_IN_A_CAPTION_LINE, 5)):
            cells = [[_cell(columns[column][row], limits[column]) for row in (0, *part)] for column in shown]
            yield Page(cells, [place for place, column in enumerate(shown) if column in names], small)


def floating(tabular: str, caption: str, small: bool) -> str:
    for rule in (r"\toprule", r"\midrule", r"\bottomrule"):  # tabulate's own booktabs style would escape our escapes
        tabular = tabular.replace(r"\hline", rule, 1)
    size = [r"\footnotesize\setlength{\tabcolsep}{4pt}"] if small else []
    return "\n".join(
        [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}\smallskip", *size, tabular, r"\end{table}"]
    )


def escaped(text: str, breakable: bool = True) -> str:
    """Printable text as LaTeX. If it is `breakable`, a line may end within a long word, such as a path."""
    words = []
    for word in unicodedata.normalize("NFC", text).split(" "):
        between = r"\hskip0pt{}" if breakable and _width(word) > NARROWEST_NAMES else ""
        words.append(between.join(map(_letter, word)))
    with_minus_signs = re.sub(r"(?<![^\s(])-(?=\d)", "$-$", " ".join(words))
    return re.sub("-(?=-)", "-{}", with_minus_signs)  # two hyphens would become a dash


def _letter(letter: str) -> str:
    """A letter that the standard fonts lack is shown by its code, as in [U+672D]."""
    if letter.isascii():
        return _ESCAPES.get(letter, letter)
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return _SYMBOLS.get(unicodedata.name(letter, ""), f"{{[}}U+{ord(letter):04X}{{]}}")


def _width(text: str) -> float:
    """An estimate, on the high side."""
    return sum(12 if "U+" in _letter(letter) else _WIDTHS.get(letter, 1.7) for letter in text)


def _lines(text: str, limit: float) -> int:
    """Wrapped lines are seldom full."""
    return 1 if _width(text) <= limit else math.ceil(1.3 * _width(text) / limit)


def _cell(text: str, limit: float) -> str:
    if _width(text) <= limit:
        return escaped(text, breakable=False)
    return rf"\parbox[t]{{{limit / 2:.1f}em}}{{\raggedright {escaped(text)}\strut}}"


def _runs(sizes: Mapping[int, float], most: float) -> list[list[int]]:
    """The keys in order, cut wherever their sizes would add up to more than `most`."""
    runs: list[list[int]] = [[]]
    total = 0.0
    for key, size in sizes.items():
        if runs[-1] and total + size > most:
            runs.append([])
            total = 0
        runs[-1].append(key)
        total += size
    return runs
