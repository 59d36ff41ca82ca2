"""One question with its rubric, and the mark that an item gets."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from softmargin.schemas.base import WHOLE, Location, NonNegative, Positive, RequestSchema, ResponseSchema, Share
from softmargin.schemas.kernels import KernelRequest, LinearKernel
from softmargin.schemas.rows import LabelledRows, PointRows, Vector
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
Verdict = Literal["correct", "partial", "incorrect", "missing", "malformed", "ungraded"]
SupportDefinition = Literal["alpha", "margin"]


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


class QuestionFields(RequestSchema):
    """Every field has a default, since an assignment may give it for all its questions."""

    problem: TrainingRequest | None = None
    rubric: dict[ItemName, Annotated[float, Field(ge=0, le=1e9)]] = Field(default_factory=dict, fail_fast=True)
    """The points that each item is worth."""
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

    def faults(self) -> Iterator[tuple[Location, str]]:
        """Faults between fields. The assignment asks once it has filled in its defaults."""
        if (problem := self.problem) is None:
            yield ("problem",), "This field is required"
            return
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
    verdict: Verdict = Field(json_schema_extra={"x-opt-in": ["partial"]})
    """`partial` appears only where the question asks for partial credit."""
    points: float
    max_points: float
    """The rubric's points, or 0 for an `ungraded` item, which counts neither way."""
    mistake: str | None
    """A known mistake that explains an incorrect answer. New codes may appear."""
    hint: str | None
    """For the student. It holds no part of the right answer and none of the student's text."""
