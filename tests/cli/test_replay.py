import pytest

import glt_env
from tests.display.helpers import HighCards, random_record
from tests.web.test_replay import FIXTURE, data_of
from training.cli import replay


def test_the_command_plays_a_fresh_game_that_its_seed_fixes(tmp_path):
    def page(seed):
        out = tmp_path / "game.html"
        replay.main(["--agents", "heuristic", "random", "--num-players", "2", "--seed", seed, "--out", str(out)])
        return out.read_text(encoding="utf-8")

    assert data_of(page("1"))["agents"] == ["heuristic", "random"]
    assert page("1") == page("1") != page("2")


@pytest.mark.parametrize("flag", ["--agents", "--policy"])
def test_the_command_shows_a_named_policys_probabilities_at_every_move(flag, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.display.helpers.policy", HighCards(glt_env.env()), raising=False)
    replay.main([flag, "py:tests.display.helpers:policy", "--num-hands", "1", "--out", str(tmp_path / "game.html")])
    *moves, _ = data_of((tmp_path / "game.html").read_text(encoding="utf-8"))["frames"]
    assert [max(frame["chances"], key=frame["chances"].get) for frame in moves] == [
        str(max(frame["legal"])) for frame in moves
    ]


def test_the_command_shows_a_records_names_and_never_loads_them(tmp_path):
    names = ["py:no_such_module:agent"] * 3
    glt_env.save_records(tmp_path / "games.jsonl", [random_record(), random_record(agents=names)])
    replay.main([str(tmp_path / "games.jsonl"), "--index", "-1", "--out", str(tmp_path / "game.html")])
    assert data_of((tmp_path / "game.html").read_text(encoding="utf-8"))["agents"] == names


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ([str(FIXTURE), "--index", "2"], "index must be from 0 to 1"),
        ([str(FIXTURE), "--game", "greem"], "the record is of glt"),
        ([str(FIXTURE), "--policy", "random"], "random has no probabilities"),
        ([str(FIXTURE), "--no-sweeps"], "--sweeps is for a fresh game"),
        ([str(FIXTURE), "--search", "random"], "random does not search"),
        ([str(FIXTURE), "--rules", "sweeps=false"], "--rules is for a fresh game"),
        (["--agents", "random", "random"], "one agent or 3"),
        (["--out", "games.jsonl"], "must end in .html"),
        (["--out", "nowhere/game.html"], "there is no folder"),
    ],
)
def test_the_command_names_a_mistake_and_writes_nothing(argv, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        replay.main(argv)
    assert not list(tmp_path.iterdir())


def test_a_tabular_policy_plays_a_small_deck_and_shows_its_probabilities(tmp_path):
    flags = ["--suits", "2", "4", "--lead-trump", "--agents", "cfr:iterations=4", "--search", "pimc:worlds=2"]
    replay.main([*flags, "--out", str(tmp_path / "game.html")])
    page = data_of((tmp_path / "game.html").read_text(encoding="utf-8"))
    assert (len(page["cards"]), page["policies"]) == (6, ["cfr:iterations=4"] * 3)
    chances = [frame["chances"] for frame in page["frames"] if "card" in frame]
    assert [sum(each.values()) for each in chances] == pytest.approx([1] * 36, abs=0.001)


def test_only_a_replay_page_is_replaced(tmp_path):
    out = tmp_path / "index.html"
    for index in ("0", "1"):
        replay.main([str(FIXTURE), "--index", index, "--out", str(out)])
    assert data_of(out.read_text(encoding="utf-8"))["title"] == "GREEM"
    out.write_text("<!doctype html><title>My paper</title>")
    with pytest.raises(ValueError, match="is not a replay page"):
        replay.main([str(FIXTURE), "--out", str(out)])
    assert out.read_text() == "<!doctype html><title>My paper</title>"


@pytest.mark.parametrize("flag", ["--search", "--policy"])
def test_a_search_agent_values_every_choice(flag, tmp_path):
    replay.main([str(FIXTURE), flag, "pimc:worlds=2", "--out", str(tmp_path / "game.html")])
    *moves, _ = data_of((tmp_path / "game.html").read_text(encoding="utf-8"))["frames"]
    for frame in moves:
        assert list(map(int, frame.get("values", []))) == (frame["legal"] if len(frame["legal"]) > 1 else [])
