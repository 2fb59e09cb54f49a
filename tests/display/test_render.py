import copy
import itertools
import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import render_test
from PIL import Image

import glt_env
from tests.display.helpers import hand_of, random_moves, worked_hand
from tests.tables import every_table_and_house_rule


@pytest.fixture(autouse=True)
def _no_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")


@pytest.mark.parametrize("game", ["glt", "greem"])
def test_pettingzoo_render_test(game):
    render_test(lambda render_mode: glt_env.env(game, render_mode=render_mode))


def test_the_terminal_shows_the_whole_table():
    text = worked_hand(moves=5, render_mode="ansi").render(names=["Ann", "Bo"])
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[0] == "Good Little Tricks | Trick 3 of 9 | Trump: Orange"
    assert "Red R1 R2 R3 R5 R6 R7 lacks R4" in lines
    assert lines[-6:-3] == [
        "> Ann 0 O1 G4 P3 B1 B3 B6 R4",
        "Bo 0 G1 led O2 M2 G2 G3 B2 B4 (dealer)",
        "Dummy 0 P1 P5 B5 ## ## ## ## (cannot win)",
    ]
    assert lines[-1] == "Ann to play."


@every_table_and_house_rule
def test_a_seats_view_is_narrow_ascii_with_only_its_own_cards(options):
    env = glt_env.env(**options, num_hands=1, render_mode="ansi")
    for _ in random_moves(env, seed=1):
        text = env.render("player_1", ["a very long name, " * 3] * env.num_players)
        assert text.isascii()
        assert max(map(len, text.splitlines())) < 80
        held = {card for agent in env.agents for card in hand_of(env, agent)}
        assert held & set(re.sub(r"lacks .*", "", text).split()) == set(hand_of(env, "player_1"))


def test_colour_is_an_extra_that_no_color_removes(monkeypatch):
    env = worked_hand(moves=3, render_mode="ansi")
    plain = env.render()
    monkeypatch.delenv("NO_COLOR")
    assert "\x1b" not in plain
    assert env.render() != plain
    assert re.sub(r"\x1b\[[\d;]*m", "", env.render()) == plain


def test_names_stay_text():
    text = worked_hand(render_mode="ansi").render(names=["[red]x\x1b[2J\n", "Dummy"])
    assert "[red]x?[2J? to play." in text
    assert "Dummy (1)" in text


def test_human_mode_prints_each_position_by_itself(capsys):
    worked_hand(moves=2, render_mode="human")
    assert re.findall(r"Trick (\d) of 9", capsys.readouterr().out) == ["1", "1", "2"]


def test_a_new_hand_opens_with_the_last_ones_result_even_in_a_copy():
    env = worked_hand(moves=18, num_hands=2, render_mode="ansi")
    for twin in (env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        text = " ".join(twin.render().split())
        assert "Hand 2 of 2, trick 1 of 9" in text
        assert "Scores for the hand: 23 for player_0, 4 for player_1, 0 for Dummy." in text
    env.reset()
    assert "Scores" not in env.render()


def test_a_trick_that_the_dummys_lead_cleared_away_is_told():
    assert "Last trick: Dummy R7, player_0 R1, player_1 R2." in worked_hand(moves=2, render_mode="ansi").render()


def test_a_forfeit_names_no_winner():
    env = worked_hand(on_illegal="forfeit", render_mode="ansi")
    env.step(env.parse_card("O1"))
    assert env.render().endswith("The game ended in a forfeit.")
    assert env.describe(env.observe("player_0")).endswith("The game ended in a forfeit.")


@every_table_and_house_rule
def test_pictures_keep_their_size_and_follow_the_game(options):
    env = glt_env.env(**options, num_hands=1, render_mode="rgb_array")
    frames = [env.render() for _ in itertools.islice(random_moves(env, seed=2), 0, None, 17)] + [env.render()]
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((576, 1024, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == len(frames)


def test_a_seats_picture_does_not_depend_on_hidden_cards():
    env, pictures = glt_env.env(render_mode="rgb_array"), []
    for deal in (range(27), [*range(9), *range(26, 8, -1)]):
        env.reset(options={"deals": [deal]})
        pictures.append((env.render("player_0"), env.render()))
    assert np.array_equal(pictures[0][0], pictures[1][0])
    assert not np.array_equal(pictures[0][1], pictures[1][1])


def test_mistakes_are_named():
    with pytest.warns(UserWarning, match="no render_mode"):
        assert worked_hand().render() is None
    with pytest.raises(RuntimeError, match="reset"):
        glt_env.env(render_mode="ansi").render()
    with pytest.raises(ValueError, match="2 names"):
        worked_hand(render_mode="ansi").render(names="ab")
    with pytest.raises(ValueError, match="player_1"):
        worked_hand(render_mode="ansi").render("player_2")


def test_pillow_and_rich_load_only_when_used():
    code = "import sys, glt_env; glt_env.env().rules_text(); print({'PIL', 'rich', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_gymnasium_records_a_video(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    env = gymnasium.make("glt_env:GoodLittleTricks-v0", num_players=5, num_hands=1, render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), disable_logger=True)
    observation, _ = env.reset(seed=0)
    for _ in range(5):
        observation, *_ = env.step(observation["action_mask"].argmax())
    env.close()
    with moviepy.VideoFileClip(next((tmp_path / "videos").glob("*.mp4"))) as clip:
        assert (clip.size, clip.n_frames) == ([1024, 576], 6)


@pytest.mark.slow
def test_the_animation_has_a_frame_for_each_card(tmp_path, monkeypatch):
    out = tmp_path / "hand.gif"
    monkeypatch.setattr(sys, "argv", ["make_animation.py", "heuristic", "--num-players", "2", "--out", str(out)])
    runpy.run_path(str(Path(__file__).parents[2] / "docs" / "figures" / "make_animation.py"), run_name="__main__")
    with Image.open(out) as gif:
        assert gif.n_frames == 19
    assert out.stat().st_size < 600_000
