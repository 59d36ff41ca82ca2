"""The sums Σ cᵢK(xᵢ, x) of a kernel model and their rounding bounds, row by row."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from softmargin.svm.arrays import Floats, Points, blocks, is_sparse, row_dots, squared_norms, to_dense, to_sparse
from softmargin.svm.model.exponential import NUMPY_IS_FASTER, UNDERFLOW, negative_exp
from softmargin.svm.model.kernels import Kernel, integer_power
from softmargin.svm.model.rounding import ROUNDING, UNIT, dot_rounding
from softmargin.svm.model.scaling import Scaler, centring, polynomial_coordinates
from softmargin.svm.model.tiles import Tiles

_ROWS, _DENSE_BLOCK = 1024, 1 << 21  # The most rows, and entries of them, that are copied at once.
_PAIR_BLOCK = 1 << 18  # The most entries of their differences from support vectors.
_FAR = 1e100  # A coordinate is cut off here, where every kernel value is 0 already, so that its square is finite.


class Expansion(ABC):
    """A kernel model's support vectors, rearranged once so that every later score is fast."""

    def __init__(self, support: Points, coefficients: Floats) -> None:
        self.support = support
        self.coefficients = coefficients
        self.sparse = is_sparse(support)

    def __call__(self, points: Points) -> tuple[Floats, Floats]:
        """The sum for each row, and a bound on its rounding."""
        n_rows, n_features = points.shape
        step = _ROWS
        if not (self.sparse and is_sparse(points)):
            step = min(step, 1 + _DENSE_BLOCK // n_features)
        if n_rows <= step:
            return self._sums(self._like_support(points))
        sums, bounds = np.empty((2, n_rows))
        for rows in blocks(n_rows, step):
            sums[rows], bounds[rows] = self._sums(self._like_support(points[rows]))
        return sums, bounds

    @abstractmethod
    def _sums(self, points: Points) -> tuple[Floats, Floats]: ...

    def _like_support(self, points: Points) -> Points:
        return to_sparse(points) if self.sparse else np.ascontiguousarray(to_dense(points))


class Placed(NamedTuple):
    """Points in centred coordinates in which γ = 1."""

    rows: Points
    norms: Floats  # Squared.
    errors: Floats  # Each row's share of the error of an exponent, in units of ROUNDING.

    def as_points(self) -> Points:
        """[x, ‖x‖², 1], whose product with `as_vectors` is ‖x − z‖²."""
        return _with_columns(self.rows, self.norms, 1.0)

    def as_vectors(self) -> Points:
        """[−2z, 1, ‖z‖²]"""
        return _with_columns(-2 * self.rows, 1.0, self.norms)

    def weights(self, coefficients: Floats) -> Floats:
        """Three rows by which the kernel values of these support vectors are summed, for `sums_and_bounds`."""
        sizes = ROUNDING * np.abs(coefficients)
        return np.stack([coefficients, sizes, sizes * (1 + self.errors)])

    def sums_and_bounds(self, totals: Floats) -> tuple[Floats, Floats]:
        return totals[:, 0], totals[:, 1] * self.errors + totals[:, 2]

    def cancels(self, coefficients: Floats) -> bool:
        """Whether a support vector is so far from the centre that its distances must be taken by subtraction."""
        return bool(np.any((self.norms > 64) & (self.norms * np.maximum(1, np.abs(coefficients)) > 2.0**20)))


def _with_columns(points: Points, first: Floats | float, second: Floats | float) -> Points:
    if is_sparse(points):
        from scipy.sparse import hstack

        return hstack([points, to_sparse(_with_columns(np.empty((points.shape[0], 0)), first, second))], format="csr")
    wider = np.empty((points.shape[0], points.shape[1] + 2))
    wider[:, :-2], wider[:, -2], wider[:, -1] = points, first, second
    return wider


class RadialCoordinates:
    def __init__(self, kernel: Kernel, support: Points, scaler: Scaler | None) -> None:
        assert kernel.gamma is not None
        centred = centring(support, scaler)
        self.scaler = Scaler(centred.offset, centred.scale / math.sqrt(kernel.gamma))
        self._half_offset = np.minimum(np.abs(centred.offset / self.scaler.scale), _FAR) / 2
        self._growth = max(1.0, math.sqrt(support.size / support.shape[0]) / 8)  # Of the error of a long product.

    def place(self, points: Points) -> Placed:
        rows = self.scaler.apply(points)
        entries = rows if isinstance(rows, np.ndarray) else rows.data
        np.maximum(np.minimum(entries, _FAR, out=entries), -_FAR, out=entries)
        norms = squared_norms(rows)
        return Placed(rows, norms, self._growth * norms + row_dots(abs(rows), self._half_offset))


class RadialExpansion(Expansion):
    def __init__(self, kernel: Kernel, support: Points, coefficients: Floats, scaler: Scaler | None) -> None:
        super().__init__(support, coefficients)
        self.coordinates = RadialCoordinates(kernel, support, scaler)
        placed = self.coordinates.place(support)
        self.vectors, self.subtracts = Tiles(placed.as_vectors()), placed.cancels(coefficients)
        self.weights = self.vectors.padded(placed.weights(coefficients))
        self.support_errors = self.vectors.padded(placed.errors, -np.inf)  # No row is then near the padding.
        # The table of exponentials is faster for many small distances. The model decides, so a row always scores alike.
        uses_table = not NUMPY_IS_FASTER and len(coefficients) >= 256 and placed.norms.mean() < 8
        self._exp = negative_exp if uses_table else lambda x: np.exp(-x)

    def _sums(self, points: Points) -> tuple[Floats, Floats]:
        placed, totals = self.coordinates.place(points), np.zeros((points.shape[0], 3))
        for rows, tile, distances in self.vectors.products(placed.as_points()):
            if self.subtracts:
                doubt = 8 * dot_rounding(points.shape[1]) * (placed.errors[rows, None] + self.support_errors[tile])
                self._add_near_pairs(totals[rows], points[rows], tile, np.nonzero(distances - doubt < UNDERFLOW))
            else:
                totals[rows] += np.vecdot(self._exp(distances)[:, None], self.weights[:, tile])
        return placed.sums_and_bounds(totals)

    def _add_near_pairs(self, totals: Floats, points: Points, tile: slice, pairs: tuple[np.ndarray, ...]) -> None:
        unscaled = Scaler(np.zeros(points.shape[1]), self.coordinates.scaler.scale)
        width = 1 + self.support.size // len(self.coefficients)
        for part in blocks(len(pairs[0]), _PAIR_BLOCK // width):
            row, vector = pairs[0][part], tile.start + pairs[1][part]
            near, differences = points[row], unscaled.apply(points[row] - self.support[vector])
            distances = squared_norms(differences)
            terms = self.coefficients[vector] * np.exp(-distances)
            errors = 1 + 2 * distances + row_dots(abs(differences) * abs(near), 0.5 / unscaled.scale)
            np.add.at(totals[:, 0], row, terms)
            np.add.at(totals[:, 2], row, np.where(terms == 0, 0, ROUNDING * np.abs(terms) * errors))


class PolynomialExpansion(Expansion):
    """The sums of a polynomial kernel.

    The terms of the base γx·z + coef0 may cancel, so its error is bounded by the sizes of those terms, not by its
    value.
    """

    def __init__(self, kernel: Kernel, support: Points, coefficients: Floats, scaler: Scaler | None) -> None:
        super().__init__(support, coefficients)
        assert kernel.gamma is not None
        self.gamma, self.degree = kernel.gamma, kernel.degree
        self.base_rounding = dot_rounding(support.shape[1]) + (2 if scaler is None else 6) * UNIT
        self.scaler, self.shift = polynomial_coordinates(support, scaler)
        placed, sizes, own_base, own_size = self._place(support)
        self.vectors, self.sizes = Tiles(placed), Tiles(sizes)
        self.own_base, self.own_size = self.vectors.padded(np.stack([own_base, own_size]) + kernel.coef0)
        self.coefficients = self.vectors.padded(coefficients)

    def _place(self, points: Points) -> tuple[Points, Points, Floats, Floats]:
        """The scaled points, their sizes, and what each adds by itself to the base and to the size of its terms."""
        placed = points if self.scaler is None else self.scaler.apply(points)
        sizes = abs(placed)
        base, size = np.zeros((2, points.shape[0]))
        if self.scaler is not None:  # An input is rounded before its offset is taken away.
            size += row_dots(sizes, np.abs(self.scaler.offset / self.scaler.scale) * (UNIT / self.base_rounding))
        if self.shift is not None:  # (x − s)·(z − s) = x·z + (½s·s − x·s) + (½s·s − z·s)
            half_square = self.shift @ self.shift / 2
            base += half_square - row_dots(placed, self.shift)
            size += half_square + row_dots(sizes, np.abs(self.shift))
        return placed, sizes, self.gamma * base, self.gamma * size

    def _sums(self, points: Points) -> tuple[Floats, Floats]:
        placed, sizes, row_base, row_size = self._place(points)
        sums, bounds = np.zeros((2, points.shape[0]))
        products = zip(self.vectors.products(placed), self.sizes.products(sizes), strict=True)
        for (rows, tile, base), (_, _, size) in products:
            for total, of_row, of_vector in ((base, row_base, self.own_base), (size, row_size, self.own_size)):
                total *= self.gamma
                total += of_vector[tile]
                if self.scaler is not None:
                    total += of_row[rows, None]
            sums[rows] += row_dots(integer_power(base, self.degree), self.coefficients[tile])
            # The slope of the power, where the base may truly lie, times the size of the base's terms.
            reach = np.abs(base, out=base)
            reach += self.base_rounding * size
            for _ in range(self.degree - 1):
                size *= reach
            bounds[rows] += row_dots(size, np.abs(self.coefficients[tile]))
        return sums, (ROUNDING + self.degree * self.base_rounding) * bounds
