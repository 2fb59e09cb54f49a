import errno
import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glt_env
from tests.display.helpers import random_moves, random_record
from tests.tables import every_table_and_house_rule

# Users' files look like this one, so it must load in every later release.
FIXTURE = Path(__file__).parents[1] / "data" / "records-v1.jsonl"
FIRST = json.loads(FIXTURE.read_text().splitlines()[0])


def test_version_1_is_read_as_it_was_released(tmp_path):
    worked, greem = records = glt_env.load_records(FIXTURE)
    assert (worked.hand_scores, worked.finished, worked.agents) == (((23, 4),), True, ("human", "heuristic"))
    assert (greem.options["reveal_trump"], len(greem.moves), greem.dealer, greem.finished) == (True, 4, 0, False)
    glt_env.save_records(tmp_path / "again.jsonl", records)
    assert glt_env.load_records(tmp_path / "again.jsonl") == records


@every_table_and_house_rule
def test_a_saved_game_replays_without_its_seed(options, tmp_path):
    env = glt_env.env(**options, num_hands=3)
    moves = list(random_moves(env, seed=2**64 - 1))
    record = glt_env.GameRecord.from_seed(env.options, 2**64 - 1, np.array(moves), ["é\u2028\n"] * env.num_players)
    glt_env.save_records(tmp_path / "games.jsonl", iter([record]))
    assert glt_env.load_records(tmp_path / "games.jsonl") == [record]
    again = glt_env.env(**record.options)
    again.reset(options={"deals": record.deals, "dealer": record.dealer})
    for card in record.moves:
        again.step(card)
    assert np.array_equal(again.state(), env.state())
    assert np.sum(record.hand_scores, axis=0) == pytest.approx([info["score"] for info in env.infos.values()])


def as_array(text):
    return json.dumps([json.loads(line) for line in text.splitlines()], indent=2)


WAYS_TO_SAVE = {
    "as written": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-le with no mark": lambda text: text.encode("utf-16-le"),
    "utf-16-be with no mark": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
    "no final newline": lambda text: text.strip().encode(),
    "typed cards": lambda text: text.replace('"R1"', '"red 1"').encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "array": lambda text: as_array(text).encode(),
    "indented": lambda text: "\n".join(json.dumps(json.loads(line), indent=2) for line in text.splitlines()).encode(),
    "decimal points": lambda text: re.sub(r":(\d+)", r":\1.0", text).encode(),
}
every_way_to_save = pytest.mark.parametrize("saved", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)


@every_way_to_save
def test_files_load_the_same_however_they_were_saved(saved, tmp_path):
    (tmp_path / "games.jsonl").write_bytes(saved(FIXTURE.read_text()))
    assert glt_env.load_records(tmp_path / "games.jsonl") == glt_env.load_records(FIXTURE)


@every_way_to_save
def test_records_can_be_added_to_any_file_that_loads(saved, tmp_path):
    path, records = tmp_path / "games.jsonl", glt_env.load_records(FIXTURE)
    path.write_bytes(saved(FIXTURE.read_text()))
    start = path.read_bytes()[:2]
    assert glt_env.append_records(path, reversed(records)) == 4
    assert glt_env.load_records(path) == records + records[::-1]
    assert path.read_bytes()[:2] == start


@pytest.mark.parametrize("before", [[], [FIRST]])
def test_an_array_stays_one_json_document(before, tmp_path):
    (tmp_path / "games.json").write_text(json.dumps(before))
    glt_env.append_records(tmp_path / "games.json", [glt_env.load_record(FIXTURE)] * 2)
    entries = json.loads((tmp_path / "games.json").read_text())
    assert [entry["moves"] for entry in entries] == [FIRST["moves"]] * (len(before) + 2)


@pytest.mark.parametrize("write", ["save_records", "append_records"])
def test_a_name_that_ends_in_gz_is_compressed_and_a_tilde_is_the_home_folder(write, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    getattr(glt_env, write)("~/games.jsonl.gz", glt_env.load_records(FIXTURE))
    assert gzip.decompress((tmp_path / "games.jsonl.gz").read_bytes()).count(b"\n") == 2
    assert glt_env.load_records("~/games.jsonl.gz") == glt_env.load_records(FIXTURE)


@pytest.mark.parametrize("data", [b"my notes", b'{"update": 1}\n', b"\x89PNG\r\n", gzip.compress(b"{}", mtime=0)[:-4]])
def test_a_file_of_another_kind_is_refused_before_any_record_is_made(data, tmp_path):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(ValueError, match="something other than game records"):
        glt_env.append_records(tmp_path / "file", map(pytest.fail, ["a record was asked for"]))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [data]


def test_adding_nothing_counts_the_records_and_makes_no_file(tmp_path):
    assert glt_env.append_records(tmp_path / "games.jsonl", []) == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["games.jsonl", "games.jsonl.gz"])
