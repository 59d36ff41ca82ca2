import re
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from tests.support.requests import problem, train
from tests.web.browsing import address_of, figure, press, settle


def test_the_page_and_its_files_come_from_the_package(http):
    folder = files("softmargin") / "web"
    assert (folder / "playground" / "screen.html").read_text("utf-8") in http.get("/").text
    for file in folder.rglob("*.*"):
        response = http.get(f"/web/{file.relative_to(folder)}")
        assert response.content == file.read_bytes()
        assert file.name.rpartition(".")[2].replace("js", "javascript") in response.headers["content-type"]


def test_the_policy_allows_nothing_inline_or_foreign(http):
    policy = http.head("/").headers["content-security-policy"]
    sources = {source for directive in policy.split("; ") for source in directive.split()[1:]}
    assert policy.startswith("default-src 'none'")
    assert sources == {"'none'", "'self'", "blob:", "'script'"}


def test_an_unchanged_file_is_checked_and_not_sent_again(http):
    first = http.get("/web/main.js")
    assert first.headers["cache-control"] == "no-cache"
    assert http.get("/web/main.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize(
    "file", ["missing.js", "shared", "shared/..%2F..%2Fsettings.py", "%2E%2E", "..%2Fsettings.py", "%00", "a" * 300]
)
def test_no_other_file_is_served(http, file):
    problem(http.get(f"/web/{file}"), 404, "not_found")


def test_the_page_works_behind_a_path_prefix(page, http, name):
    train(http, name)
    address = address_of(http)
    prefixed = f"{address}tools/svm/"
    outside = []

    def strip_prefix(route):
        url = route.request.url
        if not url.startswith(prefixed):
            outside.append(url)
        route.continue_(url=url.replace(prefixed, address))

    page.route(f"{address}**", strip_prefix)
    page.goto(prefixed)
    expect(figure(page, "Status")).to_contain_text("optimal")
    press(page, "Copy as curl")
    expect(page.locator("textarea")).to_have_value(re.compile(f"^curl '{prefixed}v1/solve'"))
    page.goto(f"{prefixed}#/models/{name}/versions/1")
    expect(page.locator(".picture img")).to_be_visible()
    settle(page)
    assert outside == []


def test_the_api_reference_renders_from_the_service_alone(page):
    page.goto("")
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.locator('.opblock-summary-path[data-path="/v1/solve"]')).to_be_visible()
    page.wait_for_load_state("networkidle")
