"""The store fails and comes back, with no restart."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.processes import eventually
from tests.support.requests import AS_JOB, THREE_POINTS, answer, job_when, problem, submit, train

PATH = "/v1/models/kept/versions"


def assert_unavailable(response):
    problem(response, 503, "storage_unavailable")
    assert response.headers["retry-after"]


def test_a_full_disk(launch):
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("This system cannot limit the file size of another process.")
    service = launch("serve", log_level="info")
    http = service.http
    train(http, "kept")
    processes = [psutil.Process(service.process.pid), *service.descendants()]

    # The kernel then refuses every write that the store makes, and needs no privilege for it.
    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
    for headers in ({}, AS_JOB, {"Idempotency-Key": "k"}):
        assert_unavailable(http.post(PATH, json=THREE_POINTS, headers=headers))
    assert_unavailable(http.put("/v1/models/kept/aliases/live", json={"version": 1}))
    assert answer(http.post(f"{PATH}/latest/score", json={"points": [[3, 3]]}))["scores"] == [1]

    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    assert train(http, "kept", headers={"Idempotency-Key": "k"})["version"] == 2
    assert answer(http.get("/v1/jobs"))["items"] == []


def test_a_stopped_and_a_frozen_postgresql(launch, postgres):
    store = {"database_url": postgres.new_database()}
    worker = launch("worker", **store)
    http = launch("serve", **store).http
    job_when(http, submit(http, "kept"), "succeeded")
    train(http, "kept")

    postgres.stop()
    try:
        assert_unavailable(http.get("/health/ready"))
        assert_unavailable(http.post(f"{PATH}/latest/score", json={"points": [[3, 3]]}))
        for headers in ({}, AS_JOB, {"Idempotency-Key": "k"}):
            assert_unavailable(http.post(PATH, json=THREE_POINTS, headers=headers))
        assert http.get("/health/live").status_code == 200
        assert "softmargin_store_up 0.0" in http.get("/metrics").text
        assert answer(http.post("/v1/solve", json=THREE_POINTS))["solution"]["b"] == -2
    finally:
        postgres.start()

    assert http.get("/health/ready").status_code == 200
    assert answer(http.post(f"{PATH}/latest/score", json={"points": [[3, 3]]}))["version"] == 2
    assert train(http, "kept")["version"] == 3
    assert job_when(http, submit(http, "kept"), "succeeded")["result"]["version"] == 4

    calls = [("GET", "/health/ready", None), ("GET", PATH, None), ("POST", PATH, THREE_POINTS)]
    calls += [("POST", f"{PATH}/latest/score", {"points": [[3, 3]]})] * 20
    with ThreadPoolExecutor(len(calls)) as threads, postgres.frozen():
        # 5 s are promised. The rest is room for a loaded machine, and far below the wait for a timeout of TCP.
        for response in threads.map(lambda call: http.request(*call[:2], json=call[2], timeout=20), calls):
            assert_unavailable(response)
        assert http.get("/health/live").status_code == 200
    eventually(lambda: http.get("/health/ready").status_code == 200)
    assert job_when(http, submit(http, "kept"), "succeeded")["result"]["version"] == 5
    assert worker.process.poll() is None
