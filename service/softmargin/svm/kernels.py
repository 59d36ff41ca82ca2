"""The three kernels and their parameters."""

from dataclasses import dataclass
from typing import Literal

KernelType = Literal["linear", "rbf", "poly"]


@dataclass(frozen=True)
class Kernel:
    """linear: x·z. rbf: exp(−γ‖x − z‖²). poly: (γ x·z + coef0)^degree."""

    type: KernelType = "linear"
    gamma: float | None = None  # None in a Problem means "scale"; a trained non-linear model holds the number.
    degree: int = 3
    coef0: float = 0.0
