"""A fit ends when its time is up or nobody wants it, and scoring goes on meanwhile."""

import asyncio
import http.client
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from softmargin.errors import TimeLimitExceeded
from softmargin.workers.child import killed_after
from softmargin.workers.pool import WorkerPool
from tests.support.processes import eventually, is_gone
from tests.support.requests import ROOT, THREE_POINTS, answer, problem, slow_problem, train


def start_a_descendant(_):
    return os.getpid(), subprocess.Popen([sys.executable, "-c", "input()"], stdin=os.pipe()[0]).pid


def stall_in_a_native_call(_):
    with killed_after(0.05):
        return sum(range(10**15))


def test_a_native_call_is_killed_at_its_limit_with_its_descendants(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    async def scenario():
        pool = WorkerPool(dict, size=1, max_waiting=0)
        try:
            processes = [psutil.Process(pid) for pid in await pool.run(start_a_descendant)]
            with pytest.raises(TimeLimitExceeded):
                await pool.run(stall_in_a_native_call)
            eventually(lambda: all(map(is_gone, processes)))
            assert await pool.run(len) == 0
        finally:
            await pool.close()

    asyncio.run(scenario())


def test_a_fit_past_its_time_limit_stores_nothing(http, name):
    response = http.post(f"/v1/models/{name}/versions", json=slow_problem() | {"time_limit": 0.3})
    problem(response, 422, "time_limit_exceeded")
    assert train(http, name)["version"] == 1


def test_during_a_fit_scoring_goes_on_and_a_hang_up_ends_it(launch):
    service = launch("serve", max_queue=0)
    train(service.http, "served")
    path, keyed = "/v1/models/slow/versions", {"Idempotency-Key": "once"}
    with closing(http.client.HTTPConnection("127.0.0.1", service.http.base_url.port)) as caller:
        caller.request("POST", path, json.dumps(slow_problem()), keyed)
        worker = service.wait_until_fitting()

        scored = answer(service.http.post("/v1/models/served/versions/1/score", json={"points": [[3, 3]]}))
        assert scored["scores"] == [1]
        for headers, status, code in (({}, 503, "busy"), (keyed, 409, "in_progress")):
            refused = service.http.post(path, json=THREE_POINTS, headers=headers)
            problem(refused, status, code)
            assert refused.headers["retry-after"]

    eventually(lambda: is_gone(worker))
    service.wait_for_log('"status":499')
    assert train(service.http, "slow", headers=keyed)["version"] == 1


def test_a_dead_worker_fails_one_request_and_a_dead_service_leaves_no_worker(launch):
    service = launch("serve")
    with ThreadPoolExecutor() as threads:
        train(service.http, "warm")
        solving = threads.submit(service.http.post, "/v1/solve", json=slow_problem())
        service.wait_until_fitting().kill()
        assert "died" in problem(solving.result(), 500, "internal")["detail"]

        train(service.http, "warm")
        threads.submit(service.http.post, "/v1/solve", json=slow_problem())
        worker = service.wait_until_fitting()
        service.kill()
    eventually(lambda: is_gone(worker))