def test_writers_at_the_same_time_lose_no_record_even_where_locks_fail(name, tmp_path, monkeypatch):
    def no_locks(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    path, record = tmp_path / name, glt_env.load_record(FIXTURE)
    records = [replace(record, agents=[str(number), "b"]) for number in range(16)]
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda record: glt_env.append_records(path, [record]), records))
    assert sorted(counts) == list(range(1, 17))
    assert sorted(int(record.agents[0]) for record in glt_env.load_records(path)) == list(range(16))
    assert list(tmp_path.iterdir()) == [path]


def test_one_record_is_loaded_without_playing_the_others(tmp_path):
    illegal = FIRST | {"moves": ["R1", "O2"]}
    (tmp_path / "games.jsonl").write_text("\n".join(map(json.dumps, [illegal, FIRST, illegal])))
    for index in (1, -2):
        assert glt_env.load_record(tmp_path / "games.jsonl", index) == glt_env.load_records(FIXTURE)[0]
    for index, message in [(-1, "line 3: move 2"), (3, "from 0 to 2"), (-4, "from 0 to 2"), (0.5, "whole number")]:
        with pytest.raises(ValueError, match=message):
            glt_env.load_record(tmp_path / "games.jsonl", index)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (FIRST | {"moves": ["R1", "O2"]}, "move 2: player_1 cannot play O2.*follow the led suit, Red"),
        (FIRST | {"moves": ["R1", "R9"]}, "move 2: 'R9' is not a card"),
        (FIRST | {"moves": [20]}, "move 1: 20 is not a card"),
        (FIRST | {"moves": [*FIRST["moves"], "R1"]}, "move 19: the game is already over"),
        (FIRST | {"moves": "R1"}, "moves must be a list"),
        (FIRST | {"deals": []}, "hand 1, which has no deal"),
        (FIRST | {"deals": [["R1"] * 27]}, r"deals\[0\] must list each of the 27 cards once, .* lacks O1"),
        (FIRST | {"options": {"num_players": 2}, "moves": [*FIRST["moves"], "R1"]}, "hand 2, which has no deal"),
        (FIRST | {"options": {"num_players": 9}}, "num_players"),
        (FIRST | {"options": {"num_players": [2]}}, "num_players"),
        (FIRST | {"options": {"num_players": None}}, "num_players is null"),
        (FIRST | {"options": None}, "options must map"),
        (FIRST | {"agents": ["one"]}, "2 names"),
        (FIRST | {"version": 4}, "has version 4"),
        (FIRST | {"hand_scores": [[4, 23]]}, r"hand_scores are \[\[4, 23\]\], but its moves score"),
        (FIRST | {"hand_scores": "many"}, "hand_scores are"),
        (FIRST | {"study": {"state": 1}}, "study must map"),
        (FIRST | {"version": 2, "seconds": [1]}, "each of the 18 moves"),
        (FIRST | {"version": 2, "seconds": [1, -1] * 9}, "move 2: seconds must be"),
        (FIRST | {"version": 2, "seconds": [10**400] * 18}, "move 1: seconds must be"),
        (FIRST | {"version": 2, "started": "yesterday"}, "started must be a time"),
        (FIRST | {"version": 2, "participant": 7}, "participant must be text"),
        (FIRST | {"version": "1"}, "version must be a whole number"),
        (FIRST | {"dealer": 0.5}, "dealer must be a whole number"),
        ([FIRST, FIRST | {"moves": ["R9"]}], "record 2 of the array: move 1"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        (FIRST | {"dealor": 0}, "Did you mean 'dealer'"),
        ({"version": 1}, "lacks options, agents, deals, moves"),
        ([1], "not a game record"),
        (b'{"version": 1, "version": 1}', "appears twice"),
        (b'{"version": 1, options}', "not valid JSON"),
        (b'"caf\xe9"', "not UTF-8"),
    ],
)
def test_an_error_names_the_line_and_the_cause(line, message, tmp_path):
    data = line if isinstance(line, bytes) else json.dumps(line).encode()
    (tmp_path / "games.jsonl").write_bytes(json.dumps(FIRST).encode() + b"\r\n\r\n" + data)
    with pytest.raises(ValueError, match=f"games.jsonl, line 3: .*{message}"):
        glt_env.load_records(tmp_path / "games.jsonl")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "games.jsonl"
    path.write_text("old")
    with pytest.raises(ValueError, match="expected a GameRecord"):
        glt_env.save_records(path, [random_record(), "no record"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_reading_a_few_games_leaves_the_rest_unread(pack, tmp_path):
    path, first = tmp_path / "games.jsonl", glt_env.load_record(FIXTURE)
    path.write_bytes(pack((json.dumps(FIRST).encode() + b"\n") * 500 + b"{\xff"))
    assert glt_env.load_records(path, limit=2) == [first, first]
    assert glt_env.load_record(path, 3) == first
    with pytest.raises(ValueError, match="line 501: this is not UTF-8"):
        glt_env.load_record(path, -1)


@pytest.mark.parametrize("ending", ["", ",", ",]", " {}]"])
def test_a_broken_array_is_refused(ending, tmp_path):
    (tmp_path / "games.json").write_text(f"[\n{json.dumps(FIRST)}{ending}")
    with pytest.raises(ValueError, match=r"line 1: .*not valid JSON .* line 2 column \d\d\d"):
        glt_env.load_records(tmp_path / "games.json")


def test_a_line_that_is_torn_anywhere_loses_only_itself(tmp_path):
    record = replace(glt_env.load_record(FIXTURE), agents=["é", "b"])
    glt_env.save_records(tmp_path / "whole.jsonl", [record])
    line = (tmp_path / "whole.jsonl").read_bytes()
    for cut in [*range(1, 220), *range(len(line) - 40, len(line) - 1)]:
        (path := tmp_path / f"{cut}.jsonl").write_bytes(line + line[:cut])
        assert glt_env.append_records(path, [record]) == 2
        with pytest.warns(UserWarning, match="line 2.*cut short"):
            assert glt_env.load_records(path) == [record] * 2


def test_a_torn_gzip_file_keeps_its_whole_records_and_takes_more(tmp_path):
    path, records = tmp_path / "games.jsonl.gz", glt_env.load_records(FIXTURE)
    for record in records:
        glt_env.append_records(path, [record])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.warns(UserWarning, match="cut short"):
        assert glt_env.load_records(path) == records[:1]
    with pytest.warns(UserWarning, match="cut short"):
        assert glt_env.append_records(path, records) == 3
    assert glt_env.load_records(path) == [records[0], *records]


def test_a_full_disk_adds_none_of_the_records(tmp_path):
    resource, path, records = pytest.importorskip("resource"), tmp_path / "games.jsonl", glt_env.load_records(FIXTURE)
    glt_env.save_records(path, records)
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * len(before) - 9, limits[1]))
    try:
        with pytest.raises(OSError, match="No space"):
            glt_env.append_records(path, records)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs the system's count of bytes read and written")
def test_adding_to_a_long_file_neither_reads_nor_copies_it_again(tmp_path):
    def traffic():
        return sum(int(line.split()[1]) for line in Path("/proc/self/io").read_text().splitlines()[:2])

    path, record = tmp_path / "games.jsonl", glt_env.load_record(FIXTURE)
    path.write_text(FIXTURE.read_text() * 2000)
    assert glt_env.append_records(path, [record]) == 4001
    before = traffic()
    assert glt_env.append_records(path, [record]) == 4002
    assert traffic() - before < path.stat().st_size / 4
    path.write_text(path.read_text().split("\n", 1)[1] * 2)
    assert glt_env.append_records(path, [record]) == 8003


def test_a_studys_open_game_stands_only_until_it_ends(tmp_path):
    path, record = tmp_path / "study.jsonl", glt_env.load_record(FIXTURE)
    first, second = (replace(record, participant=code, moves=[], study={"state": "open"}) for code in "ab")
    ended = replace(record, participant="b", study={"state": "ended"})
    glt_env.append_records(path, [first, second, ended])
    assert glt_env.load_records(path) == [ended, first]
