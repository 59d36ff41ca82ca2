"""Score, predict and evaluate, with a stored version or with a hyperplane that the caller supplies."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from softmargin.errors import InvalidRequest
from softmargin.operations.context import Context
from softmargin.operations.evaluation import Evaluated, prediction_fields, score_fields
from softmargin.operations.rows import Table, load_rows, row_weights
from softmargin.operations.served import Served
from softmargin.schemas.rows import Rows
from softmargin.schemas.scoring import (
    EvaluateRequest,
    Evaluation,
    HyperplaneEvaluateRequest,
    HyperplaneFields,
    HyperplanePredictRequest,
    Predictions,
    PredictRequest,
    ScoreRequest,
    Scores,
    TieFields,
)
from softmargin.store.registry import Resolved
from softmargin.svm.model.decision_function import LinearModel
from softmargin.svm.model.report import required_correct
from softmargin.svm.model.ties import TieRule
from softmargin.svm.problem import Penalty


def rows_for(context: Context, request: Rows, served: Served, *, labels_optional: bool = False) -> Table:
    return load_rows(context, request, served.columns, labels_optional=labels_optional)


def tie_rule(request: TieFields, served: Served) -> TieRule:
    stored = served.tie_rule
    tolerance = stored.tolerance if request.tie_tolerance is None else request.tie_tolerance
    threshold = stored.threshold if request.threshold is None else request.threshold
    return TieRule(request.tie_policy or stored.policy, tolerance, threshold)


def score(context: Context, request: ScoreRequest, served: Served) -> Scores:
    features, _, warnings = rows_for(context, request, served)
    return Scores(**score_fields(served, served.score(features).values), warnings=warnings or None)


def predict(context: Context, request: PredictRequest, served: Served) -> Predictions:
    features, _, warnings = rows_for(context, request, served)
    fields = prediction_fields(served, tie_rule(request, served), served.score(features))
    return Predictions(**fields, warnings=warnings or None)


def evaluate(context: Context, request: EvaluateRequest, served: Served) -> Evaluation:
    features, labels, warnings = rows_for(context, request, served)
    assert labels is not None
    weights = row_weights(request.sample_weights, len(labels))
    evaluated = Evaluated(served, tie_rule(request, served), served.score(features), labels)
    summary = evaluated.summary(weights)
    if request.required_accuracy is not None:
        summary.required_correct = required_correct(request.required_accuracy, len(labels))
        summary.passed = summary.n_correct >= summary.required_correct
    losses = None if request.losses is None else evaluated.losses(request.losses)
    return Evaluation(**evaluated.columns(), losses=losses, summary=summary, warnings=warnings or None)


def with_version(context: Context, request: Any, operation: Callable[..., Any], resolved: Resolved) -> Any:
    """Runs `operation(context, request, served)` in a worker, which loads the version for itself."""
    return operation(context, request, context.models.get(resolved))


def _hyperplane(request: HyperplaneFields) -> Served:
    model = LinearModel.of_hyperplane(np.array(request.w), request.b)
    if math.isinf(model.w_norm):
        raise InvalidRequest.at("/w", "‖w‖ overflows float64. Divide w and b by a common factor.")
    return Served(model, None if request.C is None else Penalty(request.C, request.loss), TieRule())


def predict_hyperplane(context: Context, request: HyperplanePredictRequest) -> Predictions:
    return predict(context, request, _hyperplane(request))


def evaluate_hyperplane(context: Context, request: HyperplaneEvaluateRequest) -> Evaluation:
    return evaluate(context, request, _hyperplane(request))
