"""A question, its rubric and a class's answers, and the grades that come back."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from softmargin.schemas.base import (
    WHOLE,
    Location,
    NonNegative,
    Positive,
    RequestSchema,
    ResponseSchema,
    Share,
    TimeLimit,
    check_count,
    only_if_set,
    refuse,
)
from softmargin.schemas.fit import Notice, Solved
from softmargin.schemas.kernels import KernelRequest, LinearKernel
from softmargin.schemas.rows import LabelledRows, PointRows, ShortText, Vector
from softmargin.schemas.scoring import Evaluation
from softmargin.schemas.training import TrainingRequest
from softmargin.svm.problem import Scaling

ItemName = Literal[
    "hyperplane",
    "boundary",
    "alpha",
    "support_vectors",
    "objective",
    "margin_width",
    "half_margin",
    "separable",
    "scores",
    "predictions",
    "distances",
    "functional_margins",
    "hinge",
    "slack",
    "models",
]
Verdict = Literal["correct", "incorrect", "missing", "malformed", "ungraded"]
Platform = Literal["gradescope", "prairielearn"]
SupportDefinition = Literal["alpha", "margin"]

_EXAMPLE: dict[str, Any] = {
    "problem": {"points": [[3, 3], [4, 3], [1, 1]], "labels": [1, 1, -1], "hard_margin": True},
    "rubric": {"boundary": 2, "hyperplane": 2, "alpha": 1},
    "decimals": 2,
    "submissions": [{"id": "a", "answers": {"w": [1, 1], "b": -4, "alpha": ["1/4", 0, 0.25]}}],
}


class ToleranceRequest(RequestSchema):
    """A number passes within whichever of the two allows more."""

    absolute: NonNegative = 1e-6
    relative: Annotated[float, Field(ge=0, lt=1)] = 1e-6
    """A share of the right value."""


class GivenHyperplane(RequestSchema):
    w: Vector
    b: float


class ModelChoice(RequestSchema):
    """One entry of a student's `models`."""

    kernel: KernelRequest = LinearKernel(type="linear")
    C: Positive = 1.0
    scaling: Scaling = "none"


class Submission(RequestSchema):
    id: ShortText | int
    """Comes back with the result."""
    answers: Any = None
    """An object of answers by name. Whatever it holds gets a verdict, never an error."""


def _within_limit(submissions: Any, info: ValidationInfo) -> Any:
    if info.context is not None and isinstance(submissions, list):
        check_count(len(submissions), "submissions", info.context.settings, "max_submissions")
    return submissions


class GradeRequest(RequestSchema):
    """A question, its rubric and the answers of a class."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    problem: TrainingRequest
    rubric: Annotated[dict[ItemName, Annotated[float, Field(ge=0, le=1e9)]], Field(fail_fast=True)]
    """The points that each item is worth."""
    submissions: Annotated[list[Submission], BeforeValidator(_within_limit)] = Field([], fail_fast=True)
    """Without any, the answer has the question's warnings and its key alone."""
    decimals: Annotated[int, Field(ge=0, le=30), WHOLE] | None = None
    """Numbers pass within half a unit in this decimal place."""
    tolerance: ToleranceRequest | None = None
    hyperplane: GivenHyperplane | None = None
    """A hyperplane that the students are given, in place of the optimum."""
    queries: PointRows | None = None
    """The rows for `scores`, `predictions` and `distances`. They are the problem's own rows otherwise."""
    support_definition: SupportDefinition | None = None
    """`alpha` is α > 0 and `margin` is y·f(x) ≤ 1. Both pass if it is left out."""
    index_base: Annotated[int, Field(ge=0, le=1), WHOLE] = 0
    """The number of the first row in `support_vectors`."""
    test: LabelledRows | None = None
    """The rows on which `models` are measured."""
    min_kernels: Annotated[int, Field(ge=1, le=3), WHOLE] = 2
    """The kernel types that a student's `models` must train successfully."""
    required_accuracy: Share | None = None
    """What the best of a student's `models` must reach on `test`."""
    time_limit: TimeLimit = 60.0
    """Seconds for the whole request. What is not judged by then is `ungraded`."""
    include_key: bool = False
    format: Platform | None = None
    """Adds that platform's results.json to each result, as `report`."""

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        refuse(self._faults())
        return self

    def _faults(self) -> Iterator[tuple[Location, str]]:
        problem = self.problem
        if not any(self.rubric.values()):
            yield ("rubric",), 'Give at least one item some points, as in {"hyperplane": 1}'
        if self.decimals is not None and self.tolerance is not None:
            yield ("tolerance",), "Send `decimals` or `tolerance`, not both"
        if problem.search is not None:
            yield ("problem", "search"), "Students must know the settings. Remove `search`, and give `kernel` and `C`"
        if self.hyperplane is not None and (problem.kernel.type != "linear" or problem.scaling != "none"):
            yield ("hyperplane",), "A hyperplane scores the rows as posted. Remove the problem's kernel and scaling"
        for option in ("test", "required_accuracy") if "models" in self.rubric else ():
            if getattr(self, option) is None:
                yield (option,), f"The `models` item needs `{option}`"


class ItemResult(ResponseSchema):
    verdict: Verdict
    points: float
    max_points: float
    """The rubric's points, or 0 for an `ungraded` item, which counts neither way."""
    mistake: str | None
    """A known mistake that explains an incorrect answer. New codes may appear."""
    hint: str | None
    """For the student. It holds no part of the right answer and none of the student's text."""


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
