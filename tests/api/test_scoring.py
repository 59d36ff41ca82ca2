import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn.svm import SVC

from tests.support.requests import THREE_POINTS, answer, overlapping, train

FOUR_POINTS = [[3, 1], [1, 2], [1, 1], [2, -1]]


def evaluate_margins(http, margins, **fields):
    """Rows with these functional margins under w = 2, b = 0."""
    body = {"w": [2], "b": 0, "points": [[margin / 2] for margin in margins], "labels": [1] * len(margins)}
    return answer(http.post("/v1/hyperplane/evaluate", json=body | fields))


def test_a_hyperplane_scores_and_measures_distance(http):
    body = {"w": [1, -2], "b": 1, "points": FOUR_POINTS, "labels": [1, -1, -1, 1]}
    assert answer(http.post("/v1/hyperplane/evaluate", json=body)) == {
        "scores": [2, -2, 0, 5],
        "predictions": [1, -1, 1, 1],
        "ties": [False, False, True, False],
        "tie_policy": "positive",
        "tie_tolerance": 0,
        "threshold": 0,
        "functional_margins": [2, 2, 0, 5],
        "distances": approx([2 / math.sqrt(5), -2 / math.sqrt(5), 0, math.sqrt(5)], rel=1e-15),
        "hinge": [0, 0, 1, 0],
        "slack": [0, 0, 1, 0],
        "regions": ["outside_margin", "outside_margin", "on_boundary", "outside_margin"],
        "correct": [True, True, False, True],
        "summary": {
            "regularizer": approx(2.5, rel=1e-15),
            "hinge_sum": 1,
            "hinge_mean": 0.25,
            "objective": None,
            "n_correct": 3,
            "n_incorrect": 1,
            "n_abstained": 0,
            "n_ties": 1,
            "n_margin_violations": 1,
            "accuracy": 0.75,
            "confusion": {"tp": 2, "fp": 1, "tn": 1, "fn": 0},
            "precision": 2 / 3,
            "recall": 1,
            "f1": 0.8,
            "balanced_accuracy": 0.75,
            "roc_auc": 1,
            "average_precision": 1,
        },
    }


@pytest.mark.parametrize("factor", [1, 1e-12, 1e12])
@pytest.mark.parametrize(("policy", "on_a_tie"), [("positive", 1), ("negative", -1), ("abstain", None)])
def test_predictions_do_not_depend_on_the_scale_of_the_hyperplane(http, factor, policy, on_a_tie):
    body = {"w": [factor, -2 * factor], "b": factor, "points": FOUR_POINTS, "tie_policy": policy}
    predicted = answer(http.post("/v1/hyperplane/predict", json=body))
    assert predicted["predictions"] == [1, -1, on_a_tie, 1]
    assert predicted["ties"] == [False, False, True, False]


def test_a_tie_in_decimals_is_found_despite_rounding(http):
    body = {"w": [0.1, 0.2], "b": -0.3, "points": [[1, 1], [1, 1.000001]]}
    predicted = answer(http.post("/v1/hyperplane/predict", json=body))
    assert (predicted["scores"][0], predicted["ties"]) == (0, [True, False])


def test_hinge_and_objective(http):
    evaluation = evaluate_margins(http, [1.2, 0.4, -0.5], C=2)
    assert evaluation["hinge"] == approx([0, 0.6, 1.5])
    summary = evaluation["summary"]
    assert (summary["n_incorrect"], summary["regularizer"], summary["objective"]) == (1, 2, approx(6.2))
    assert evaluate_margins(http, [1.2, 0.4, -0.5], C=2, loss="mean")["summary"]["objective"] == approx(2 + 4.2 / 3)
    weighted = evaluate_margins(http, [1.2, 0.4, -0.5], C=2, sample_weights=[1, 10, 0])["summary"]
    assert (weighted["objective"], weighted["hinge_sum"]) == (approx(14), approx(2.1))


def test_slack_regions_and_further_losses(http):
    margins = [2, 1, 0.4, 0, -0.5, -800]
    evaluation = evaluate_margins(http, margins, losses=["zero_one", "margin_zero_one", "exponential", "logistic"])
    assert evaluation["slack"] == approx([0, 0, 0.6, 1, 1.5, 801])
    regions = ["outside_margin", "on_margin", "inside_margin", "on_boundary", "misclassified", "misclassified"]
    assert evaluation["regions"] == regions
    assert evaluation["losses"] == {
        "zero_one": [0, 0, 0, 0, 1, 1],
        "margin_zero_one": [0, 0, 1, 1, 1, 1],
        "exponential": [*(approx(math.exp(-margin)) for margin in margins[:-1]), None],
        "logistic": approx([*(math.log(1 + math.exp(-margin)) for margin in margins[:-1]), 800]),
    }


