"""Requests that arrive together share a lookup and a call of the model, and none can tell."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import parse_headers
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from softmargin.models.rows import LoadedRows
from softmargin.server.batches import score_together
from softmargin.svm.model.decision_function import KernelModel, LinearModel
from softmargin.svm.model.kernels import Kernel
from tests.support.requests import train


@pytest.mark.parametrize(("n_vectors", "n_features"), [(333, 1), (333, 7), (333, 30), (333, 301), (1301, 811)])
def test_each_request_gets_the_very_bits_that_it_would_get_alone(n_vectors, n_features):
    random = np.random.default_rng(0)
    support, coefficients = random.normal(size=(n_vectors, n_features)), random.normal(size=n_vectors)
    models = [LinearModel.of_hyperplane(support[0], 0.5)]
    models += [KernelModel(0.5, 1.0, Kernel(kind, 1 / n_features), support, coefficients) for kind in ("rbf", "poly")]
    tables = [LoadedRows(random.normal(size=(n, n_features)), None) for n in (1, 3, 1, 1, 9, 2, 1, 17, 1, 15)]
    with threadpool_limits(1):  # As in the service.
        for model in models:
            together = score_together(model, tables)
            assert together.pop(7) is None
            for table, scores in zip(tables[:7] + tables[8:], together, strict=True):
                np.testing.assert_array_equal(scores, model.score(table.features))


def test_a_lone_request_is_not_scored_for_the_batch_and_then_again():
    calls = []
    assert score_together(SimpleNamespace(score=calls.append), [LoadedRows(np.array([[1e308]]), None)]) == [None]
    assert not calls


def request(path, body, method="POST"):
    content = json.dumps(body)
    return f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n{content}".encode()


def connected(http):
    return socket.create_connection((http.base_url.host, http.base_url.port), timeout=30)


def read_answer(file):
    file.readline()
    return json.loads(file.read(int(parse_headers(file)["Content-Length"])))


def test_a_fault_fails_only_its_own_request(launch):
    service = launch("serve")
    train(service.http, "shared", {"points": [[0.1], [-0.1]], "labels": [1, -1], "C": 1000})
    path = "/v1/models/shared/versions/latest/"
    cases = [
        ("score", {"points": [[1], [2]]}, "scores", [10, 20]),
        ("score", {"points": [[1], [1e308]]}, "detail", "/points/1: The score of this row overflows"),
        ("predict", {"points": [[-3]]}, "predictions", [-1]),
        ("score", {"points": [[1, 2]]}, "detail", "/points/0: The rows have length 2"),
        ("score", {"points": [["1"]]}, "detail", "/points/0/0: Send a finite JSON number"),
        ("evaluate", {"points": [[0.05]], "labels": [1]}, "hinge", [0.5]),
        ("score", {"points": 2000 * [[1]]}, "scores", 2000 * [10]),
    ]
    with ExitStack() as stack:
        connections = [stack.enter_context(connected(service.http)) for _ in cases]
        with service.paused():  # So that all arrive in one turn of the event loop.
            for connection, (verb, body, *_) in zip(connections, cases, strict=True):
                connection.sendall(request(path + verb, body))
        for connection, (*_, field, expected) in zip(connections, cases, strict=True):
            answer = read_answer(stack.enter_context(connection.makefile("rb")))[field]
            assert answer == expected or expected in answer


def test_inference_requests_share_a_batch_with_the_others(launch):
    service = launch("serve")
    train(service.http, "shared", {"points": [[1], [-1]], "labels": [1, -1]})
    inputs = {"inputs": [{"name": "points", "shape": [2, 1], "datatype": "FP64", "data": [2, -3]}]}
    in_binary = inputs | {"outputs": [{"name": "score", "parameters": {"binary_data": True}}]}
    sent = [
        request("/v2/models/shared/infer", inputs),
        request("/v1/models/shared/versions/latest/score", {"points": [[5]]}),
        request("/v2/models/shared/infer", {"inputs": []}),
        request("/v2/models/shared/versions/latest/infer", in_binary),
    ]
    with ExitStack() as stack:
        connections = [stack.enter_context(connected(service.http)) for _ in sent]
        with service.paused():
            for connection, content in zip(connections, sent, strict=True):
                connection.sendall(content)
        plain, scored, refused, binary = (stack.enter_context(each.makefile("rb")) for each in connections)
        assert read_answer(plain)["outputs"][0]["data"] == [2, -3]
        assert read_answer(scored)["scores"] == [5]
        assert read_answer(refused)["error"].startswith("/inputs")
        binary.readline()
        headers = parse_headers(binary)
        tensors = binary.read(int(headers["Content-Length"]))[int(headers["Inference-Header-Content-Length"]) :]
        assert (headers["Content-Type"], np.frombuffer(tensors).tolist()) == ("application/octet-stream", [2, -3])


def test_a_request_sees_the_write_before_it_on_its_connection(http):
    for scale in (1, 2):
        train(http, "moving", {"points": [[scale], [-scale]], "labels": [1, -1]})
    score = request("/v1/models/moving/versions/live/score", {"points": [[2]]})
    moves = [request("/v1/models/moving/aliases/live", {"version": number}, "PUT") for number in (1, 2)]
    with connected(http) as connection, connection.makefile("rb") as answers:
        connection.sendall(score.join([b"", *moves, b""]))
        scores = [read_answer(answers).get("scores") for _ in range(5)]
    assert scores == [None, None, [2], None, [1]]


def test_a_caller_that_reads_late_gets_every_answer(http):
    train(http, "patient", {"points": [[1], [-1]], "labels": [1, -1]})
    body = {"points": 1000 * [[0.3]], "labels": 1000 * [1]}
    sent, n_requests = request("/v1/models/patient/versions/1/evaluate", body), 150
    with connected(http) as connection, connection.makefile("rb") as answers, ThreadPoolExecutor() as threads:
        threads.submit(connection.sendall, n_requests * sent)
        time.sleep(0.5)  # The answers fill the socket's buffers, and the service stops answering.
        assert all(read_answer(answers)["scores"] == 1000 * [0.3] for _ in range(n_requests))
