"""The comparison page in headless Chromium. It needs `chromium`, so pytest runs it only by name."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import samewise

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.fail("Install Chromium, and put it on the PATH as chromium.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def address(credits, markup, tmp_path_factory):
    out = tmp_path_factory.mktemp("comparison")
    samewise.compare({"right": credits, markup: credits[:20]}, credits, credits[["ref_id", "entity_id"]], out)
    return (out / "compare.html").as_uri()


@pytest.fixture
def page(browser, address):
    """Any script error, console message or further request fails the test."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    events = []
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("console", lambda message: events.append(message.text))
    page.on("request", lambda request: events.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert events == [address]


def test_the_answer_and_its_intervals_are_on_the_first_screen(page):
    assert page.inner_text("#answer") == "Yes."
    box = page.locator("header").bounding_box()
    assert box["y"] + box["height"] < 720
    assert page.inner_text("header").count("95% interval") == 3


def test_every_plot_is_drawn(page):
    counts = [
        page.locator(f"#{part} svg").count() for part in ("recall", "precision", "distributions", "cost")
    ]
    assert counts == [4, 4, 2, 2]


def test_the_list_pages_searches_and_turns_round(page):
    page.select_option("#second", "exact names")
    cases = page.locator("#cases li")
    assert cases.count() == 12
    page.click("#more")
    assert cases.count() == 23
    page.fill("#search", "zoe ccccc")
    by_name, by_costar = cases.locator(".names").all_inner_texts()
    assert ("Zoë CCCCC" in by_name, "Zoë DDDDD" in by_costar) == (True, True)
    page.select_option("#direction", "loses to")
    assert cases.count() == 0


def test_the_differences_follow_the_chosen_model(page):
    page.select_option("#reference", "right")
    shown = page.locator("[data-reference]:visible")
    assert (shown.locator("b.sign-1").count(), shown.locator("b.sign1").count()) == (9, 0)


def test_markup_in_names_stays_text(page, markup):
    page.fill("#search", "onerror")
    assert markup in page.inner_text("#cases")
    assert markup in page.inner_text("#scores")
    assert page.locator("img").count() == 0


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