@pytest.mark.parametrize(("share", "n_rows", "needed"), [(0.85, 20, 17), (0.07, 100, 7), (0.851, 20, 18), (1, 3, 3)])
def test_required_accuracy_is_counted_exactly(http, share, n_rows, needed):
    for n_right in (needed - 1, needed):
        summary = evaluate_margins(http, [1] * n_right + [-1] * (n_rows - n_right), required_accuracy=share)["summary"]
        assert (summary["required_correct"], summary["passed"]) == (needed, n_right == needed)


def test_an_abstention_counts_against_accuracy_and_stays_out_of_the_confusion(http):
    evaluation = evaluate_margins(http, [1, 0.2, -0.3], tie_policy="abstain", tie_tolerance=0.2)
    assert (evaluation["scores"], evaluation["correct"]) == ([1, 0.2, -0.3], [True, None, False])
    assert evaluation["regions"][1] == "inside_margin"
    summary = evaluation["summary"]
    assert (summary["n_abstained"], summary["accuracy"]) == (1, approx(1 / 3))
    assert summary["confusion"] == {"tp": 1, "fp": 0, "tn": 0, "fn": 1}


def test_a_zero_weight_vector_has_no_distances(http):
    assert evaluate_margins(http, [1, 2], w=[0], b=1)["distances"] == [None, None]


def test_a_version_keeps_its_tie_rule_and_a_request_overrides_it(http, name):
    train(http, name, THREE_POINTS | {"tie_policy": "abstain", "tie_tolerance": 0.5})
    path, body = f"/v1/models/{name}/versions/latest/predict", {"points": [[2, 2], [2, 2.5]]}
    assert answer(http.post(path, json=body)) == {
        "model": name,
        "version": 1,
        "scores": [0, 0.25],
        "predictions": [None, None],
        "ties": [True, True],
        "tie_policy": "abstain",
        "tie_tolerance": 0.5,
        "threshold": 0,
    }
    overridden = answer(http.post(path, json=body | {"tie_policy": "negative", "tie_tolerance": 0}))
    assert overridden["predictions"] == [-1, 1]


def test_named_columns_are_matched_by_name(http, name):
    train(http, name, {"points": [[0, 0], [2, 0]], "labels": [-1, 1], "feature_names": ["width", "height"]})

    def score(names, row):
        return http.post(f"/v1/models/{name}/versions/1/score", json={"points": [row], "feature_names": names})

    assert answer(score(["Height", "width"], [9, 3]))["scores"] == [2]
    assert "'height'" in answer(score(["width", "depth"], [3, 9]), 422)["detail"]
    assert "'id'" in answer(score(["id", "width", "height"], [1, 3, 9]), 422)["detail"]


def test_a_violated_hard_margin_has_no_objective(http, name):
    train(http, name, THREE_POINTS | {"hard_margin": True})
    path = f"/v1/models/{name}/versions/1/evaluate"
    assert answer(http.post(path, json=THREE_POINTS))["summary"]["objective"] == approx(0.25)
    assert answer(http.post(path, json={"points": [[2, 2]], "labels": [1]}))["summary"]["objective"] is None


@pytest.mark.parametrize("kernel", [{"type": "linear"}, {"type": "rbf"}, {"type": "poly", "degree": 2, "coef0": 1}])
def test_scores_agree_with_scikit_learn_for_few_rows_and_many(http, name, kernel):
    data = overlapping(150, 3)
    train(http, name, data | {"kernel": kernel})
    options = {key: value for key, value in kernel.items() if key != "type"}
    peer = SVC(kernel=kernel["type"], tol=1e-9, **options).fit(data["points"], data["labels"])
    rows = np.random.default_rng(1).normal(size=(25_000, 3))  # Enough to be sent to a worker.

    many, few = (
        answer(http.post(f"/v1/models/{name}/versions/1/score", json={"points": rows[:count].tolist()}))["scores"]
        for count in (None, 3)
    )
    np.testing.assert_allclose(many, peer.decision_function(rows), atol=1e-3)
    assert few == approx(many[:3], rel=1e-12)
