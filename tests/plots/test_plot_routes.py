"""Plots through the service. The geometry is read back from the SVG and compared with answers known by hand."""

import io
import re
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from tests.support.requests import THREE_POINTS, answer, overlapping, problem, train

SVG = "{http://www.w3.org/2000/svg}"
XOR = {"points": [[0, 0], [1, 1], [0, 1], [1, 0]], "labels": [1, 1, -1, -1]}


def request_plot(http, name, body=None, **query):
    return http.request("POST" if body else "GET", f"/v1/models/{name}/versions/latest/plot", params=query, json=body)


class Picture:
    def __init__(self, response):
        assert response.status_code == 200, response.text
        assert response.headers["content-type"] == "image/svg+xml"
        self.root = ElementTree.fromstring(response.content)
        self.texts = [text.text for text in self.root.iter(f"{SVG}text")]
        self.text = "\n".join(self.texts)

    def within(self, group, tag):
        return self.root.findall(f".//*[@id='{group}']//{SVG}{tag}")

    def markers(self, group):
        return np.array([[float(use.get("x")), float(use.get("y"))] for use in self.within(group, "use")])

    def vertices(self, group):
        numbers = re.findall(r"-?[\d.]+", " ".join(path.get("d", "") for path in self.within(group, "path")))
        return np.array(numbers, float).reshape(-1, 2)

    def in_data(self, drawn, positives):
        """From the page to the data's coordinates, by way of the markers of class +1."""
        known, positives = self.markers("class+1"), np.array(positives, float)
        low, page = positives.min(axis=0), np.array([known[:, 0].min(), known[:, 1].max()])
        return low + (drawn - page) * np.ptp(positives, axis=0) / (np.ptp(known, axis=0) * [1, -1])


def picture(http, name, body=None, **query):
    return Picture(request_plot(http, name, body, **query))


def upload(http, filename, content, **fields):
    return answer(http.post("/v1/datasets", files={"file": (filename, content)}, data=fields), 201)["id"]


def test_the_lines_and_rings_are_where_the_textbook_puts_them(http, name):
    positives = [[3, 3], [5, 4]]
    train(http, name, {"points": [*positives, [1, 1]], "labels": [1, 1, -1], "feature_names": ["width", "height"]})
    drawn = picture(http, name)

    np.testing.assert_allclose(drawn.in_data(drawn.vertices("boundary"), positives).sum(axis=1), 4, atol=1e-4)
    assert set(drawn.in_data(drawn.vertices("margins"), positives).sum(axis=1).round(3)) == {2, 6}
    assert sorted(drawn.in_data(drawn.markers("support"), positives).round(3).tolist()) == [[1, 1], [3, 3]]
    assert all("dasharray" in path.get("style") for path in drawn.within("margins", "path"))
    assert not any("dasharray" in path.get("style") for path in drawn.within("boundary", "path"))
    assert {"width", "height", "3 training rows: 3 correct (100%)", f"{name} v1: linear, C = 1"} <= set(drawn.texts)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_curved_boundary_is_where_the_service_scores_zero(http, name, offset):
    rows = overlapping(60)
    points, labels = np.array(rows["points"]) * [1, 1000] + offset, np.array(rows["labels"])
    train(http, name, rows | {"points": points.tolist(), "kernel": {"type": "rbf"}, "scaling": "standard"})
    drawn = picture(http, name)

    curve = drawn.in_data(drawn.vertices("boundary"), points[labels > 0])
    scores = answer(http.post(f"/v1/models/{name}/versions/1/score", json={"points": curve.tolist()}))["scores"]
    assert np.abs(scores).max() < 1e-3
    assert ("x₁ − 1,000,000,000" in drawn.texts) == bool(offset)
    assert "too small" not in drawn.text


