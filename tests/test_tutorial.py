"""The tutorial notebook and the distillation example, as a user runs them."""

import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import glt_env

EXAMPLES = Path(__file__).parents[1] / "examples"
TUTORIAL = EXAMPLES / "tutorial.ipynb"

CONCLUSIONS = """
measured = ("random", f"{run}:sample=true", solved)
random, trained, cfr = (glt_env.nash_conv(agent, **small).nash_conv for agent in measured)
assert abs(random - 2.119271) < 1e-5
assert cfr < trained < random / 2
assert set(groups) <= set(comparison.to_frame().to_numpy().ravel())
"""


@pytest.mark.slow
def test_the_tutorial_runs_without_a_warning_and_its_agent_learns(tmp_path):
    notebook = nbformat.read(TUTORIAL, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CONCLUSIONS))
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    assert {"text/html", "image/png"} <= {kind for output in outputs for kind in output.get("data", {})}


def test_the_tutorials_links_lead_somewhere():
    text = "\n".join(
        cell.source for cell in nbformat.read(TUTORIAL, as_version=4).cells if cell.cell_type == "markdown"
    )
    targets = re.findall(r"\]\(([^)]+)\)", text)
    assert targets
    assert [target for target in targets if not (EXAMPLES / target).exists()] == []


@pytest.mark.slow
def test_the_distilled_student_beats_random_play(tmp_path):
    out = tmp_path / "student"
    flags = ["--steps", "60000", "--worlds", "16", "--games", "10", "--out", out]
    subprocess.run([sys.executable, EXAMPLES / "distil_search.py", *flags], check=True)
    assert glt_env.evaluate(out, against="random", games=1000, num_hands=1).margin_ci[0] > 1
