import json

import numpy as np
import pytest

from softmargin.errors import NotFound, SoftmarginError
from softmargin.store import idempotency
from softmargin.store.idempotency import Claim
from softmargin.store.jobs import MAX_CRASHES, Superseded

ARRAYS = {"w": np.arange(3.0)}


def add(store, claim=None):
    return store.jobs.add("m", b"{}", None, claim).job


def finish(store, attempt):
    return store.registry.add("m", b'{"a":1}', ARRAYS, ARRAYS, attempt).version


def state(store, job_id):
    return json.loads(store.jobs.document(job_id))


def test_only_the_latest_attempt_stores_a_version(store):
    job_id = add(store)
    stale, current = store.jobs.begin(job_id), store.jobs.begin(job_id)
    assert (store.jobs.is_revoked(stale), store.jobs.is_revoked(current)) == (True, False)
    store.jobs.fail(stale, SoftmarginError("Too late."))
    with pytest.raises(Superseded):
        finish(store, stale)
    assert finish(store, current) == 1
    with pytest.raises(Superseded):
        finish(store, current)
    assert (state(store, job_id)["status"], store.jobs.begin(job_id)) == ("succeeded", None)


def test_a_cancelled_job_stores_nothing_and_releases_its_key(store):
    job_id = add(store, Claim("key", "body"))
    attempt = store.jobs.begin(job_id)
    store.jobs.cancel(job_id)
    with pytest.raises(Superseded):
        finish(store, attempt)
    assert idempotency.recall(store.database, "key") is None


def test_crashes_count_against_a_job_and_restarts_do_not(store):
    job_id = add(store)
    for _ in range(2 * MAX_CRASHES):
        store.jobs.requeue(store.jobs.begin(job_id))
    assert [store.jobs.begin(job_id) is None for _ in range(MAX_CRASHES + 1)] == [False] * MAX_CRASHES + [True]
    assert state(store, job_id)["status"] == "failed"


def test_jobs_are_listed_newest_first_and_by_status(store):
    ids = [add(store) for _ in range(3)]
    store.jobs.cancel(ids[1])
    first = json.loads(store.jobs.page(2, None, None))
    second = json.loads(store.jobs.page(2, first["next_cursor"], None))
    assert ([job["id"] for job in first["items"] + second["items"]], second["next_cursor"]) == (ids[::-1], None)
    assert [job["id"] for job in json.loads(store.jobs.page(9, None, "cancelled"))["items"]] == [ids[1]]


def test_old_finished_jobs_are_forgotten_and_their_versions_are_not(open_store, new_store):
    store = open_store(**new_store(), job_days=1e-12)
    waiting, finished = add(store), add(store)
    finish(store, store.jobs.begin(finished))
    add(store)
    with pytest.raises(NotFound):
        state(store, finished)
    assert (state(store, waiting)["status"], store.registry.model("m").n_versions) == ("queued", 1)
