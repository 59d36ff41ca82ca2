"""The page against PostgreSQL, with a worker process, an outage and damaged data."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from softmargin.settings import Settings
from softmargin.store.store import Store
from tests.conftest import serving
from tests.store.test_damage import damage
from tests.support.requests import answer, job_when, overlapping, slow_problem, submit, train
from tests.web.browsing import cells, overflows, press


@pytest.fixture(scope="module")
def database_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="module")
def http(database_url, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("store"), database_url=database_url, express_workers=0) as client:
        yield client


def row_of(page, model):
    return page.get_by_role("row").filter(has=page.get_by_text(model, exact=True))


def test_jobs_keep_their_places_and_are_followed_through_an_outage(page, phone, http, launch, postgres, database_url):
    page.goto("#/models")
    expect(page.get_by_text("No models yet")).to_be_visible()
    submit(http, "slow", slow_problem())
    submit(http, "inseparable", overlapping(30) | {"hard_margin": True})
    submit(http, "quick")
    models = cells(page, "Jobs", "Model")
    for each in (page, phone):
        each.goto("#/jobs")
        expect(cells(each, "Jobs", "Model")).to_have_text(["quick", "inseparable", "slow"])
    cancel = row_of(page, "slow").get_by_role("button", name="Cancel")
    cancel.hover()
    cancel.focus()
    places = [row_of(each, "slow").bounding_box() for each in (page, phone)]

    submit(http, "newcomer")
    expect(page.get_by_role("button", name="Show the changed list")).to_be_visible()
    launch("worker", database_url=database_url)
    expect(row_of(page, "slow")).to_contain_text("running", timeout=90_000)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Cancel the job for slow")
    press(page, "Cancel the job")
    for each in (page, phone):
        expect(cells(each, "Jobs", "Status")).to_have_text(["succeeded", "failed", "cancelled"], timeout=90_000)
    assert [row_of(each, "slow").bounding_box() for each in (page, phone)] == places
    assert not overflows(phone)
    phone.get_by_role("button", name="No hard margin exists").tap()
    expect(phone.get_by_role("dialog")).to_contain_text("No hard margin exists")
    phone.close()
    expect(row_of(page, "quick").get_by_role("link")).to_have_attribute("href", "#/models/quick/versions/1")
    expect(row_of(page, "quick").get_by_role("progressbar")).to_have_js_property("value", 1)
    press(page, "Show the changed list")
    expect(models.first).to_have_text("newcomer")

    page.get_by_role("heading", name="Jobs").click()  # Away from the list, which may then move.
    page.context.set_offline(True)
    expect(page.get_by_text("The service did not answer. Trying again…")).to_be_visible()
    postgres.stop()
    try:
        with page.expect_response(lambda response: response.status == 503):
            page.context.set_offline(False)
        expect(models).to_have_count(4)
    finally:
        postgres.start()
    job_when(http, submit(http, "afterwards"), "succeeded")
    expect(row_of(page, "afterwards")).to_contain_text("succeeded")
    expect(page.get_by_text("Trying again")).to_have_count(0)

    page.get_by_label("Status").select_option("failed")
    page.reload()
    expect(models).to_have_text(["inseparable"])


def test_a_damaged_version_is_named_and_an_alias_can_leave_it(page, http, database_url):
    for _ in range(2):
        train(http, "worn")
    answer(http.put("/v1/models/worn/aliases/live", json={"version": 2}))
    with closing(Store(Settings(database_url=database_url))) as store:
        damage(store, 2, "document_blob")
    page.goto("#/models/worn")
    expect(page.locator(".notice")).to_contain_text("version 2")
    expect(cells(page, "Versions", "Version")).to_have_text(["Version 1"])
    press(page, "Move live")
    page.keyboard.type("1\n")
    expect(page.get_by_role("dialog")).to_contain_text("Move live from version 2 to version 1.")
    press(page, "Set alias")
    expect(cells(page, "Versions", "Aliases")).to_have_text(["live"])
