"""The table's page, in a real browser."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import cycle

import pytest

import glt_env
from tests.web.servers import running

READY = "#play :is(.legal, .primary)"
WIDE, PHONE = {"width": 1366, "height": 650}, {"width": 360, "height": 640}
SCREENS = [WIDE, PHONE, {"width": 640, "height": 360}, {"width": 390, "height": 720}, {"width": 844, "height": 390}]


@contextmanager
def page_at(browser, address, viewport=WIDE, pace=0, link=""):
    """The test fails if the page's script does, or if the page asks any other server for anything."""
    context, problems = browser.new_context(viewport=viewport, has_touch=viewport is PHONE), []
    context.add_init_script(f"localStorage.pace = {pace}")
    context.set_default_timeout(120_000)  # a first move may have to compile
    page = context.new_page()
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
    page.goto(address + link)
    yield page
    context.close()
    assert not problems


def deal(page, game, hands=1, seed=3):
    page.select_option("#games", game)
    page.fill("[name=num_hands]", str(hands))
    page.fill("#seed", str(seed))
    page.click("#deal")
    page.wait_for_selector(READY)


def move(page, press=lambda it: it.click()):
    """Confirm whatever can be confirmed, and otherwise choose the last legal card or bid."""
    confirm = page.locator("#play .primary:not([aria-disabled=true])")
    press(confirm if confirm.count() else page.locator("#play .legal:not([aria-pressed=true])").last)
    page.wait_for_selector(READY)


def play_until(page, condition="hasEnded()", press=lambda it: it.dispatch_event("click")):
    while page.wait_for_selector(READY) and not page.evaluate(f"Boolean({condition})"):
        move(page, press)


def hand(page):
    return page.eval_on_selector_all("#hand .card", "cards => cards.map(card => card.ariaLabel)")


GAMES = ["glt", "greem", "hearts", "oh_hell", "spades", "euchre", "skat", "bridge"]
PRESSES = {"mouse": lambda it: it.click(), "touch": lambda it: it.tap(), "keyboard": lambda it: it.press("Enter")}


@pytest.mark.slow
@pytest.mark.parametrize(("game", "way"), list(zip(GAMES, cycle(PRESSES), strict=False)))
def test_a_whole_game_is_played_and_recorded(browser, game, way, tmp_path):
    path, viewport = tmp_path / "games.jsonl", PHONE if way == "touch" else WIDE
    with running(record=path) as (address, _), page_at(browser, address, viewport) as page:
        deal(page, game, hands=2)
        play_until(page, press=PRESSES[way])
        totals = [float(text) for text in page.locator("#result .reasons td:last-child").all_inner_texts()]
    [record] = glt_env.load_records(path)
    expected = [sum(scores[team[0]] for scores in record.hand_scores) for team in glt_env.env(game).teams]
    assert totals == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_the_declarer_bids_from_a_box_and_plays_the_dummys_cards(browser):
    with running() as (address, _), page_at(browser, address) as page:
        deal(page, "bridge")
        page.click("[data-key=level-7]")
        page.locator("#choices .legal").last.click()
        page.wait_for_selector(READY)
        while page.evaluate("shown.phase") == "bid":
            page.locator("#choices .legal").first.click()
            page.wait_for_selector(READY)
        assert "7NT" in page.inner_text("#felt")
        assert "vulnerable" in page.inner_text("#teams")
        assert (page.locator("#shown .card").count(), page.locator("#hand .legal").count()) == (13, 0)
        move(page)
        assert page.locator("#shown .card").count() == 12


def test_the_table_offers_the_targets_that_people_play_to(browser):
    with running() as (address, _), page_at(browser, address) as page:
        for game, target in {"hearts": "100", "spades": "500", "euchre": "10", "skat": ""}.items():
            page.select_option("#games", game)
            assert page.input_value("[name=play_to]") == target


def test_a_pass_can_be_changed_and_a_reload_returns_to_the_same_position(browser):
    with running() as (address, _), page_at(browser, address) as page:
        deal(page, "hearts")
        dealt = hand(page)
        for key in [*["ArrowRight", "Enter"] * 2, "Enter", *["ArrowRight", "Enter"] * 3]:
            page.keyboard.press(key)
        assert page.inner_text("#why") == "You have chosen 3 already. Put one back first."
        page.reload()
        page.wait_for_selector(READY)
        assert page.locator("[aria-pressed=true]").count() == 3
        page.get_by_text("Pass these cards").dblclick()
        page.wait_for_selector("#hand .tag")
        page.wait_for_selector(READY)
        assert set(dealt) - set(hand(page)) == {dealt[0], dealt[2], dealt[3]}
        assert page.locator("#hand .tag").all_inner_texts() == ["new"] * 3

        page.locator(".barred").first.click(force=True, position={"x": 5, "y": 20})
        assert re.match(r"You cannot play \w+[\u2660-\u2666]", page.inner_text("#why"))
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
        play_until(page)
        page.get_by_text("Review the game").click()
        review = page.frame_locator("#replay")
        review.locator("#costliest button").first.click()
        assert review.locator("#verdict").inner_text().startswith("Mistake:")
        assert review.locator(".seat .name").all_inner_texts() == ["You", "West", "East"]
        review.locator("#view").select_option(label="West")
        assert review.locator("#costliest").inner_text() == "This player's moves were not searched."
        page.get_by_text("Back to the table").click()
        assert page.locator("#result").is_visible()


