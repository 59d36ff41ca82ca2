import pytest
from playwright.sync_api import expect

from tests.support.requests import answer
from tests.web.browsing import THREE_POINTS_LINK, open_playground, press, shown_rows

DROPPED = """text => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "dropped.csv"));
    return transfer;
}"""


@pytest.fixture(autouse=True)
def _no_data_set_is_left(page, http):
    before = answer(http.get("/v1/datasets"))
    open_playground(page, THREE_POINTS_LINK)
    yield
    assert answer(http.get("/v1/datasets")) == before


def choose(page, content):
    with page.expect_file_chooser() as chooser:
        press(page, "Open or drop a file…")
    chooser.value.set_files({"name": "rows.csv", "mimeType": "text/csv", "buffer": content})


def test_a_dropped_file_is_plotted(page):
    transfer = page.evaluate_handle(DROPPED, "a,b,label\n1,2,1\n3,4,-1\n")
    page.locator("#plot").dispatch_event("drop", {"dataTransfer": transfer})
    expect(page.get_by_text("Read 2 rows of dropped.csv")).to_be_visible()
    assert shown_rows(page) == [[1, 2, 1], [3, 4, -1]]


def test_a_spreadsheets_file_is_read_after_one_question(page):
    choose(page, "Größe;<i>Maß</i>;class\r\n1,5;2,25;ja\r\n3,5;4,5;nein\r\n".encode("utf-16"))
    expect(page.get_by_role("alert")).to_contain_text("positive_label")
    expect(page.get_by_label("positive_label")).to_be_focused()
    page.keyboard.type("nein")
    page.keyboard.press("Enter")
    expect(page.locator("#plot .name")).to_have_text(["x₁: Größe", "x₂: <i>Maß</i>"])
    assert shown_rows(page) == [[1.5, 2.25, -1], [3.5, 4.5, 1]]


def test_two_of_many_features_are_chosen(page):
    choose(page, b"a,b,c,label\n1,2,3,1\n6,5,4,-1\n")
    page.get_by_label("Across").select_option("c")
    press(page, "Plot")
    expect(page.locator("#plot .name")).to_have_text(["x₁: c", "x₂: b"])
    assert shown_rows(page) == [[3, 2, 1], [4, 5, -1]]


def test_a_file_that_cannot_be_shown_says_why_and_changes_nothing(page):
    faults = {
        b"a,b,label\n1,2,1\n3,oops,-1\n4,4,1\n": "oops",
        b"a,label\n1,1\n2,-1\n": "one feature",
        b"a,b,label\n" + b"1,2,1\n3,4,-1\n" * 1001: "2002 rows",
    }
    for content, fault in faults.items():
        choose(page, content)
        expect(page.get_by_role("alert")).to_contain_text(fault)
        press(page, "Close")
    assert len(shown_rows(page)) == 3