def test_posted_rows_show_their_errors_and_abstentions(http, name):
    train(http, name)
    positives = [[4, 4], [0, 1], [2, 2]]
    body = {"points": [*positives, [1, 0]], "labels": [1, 1, 1, -1], "tie_policy": "abstain"}
    drawn = picture(http, name, body)

    assert drawn.in_data(drawn.markers("misclassified"), positives).round(3).tolist() == [[0, 1]]
    assert drawn.in_data(drawn.markers("abstained"), positives).round(3).tolist() == [[2, 2]]
    assert not drawn.within("support", "use")
    assert "4 rows: 2 correct (50%)" in drawn.texts


@pytest.mark.parametrize("kind", ["boundary", "scores"])
def test_rows_without_labels_are_drawn_by_prediction(http, name, kind):
    train(http, name)
    drawn = picture(http, name, {"points": [[4, 4], [5, 5], [0, 0], [2, 2]], "tie_policy": "abstain"}, kind=kind)
    assert {"predicted +1 (2)", "predicted −1 (1)", "abstained (1)", "4 rows without labels"} <= set(drawn.texts)


def test_named_columns_are_matched_also_without_labels(http, name):
    train(http, name, {"points": [[1, 0], [-1, 0]], "labels": [1, -1], "feature_names": ["a", "b"]})
    assert "predicted +1 (1)" in picture(http, name, {"points": [[-5, 5]], "feature_names": ["b", "a"]}).texts


def test_data_sets_are_drawn_with_or_without_labels(http, name):
    train(http, name)
    labelled = upload(http, "test.csv", "a,b,label\n4,4,1\n0,0,-1\n0,1,1\n")
    bare = upload(http, "new.csv", "a,b\n4,4\n0,0\n", label_column="none")
    assert "3 rows: 2 correct (66.6%)" in picture(http, name, {"dataset": labelled}).texts
    assert "2 rows without labels" in picture(http, name, {"dataset": bare}).texts


@pytest.mark.parametrize("width", [2, 50])
def test_sparse_rows_are_drawn(http, name, width):
    rows = overlapping(40, width)
    dump_svmlight_file(np.array(rows["points"]).clip(0), rows["labels"], file := io.BytesIO(), zero_based=False)
    body = {"dataset": upload(http, "rows.libsvm", file.getvalue())}
    correct = train(http, name, body | {"kernel": {"type": "rbf"}})["summary"]["n_correct"]
    assert f"40 training rows: {correct} correct" in picture(http, name).text
    assert f"40 rows: {correct} correct" in picture(http, name, body).text


@pytest.mark.parametrize("width", [1, 5])
def test_other_widths_get_scores_and_no_boundary(http, name, width):
    wrong = train(http, name, overlapping(200, width))["summary"]["n_incorrect"]
    expected = {"score f(x)", "class +1 (100)", "class −1 (100)", f"misclassified ({wrong})", "f = 0", "f = ±1"}
    assert expected <= set(picture(http, name).texts)
    assert f"has {width}" in problem(request_plot(http, name, kind="boundary"), 422, "invalid_request")["detail"]


def test_losses_give_their_means(http, name):
    train(http, name)
    drawn = picture(http, name, {"points": [[4, 4], [1, 1]], "labels": [1, 1]}, kind="losses")  # Margins 2 and −1.
    means = {"hinge: 1", "zero_one: 0.5", "margin_zero_one: 0.5", "exponential: 1.427", "logistic: 0.7201"}
    assert means <= set(drawn.texts)
    assert "exponential: overflows" in picture(http, name, {"points": [[1e4, 0]], "labels": [-1]}, kind="losses").texts


def test_a_search_shows_every_candidate(http, name):
    search = {"C": [10, 0.01], "kernels": [{"type": "linear"}, {"type": "rbf", "gamma": 30}], "folds": 3}
    report = train(http, name, overlapping(60) | {"search": search})["search"]
    drawn = picture(http, name, kind="search")
    in_reading_order = [f"{report['candidates'][index]['mean']:.3f}" for index in (1, 0, 3, 2)]
    assert "\n".join(in_reading_order) in drawn.text
    assert {"linear", "rbf, γ = 30", "0.01", "10", "4 candidates on 3 folds"} <= set(drawn.texts)


