"""A store written in any released format opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from softmargin.store.backup import restore
from softmargin.store.sqlite import FILE_NAME
from softmargin.store.tables import FORMAT
from tests.support.requests import answer, job_when, train

FOLDER = Path(__file__).with_name("formats")


def assert_holds(now, then, where):
    """New fields may appear, and another platform may round a score otherwise."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}/{key}")
    elif isinstance(then, list):
        for position, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}/{position}")
    else:
        assert now == (pytest.approx(then, rel=1e-12, abs=1e-14) if isinstance(then, float) else then), where


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_format_gives_the_answers_that_it_gave(number, new_store, open_store, start_service):
    settings, stored = new_store(), FOLDER / f"format_{number}.db"
    recorded = json.loads(stored.with_suffix(".json").read_text())
    if "data_dir" in settings:
        shutil.copyfile(stored, settings["data_dir"] / FILE_NAME)
    else:
        restore(stored, open_store(**settings).database)

    http = start_service(**settings)
    for exchange in recorded["exchanges"]:
        assert_holds(http.request(**exchange["call"]).json(), exchange["answer"], exchange["call"]["url"])
    history = answer(http.get("/v1/models/kept/history"))["items"]
    versions = answer(http.get("/v1/models/kept/versions?order=newest"))["items"]
    assert [(entry["version"], entry["at"]) for entry in history if entry["action"] == "created"] == [
        (version["version"], version["created_at"]) for version in versions
    ]
    assert [model["name"] for model in answer(http.get("/v1/models?tag=a=b&q=Γ"))["items"]] == ["kept"]
    assert train(http, "deleted")["version"] == 2
    assert job_when(http, recorded["waiting_job"], "queued")["model"] == "waiting"
