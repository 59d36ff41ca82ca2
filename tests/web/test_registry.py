from playwright.sync_api import expect

from tests.support.requests import THREE_POINTS, answer, job_when, overlapping, slow_problem, submit, train
from tests.web.browsing import MARKUP, cells, figure, full_value, overflows, press, settle


def expect_picture(page, alt):
    picture = page.get_by_role("img", name=alt)
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 100


def test_models_and_versions_are_paged(new_page, start_service):
    http = start_service()
    page = new_page(http)
    page.goto("#/models")
    expect(page.get_by_text("No models yet")).to_be_visible()
    for number in range(21):
        train(http, f"m{number:02}")
        train(http, "z")
    page.reload()
    expect(cells(page, "Models", "Model")).to_have_count(20)
    press(page, "Next")
    expect(cells(page, "Models", "Model")).to_have_text(["m20", "z"])
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.get_by_role("link", name="z", exact=True).click()
    expect(cells(page, "Versions", "Version")).to_have_count(20)
    press(page, "Next")
    expect(cells(page, "Versions", "Version")).to_have_text(["Version 21"])
    page.keyboard.press("Enter")  # The focus has gone to Previous.
    expect(cells(page, "Versions", "Version").first).to_have_text("Version 1")


def test_an_alias_is_set_moved_and_removed(page, http, name):
    train(http, name)
    train(http, name)
    page.goto(f"#/models/{name}")
    page.get_by_label("Alias", exact=True).fill("production")
    press(page, "Set alias")
    expect(cells(page, "Versions", "Aliases")).to_have_text(["", "production"])
    page.get_by_label("Version", exact=True).fill("9")
    press(page, "Set alias")
    expect(page.get_by_role("alert")).to_contain_text("9")
    page.get_by_label("Version", exact=True).fill("1")
    press(page, "Set alias")
    expect(cells(page, "Versions", "Aliases")).to_have_text(["production", ""])
    assert answer(http.get(f"/v1/models/{name}"))["aliases"] == {"production": 1}
    page.once("dialog", lambda question: question.accept())
    press(page, "Remove production")
    expect(cells(page, "Versions", "Aliases")).to_have_text(["", ""])


def test_a_version_shows_its_figures_plots_search_and_rows(page, http, name):
    search = {"C": [0.1, 10], "kernels": [{"type": "linear"}, {"type": "rbf"}], "folds": 3}
    version = train(http, name, overlapping(60) | {"search": search})
    page.goto(f"#/models/{name}/versions/latest")
    assert full_value(figure(page, "Total")) == version["summary"]["objective"]
    expect_picture(page, "boundary")
    page.get_by_role("radio", name="Search").check()
    expect_picture(page, "candidates")

    means = [full_value(cell) for cell in cells(page, "Search", "Mean").all()]
    assert means == sorted((candidate["mean"] for candidate in version["search"]["candidates"]), reverse=True)
    expect(cells(page, "Search", "Result").first).to_have_text("chosen")
    assert full_value(cells(page, "Search", "C").first) == version["settings"]["C"]

    press(page, "Next")
    expect(cells(page, "Samples", "Row")).to_have_text([str(row) for row in range(50, 60)])
    scores = answer(http.get(f"/v1/models/{name}/versions/1/samples"))["scores"]
    assert full_value(cells(page, "Samples", "Score f").last) == scores[59]


def test_two_versions_stand_side_by_side(page, http, name):
    train(http, name, THREE_POINTS | {"feature_names": ["height", "weight"]})
    train(http, f"{name}-wide", overlapping(30, n_features=12))
    page.goto(f"#/models/{name}/versions/1")
    page.get_by_role("textbox", name="Model").fill(f"{name}-wide")
    press(page, "Compare")
    rows = page.get_by_role("table", name="Comparison").locator("tr")
    expect(rows.filter(has_text="Features").locator("td")).to_have_text(["2", "12"])
    expect(rows.filter(has_text="Features")).to_have_class("differs")
    expect(rows.filter(has_text="Loss")).not_to_have_class("differs")
    expect(rows.filter(has_text="w₂").locator("td").first).to_have_text("1/2 = 0.5 weight")
    expect(rows.filter(has_text="w₃").locator("td").first).to_have_text("–")
    expect_picture(page, "boundary")
    expect_picture(page, "scores in each class")


def test_texts_stay_text_and_every_view_fits_a_phone(phone, http, name):
    name, long = name.ljust(64, "x"), MARKUP + "W" * 200
    train(http, name, THREE_POINTS | {"description": long, "tags": [long], "feature_names": [long, "b"]})
    train(http, name, THREE_POINTS | {"tags": {MARKUP: MARKUP}})
    answer(http.put(f"/v1/models/{name}/aliases/{'a' * 64}", json={"version": 1}))
    for view in ("jobs", "models", f"models/{name}", f"models/{name}/versions/1", f"compare/{name}/1/{name}/2"):
        phone.goto("about:blank")
        phone.goto(f"#/{view}")
        settle(phone)
        assert not overflows(phone), view
        expect(phone.locator("b, img[src=x], [role=alert]")).to_have_count(0)
    expect(phone.get_by_text(long, exact=True)).to_have_count(3)
    expect(phone.get_by_text(f"{MARKUP}: {MARKUP}")).to_be_visible()


def test_an_address_of_nothing_is_explained(page):
    page.goto("#/models/absent")
    expect(page.get_by_role("alert")).to_contain_text("There is no model 'absent'")
    page.goto("#/models/../versions/1")
    expect(page.get_by_role("heading", name="No such view")).to_be_visible()


def test_jobs_are_followed_and_cancelled(page, http, name):
    job_when(http, submit(http, name), "succeeded")
    job_when(http, submit(http, name, overlapping(30) | {"hard_margin": True}), "failed")
    slow = submit(http, name, slow_problem())
    try:
        page.goto("#/jobs")
        running, failed, done = (page.get_by_role("row").filter(has_text=name).nth(index) for index in range(3))
        expect(running).to_contain_text("running")
        expect(failed).to_contain_text("No hard margin exists")
        expect(done.get_by_role("progressbar")).to_have_js_property("value", 1)
        expect(done.get_by_role("link")).to_have_attribute("href", f"#/models/{name}/versions/1")
        running.get_by_role("button", name="Cancel").focus()
        with page.expect_response("**/v1/jobs?*"):
            pass
        settle(page)
        page.keyboard.press("Enter")
        expect(running).to_contain_text("cancelled")
    finally:
        http.post(f"/v1/jobs/{slow}/cancel")
    page.get_by_label("Status").select_option("failed")
    expect(page.get_by_role("row").filter(has_text=name)).to_have_count(1)


def test_an_imported_version_is_listed_shown_and_compared(page, http, name):
    train(http, name)
    exported = http.get(f"/v1/models/{name}/versions/1/export?format=libsvm").content
    answer(http.post(f"/v1/models/{name}/import", files={"file": exported}), 201)
    page.goto(f"#/models/{name}")
    expect(cells(page, "Versions", "Status")).to_have_text(["optimal", "imported"])
    page.get_by_role("link", name="Version 2", exact=True).click()
    expect(figure(page, "Imported from")).to_have_text("libsvm")
    page.goto(f"#/models/{name}")
    page.get_by_role("link", name="with the latest").click()
    expect(page.get_by_role("table", name="Comparison")).to_contain_text("imported")
