"""Text and tables that pdfLaTeX compiles with only the booktabs package."""

import re
import unicodedata

ROWS_ON_A_PAGE = 30

_FLOAT = r"""\begin{table}
\centering
\caption{%s}\smallskip
\providecommand{\resizebox}[3]{#3}%% with the graphicx package, a wide table shrinks to fit
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
%s}
\end{table}"""
_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_WORDS |= {"`": "asciigrave", "\u2013": "endash", "\u2014": "emdash"}
_SYMBOLS = """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega mu pm times leq geq approx infty to
"""
_MATHS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩµ±\u00d7≤≥≈∞→", _SYMBOLS.split(), strict=True))
_ESCAPES = {
    **{letter: "\\" + letter for letter in "&%$#_{}"},
    **{letter: "{" + letter + "}" for letter in "[]*"},  # the \\ that ends a row would read these as its arguments
    **{letter: f"\\text{word}{{}}" for letter, word in _WORDS.items()},
    **{letter: f"$\\{word}$" for letter, word in _MATHS.items()},
    **{"\u2212": "$-$", "²": "$^2$", "ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}"},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc", strict=True))


def floating(tabular: str, caption: str) -> str:
    for rule in (r"\toprule", r"\midrule", r"\bottomrule"):  # tabulate's own booktabs style would escape our escapes
        tabular = tabular.replace(r"\hline", rule, 1)
    return _FLOAT % (caption, tabular)


def escaped(text: str) -> str:
    """Printable text as LaTeX."""
    letters = "".join(map(_letter, unicodedata.normalize("NFC", text)))
    with_minus_signs = re.sub(r"(?<![^\s(])-(?=\d)", "$-$", letters)
    return re.sub("-(?=-)", "-{}", with_minus_signs)  # two hyphens would become a dash


def _letter(letter: str) -> str:
    """A letter that the standard fonts lack is shown by its code, as in [U+672D]."""
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return _ESCAPES.get(letter, letter if letter.isascii() else f"{{[}}U+{ord(letter):04X}{{]}}")
