"""Trained models as plain arrays, and their scores. Needs NumPy alone, so the serving process can import it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from softmargin.errors import InvalidRequest
from softmargin.svm.arrays import (
    Floats,
    NamedArrays,
    Points,
    points_from_arrays,
    points_to_arrays,
    squared_norms,
    to_dense,
)
from softmargin.svm.kernels import Kernel
from softmargin.svm.scaling import Scaler

# Covers the rounding of the inputs, of the stored coefficients and of the arithmetic.
ROUNDING = 8 * 2.0**-53


class Scores(NamedTuple):
    values: Floats  # f(x), and exactly 0.0 for a tie.
    bounds: Floats  # How far rounding can have moved each value.


@dataclass(frozen=True)
class Model(ABC):
    b: float
    w_norm: float  # ‖w‖ in the scaled feature space.

    @property
    @abstractmethod
    def n_features(self) -> int: ...

    @property
    @abstractmethod
    def work_per_row(self) -> int:
        """About how many multiplications one score takes."""

    @abstractmethod
    def raw_scores(self, points: Points) -> Scores:
        """f(x) as computed, before ties are set to zero."""

    @abstractmethod
    def to_arrays(self) -> NamedArrays:
        """The stored form, which `model_from_arrays` reads."""

    def score(self, points: Points) -> Scores:
        with np.errstate(all="ignore"):
            values, bounds = self.raw_scores(points)
        if not np.isfinite(bounds).all():
            row = int(np.argmin(np.isfinite(bounds)))
            raise InvalidRequest.at(f"/points/{row}", "The score of this row overflows float64. Send smaller numbers.")
        values[np.abs(values) <= bounds] = 0.0
        return Scores(values, bounds)


@dataclass(frozen=True)
class LinearModel(Model):
    """f(x) = w·x + b, in the caller's coordinates."""

    w: Floats

    @classmethod
    def of_hyperplane(cls, w: Floats, b: float) -> "LinearModel":
        return cls(b=b, w_norm=math.hypot(*w), w=w)

    @property
    def n_features(self) -> int:
        return len(self.w)

    @property
    def work_per_row(self) -> int:
        return len(self.w)

    def raw_scores(self, points: Points) -> Scores:
        return Scores(points @ self.w + self.b, ROUNDING * (abs(points) @ np.abs(self.w) + abs(self.b)))

    def to_arrays(self) -> NamedArrays:
        return {"kernel": np.array("linear"), "b": np.array(self.b), "w_norm": np.array(self.w_norm), "w": self.w}


@dataclass(frozen=True)
class KernelModel(Model):
    """f(x) = Σ coefficientᵢ K(z(xᵢ), z(x)) + b, where z is the scaler and coefficientᵢ = αᵢyᵢ."""

    kernel: Kernel
    support_vectors: Points  # In the caller's coordinates.
    coefficients: Floats
    scaler: Scaler | None = None

    @property
    def n_features(self) -> int:
        return int(self.support_vectors.shape[1])

    @property
    def work_per_row(self) -> int:
        return int(self.support_vectors.size) + 100 * len(self.coefficients)

    def raw_scores(self, points: Points) -> Scores:
        rows, support = to_dense(points), to_dense(self.support_vectors)
        if self.scaler is not None:
            rows, support = self.scaler.apply(rows), self.scaler.apply(support)
        gamma = self.kernel.gamma
        assert gamma is not None
        if self.kernel.type == "rbf":
            norms = gamma * (squared_norms(rows)[:, None] + squared_norms(support))
            values = np.exp(2 * gamma * rows @ support.T - norms)
            sizes = values * (1 + norms)
        else:
            values = (gamma * rows @ support.T + self.kernel.coef0) ** self.kernel.degree
            sizes = np.abs(values)
        return Scores(values @ self.coefficients + self.b, ROUNDING * (sizes @ np.abs(self.coefficients) + abs(self.b)))

    def to_arrays(self) -> NamedArrays:
        kernel = self.kernel
        numbers = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0}
        numbers |= {"b": self.b, "w_norm": self.w_norm}
        return {
            "kernel": np.array(kernel.type),
            **{name: np.array(number) for name, number in numbers.items()},
            **points_to_arrays("support_vectors", self.support_vectors),
            "coefficients": self.coefficients,
            **({"offset": self.scaler.offset, "scale": self.scaler.scale} if self.scaler else {}),
        }


def model_from_arrays(arrays: NamedArrays) -> Model:
    b, w_norm, kind = float(arrays["b"]), float(arrays["w_norm"]), arrays["kernel"].item()
    if kind == "linear":
        return LinearModel(b, w_norm, arrays["w"])
    kernel = Kernel(kind, float(arrays["gamma"]), int(arrays["degree"]), float(arrays["coef0"]))
    scaler = Scaler(arrays["offset"], arrays["scale"]) if "offset" in arrays else None
    return KernelModel(b, w_norm, kernel, points_from_arrays("support_vectors", arrays), arrays["coefficients"], scaler)
