"""Every bad input gets a problem document that points at the fault, and stores nothing."""

import json

import pytest

from tests.support.requests import THREE_POINTS, answer, problem, train

JSON = {"Content-Type": "application/json"}


def with_field(field, text):
    others = json.dumps({key: value for key, value in THREE_POINTS.items() if key != field})
    return f'{others[:-1]}, "{field}": {text}}}'


@pytest.mark.parametrize(
    ("field", "text", "pointer"),
    [
        *[("labels", f"[1, {label}, -1]", "/labels/1") for label in ("0", "2", "true", '"1"', "null", "0.999", "NaN")],
        *[
            ("points", f"[[3, 3], [4, 3], [1, {number}]]", "/points/2/1")
            for number in ("NaN", "Infinity", "1e999", "true", '"1"', "null", "[1]", "1" + "0" * 400)
        ],
        ("points", "[[3, 3], [4], [1, 1]]", "/points/1"),
        ("points", "[[], [], []]", "/points/0"),
        ("points", "[]", "/points"),
        ("points", "[1, 2, 3]", "/points/0"),
        ("labels", "[1, -1]", "/labels"),
        ("labels", "[1, 1, 1]", "/labels"),
        ("labels", "null", "/labels"),
        *[("C", value, "/C") for value in ("0", "-1", "true", '"1"', "1e999")],
        ("c", "1", "/c"),
        ("a/b", "1", "/a~1b"),
        ("kernel", '"rbf"', "/kernel"),
        ("kernel", '{"type": "sigmoid"}', "/kernel"),
        ("kernel", '{"type": "linear", "gamma": 1}', "/kernel/gamma"),
        ("kernel", '{"type": "rbf", "gamma": 0}', "/kernel/gamma"),
        ("kernel", '{"type": "poly", "degree": 11}', "/kernel/degree"),
        ("kernel", '{"type": "poly", "degree": 2.5}', "/kernel/degree"),
        ("kernel", '{"type": "poly", "coef0": -1}', "/kernel/coef0"),
        ("sample_weights", "[1, -1, 1]", "/sample_weights/1"),
        ("sample_weights", "[1, 1]", "/sample_weights"),
        ("class_weights", '{"positive": -1}', "/class_weights"),
        ("tie_policy", '"random"', "/tie_policy"),
        ("time_limit", "3601", "/time_limit"),
        ("feature_names", '["a"]', "/feature_names"),
        ("feature_names", '["a", "a"]', "/feature_names/1"),
        ("dataset", f'"{"0" * 32}"', "/dataset"),
    ],
)
def test_a_bad_field_is_pointed_at(http, name, field, text, pointer):
    response = http.post(f"/v1/models/{name}/versions", content=with_field(field, text), headers=JSON)
    assert pointer in [fault["pointer"] for fault in problem(response, 422, "invalid_request")["errors"]]
    problem(http.get(f"/v1/models/{name}"), 404, "not_found")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "cannot be read"),
        (b'{"points": [[1]', "cannot be read"),
        (b'{"description": "\xff"}', "UTF-8"),
        (b'{"description": "\\ud800"}', "cannot be read"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[1, 2]", "JSON object"),
        (with_field("hard_margin", 'true, "C": 1').encode(), "hard margin has no C"),
        (json.dumps(dict.fromkeys(range(500), 1)).encode(), "500 fields"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_names_its_cause(http, content, cause):
    assert cause in problem(http.post("/v1/solve", content=content, headers=JSON), 422, "invalid_request")["detail"]


def test_at_most_twenty_faults_are_listed(http):
    body = {"points": [[1]] * 100, "labels": [0] * 100}
    assert len(problem(http.post("/v1/solve", json=body), 422, "invalid_request")["errors"]) == 20


def test_labels_may_be_written_as_floats_and_a_body_may_start_with_a_bom(http):
    content = "\ufeff" + with_field("labels", "[1.0, 1, -1.0]")
    assert answer(http.post("/v1/solve", content=content, headers=JSON))["solution"]["b"] == -2


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_a_wrong_feature_count_is_refused(http, name, kernel):
    train(http, name, THREE_POINTS | {"kernel": {"type": kernel}})
    response = http.post(f"/v1/models/{name}/versions/1/predict", json={"points": [[1, 2, 3]]})
    assert "takes 2" in problem(response, 422, "invalid_request")["detail"]


def test_an_overflowing_score_is_refused(http, name):
    train(http, name, THREE_POINTS | {"kernel": {"type": "poly"}})
    for path, fields in (
        (f"/v1/models/{name}/versions/1/score", {}),
        ("/v1/hyperplane/predict", {"w": [1e150, 1], "b": 0}),
    ):
        response = http.post(path, json={"points": [[1, 1], [1e200, 1]]} | fields)
        assert "overflow" in problem(response, 422, "invalid_request")["detail"]


def test_errors_of_the_protocol_are_problem_documents_too(http):
    problem(http.get("/nowhere"), 404, "not_found")
    refused = http.put("/v1/models/any/versions")
    problem(refused, 405, "method_not_allowed")
    assert refused.headers["allow"] == "GET, POST"
    problem(http.post("/v1/solve", data={"points": "1"}), 415, "unsupported_media_type")
    problem(http.get("/v1/models?limit=0"), 422, "invalid_request")
    assert "A-Za-z0-9" in problem(http.post("/v1/models/-x/versions", json={}), 422, "invalid_request")["detail"]
