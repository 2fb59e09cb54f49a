"""The example of regularised Nash dynamics."""

import re

import pytest

from examples import rnad


@pytest.mark.slow
def test_it_halves_the_nash_conv_of_uniform_play_and_draws_its_curve(capsys, tmp_path):
    rnad.main(tmp_path / "curves.png", steps=800_000, seeds=1)
    assert float(re.search(r"R-NaD, seed 0: NashConv (\S+)", capsys.readouterr().out)[1]) < 2.119 / 2
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
