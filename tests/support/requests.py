"""Bodies and calls that many tests need."""

import json
from pathlib import Path

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import eventually

ROOT = Path(__file__).parents[2]
THREE_POINTS = {"points": [[3, 3], [4, 3], [1, 1]], "labels": [1, 1, -1]}
AS_JOB = {"Prefer": "respond-async"}


def cases(name):
    return json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_text())


def overlapping(n_rows, n_features=2, seed=0):
    random = np.random.default_rng(seed)
    labels = np.resize([1, -1], n_rows)
    return {
        "points": (random.normal(size=(n_rows, n_features)) + labels[:, None] / 2).tolist(),
        "labels": labels.tolist(),
    }


def slow_problem(n_rows=30_000):
    """Noise under a large C. At the default size it takes minutes."""
    points = np.random.default_rng(0).normal(size=(n_rows, 6)).round(3)
    labels = np.resize([1, -1], n_rows).tolist()
    kernel = {"type": "rbf", "gamma": 0.5}
    return {"points": points.tolist(), "labels": labels, "kernel": kernel, "C": 1e4, "time_limit": 600}


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def problem(response, status, code):
    document = answer(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert (document["status"], document["code"]) == (status, code), document
    assert document["type"]
    assert document["title"]
    assert document["detail"]
    return document


def train(http, name, body=THREE_POINTS, **options):
    return answer(http.post(f"/v1/models/{name}/versions", json=body, **options), 201)


def submit(http, name, body=THREE_POINTS):
    return answer(http.post(f"/v1/models/{name}/versions", json=body, headers=AS_JOB), 202)["id"]


def job_when(http, job_id, *statuses):
    """The job, once it has one of these statuses or has ended."""

    def reached():
        job = answer(http.get(f"/v1/jobs/{job_id}"))
        return (job["status"] in statuses or job["finished_at"]) and job

    job = eventually(reached)
    assert job["status"] in statuses, job
    return job


def metric(http, name, **labels):
    samples = (
        sample for family in text_string_to_metric_families(http.get("/metrics").text) for sample in family.samples
    )
    return next(sample.value for sample in samples if (sample.name, sample.labels) == (name, labels))
