"""A cross-validated search over kernels and C, and its results."""

from typing import Annotated, Literal

from pydantic import Field

from softmargin.schemas.base import WHOLE, Positive, RequestSchema, ResponseSchema
from softmargin.schemas.kernels import KernelRequest, KernelSettings

Metric = Literal["accuracy", "balanced_accuracy", "f1", "roc_auc"]


class SearchRequest(RequestSchema):
    """Every C is tried with every kernel. A list left out is the problem's own value if it gives one, else a grid."""

    C: Annotated[list[Positive], Field(fail_fast=True, min_length=1)] | None = None
    kernels: Annotated[list[KernelRequest], Field(fail_fast=True, min_length=1)] | None = None
    folds: Annotated[int, Field(ge=2, le=100), WHOLE] = 5
    seed: Annotated[int, Field(ge=0, le=2**32 - 1), WHOLE] = 0
    metric: Metric = "accuracy"


class SearchCandidate(ResponseSchema):
    kernel: KernelSettings
    C: float | None
    status: Literal["succeeded", "failed"]
    mean: float | None
    """The metric on the held-out rows, averaged over the folds."""
    std: float | None
    fold_scores: list[float] | None
    error: str | None


class SearchReport(ResponseSchema):
    metric: Metric
    folds: int
    seed: int
    best: int
    """The position in `candidates` of the winner, which was then trained on all rows."""
    candidates: list[SearchCandidate]
