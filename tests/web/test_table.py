"""The table's page, in a real browser."""

from contextlib import contextmanager

import pytest

import glt_env
from tests.web.servers import running

READY = "#mine :is(.legal, .primary)"
WIDE, PHONE = {"width": 1200, "height": 760}, {"width": 340, "height": 700}


@contextmanager
def page_at(browser, address, viewport=WIDE, pace=0):
    """The test fails if the page's script does, or if the page asks any other server for anything."""
    context, problems = browser.new_context(viewport=viewport, has_touch=viewport is PHONE), []
    context.add_init_script(f"localStorage.pace = {pace}")
    context.set_default_timeout(120_000)  # a first move may have to compile
    page = context.new_page()
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
    page.goto(address)
    yield page
    context.close()
    assert not problems


def deal(page, game, hands=1):
    page.select_option("#games", game)
    page.fill("[name=num_hands]", str(hands))
    page.fill("#seed", "3")
    page.click("#deal")
    page.wait_for_selector(READY)


def play_to_the_end(page, press):
    """Confirm whatever can be confirmed, and otherwise choose the last legal card or bid."""
    while page.wait_for_selector(READY) and not page.evaluate("state.over && !busy"):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        confirm = page.locator("#mine .primary:not([aria-disabled=true])")
        press(confirm if confirm.count() else page.locator("#mine .legal:not([aria-pressed=true])").last)


def hand(page):
    return page.eval_on_selector_all("#hand .card", "cards => cards.map(card => card.ariaLabel)")


PRESSES = {"mouse": lambda it: it.click(), "touch": lambda it: it.tap(), "keyboard": lambda it: it.press("Enter")}


@pytest.mark.slow
@pytest.mark.parametrize("way", PRESSES)
@pytest.mark.parametrize("game", ["glt", "greem", "hearts", "oh_hell", "spades"])
def test_a_whole_game_is_played_and_recorded(browser, game, way, tmp_path):
    path, viewport = tmp_path / "games.jsonl", PHONE if way == "touch" else WIDE
    with running(record=path) as (address, _), page_at(browser, address, viewport) as page:
        deal(page, game, hands=glt_env.env(game).num_hands if way == "mouse" else 1)
        play_to_the_end(page, PRESSES[way])
        totals = [float(text) for text in page.locator("#scores .totals td").all_inner_texts()]
    [record] = glt_env.load_records(path)
    assert totals == pytest.approx([sum(scores) for scores in zip(*record.hand_scores, strict=True)], abs=0.01)


def test_a_pass_can_be_changed_and_a_reload_returns_to_the_same_position(browser):
    with running() as (address, _), page_at(browser, address) as page:
        deal(page, "hearts")
        dealt = hand(page)
        for key in ["Enter", "ArrowRight", "Enter", "Enter", *["ArrowRight", "Enter"] * 2]:
            page.keyboard.press(key)
        assert page.locator("[aria-pressed=true]").count() == 3
        page.get_by_text("Pass these cards").dblclick()
        page.wait_for_selector("#hand .tag")
        page.wait_for_selector(READY)
        assert set(dealt) - set(hand(page)) == {dealt[0], dealt[2], dealt[3]}
        assert page.locator("#hand .tag").all_inner_texts() == ["new"] * 3

        page.locator(".barred").first.click(force=True, position={"x": 5, "y": 20})
        assert page.inner_text("#why").startswith("Not ")
        before = hand(page), page.inner_text("#felt")
        page.reload()
        page.wait_for_selector(READY)
        assert (hand(page), page.inner_text("#felt")) == before
        assert len(hand(page)) == 13


@pytest.mark.slow
def test_a_stale_tab_and_a_lost_connection_lose_nothing(browser):
    with running() as (address, _), page_at(browser, address) as page:
        deal(page, "glt")
        stale = page.context.new_page()
        stale.goto(address)
        stale.wait_for_selector(READY)
        page.context.set_offline(True)
        page.locator(".legal").last.click()
        page.get_by_text("The connection is lost").wait_for()
        page.context.set_offline(False)
        page.wait_for_selector(READY)
        stale.locator(".legal").first.click()
        stale.get_by_text("The game had moved on").wait_for()
        stale.wait_for_selector(READY)
        assert hand(stale) == hand(page)
        assert len(hand(page)) == 8


@pytest.mark.slow
def test_a_finished_trick_stays_and_can_be_seen_again_and_the_game_can_be_reviewed(browser):
    with running() as (address, _), page_at(browser, address, pace=600) as page:
        page.select_option("[name=East]", "random")  # at this table, always playing the last card loses 7 points once
        deal(page, "glt")
        page.keyboard.press("h")
        page.locator(".advised").wait_for()
        page.locator(".legal").last.click()
        page.locator("#trick .tag", has_text="won").wait_for()
        trick = page.eval_on_selector_all("#trick .card", "cards => cards.map(card => card.ariaLabel)")
        page.wait_for_timeout(900)
        assert page.locator("#trick .card").count() == len(trick) == 3
        page.select_option("#pace", "0")
        page.wait_for_selector(READY)
        page.get_by_text("Last trick").first.click()
        assert page.eval_on_selector_all("dialog .card", "cards => cards.map(card => card.ariaLabel)") == trick
        page.keyboard.press("Escape")
        play_to_the_end(page, PRESSES["mouse"])
        page.get_by_text("Review the game").click()
        review = page.frame_locator("#replay")
        review.locator("#costliest button").first.click()
        assert review.locator("#verdict").inner_text().startswith("Mistake:")
        page.get_by_text("Back to the table").click()
        assert page.locator("#result").is_visible()


@pytest.mark.slow
def test_a_participant_plays_their_games_and_their_code_stays_text(browser, tmp_path):
    path, code = tmp_path / "study.jsonl", "<img src=x onerror='window.ran=1'>"
    with running(record=path, games=1, suits=(2, 3, 4), num_hands=1) as (address, _), page_at(browser, address) as page:
        page.fill("#code", code)
        page.keyboard.press("Enter")
        play_to_the_end(page, PRESSES["mouse"])
        assert not page.locator("#hint").is_visible()
        page.get_by_text("Next game").click()
        page.get_by_text("Game 2 of 2").wait_for()
        while page.wait_for_selector("#mine .legal, #choices:has-text('Thank you')").get_attribute("id") != "choices":
            page.locator(".legal").first.click()
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert [record.participant for record in glt_env.load_records(path)] == [code] * 2
