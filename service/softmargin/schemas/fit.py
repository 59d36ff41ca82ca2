"""What training returns."""

from typing import Literal

from softmargin.schemas.base import ResponseSchema, only_if_set
from softmargin.schemas.kernels import KernelSettings
from softmargin.schemas.notice import Notice as Notice
from softmargin.schemas.preprocessing import Preprocessing
from softmargin.schemas.scoring import Samples, Summary
from softmargin.schemas.search import SearchReport
from softmargin.svm.model.ties import TiePolicy
from softmargin.svm.problem import Loss, Scaling


class ClassWeights(ResponseSchema):
    positive: float
    negative: float


class FitSettings(ResponseSchema):
    """The settings used, with every default resolved."""

    C: float | None
    hard_margin: bool
    loss: Loss
    kernel: KernelSettings
    scaling: Scaling
    tie_policy: TiePolicy
    tie_tolerance: float
    threshold: float = 0.0
    probability: bool = False
    class_weights: ClassWeights | None = only_if_set()


class Scaled(ResponseSchema):
    """The solution for z = (x − offset) / scale. Norms, distances and the objective refer to it."""

    w: list[float] | None
    b: float
    offset: list[float]
    scale: list[float]


class Exact(ResponseSchema):
    """The optimum in fractions such as "-2/3", with the KKT conditions checked exactly."""

    w: list[str] | None
    b: str
    b_interval: tuple[str, str]
    alpha: list[str]
    objective: str


class Solution(ResponseSchema):
    w: list[float] | None
    """In the caller's coordinates, so that w·x + b is the score. Null for a kernel."""
    b: float
    b_interval: tuple[float, float]
    """Every optimal b. `b` is the midpoint."""
    w_norm: float
    margin_width: float | None
    """2/‖w‖. Null where w = 0, as is `half_margin`."""
    half_margin: float | None
    n_support: int
    alpha_unique: bool | None
    scaled: Scaled | None
    exact: Exact | None


class Certificate(ResponseSchema):
    """How near the served model is to the optimum, computed apart from the solver."""

    status: Literal["optimal", "approximate"]
    primal: float
    dual: float
    relative_gap: float
    max_kkt_violation: float
    score_error: float
    solver: str
    iterations: int
    seconds: float


class Calibration(ResponseSchema):
    """P(+1 | x) = 1 / (1 + exp(−(slope·f(x) + intercept))), fitted to the held-out scores of `folds` folds."""

    slope: float
    intercept: float
    folds: int


class Fit(ResponseSchema):
    n_samples: int
    n_features: int
    settings: FitSettings
    solution: Solution
    summary: Summary
    certificate: Certificate
    warnings: list[Notice]
    search: SearchReport | None = only_if_set()
    calibration: Calibration | None = only_if_set()
    preprocessing: Preprocessing | None = only_if_set()
    """For a table. `n_features` and `solution` then refer to the features that it makes."""


class Solved(Fit):
    samples: Samples
