"""Records and analyses of games with passes and bids, and of a user's own."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glt_env
from glt_env.games.registry import GAMES

# Users' files look like this one, so it must load in every later release.
FIXTURE = Path(__file__).parents[1] / "data" / "records-v2.jsonl"


@pytest.fixture(autouse=True)
def forget_the_game():
    yield
    GAMES.pop("recorded_game", None)


def register_tiny(worth=1, version=1):
    @glt_env.register_game
    def recorded_game(bonus=worth):
        def score(hand, seat):
            return bonus * hand.tricks_won[seat] + worth * (hand.tricks_won[seat] == hand.bids[seat])

        deck = glt_env.Deck(["Cups", "Swords"], "123")
        rules = {"pass_cards": 1, "bids": 3, "version": version}
        return glt_env.TrickGame(deck=deck, players=2, hand_size=2, score=score, score_range=(0, 99), **rules)

    return {"game": "recorded_game", "num_hands": 1}


def test_version_2_is_read_as_it_was_released(tmp_path):
    hearts, spades = records = glt_env.load_records(FIXTURE)
    assert (hearts.first_hand, len(hearts.moves), hearts.finished) == (3, 52 + 12 + 52, True)
    assert (spades.participant, spades.seconds, spades.moves[:4]) == ("p7", (2.5, 0, 0, 0, 4), (55, 52, 56, 54))
    glt_env.save_records(tmp_path / "again.jsonl", records)
    assert glt_env.load_records(tmp_path / "again.jsonl") == records
    with pytest.raises(ValueError, match="move"):
        replace(hearts, first_hand=0)


@pytest.mark.parametrize(("bid", "message"), [("Bid 3", None), ("3", None), ("bid 14", "Legal: bid 0, .* bid 13")])
def test_a_bid_is_read_by_its_name(bid, message, tmp_path):
    (tmp_path / "games.jsonl").write_text(FIXTURE.read_text().replace("bid 3", bid))
    if message is None:
        assert glt_env.load_records(tmp_path / "games.jsonl") == glt_env.load_records(FIXTURE)
    else:
        with pytest.raises(ValueError, match=f"line 2: move 1: .*{message}"):
            glt_env.load_records(tmp_path / "games.jsonl")


def test_arrays_cover_passes_in_hands_of_two_lengths():
    hearts = glt_env.load_record(FIXTURE)
    arrays, env = glt_env.records_to_arrays([hearts]), glt_env.env(**hearts.options)
    env.reset(options={"deals": hearts.deals, "dealer": hearts.dealer, "hand": hearts.first_hand})
    for observation, action in zip(arrays["observations"], arrays["actions"], strict=True):
        assert np.array_equal(observation, env.last()[0]["observation"])
        env.step(action)
    assert arrays["rewards"][arrays["players"] == 0].sum() == pytest.approx(
        arrays["returns"][arrays["players"] == 0][0]
    )


def test_a_record_keeps_its_games_options_and_version(tmp_path):
    path, played = tmp_path / "games.jsonl", glt_env.match(["random"] * 2, games=1, **register_tiny())
    glt_env.save_records(path, played.records())
    before = np.array(glt_env.load_record(path).hand_scores)
    assert json.loads(path.read_text().splitlines()[0])["options"]["bonus"] == 1

    register_tiny(worth=1 + 4)
    assert glt_env.load_record(path, transfer=True).options["bonus"] == 1
    again = next(glt_env.match(["random"] * 2, games=1, game="recorded_game", num_hands=1).records())
    assert np.array_equal(again.hand_scores, 5 * before)

    with pytest.raises(ValueError, match="have changed since this match"):
        next(played.records())

    register_tiny(version=2)
    with pytest.raises(ValueError, match=r"line 1: .*version"):
        glt_env.load_records(path)
    path.write_text(path.read_text().replace("recorded_game", "py:os:getcwd"))
    with pytest.raises(ValueError, match=r"line 1: .*py:os:getcwd"):
        glt_env.load_records(path)


def test_a_record_is_never_used_under_edited_rules_unless_that_is_asked_for(tmp_path):
    path, options = tmp_path / "games.jsonl", register_tiny() | {"bonus": 1}
    records = list(glt_env.match(["random"] * 2, games=6, **options).records())
    pickled = pickle.dumps(records)
    register_tiny(worth=5)
    glt_env.save_records(path, pickle.loads(pickled))
    uses = [glt_env.analyse, glt_env.records_to_arrays, lambda records: glt_env.replay_html(records[0])]
    for use in [*uses, lambda records: replace(records[0], agents=["a", "b"]), lambda _: glt_env.load_records(path)]:
        with pytest.raises(ValueError, match=r"other rules of recorded_game.*transfer=True"):
            use(pickle.loads(pickled))
    assert "earlier rules" in repr(records[0])

    fresh = [replace(record, rules_digest=None) for record in records]
    assert glt_env.load_records(path, transfer=True) == fresh
    assert [record.hand_scores for record in fresh] != [record.hand_scores for record in records]
    register_tiny()
    assert glt_env.load_records(path) == records


def test_a_record_is_saved_with_its_own_cards_after_the_deck_has_changed(tmp_path):
    def register(ranks):
        @glt_env.register_game
        def recorded_game():
            deck = glt_env.Deck(["Cups", "Swords"], ranks)
            return glt_env.TrickGame(deck, 2, 2, lambda hand, seat: hand.tricks_won[seat], (0, 2))

    register("123")
    records = list(glt_env.match(["random"] * 2, games=3, game="recorded_game").records())
    register("312")
    glt_env.save_records(tmp_path / "games.jsonl", records)
    register("123")
    assert glt_env.load_records(tmp_path / "games.jsonl") == records


def test_the_defaults_adapt_to_a_game_with_no_heuristic_or_policy():
    options = register_tiny()
    assert glt_env.evaluate("pimc", games=4, **options) == glt_env.evaluate("pimc", "random", 4, **options)
    assert [result.opponent.name for result in glt_env.evaluate_many("pimc", games=1, **options).results] == ["random"]
    assert glt_env.compare({"a": "random"}, games=2, nash_conv=False, **options).opponent.name == "random"

    analysis = glt_env.analyse(glt_env.match(["random"] * 2, games=6, **options).records())
    assert (analysis.agent, analysis.hands) == ("pimc", {"random": 24})
    assert [(each.phase, each.trick) for each in analysis.decisions[:5]] == [
        *[("pass", 0)] * 2,
        *[("bid", 0)] * 2,
        ("play", 1),
    ]
    assert list(analysis.decisions[2].values) == ["bid 0", "bid 1", "bid 2"]
    assert "Bid 2 instead of " in analysis.report(top=50)
