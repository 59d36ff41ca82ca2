from playwright.sync_api import expect

from tests.support.requests import train
from tests.web.browsing import figure, give_key, press, settle

KEYS = "compute:student-secret,read:reader-secret,write:writer-secret"


def test_each_part_asks_for_the_key_that_it_needs(new_page, start_service):
    http = start_service(api_keys=KEYS)
    train(http, "stored", headers={"Authorization": "Bearer writer-secret"})
    page = new_page(http)
    urls = []
    page.on("request", lambda request: urls.append(request.url))

    page.goto("")
    give_key(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("That key was not accepted")
    press(page, "Enter a key")
    give_key(page, " student-secret ")
    expect(figure(page, "Status")).to_contain_text("optimal")
    page.reload()
    expect(figure(page, "Status")).to_contain_text("optimal")

    for button in ("Share as a link", "Copy as curl"):
        press(page, button)
        text = page.locator("dialog[open] textarea").input_value()
        assert "secret" not in text
        press(page, "Close")
    assert '-H "Authorization: Bearer $SOFTMARGIN_API_KEY"' in text

    page.locator("#file").set_input_files({"name": "rows.csv", "mimeType": "text/csv", "buffer": b"0,1,1\n1,0,-1\n"})
    expect(page.get_by_text("Read 2 rows of rows.csv")).to_be_visible()
    press(page, "Save as a version…")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("scope write")
    press(page, "Enter a key")
    give_key(page, "writer-secret")
    expect(page.get_by_role("link", name="playground, version 1")).to_be_visible()

    page.goto("#/models/stored/versions/1")
    press(page, "API key")
    give_key(page, "")
    expect(page.get_by_role("alert")).to_contain_text("This service needs a key")
    press(page, "Enter a key")
    give_key(page, "reader-secret")
    expect(page.locator(".picture img")).to_be_visible()
    settle(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert not any("secret" in url for url in urls)
