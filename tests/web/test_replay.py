import json
import re
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glt_env
from tests.display import games
from tests.display.helpers import HighCards, hand_of, legal_cards, random_record
from tests.tables import every_table_and_house_rule

FIXTURE = Path(__file__).parents[1] / "data" / "records-v1.jsonl"
MARKUP = ["</script><script>window.ran = 1</script>", "<img src=x onerror='window.ran = 1'>", "<!-- $data"]


def data_of(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a record's replay. The test fails if the page logs anything, or asks for another file."""
    page, problems, path = browser.new_page(), [], tmp_path / "replay.html"
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or problems.append(request.url))

    def open_record(record, search=None, fragment=""):
        html = glt_env.replay_html(record, HighCards(glt_env.env(**record.options)), search=search)
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri() + fragment)
        return page

    yield open_record
    page.close()
    assert not problems


def labels(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(element => element.ariaLabel)")


def test_buttons_keys_and_the_slider_step_by_move_trick_and_hand(open_page):
    page = open_page(random_record(num_hands=2))
    for action, frame, progress in [
        ("Next move", 1, "Hand 1 of 2, trick 1 of 9"),
        ("Next trick", 3, "Hand 1 of 2, trick 2 of 9"),
        ("ArrowDown", 6, "Hand 1 of 2, trick 3 of 9"),
        ("ArrowRight", 7, "Hand 1 of 2, trick 3 of 9"),
        ("Back a trick", 6, "Hand 1 of 2, trick 3 of 9"),
        ("Next hand", 28, "Hand 2 of 2, trick 1 of 9"),
        ("Back a move", 27, "Hand 1 of 2, finished"),
        ("End", 55, "Game over"),
        ("PageDown", 55, "Game over"),
        ("Back a hand", 28, "Hand 2 of 2, trick 1 of 9"),
        ("PageUp", 0, "Hand 1 of 2, trick 1 of 9"),
        ("ArrowLeft", 0, "Hand 1 of 2, trick 1 of 9"),
    ]:
        page.get_by_label(action).click() if " " in action else page.keyboard.press(action)
        assert (int(page.input_value("#slider")), page.inner_text("#progress")) == (frame, progress), action
    page.fill("#slider", "40")
    assert page.inner_text("#progress") == "Hand 2 of 2, trick 5 of 9"


def test_each_move_shows_the_hands_and_the_policys_probabilities(open_page):
    record = random_record(seed=4, num_players=5, num_hands=1)
    page, env = open_page(record), glt_env.env(**record.options)
    env.reset(seed=4)
    for card in record.moves[:12]:
        legal = legal_cards(env)
        assert labels(page, ".hand .card") == [name for agent in env.agents for name in hand_of(env, agent)]
        assert labels(page, ".chosen .card") == [env.card_names[card]]
        shown = [int(text.strip("%")) for text in page.locator(".chance:has(.bar)").all_inner_texts()]
        assert shown == pytest.approx([100 * (card + 1) / (sum(legal) + len(legal)) for card in legal], abs=0.51)
        env.step(card)
        page.keyboard.press("ArrowRight")


def test_a_seats_view_hides_the_other_hand_and_its_choice_but_not_the_dummys_line(open_page):
    page = open_page(glt_env.load_records(FIXTURE)[0])
    assert "Next card: 1\u2605" in page.inner_text("#choice")
    page.select_option("#view", label="heuristic")
    shown = [label for label in labels(page, ".hand .card") if label != "face down"]
    assert " ".join(shown) == "O2 M2 G1 G2 G3 B2 B4 R2 R6 B5 R5"
    assert (page.inner_text("#choice"), page.locator(".bar, .chosen").count()) == ("", 0)
    page.keyboard.press("v")
    assert labels(page, ".hand .card").count("face down") == 6


def test_a_search_shows_its_values_and_the_keys_jump_between_its_mistakes(open_page):
    record = random_record(seed=1, num_hands=1)
    mistakes = [decision for decision in glt_env.analyse(record, "pimc").decisions if decision.is_mistake]
    page = open_page(record, "pimc")
    assert page.locator("#marks span").count() == len(mistakes) > 2
    page.keyboard.press("End")
    for decision in reversed(mistakes):
        page.get_by_label("Previous mistake").click()
        assert int(page.input_value("#slider")) == decision.move
        assert labels(page, ".mistake .card") == [decision.played]
        assert labels(page, ".better .card") == [decision.better]
        shown = [float(text.replace("\u2212", "-")) for text in page.locator(".value").all_inner_texts()]
        assert shown == pytest.approx(list(decision.values.values()), abs=0.06)
        assert page.inner_text("#verdict").startswith(f"Mistake: {decision.better[1]}")
        assert page.inner_text("#verdict .chip")[1] == page.inner_text(".better .pip")[0]
    assert page.get_by_label("Previous mistake").get_attribute("aria-disabled") == "true"
    page.keyboard.press("n")
    assert int(page.input_value("#slider")) == mistakes[1].move

    other = (mistakes[1].player + 1) % 3
    page.select_option("#view", str(other))
    assert (page.inner_text("#verdict"), page.locator(".value").count()) == ("", 0)
    assert page.locator("#marks span").count() == sum(decision.player == other for decision in mistakes)


def test_beliefs_show_in_the_view_of_the_player_on_turn(open_page):
    record = random_record(seed=2, num_hands=1)
    page = open_page(record, "pimc:worlds=2", fragment="#move=15")
    assert page.inner_text("#progress").lower().endswith("trick 6 of 9")
    assert page.locator(".belief").count() == 0
    page.keyboard.press("b")
    assert "Every possible deal was weighed" in page.inner_text("#legend")
    for hand in page.locator(".believed").all():  # each opponent holds four cards
        chances = [int(text.strip("<%")) for text in re.findall(r"<?\d+%", hand.inner_text())]
        assert sum(chances) == pytest.approx(400, abs=5)
    assert page.locator(".believed").count() == 2
    page.keyboard.press("ArrowRight")
    assert page.locator(".belief").count() == 0


def beliefs_at(record, move, policy):
    """The page's [other players, cards] at one move, and the observation there."""
    record, env = replace(record, moves=record.moves[: move + 1]), glt_env.env(**record.options)
    env.reset(options={"deals": record.deals})
    for card in record.moves[:move]:
        env.step(card)
    mover = env.possible_agents.index(env.agent_selection)
    page = data_of(glt_env.replay_html(record, policy, search="pimc:worlds=1"))
    seats = page["frames"][move]["beliefs"]["seats"]
    others = [seats[str((mover + step) % env.num_players)] for step in range(1, env.num_players)]
    return [[chances.get(str(card), 0) for card in range(len(env.card_names))] for chances in others], env.last()[0]


@pytest.mark.parametrize(("max_worlds", "tolerance"), [(1000, 0.001), (200, 0.12)], ids=["listed", "sampled"])
def test_the_pages_beliefs_are_those_of_the_solver(max_worlds, tolerance, monkeypatch):
    monkeypatch.setattr("glt_env.web.replay.MAX_WORLDS", max_worlds)
    record = random_record(seed=0, suits=(5, 6, 7), num_hands=1)
    env = glt_env.env(**record.options)
    policy = HighCards(env, sample=True)
    shown, observation = beliefs_at(record, 2, policy)
    worlds, weights = glt_env.beliefs(observation, env, policy, noise=0.15)
    assert 200 < len(weights) < 1000
    hands = [worlds.observe([player] * len(weights))[:, env.observation_fields["hand"].slice] for player in (1, 2)]
    np.testing.assert_allclose(shown, [weights @ hand for hand in hands], atol=tolerance)


def test_without_a_search_the_page_has_no_controls_for_one(open_page):
    page = open_page(random_record(num_hands=1))
    assert not page.get_by_label("Next mistake").is_visible()
    assert not page.locator("#beliefs").is_visible()


def test_names_stay_text(open_page):
    searcher = glt_env.make_agent("pimc:worlds=2", glt_env.env())
    searcher.name = MARKUP[1]
    page = open_page(random_record(agents=MARKUP, num_hands=1), searcher)
    assert MARKUP[1] in page.inner_text("#legend")
    assert page.locator("#agents li").all_text_contents() == MARKUP
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


@pytest.mark.parametrize("search", [None, "pimc:worlds=2"])
@pytest.mark.parametrize("options", [{"num_players": 2}, {"game": "greem", "num_players": 3}])
def test_every_frame_fits_a_phone(open_page, options, search):
    page = open_page(random_record(agents=["W" * 80] * options["num_players"], **options, num_hands=1), search)
    page.keyboard.press("b")
    page.set_viewport_size({"width": 320, "height": 640})
    widths = page.evaluate("frames.map((_, index) => (show(index), document.documentElement.scrollWidth))")
    assert len(widths) > 18
    assert max(widths) == 320
    assert page.locator("header").bounding_box()["height"] < 110


@pytest.mark.slow
def test_passes_and_bids_show_and_a_seats_view_hides_the_others_passes(open_page):
    record = random_record(game=games.long_hands.__name__, num_hands=1)
    page, names = open_page(record, fragment="#move=13"), glt_env.env(**record.options).action_names
    assert (labels(page, ".chosen .card"), page.locator(".bids .card").count()) == ([names[record.moves[13]]], 18)
    assert names[record.moves[12]] in page.locator(".seat").first.inner_text()
    assert page.locator(".pile.facts .chip").count() == 3 * 8
    page.select_option("#view", "0")
    assert (page.locator(".pile.facts .chip").count(), page.locator(".bids").count()) == (8, 0)
    page.select_option("#view", "all")
    page.set_viewport_size({"width": 320, "height": 640})
    assert max(page.evaluate("frames.map((_, index) => (show(index), document.documentElement.scrollWidth))")) == 320


@every_table_and_house_rule
def test_there_is_a_frame_for_each_move_and_each_finished_hand(options):
    record = random_record(**options, num_hands=2)
    frames = data_of(glt_env.replay_html(record))["frames"]
    assert [frame["card"] for frame in frames if "card" in frame] == list(record.moves)
    ends = [frame for frame in frames if "card" not in frame]
    totals = [{seat["index"]: float(seat["total"]) for seat in frame["seats"]}[0] for frame in ends]
    assert totals == pytest.approx([record.hand_scores[0][0], sum(hand[0] for hand in record.hand_scores)], abs=0.01)


def test_an_unfinished_record_says_where_it_stops():
    frames = data_of(glt_env.replay_html(replace(random_record(), moves=[])))["frames"]
    assert [frame["status"] for frame in frames] == ["The record stops here."]


def test_names_and_policies_may_be_any_sequence():
    record = random_record(suits=(2, 3, 4), num_hands=1)
    named = glt_env.GameRecord(record.options, record.deals, record.moves, np.array(["a", "b", "c"]))
    assert repr(named.agents) == "('a', 'b', 'c')"
    assert glt_env.replay_html(named, deque([None] * 3)) == glt_env.replay_html(named)
