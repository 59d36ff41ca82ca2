import signal
import threading

import pytest

from softmargin import errors
from softmargin.client import Client, _jobs
from tests.client.proxy import lose_request, relay
from tests.support.requests import THREE_POINTS, overlapping, slow_problem


def jobs_of(client, name):
    return [job for job in client.jobs() if job.model == name]


@pytest.mark.parametrize(
    ("problem", "as_job"),
    [(THREE_POINTS, False), (overlapping(2001), True), (overlapping(20) | {"search": {"C": [1, 2]}}, True)],
    ids=["small", "many rows", "search"],
)
def test_long_work_is_a_job(client, name, problem, as_job):
    seen = []
    version = client.train(name, **problem, progress=seen.append)
    assert [job.result for job in jobs_of(client, name)] == [version] * as_job
    assert [(job.status, job.progress) for job in seen[-1:]] == [("succeeded", 1)] * as_job


def test_a_failed_job_raises_what_a_direct_call_would(client, name):
    raised = []
    for as_job in (False, True):
        with pytest.raises(errors.NotSeparable) as caught:
            client.train(name, [[0], [1], [2]], [1, -1, 1], hard_margin=True, as_job=as_job)
        raised.append((caught.value.detail, caught.value.extensions))
    assert raised[0] == raised[1]
    assert sorted(raised[0][1]["rows"]) == [0, 1, 2]


def test_ctrl_c_cancels_the_job(client, name):
    def interrupt(job):
        if job.progress > 0:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="was cancelled"):
        client.train(name, **slow_problem(8000), progress=interrupt)
    assert [job.status for job in jobs_of(client, name)] == ["cancelled"]
    with pytest.raises(errors.NotFound):
        client.model(name)


def test_ctrl_c_cancels_a_job_whose_id_has_not_arrived(proxy, proxied, name):
    def interrupt(client, forward):
        forward()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        client.recv(1)

    proxy.steps.append(interrupt)
    with pytest.raises(KeyboardInterrupt):
        proxied.train(name, **slow_problem(8000))
    assert [job.status for job in jobs_of(proxied, name)] == ["cancelled"]


def test_a_submitted_job_outlives_an_interrupted_wait(client, name):
    job = client.submit(name, **slow_problem(8000))
    with pytest.raises(KeyboardInterrupt):
        client.wait(job.id, progress=lambda job: signal.raise_signal(signal.SIGINT))
    assert client.job(job.id).finished_at is None

    assert client.cancel(job.id).status == "cancelled"
    with pytest.raises(errors.JobCancelled):
        client.wait(job.id)


def test_a_job_that_was_lost_sight_of_can_be_waited_for_again(client, proxy, name):
    proxy.steps += [relay, lose_request]
    with Client(proxy.url, retry_for=0) as impatient, pytest.raises(errors.ConnectionFailed) as raised:
        impatient.train(name, **THREE_POINTS, as_job=True)
    assert client.wait(raised.value.extensions["job"]).version == 1


def test_a_job_that_no_worker_takes_says_so_once(postgres, start_service, monkeypatch, caplog):
    monkeypatch.setattr(_jobs, "_QUIET_QUEUE_SECONDS", 0)
    seen = []
    with Client(str(start_service(database_url=postgres.new_database()).base_url)) as client:

        def give_up(job):
            seen.append(job.status)
            if len(seen) == 3:
                client.cancel(job.id)

        with pytest.raises(errors.JobCancelled):
            client.train("waiting", **THREE_POINTS, as_job=True, progress=give_up)
    assert seen == ["queued"] * 3 + ["cancelled"]
    assert caplog.text.count("softmargin worker") == 1
