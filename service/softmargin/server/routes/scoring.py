"""Score, predict, evaluate and compare."""

import re
from typing import Any, NamedTuple

from fastapi import APIRouter, Response

from softmargin.contract import binary
from softmargin.contract.comparing import CompareRequest, Comparison
from softmargin.contract.registry import NAME, REF
from softmargin.contract.rows import Rows
from softmargin.contract.scoring import (
    EvaluateRequest,
    Evaluation,
    HyperplaneEvaluateRequest,
    HyperplanePredictRequest,
    Predictions,
    PredictRequest,
    ScoreRequest,
    Scores,
)
from softmargin.errors import TimeLimitExceeded
from softmargin.models import comparing, scoring
from softmargin.models.scoring import Scoring, rows_for
from softmargin.parsing.body import Body, Rules
from softmargin.server.access import Headers, needs
from softmargin.server.call import Call, CurrentCall, json_response, states_binary
from softmargin.server.openapi import failures, takes
from softmargin.server.parameters import VERSION_PATH, Name, Ref
from softmargin.server.resolver import Reference
from softmargin.server.versions import score_with_version

router = APIRouter(tags=["Scoring"])

_VERBS: dict[str, tuple[type[Rows], Scoring]] = {
    "score": (ScoreRequest, Scoring(rows_for, scoring.score)),
    "predict": (PredictRequest, Scoring(rows_for, scoring.predict)),
    "evaluate": (EvaluateRequest, Scoring(rows_for, scoring.evaluate)),
}

# The gateway answers these paths itself. The routes below document them, and explain a misspelt name.
TEMPLATE = VERSION_PATH + "/"
_PATH = re.compile(TEMPLATE.format(name=f"({NAME})", ref=f"({REF})") + f"(?P<verb>{'|'.join(_VERBS)})")


class Target(NamedTuple):
    schema: type[Rows]
    steps: Scoring
    reference: Reference

    def open(self, headers: Headers, content: bytes, rules: Rules) -> tuple[Scoring, Body[Any]]:
        if states_binary(headers, self.schema):
            binary.check_start(content)
        return self.steps, Body(self.schema, content, rules)


def target(method: str, path: str) -> Target | None:
    """What a scoring request asks for, or None for any other request."""
    match = method == "POST" and _PATH.fullmatch(path)
    return Target(*_VERBS[match["verb"]], (match[1], match[2])) if match else None


async def _answer(call: Call, name: str, ref: str, verb: str) -> bytes:
    schema, steps = _VERBS[verb]
    return (await score_with_version(call, steps, await call.body(schema), name, ref)).content


@router.post(TEMPLATE + "score", response_model=Scores, openapi_extra=takes(ScoreRequest))
@needs("predict")
async def score(call: CurrentCall, name: Name, ref: Ref) -> Response:
    """The signed score f(x) of each row."""
    return json_response(await _answer(call, name, ref, "score"))


@router.post(
    TEMPLATE + "predict",
    response_model=Predictions,
    responses=failures(409),
    openapi_extra=takes(PredictRequest),
)
@needs("predict")
async def predict(call: CurrentCall, name: Name, ref: Ref) -> Response:
    """Scores, and the predictions that the tie policy makes of them. With `explain`, their reasons too."""
    return json_response(await _answer(call, name, ref, "predict"))


@router.post(TEMPLATE + "evaluate", response_model=Evaluation, openapi_extra=takes(EvaluateRequest))
@needs("predict")
async def evaluate(call: CurrentCall, name: Name, ref: Ref) -> Response:
    """Margins, hinge, slack and counts on labelled rows, with the version's C, loss and class weights."""
    return json_response(await _answer(call, name, ref, "evaluate"))


@router.post("/v1/models/{name}/compare", response_model=Comparison, openapi_extra=takes(CompareRequest))
@needs("read")
async def compare(call: CurrentCall, name: Name) -> Response:
    """Whether a candidate is better than a baseline, on the labelled rows that neither was trained on."""
    body = await call.body(CompareRequest)
    try:
        return json_response(await call.in_data_worker(comparing.compare, body, name))
    except TimeLimitExceeded:
        raise scoring.too_long_to_score(call.service.settings.max_scoring_seconds) from None


@router.post("/v1/hyperplane/predict", response_model=Predictions, openapi_extra=takes(HyperplanePredictRequest))
@needs("predict")
async def predict_with_hyperplane(call: CurrentCall) -> Response:
    """Predict with a w and b of your own."""
    return json_response(await call.by_size(scoring.predict_hyperplane, await call.body(HyperplanePredictRequest)))


@router.post("/v1/hyperplane/evaluate", response_model=Evaluation, openapi_extra=takes(HyperplaneEvaluateRequest))
@needs("predict")
async def evaluate_with_hyperplane(call: CurrentCall) -> Response:
    """Evaluate a w and b of your own."""
    return json_response(await call.by_size(scoring.evaluate_hyperplane, await call.body(HyperplaneEvaluateRequest)))
