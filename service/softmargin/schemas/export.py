"""A version as a file that scores without the service. docs/export.md defines the JSON form."""

from typing import Literal

from softmargin.schemas.base import ResponseSchema
from softmargin.schemas.kernels import KernelSettings
from softmargin.svm.model.ties import TiePolicy

ExportFormat = Literal["joblib", "json"]


class ExportedScaling(ResponseSchema):
    """z = (x − offset) / scale"""

    offset: list[float]
    scale: list[float]


class ExportedModel(ResponseSchema):
    """f(x) = w·x + b for a linear kernel, and else Σ coefficientᵢ K(z(support vectorᵢ), z(x)) + b."""

    format: Literal["softmargin-model"]
    format_version: Literal[1]
    """Rises only if a scorer written for an earlier one would go wrong."""
    model: str
    version: int
    n_features: int
    feature_names: list[str] | None
    kernel: KernelSettings
    tie_policy: TiePolicy
    tie_tolerance: float
    b: float
    w: list[float] | None = None
    """With any scaling folded in. Null unless the kernel is linear, and then all later fields are null."""
    scaling: ExportedScaling | None = None
    coefficients: list[float] | None = None
    """αᵢyᵢ"""
    support_vectors: list[list[float]] | None = None
    """Unscaled. Whole rows, unless `support_columns` is given."""
    support_columns: list[list[int]] | None = None
    """For a sparse model: the column of each number in `support_vectors`. All other entries are 0."""
