"""Other programs' files: PBN, LIN and the Skat server's."""

import gzip
import random
import warnings
from contextlib import suppress
from dataclasses import replace

import pytest

import glt_env

DEAL = "N:AKQ2.T98.J4.7653 JT9.AKQ2.T98.J42 876.J43.AKQ2.T98 543.765.7653.AKQ"
PBN = f"""% PBN 2.1
[Event "##Club night"]
[Board "1"]
[North "Zoë \\"Z\\" Öz"] [East "Eli"] [South "Sam"] [West "Wes"]
[Dealer "N"]
[Vulnerable "NS"]
[Deal "{DEAL}"]
[Declarer "N"]
[Contract "2SX"]
[Result "7"]
{{ A comment

  with a gap }}
[Auction "N"]
1s! pass 2S =1= X $3 ; a remark
AP
[Note "1:simple"]
[Play "E"]
HA H3 H5 H8
C2 C8 CA C3
-  -  CK -
*

[North "#"]
[Result "EW 7"]
[Auction "N"]
1N AP
"""
LIN = (
    "pn|Sam,Wes,Zoë,Eli|st||md|3S876HJ43DAKQ2CT98,S543H765D7653CAKQ,SAKQ2HT98DJ4C7653,|sv|n|mb|1S!|an|five|mb|p|\n"
    "nt|well bid|pg||mb|2S|mb|d|mb|p|mb|p|mb|p|pc|hA|pc|H3|pc|H5|pc|H8|pc|C2|pc|C8|pc|CA|pc|C3|pc|CK|mc|7|\n"
)
SKAT_DEAL = "CJ.SJ.HJ.DJ.CA.CT.CK.CQ.SA.S7.C9.C8.C7.ST.SK.SQ.S9.S8.HA.HT.HK.HQ.H9.H8.H7.DA.DT.DK.DQ.D9.D8.D7"
ISS = (
    f"(;GM[Skat]P0[a]P1[b]P2[c]MV[w {SKAT_DEAL} 1 18 0 y 1 23 0 y 1 p 2 p 0 s w D8.D7 0 G 0 D8.D7 0 CJ 0 SC 1 RE 1 C7"
    " 2 RE ]R[d:0 win v:168 m:4 t:10] ;)\n"
)
FILES = {"a.pbn": PBN, "a.lin": LIN, "a.sgf": ISS}


def load(tmp_path, name, data):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return glt_env.load_records(tmp_path / name)


def game_of(record):
    return record.deals, record.moves, record.dealer, record.first_hand, record.claim, record.hand_scores


def names_of(record):
    return [glt_env.env(**record.options).action_names[move] for move in record.moves]


def test_pbn_gives_each_table_with_its_claim_and_the_order_of_play(tmp_path):
    first, second = load(tmp_path, "a.pbn", PBN)
    assert names_of(first)[:4] + names_of(first)[-3:] == ["bid 1S", "pass", "bid 2S", "double", "AC", "3C", "KC"]
    assert (first.agents[0], first.claim, first.finished) == ('Zoë "Z" Öz', 7, True)
    assert first.hand_scores == ((0, 200, 0, 200),)
    assert (second.deals, second.agents[:2], second.claim) == (first.deals, (first.agents[0], ""), 6)
    assert second.hand_scores == ((0, 100, 0, 100),)


def test_lin_gives_the_same_game(tmp_path):
    (record,) = load(tmp_path, "a.lin", LIN)
    assert game_of(record) == game_of(load(tmp_path, "a.pbn", PBN)[0])
    assert record.agents == ("Zoë", "Eli", "Sam", "Wes")


