"""Users' names stay text in every format."""

import csv
import html
import io
import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import glt_env
from glt_env.results.tables import TextTable, csv_text, figure, one_line, with_interval

AWKWARD = ["a|b", "*x*_y_", "<script>&amp;", "[a](b)", "`c`", "a\\|b\\", "$x$ 5% #1", "~~x~~", "two\nlines\x1b[2J"]


DATES = ["2026-01-02", "Dec-29", "29-Dec", "march1", "2 September 2026", "9:30 pm", "2026-01-02T10:00Z"]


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


@pytest.mark.parametrize(
    "name", ["=1+1", "+a", "-a", "@a", " =a", "007", "1e-3", "3/4", "TRUE", "#N/A", "$5", "(5)", *DATES]
)
def test_a_spreadsheet_reads_a_name_as_text(name):
    assert csv_text([{"name": name, "margin": -1.5}]).splitlines()[1] == f"'{name},-1.5"


@pytest.mark.parametrize("name", ["may", "decay-29", "ppo-2", "e1", "3 players"])
def test_a_name_that_is_text_anyway_is_left_alone(name):
    assert csv_text([{"name": name}]).splitlines()[1] == name


def test_ordinary_names_and_missing_numbers_in_csv():
    assert csv_text([{"a": "runs/lr=0.1,seed=2", "b": None, "c": float("inf")}]) == 'a,b,c\n"runs/lr=0.1,seed=2",,\n'


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("=+-@,;\"' \t\r\n\x00\x1b\u2028a1.札"))
def test_no_name_breaks_a_row_of_csv(name):
    _, (cell, number) = csv.reader(io.StringIO(csv_text([{"name": name, "n": 1}])))
    assert (cell in (one_line(name), "'" + one_line(name)), number) == (True, "1")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))


def test_small_figures_keep_their_significant_digits():
    assert [figure(value) for value in (0, -1e-17, 0.000123, -0.05, 12.3456)] == [
        "0.00",
        "0.00",
        "0.00012",
        "-0.050",
        "12.35",
    ]
    assert with_interval(0.004321, (0.004321, 0.004321)) == "0.00432 (0.00432, 0.00432)"
    assert with_interval(1.5, (1.4994, 1.5006), sign="+") == "+1.5000 (+1.4994, +1.5006)"
    summary = glt_env.Summary(10**7, 0.0031, (0.0011, 0.0051), 0.0002, (0.0001, 0.0003), None, None)
    for text in (str(summary), summary.to_markdown(), summary.to_latex(), summary._repr_html_()):
        assert ("+0.0031" in text, "0.020" in text) == (True, True)


def test_latex_spells_out_what_is_not_ascii():
    latex = table_with("λ Ω é 札").latex()
    assert latex.isascii()
    assert r"$\lambda$ $\Omega$ \'{e} {[}U+672D{]} &" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_compiles_whatever_the_names_and_fits_the_page_with_graphicx(packages, tmp_path):
    letters = "".join(map(chr, [*range(32, 0x250), *range(0x370, 0x400), 0x2212, 0x672D, 0x1F600]))
    names = [*AWKWARD, "W" * 90, "runs/" + "lr=0.001,seed=1/" * 9, *(letters[at : at + 20] for at in range(0, 740, 20))]
    figures = ["-10.50 (-12.00, +11.00)"] * len(names)
    tables = [
        *(TextTable({"Name": [name], "Margin": figures[:1]}, notes=["A note."]) for name in names),
        TextTable({"First": names, "Second": names, "Gap": figures, "Verdict": names}, words=(0, 1, 3)),
        TextTable({"Agent": names} | {f"vs {number}": figures for number in range(12)}),
        TextTable({"Agent": []}),
    ]
    body = "\n\\clearpage\n".join(table.latex() for table in tables)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, text=True, input=""
    )
    assert done.returncode == 0, done.stdout[-1000:]
    flaws = "Float too large.*|Missing character.*" + ("|Overfull.*" if "graphicx" in packages else "")
    assert re.findall(flaws, (tmp_path / "paper.log").read_text()) == []


def test_small_exact_figures_keep_their_significant_digits():
    exact = glt_env.NashConv("cfr", {}, (0.000012, 0.000031), (0.5, -0.5), 10, 10)
    late = glt_env.EndgameGain("cfr", {}, 2, 100, 0.000043, (0.000021, 0.000065), (0.000043,) * 2, 0.0)
    for result in (exact, late):
        assert all("0.000043" in text for text in (repr(result), result.to_markdown(), result.to_latex()))
