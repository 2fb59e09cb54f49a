"""Users' names stay text in every format."""

import csv
import html
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from glt_env.results.tables import TextTable, csv_text, one_line

AWKWARD = ["a|b", "*x*_y_", "<script>&amp;", "[a](b)", "`c`", "a\\|b\\", "$x$ 5% #1", "~~x~~", "two\nlines\x1b[2J"]


def table_with(name):
    return TextTable({"Name": [name], "Margin": ["-1.50 (-2.00, +1.00)"]}, notes=[f"{name} is short."])


@pytest.mark.parametrize("name", AWKWARD)
def test_markdown_and_html_show_a_name_as_it_is(name):
    rendered = MarkdownIt("gfm-like", {"linkify": False}).render(table_with(name).markdown())
    for page, expected in ((rendered, one_line(name)), (table_with(name).html(), name)):
        cells = re.findall(r"<td[^>]*>([^<]*)</td>", page)
        assert [html.unescape(cell).strip() for cell in cells] == [one_line(name), "-1.50 (-2.00, +1.00)"]
        assert html.unescape(re.findall(r"<p>([^<]*)</p>", page)[0]) == f"{expected} is short."


def test_latex_escapes_names_and_sets_minus_signs():
    latex = table_with(r"[a]_1 & 5% \input{x} ~^--y lr-3").latex()
    name = r"{[}a{]}\_1 \& 5\% \textbackslash{}input\{x\} \textasciitilde{}\textasciicircum{}-{}-y lr-3"
    assert rf"{name} & $-$1.50 ($-$2.00, +1.00) \\" in latex
    assert rf"\caption{{{name} is short.}}" in latex


def test_plain_text_lines_up_and_holds_no_control_characters():
    lines = TextTable({"Name": ["\x1b[2J", "札"], "N": ["1", "22"]}).text().splitlines()
    assert lines == ["Name       N", "-------  ---", r"\x1b[2J    1", "札        22"]


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", " =a", "007", "1e-3", "3/4", "2026-01-02", "TRUE"])
def test_a_spreadsheet_reads_a_name_as_text(name):
    assert csv_text([{"name": name, "margin": -1.5}]).splitlines()[1] == f"'{name},-1.5"


def test_ordinary_names_and_missing_numbers_in_csv():
    assert csv_text([{"a": "runs/lr=0.1,seed=2", "b": None, "c": float("inf")}]) == 'a,b,c\n"runs/lr=0.1,seed=2",,\n'


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("=+-@,;\"' \t\r\n\x00\x1b\u2028a1.札"))
def test_no_name_breaks_a_row_of_csv(name):
    _, (cell, number) = csv.reader(io.StringIO(csv_text([{"name": name, "n": 1}])))
    assert (cell in (one_line(name), "'" + one_line(name)), number) == (True, "1")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
