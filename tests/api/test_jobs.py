from tests.support.requests import AS_JOB, THREE_POINTS, answer, job_when, problem, slow_problem, submit


def test_a_job_stores_its_version(http, name):
    response = http.post(f"/v1/models/{name}/versions", json=THREE_POINTS, headers={"Prefer": "wait=5, respond-async"})
    accepted = answer(response, 202)
    assert response.headers["location"] == f"/v1/jobs/{accepted['id']}"
    assert (accepted["status"], accepted["progress"], accepted["result"]) == ("queued", 0, None)

    job = job_when(http, accepted["id"], "succeeded")
    assert (job["progress"], job["error"]) == (1, None)
    assert job["result"] == answer(http.get(f"/v1/models/{name}/versions/1"))
    assert answer(http.get("/v1/jobs?limit=1"))["items"] == [job]
    problem(http.post(f"/v1/jobs/{job['id']}/cancel"), 409, "conflict")


def test_a_failed_job_carries_its_problem(http, name):
    job_id = submit(http, name, {"points": [[1], [1]], "labels": [1, -1], "hard_margin": True})
    job = job_when(http, job_id, "failed")
    assert (job["error"]["code"], job["error"]["rows"], job["result"]) == ("not_separable", [0, 1], None)


def test_a_bad_request_is_refused_before_it_becomes_a_job(http, name):
    body = THREE_POINTS | {"sample_weights": [1]}
    problem(http.post(f"/v1/models/{name}/versions", json=body, headers=AS_JOB), 422, "invalid_request")
    problem(http.get("/v1/jobs/unknown"), 404, "not_found")


def test_a_full_job_queue_answers_busy(start_service):
    http = start_service(max_jobs=1)
    first = submit(http, "slow", slow_problem(5000))
    refused = http.post("/v1/models/next/versions", json=THREE_POINTS, headers=AS_JOB)
    problem(refused, 503, "busy")
    assert refused.headers["retry-after"]
    assert answer(http.post(f"/v1/jobs/{first}/cancel"))["status"] == "cancelled"
    submit(http, "next")