@pytest.mark.slow
def test_a_participant_plays_their_games_and_their_code_stays_text(browser, tmp_path):
    path, code = tmp_path / "study.jsonl", "<img/src=x/onerror='window.ran=1'>"
    with running(record=path, games=1, suits=(2, 3, 4), num_hands=1) as (address, _), page_at(browser, address) as page:
        page.fill("#code", code)
        page.keyboard.press("Enter")
        play_until(page)
        assert not page.locator("#hint").is_visible()
        page.get_by_text("Next game").click()
        page.get_by_text("Game 2 of 2").wait_for()
        while page.wait_for_selector(".legal, #after:has-text('Thank you')").get_attribute("id") != "after":
            page.locator(".legal").first.click()
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert [record.participant for record in glt_env.load_records(path)] == [code] * 2


OUT_OF_VIEW = """() => {
  const boxes = (selector) =>
    [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility())
      .map((it) => [it, it.getBoundingClientRect()]);
  const within = (a, b) => a.left > b.left - 1 && a.top > b.top - 1 && a.right < b.right + 1 && a.bottom < b.bottom + 1;
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const faults = boxes("#play :is(.card, button, .seat, #result, #status)").filter(([, box]) => !within(box, screen));
  for (const [holder, parts] of Object.entries({ choices: "button", caption: "#status", felt: ".seat, .card" })) {
    const room = byId(holder).getBoundingClientRect();
    faults.push(...boxes(`#${holder} :is(${parts})`).filter(([, box]) => !within(box, room)));
  }
  const middle = boxes("#trick .card, #choices button, #result, #auction, #shown .card");
  faults.push(...middle.filter(([, box]) => boxes("#felt .seat").some(([, seat]) => meet(box, seat))));
  if (!within(document.body.getBoundingClientRect(), screen)) faults.push([document.body]);
  return faults.map(([it]) => it.outerHTML.slice(0, 80));
}"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        *({"game": game, "num_hands": 1} for game in GAMES[1:]),
        {"game": "glt", "num_players": 5},
        {"game": "glt", "num_players": 2, "num_hands": 1},
        {"game": "oh_hell", "num_players": 5, "num_hands": 1},
    ],
    ids=str,
)
def test_all_that_you_play_by_is_in_view_and_the_table_keeps_its_size(browser, options):
    with running(**options) as (address, _), page_at(browser, address) as page:
        page.fill("#seed", "3")
        page.click("#deal")
        sizes, seen = set(), set()
        while "true" not in seen and page.wait_for_selector(READY):
            moment = page.evaluate("`${hasEnded() || [!!nextHand, shown.phase, shown.tricks.length >> 2]}`")
            for screen in SCREENS * (moment not in seen):
                page.set_viewport_size(screen)
                assert page.evaluate(OUT_OF_VIEW) == [], (screen, moment)
                sizes.add((screen["width"], *page.locator("#felt").bounding_box().values()))
            seen.add(moment)
            if moment != "true":
                move(page, lambda it: it.dispatch_event("click"))
        assert len(sizes) == len(SCREENS)


@pytest.mark.slow
def test_an_enter_too_many_makes_no_move_and_a_reload_skips_no_scores(browser):
    with running() as (address, _), page_at(browser, address) as page:

        def enter_twice(selector):
            page.locator(selector).last.press("Enter")
            page.wait_for_selector(READY)
            at = page.evaluate("state.at")
            page.keyboard.press("Enter")
            page.wait_for_selector(READY)
            assert page.evaluate("state.at") == at

        deal(page, "spades", hands=2)
        enter_twice("#hint")
        while not page.get_by_text("Next hand").count():
            enter_twice(".legal")
        scores = page.inner_text("#result")
        page.reload()
        page.get_by_text("Next hand").wait_for()
        assert page.inner_text("#result") == scores
        enter_twice("#after .primary")
        page.reload()
        page.wait_for_selector(READY)
        assert (page.inner_text("#result"), page.inner_text("#status")) == ("", "Your turn to bid.")


@pytest.mark.slow
def test_the_form_keeps_its_choices_or_says_why_not(browser):
    with running(against=["heuristic", "random", "ppo"]) as (address, lobby), page_at(browser, address) as page:

        def enter(option, value):
            page.fill(f"[name={option}]", value)
            page.locator(f"[name={option}]").blur()
            page.evaluate("seatsOffered")

        page.select_option("#games", "oh_hell")
        page.select_option("[name=West]", "ppo")
        assert "ppo is a neural network" in page.inner_text("#about")
        enter("num_hands", "0")
        assert "from 1 to 100" in page.inner_text("#notice")
        enter("num_hands", "1")
        enter("hand_size", "5")
        assert page.inner_text("#swapped") == "ppo cannot play with these options, so West is now heuristic."
        enter("hand_size", "7")
        assert (page.input_value("[name=West]"), page.inner_text("#swapped")) == ("ppo", "")
        page.dblclick("#deal")
        page.wait_for_selector(READY)
        assert (page.inner_text("#notice"), len(lobby._visits)) == ("", 1)
        page.click("#show-rules")
        assert not re.search(r"[_=]", page.inner_text("#dialog"))
        page.reload()
        page.wait_for_selector(READY)
        page.click("#leave")
        assert [page.input_value(field) for field in ("#games", "[name=num_hands]", "[name=West]")] == [
            "oh_hell",
            "1",
            "ppo",
        ]


@pytest.mark.slow
def test_the_final_sheet_adds_up_and_the_dummy_is_not_on_it(browser):
    with running(num_players=2, suits=(2, 3, 4), num_hands=6) as (address, _), page_at(browser, address) as page:
        page.click("#deal")
        play_until(page)
        heading, *hands, totals = [row.split("\t")[1:] for row in page.locator("#result .sheet tr").all_inner_texts()]
        assert (heading, len(hands)) == (["You", "Rival"], 6)
        assert [str(sum(map(int, column))) for column in zip(*hands, strict=True)] == totals
        assert "Dummy" not in page.inner_text("#result")
        assert "cannot win" in page.inner_text("#seats")
        winners = [name for name, total in zip(heading, totals, strict=True) if int(total) == min(map(int, totals))]
        assert page.locator("#result th.winner").all_inner_texts() == winners


@pytest.mark.slow
def test_a_finished_trick_lies_beside_its_own_trump(browser):
    with running(game="greem", reveal_trump=True) as (address, _), page_at(browser, address) as page:
        deal(page, "greem", seed=4)
        moved = 0
        while not page.evaluate("hasEnded()"):
            trump = page.locator("#trump .chip").last.inner_text()
            move(page)
            if page.locator("#trick .tag", has_text="won").is_visible():
                assert page.locator("#trump .chip").first.inner_text() == trump
                moved += "Next trick" in page.inner_text("#trump")
        assert moved


@pytest.mark.slow
def test_each_tab_keeps_its_own_participant_who_is_sent_on_at_the_end(browser, tmp_path):
    path, small = tmp_path / "study.jsonl", {"suits": (2, 3, 4), "num_hands": 1}
    with (
        running(["random"], path, 1, parameter="PID", **small) as (address, lobby),
        page_at(browser, address, link="?PID=ab12") as page,
    ):
        lobby._finish_url = f"{address}done"
        page.click("#deal")
        page.wait_for_selector(READY)
        cards, second = hand(page), page.context.new_page()
        second.goto(address)
        second.fill("#code", "cd34")
        second.click("#deal")
        second.get_by_text("Code cd34").wait_for()
        page.reload()
        page.get_by_text("Code ab12").wait_for()
        page.wait_for_selector(READY)
        assert hand(page) == cards

        second.goto(f"{address}?PID=ef56")
        second.click("#deal")
        second.get_by_text("Code ef56").wait_for()
        second.get_by_text("Not you?").click()
        second.wait_for_selector("#start")
        assert second.input_value("#code") == ""
        play_until(page)
        page.wait_for_url(f"{address}done")
        second.fill("#code", "AB12")
        second.click("#deal")
        assert second.get_by_text("Finish the study").get_attribute("href") == f"{address}done"
    assert [(record.participant, record.finished) for record in glt_env.load_records(path)] == [
        ("ab12", True),
        ("cd34", False),
        ("ef56", False),
    ]


NGINX = """
daemon off; master_process off; pid pid; events {{}}
http {{
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location /cards/ {{ proxy_pass {address}; }} }}
}}
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nginx"), reason="there is no nginx on PATH")
def test_a_game_is_played_behind_nginx_as_it_comes(browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running(suits=(2, 3, 4), num_hands=1) as (address, _):
        (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, address=address))
        with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                while not (tmp_path / "pid").exists():
                    assert proxy.poll() is None
                    time.sleep(0.05)
                with page_at(browser, f"http://cards.localhost:{port}/cards/") as page:
                    page.get_by_text("--allow-host").wait_for()
                with page_at(browser, f"http://127.0.0.1:{port}/cards/") as page:
                    page.click("#deal")
                    play_until(page)
                    page.get_by_text("Review the game").click()
                    page.frame_locator("#replay").locator("#slider").wait_for()
            finally:
                proxy.terminate()
