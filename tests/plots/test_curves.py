import json
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from safetensors.numpy import save_file

from training.cli import plot
from training.plots.curves import draw_curves, plot_runs

MARGIN = "margin_vs_heuristic"


def make_run(folder, margins, seed=0, config="rate = 0.001", **other_keys):
    folder.mkdir()
    (folder / "config.toml").write_text(f"seed = {seed}\nout = {json.dumps(str(folder))}\n{config}\n")
    rows = [
        {"steps": 100 * row, "seconds": 120.0 * row, MARGIN: margin, **other_keys}
        for row, margin in enumerate(margins, 1)
    ]
    (folder / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def band_at(axes, x):
    [band] = axes.collections
    return sorted({y for at, y in band.get_paths()[0].vertices if at == x})


def test_seeds_share_a_line_and_other_settings_get_their_own(tmp_path):
    runs = [
        make_run(tmp_path / "a", [0, None, 4, 5]),
        make_run(tmp_path / "other", [7, float("nan"), 8], config="rate = 0.01"),
        make_run(tmp_path / "b", [2, 4, 6], seed=1),
    ]
    figure = plot_runs([*runs, runs[0]], band="range")
    assert legend(figure) == ["rate=0.001 (2 runs)", "rate=0.01"]
    alone, mean, other = (line.get_xydata().tolist() for line in figure.axes[0].lines[:3])
    assert mean == [[100, 1], [200, 3], [300, 5]]
    assert alone == [[300, 4], [400, 5]]
    assert other == [[100, 7], [300, 8]]
    assert band_at(figure.axes[0], 200) == [2, 4]


def test_a_named_group_on_the_callers_axes_has_students_interval(tmp_path):
    runs = [make_run(tmp_path / str(seed), [0, seed], config=f"rate = {seed}") for seed in (1, 2, 3)]
    axes = Figure().subplots()
    with pytest.warns(UserWarning, match="mine pools runs that differ in rate"):
        [line] = draw_curves(axes, {"mine": runs}, MARGIN)
    assert (line.get_label(), line.get_ydata().tolist()) == ("mine", [0, 2])
    assert band_at(axes, 200) == pytest.approx([2 - 4.303 / 3**0.5, 2 + 4.303 / 3**0.5], abs=0.001)


@pytest.mark.filterwarnings("ignore:.*cannot tell")
@pytest.mark.parametrize(
    ("seeds", "labels", "sizes", "lines"),
    [
        ((0, 1), ("a", "b"), (4, 4), ["network=a", "network=b"]),
        ((0, 1), ("a", "a"), (4, 16), ["0", "1"]),
        ((0, 1), (None, None), (4, 16), ["0", "1"]),
        ((0, 0), (None, None), (4, 4), ["0", "1"]),
        ((0, 1), (None, None), (4, 4), ["0, 1 (2 runs)"]),
    ],
    ids=["labels", "one label for two sizes", "no labels", "one seed twice", "two seeds of one network"],
)
def test_different_networks_are_never_averaged(seeds, labels, sizes, lines, tmp_path):
    for index, (seed, label, size) in enumerate(zip(seeds, labels, sizes, strict=True)):
        run = make_run(tmp_path / str(index), [0, 1], seed, f'[labels]\nnetwork = "{label}"' if label else "")
        save_file({"weight": np.zeros(size)}, run / "policy.safetensors")
    assert legend(plot_runs(sorted(tmp_path.iterdir()))) == lines


def test_the_x_axis_can_be_time_or_decisions(tmp_path):
    old = make_run(tmp_path / "old", [0, None, 1], decisions=30)
    new = make_run(tmp_path / "new", [0], decisions=30, total_decisions=45)
    [axes] = plot_runs([old], x="time").axes
    assert (axes.get_xlabel(), list(axes.lines[0].get_xdata())) == ("Training time (minutes)", [2, 6])
    [axes] = plot_runs({"old": old, "new": new}, x="decisions").axes
    assert [list(line.get_xdata()) for line in axes.lines[:2]] == [[30, 90], [45]]


def test_by_default_every_measure_of_strength_has_a_panel(tmp_path):
    run = make_run(tmp_path / "a", [0, 1], entropy=1, margin_vs_ppo=-1, nash_conv=0.5)
    assert [axes.get_ylabel().split(" (")[0] for axes in plot_runs(run).axes] == [
        "Margin over heuristic",
        "Margin over ppo",
        "NashConv",
    ]
    assert len(plot_runs([run, make_run(tmp_path / "b", [0])]).axes) == 1


@pytest.mark.filterwarnings("ignore:.*share a run")
@pytest.mark.parametrize(("count", "letters", "panels"), [(12, 3, 1), (5, 150, 1), (7, 25, 4)])
def test_the_legend_is_inside_the_picture_and_covers_no_panel(count, letters, panels, tmp_path):
    others = {f"loss_{number}": 1 for number in range(panels)}
    run = make_run(tmp_path / "a", [0, 1], **others)
    figure = plot_runs({f"{number}{'W' * letters}": [run] for number in range(count)}, metric=list(others))
    figure.draw_without_rendering()
    box = figure.legends[0].get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.width
    assert 0 <= box.y0 < box.y1 <= min(axes.get_tightbbox().y0 for axes in figure.axes)
    assert min(axes.bbox.height for axes in figure.axes) > 2.5 * figure.dpi


@pytest.mark.parametrize("margins", [[], [None], [1.5]])
def test_a_very_short_run_still_gets_a_picture(margins, tmp_path):
    figure = plot_runs([make_run(tmp_path / "a", margins)], tmp_path / "curve.png")
    assert figure._repr_png_().startswith(b"\x89PNG")
    with Image.open(tmp_path / "curve.png") as picture:
        assert picture.width == 1200


def test_the_command_draws_a_run_in_progress_with_an_odd_name(tmp_path):
    run, out = make_run(tmp_path / "_a$^$", [0, 1]), tmp_path / "curves.svg"
    with (run / "metrics.jsonl").open("a") as file:
        file.write('{"steps": 3')
    plot.main(["--metric", MARGIN, str(run), "--x", "time", "--out", str(out)])
    assert "_a$^$" in out.read_text()
    plot.main(["--group", "my method", str(run), "--metric", MARGIN, "seconds", "--out", str(out)])
    assert "my method" in out.read_text()


def test_mistakes_are_named(tmp_path):
    run, broken, out = make_run(tmp_path / "a", [0]), make_run(tmp_path / "b", [0]), tmp_path / "curves.png"
    (broken / "metrics.jsonl").write_text("{}\nnonsense\n{}\n")
    (tmp_path / "notes.pdf").write_text("not a picture")
    for arguments, message in [
        (([], out), "at least one run"),
        (({"a": []}, out), "is empty"),
        (([tmp_path], out), "not a run folder"),
        (([broken], out), "line 2"),
        (([run], out, "updates"), "steps, decisions or time"),
        (([run], out, "steps", "loss"), "did not log 'loss'. It logged steps, seconds"),
        (([run], out, "steps", "margin"), f"Did you mean {MARGIN}"),
        (([run], out, "steps", None, "wide"), "ci, range or none"),
        (([run], run / "config.toml"), "must end in"),
        (([run], tmp_path / "notes.pdf"), "left alone"),
    ]:
        with pytest.raises(ValueError, match=message):
            plot_runs(*arguments)
    assert not out.exists()


def test_runs_of_other_code_get_their_own_line_and_doubts_are_written_on_the_figure(tmp_path, recwarn):
    def run(name, seed, code):
        return make_run(tmp_path / name, [0, seed], seed, f'[labels]\nloss = "mine:kl"\n{code}')

    def notes(runs):
        return plot_runs(runs).legends[0].get_title().get_text().replace("\n", " ")

    a, b, c = run("a", 1, 'code = "1f"'), run("b", 2, 'code = "1f"'), run("c", 3, 'code = "2e"')
    assert legend(plot_runs([a, b, c])) == ["code=1f (2 runs)", "code=2e"]
    assert not recwarn.list
    assert "x pools runs that differ in code" in notes({"x": [a, c]})
    assert "copies of one run" in notes({"x": [a, shutil.copytree(a, tmp_path / "copy")]})
    assert "x and y share a run" in notes({"x": [a, b], "y": [b]})
    assert "cannot tell" in notes([run("old", 1, ""), run("older", 2, "")])
    assert "cannot tell" in notes([run(f"odd{seed}", seed, 'code = "unknown"') for seed in (1, 2)])
    assert len(recwarn) == 5


@pytest.mark.parametrize(
    "config", ['against = "py:a:b"', '[opponents]\n"object:b" = 1', '[labels]\nagents = "unknown"']
)
def test_runs_against_a_users_agent_whose_code_is_not_recorded_say_so(config, tmp_path):
    with pytest.warns(UserWarning, match="cannot tell"):
        plot_runs([make_run(tmp_path / str(seed), [1, 2], seed, config) for seed in (0, 1)])