def test_the_skat_servers_jumps_and_resignations(tmp_path):
    (record,) = load(tmp_path, "a.sgf", ISS)
    assert names_of(record) == [*["raise", "hold"] * 4, "pass", "pass", "pick up", "8D", "7D", "grand", "JC", "7C"]
    assert (record.claim, record.hand_scores) == (10, ((218, 0, 0),))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_line_ending_or_gzip_reads_alike(name, encoding, tmp_path):
    data = gzip.compress(FILES[name].replace("\n", "\r\n").encode(encoding))
    assert load(tmp_path, f"{name.upper()}.gz", data) == load(tmp_path, name, FILES[name])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("HA H3", "HA D2", "move 9: .*must follow"),
        ('"2SX"', '"3S"', "its Contract is 3S, but its auction ends in 2SX"),
        ('[Declarer "N"]', '[Declarer "S"]', "its Declarer is S"),
        ('[Result "7"]', '[Result "13"]', "the claim.* from 0 to 11"),
        ("AP\n[Note", "*\n[Note", "its auction stops"),
        ("C2 C8", "- C8", "trick 2 lacks a card"),
        ("gap }", "gap", "a comment .* never closed"),
        ('[Dealer "N"]', "[Dealer N]", "the tag on line 5"),
    ],
)
def test_a_bad_table_is_reported_and_costs_only_itself(old, new, cause, tmp_path):
    good = PBN[10:].partition('\n[North "#"]')[0]
    with pytest.warns(UserWarning, match=f"1 of 2 tables were left out.\n  line 2: {cause}"):
        (record,) = load(tmp_path, "a.pbn", f"%\n{good.replace(old, new)}\n{good}")
    assert record.claim == 7
    with pytest.raises(ValueError, match="holds no games: none of its 1 tables"):
        load(tmp_path, "a.pbn", good.replace(old, new).replace("gap\n", "gap\n{"))


def test_records_come_back_from_pbn_and_from_json(tmp_path):
    records = [
        *load(tmp_path, "a.pbn", PBN),
        *glt_env.match(["heuristic"] * 4, 3, game="bridge", num_hands=1).records(),
    ]
    for name in ("b.pbn", "b.jsonl"):
        glt_env.save_records(tmp_path / name, records)
        again = glt_env.load_records(tmp_path / name)
        assert [(*game_of(one)[1:], one.agents) for one in again] == [
            (*game_of(one)[1:], one.agents) for one in records
        ]
    glt_env.save_records(tmp_path / "c.pbn", [next(glt_env.match(["random"] * 4, 1, game="bridge").records())])
    assert [record.first_hand for record in glt_env.load_records(tmp_path / "c.pbn")] == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="only bridge"):
        glt_env.save_records(tmp_path / "d.pbn", load(tmp_path, "a.sgf", ISS))
    with pytest.raises(ValueError, match="only to JSON Lines"):
        glt_env.append_records(tmp_path / "b.pbn", records)


def test_a_claimed_hand_serves_for_learning_analysis_and_a_replay(tmp_path):
    record = glt_env.load_record(load(tmp_path, "a.pbn", PBN) and tmp_path / "a.pbn", -2)
    arrays = glt_env.records_to_arrays([record])
    assert (arrays["returns"] == [200 if player % 2 else -200 for player in arrays["players"]]).all()
    assert not arrays["next_masks"][arrays["terminals"]].any()
    assert len(glt_env.analyse(record, "pimc:worlds=2", searches=2).decisions) == 16
    assert "The declarer took 7 in all" in glt_env.replay_html(record)
    assert not replace(record, claim=None).finished


@pytest.mark.parametrize("name", FILES)
def test_any_damage_gives_records_or_a_value_error(name, tmp_path):
    chance, data, loaded = random.Random(0), FILES[name].encode(), 0
    for _ in range(300):
        damaged = bytearray(data)
        for _ in range(chance.randrange(1, 4)):
            place, source = chance.randrange(len(data)), chance.randrange(len(data))
            pieces = [b"", data[source : source + chance.randrange(12)], chance.randbytes(1)]
            damaged[place : place + chance.randrange(6)] = chance.choice(pieces)
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            loaded += bool(load(tmp_path, name, bytes(damaged)))
    assert 0 < loaded < 300