def test_png_has_its_size_and_the_same_request_gives_the_same_bytes(http, name):
    train(http, name)
    png = request_plot(http, name, format="png")
    assert png.headers["content-type"] == "image/png"
    assert struct.unpack(">8s8xII", png.content[:24]) == (b"\x89PNG\r\n\x1a\n", 1200, 1050)
    assert request_plot(http, name).content == request_plot(http, name).content


def test_names_stay_text(http, name):
    names = ["$\\oops{$ <script>1</script> &amp;", "花瓣\x00\uffff\u202e\n长度"]
    train(http, name, THREE_POINTS | {"feature_names": names})
    response = request_plot(http, name)
    assert {names[0], "花瓣��� 长度"} <= set(Picture(response).texts)
    assert b"<script" not in response.content
    assert re.fullmatch("default-src 'none';.* sandbox", response.headers["content-security-policy"])
    assert request_plot(http, name, format="png").status_code == 200


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (XOR, "w = 0: every score is 0"),
        (overlapping(30) | {"kernel": {"type": "rbf", "gamma": 1e7}}, "too small to draw"),
        (overlapping(31) | {"C": 1e-6}, "outside this view"),
    ],
)
def test_a_missing_boundary_is_explained(http, name, body, said):
    train(http, name, body)
    assert said in picture(http, name).text


@pytest.mark.parametrize(
    ("body", "query", "pointer"),
    [
        (None, {"kind": "pie"}, "kind"),
        (None, {"format": "pdf"}, "format"),
        (None, {"kind": "search"}, "kind"),
        (THREE_POINTS, {"kind": "search"}, "kind"),
        ({"points": [[1, 1]]}, {"kind": "losses"}, "/labels"),
        ({"points": [[1, 1]], "labels": [1, 1]}, {}, "/labels"),
        ({"points": [[1, 1, 1]]}, {}, "/points/0"),
        ({"labels": [1]}, {}, "/points"),
    ],
)
def test_a_bad_request_points_at_its_fault(http, name, body, query, pointer):
    train(http, name)
    assert problem(request_plot(http, name, body, **query), 422, "invalid_request")["errors"][0]["pointer"] == pointer


def test_curves_of_decisions(http, name):
    rows = overlapping(80)
    names = {"positive_label": "<spam>", "negative_label": "ham"}
    summary = train(http, name, rows | names | {"probability": True, "threshold": 0.5})["summary"]
    roc = picture(http, name, kind="roc")
    x, y = roc.vertices("roc").T
    x, y = (x - x[0]) / (x[-1] - x[0]), (y - y[0]) / (y[-1] - y[0])
    assert np.trapezoid(y, x) == pytest.approx(summary["roc_auc"], abs=1e-3)
    assert {f"ROC curve, area {summary['roc_auc']:.4f}", "threshold 0.5"} <= set(roc.texts)
    assert f"average precision {summary['average_precision']:.4f}" in picture(http, name, kind="precision_recall").texts
    assert "80 training rows, each scored while held out" in picture(http, name, kind="calibration").text
    said = answer(http.post(f"/v1/models/{name}/versions/1/evaluate", json=rows))["probabilities"]
    brier = np.mean((said - (np.array(rows["labels"]) + 1) / 2) ** 2)
    assert f"80 rows: Brier score {brier:.4f}" in picture(http, name, rows, kind="calibration").texts
    assert {"class +1: <spam> (40)", "threshold 0.5", "x₂"} <= set(picture(http, name).texts)

    one_class = {"points": [[0, 0]], "labels": [1]}
    assert "both classes" in problem(request_plot(http, name, one_class, kind="roc"), 422, "invalid_request")["detail"]
    train(http, name)
    assert "probability" in problem(request_plot(http, name, kind="calibration"), 422, "invalid_request")["detail"]
