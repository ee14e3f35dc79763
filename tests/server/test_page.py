import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """A page that may ask only this machine, and must raise no error."""
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: "Security Policy" in message.text and problems.append(message.text))
    page.route(
        lambda url: not url.startswith("http://127.0.0.1:"),
        lambda route: (problems.append(route.request.url), route.abort()),
    )
    yield page
    page.close()
    assert problems == []


def say(page, text):
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def test_a_chat_by_keyboard_at_phone_width(page, address):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(address)
    say(page, "Where did you leave the ladder?")
    expect(page.locator(".reply .text")).to_contain_text("<img src=x")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".scene p").first).to_have_text("BoWhere did you leave the ladder?")
    expect(page.locator(".runners-up li").first).to_be_visible()
    assert page.locator("#log img").count() == 0
    assert page.evaluate("[...document.querySelectorAll('html, #scroller')].every(n => n.scrollWidth <= 360)")


def test_picking_a_character_and_starting_again(page, address):
    page.goto(address)
    page.get_by_label("Talk to").select_option(label="Ada")
    page.get_by_label("Message").focus()
    say(page, "Is the bakery open yet?")
    expect(page.locator(".reply .text")).to_have_text("Only in the summer.")
    page.get_by_role("button", name="New chat").click()
    with page.expect_request("**/reply") as sent:
        say(page, "Hello")
    assert sent.value.post_data_json["history"] == ["Hello"]


def test_the_page_asks_for_the_key_and_draws_the_heat_map(
    page, serving, own_workspace, tiny_encoder, run, tmp_path
):
    talks = tmp_path / "talks.txt"
    talks.write_text("".join(f"1 your persona: I am {n}.\n2 Are you {n}?\tYes, {n}.\n" for n in range(20)))
    run("train", "fire", "--train", talks, "--encoder", tiny_encoder, "--steps", 1, "-w", own_workspace)
    with serving(own_workspace, key="sesame") as address:
        page.goto(address)
        expect(page.get_by_label("API key")).to_be_focused()
        say(page, "sesame")
        expect(page.get_by_label("API key")).to_be_hidden()
        page.get_by_role("textbox", name="Knowledge").fill("The bakery opens at nine. The shed is locked.")
        page.get_by_label("Message").focus()
        with page.expect_response("**/reply") as answer:
            say(page, "Is it open?")
        page.locator(".reply summary").click()
        (relevance,) = answer.value.json()["grounding"]["relevance"]
        expect(page.locator(".heat-map tbody th")).to_contain_text(
            ["The bakery opens at nine.", "The shed is locked."]
        )
        expect(page.locator(".heat-map tbody td")).to_have_text([f"{share:.2f}" for share in relevance])


def test_the_openapi_page_loads_nothing_from_elsewhere(page, address):
    page.goto(f"{address}/docs")
    expect(page.locator(".opblock-summary-path", has_text="/rank")).to_be_visible(timeout=20_000)
