"""The three kernels and their parameters."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from softmargin.svm.arrays import Floats

KernelType = Literal["linear", "rbf", "poly"]


@dataclass(frozen=True)
class Kernel:
    """linear: x·z. rbf: exp(−γ‖x − z‖²). poly: (γ x·z + coef0)^degree."""

    type: KernelType = "linear"
    gamma: float | None = None  # None in a Problem means "scale"; a trained non-linear model holds the number.
    degree: int = 3
    coef0: float = 0.0

    def of_products(self, products: Floats) -> Floats:
        """A linear or polynomial kernel, from the values of x·z."""
        if self.type == "linear":
            return products
        assert self.gamma is not None
        return integer_power(self.gamma * products + self.coef0, self.degree)

    def of_distances(self, squared_distances: Floats) -> Floats:
        """The RBF kernel, from the values of ‖x − z‖²."""
        assert self.gamma is not None
        return np.exp(-self.gamma * squared_distances)


def integer_power(base: Floats, degree: int) -> Floats:
    """By repeated multiplication, which is many times faster than pow."""
    power = base.copy()
    for _ in range(degree - 1):
        power *= base
    return power
