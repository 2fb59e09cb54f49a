import json

import pytest
from PIL import Image

from training.cli import plot
from training.plots.curves import curves_figure, plot_runs

MARGIN = "margin_vs_heuristic"


def make_run(folder, margins, seed=0, rate=0.001):
    folder.mkdir()
    (folder / "config.toml").write_text(f"seed = {seed}\nout = {json.dumps(str(folder))}\n[ppo]\nrate = {rate}\n")
    rows = [{"steps": 100 * row, "seconds": 120.0 * row, MARGIN: margin} for row, margin in enumerate(margins, 1)]
    (folder / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_seeds_share_a_band_and_other_settings_get_their_own_line(tmp_path):
    runs = [
        make_run(tmp_path / "a", [0, None, 4, 5]),
        make_run(tmp_path / "other", [7, float("nan"), 8], rate=0.01),
        make_run(tmp_path / "b", [2, 4, 6], seed=1),
    ]
    [axes] = curves_figure([*runs, runs[0]], "steps", MARGIN).axes
    assert legend(axes) == ["ppo.rate=0.001 (mean and range of 2 runs)", "ppo.rate=0.01"]
    assert axes.lines[0].get_xydata().tolist() == [[100, 1], [200, 3], [300, 5], [400, 5]]
    assert axes.lines[1].get_xydata().tolist() == [[100, 7], [300, 8]]
    [band] = axes.collections
    assert {y for x, y in band.get_paths()[0].vertices if x == 200} == {2, 4}


def test_time_is_shown_in_a_fitting_unit(tmp_path):
    [axes] = curves_figure([make_run(tmp_path / "a", [0, 1])], "time", MARGIN).axes
    assert (axes.get_xlabel(), list(axes.lines[0].get_xdata())) == ("Training time (minutes)", [2, 4])


@pytest.mark.parametrize("margins", [[], [None], [1.5]])
def test_a_very_short_run_still_gets_a_picture(margins, tmp_path):
    plot_runs([make_run(tmp_path / "a", margins)], tmp_path / "curve.png")
    with Image.open(tmp_path / "curve.png") as picture:
        assert picture.size == (1200, 672)


def test_the_command_draws_a_live_run_with_an_odd_name(tmp_path):
    run = make_run(tmp_path / "_a$^$", [0, 1])
    with (run / "metrics.jsonl").open("a") as file:
        file.write('{"steps": 3')
    plot.main([str(run), "--x", "time", "--out", str(tmp_path / "curves.svg")])
    assert "_a$^$" in (tmp_path / "curves.svg").read_text()


def test_mistakes_are_named(tmp_path):
    run, broken, out = make_run(tmp_path / "a", [0]), make_run(tmp_path / "b", [0]), tmp_path / "curves.png"
    (broken / "metrics.jsonl").write_text("{}\nnonsense\n")
    for arguments, message in [
        (([], out), "at least one run"),
        (([tmp_path], out), "not a run folder"),
        (([broken], out), "line 2"),
        (([run], out, "updates"), "steps or time"),
        (([run], out, "steps", "loss"), "has no 'loss'; it has steps, seconds"),
        (([run], run / "config.toml"), "must end in"),
    ]:
        with pytest.raises(ValueError, match=message):
            plot_runs(*arguments)
    assert not out.exists()
