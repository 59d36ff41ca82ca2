"""A question, its rubric and a class's answers, and the grades that come back."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from softmargin.schemas.base import (
    RequestSchema,
    ResponseSchema,
    TimeLimit,
    check_count,
    only_if_set,
    refuse,
)
from softmargin.schemas.fit import Notice, Solved
from softmargin.schemas.question import ItemName, ItemResult, ModelChoice, QuestionFields, ToleranceRequest, Verdict  # noqa: F401
from softmargin.schemas.rows import ShortText
from softmargin.schemas.scoring import Evaluation

Platform = Literal["gradescope", "prairielearn"]

_EXAMPLE: dict[str, Any] = {
    "problem": {"points": [[3, 3], [4, 3], [1, 1]], "labels": [1, 1, -1], "hard_margin": True},
    "rubric": {"boundary": 2, "hyperplane": 2, "alpha": 1},
    "decimals": 2,
    "submissions": [{"id": "a", "answers": {"w": [1, 1], "b": -4, "alpha": ["1/4", 0, 0.25]}}],
}


class Submission(RequestSchema):
    id: ShortText | int
    """Comes back with the result."""
    answers: Any = None
    """An object of answers by name. Whatever it holds gets a verdict, never an error."""


def _within_limit(submissions: Any, info: ValidationInfo) -> Any:
    if info.context is not None and isinstance(submissions, list):
        check_count(len(submissions), "submissions", info.context.settings, "max_submissions")
    return submissions


class GradeRequest(QuestionFields):
    """A question, its rubric and the answers of a class."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    submissions: Annotated[list[Submission], BeforeValidator(_within_limit)] = Field([], fail_fast=True)
    """Without any, the answer has the question's warnings and its key alone."""
    time_limit: TimeLimit = 60.0
    """Seconds for the whole request. What is not judged by then is `ungraded`."""
    include_key: bool = False
    format: Platform | None = None
    """Adds that platform's results.json to each result, as `report`."""

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        refuse(self.faults())
        return self


class Result(ResponseSchema):
    id: str | int
    score: float
    max_score: float
    """The points of the items that were graded."""
    items: dict[str, ItemResult]
    report: dict[str, Any] | None = only_if_set()
    """With `format`: the platform's results.json."""


class Grades(ResponseSchema):
    results: list[Result]
    """In the order of the submissions."""
    warnings: list[Notice]
    """For the author of the question. They can give the answer away."""
    key: Solved | Evaluation | None = only_if_set()
    """With `include_key`: the fit, or the evaluation of a given hyperplane. Absent if the problem has no solution."""
