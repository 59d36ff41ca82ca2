"""The sums Σ cᵢK(xᵢ, x) of a kernel model and their rounding bounds, in tiles that stay in the cache."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from softmargin.svm.arrays import Floats, Points, blocks, is_sparse, squared_norms, to_dense, to_sparse
from softmargin.svm.kernels import Kernel, integer_power
from softmargin.svm.rounding import ROUNDING, UNIT, dot_rounding
from softmargin.svm.scaling import Scaler, centring, polynomial_coordinates

_TILE = 1 << 15  # Kernel values in a tile: 256 KiB.
_SPARSE_TILE = 1 << 18  # A sparse product costs more to start.
_DENSE_BLOCK = 1 << 21  # The most entries of the rows that are copied at once.
_UNDERFLOW = -1076.0  # 2 to the power of anything less is 0.
LOG2_E = math.log2(math.e)
_FAR = 1e100  # A coordinate is cut off here, where every kernel value is 0 already, so that its square is finite.


class Expansion(ABC):
    """What can be worked out once for a model."""

    block_rows = 128  # Rows in a dense tile.

    def __init__(self, support: Points, coefficients: Floats) -> None:
        self.support = support
        self.coefficients = coefficients
        self.sparse = is_sparse(support)

    def __call__(self, points: Points) -> tuple[Floats, Floats]:
        """The sum for each row, and a bound on its rounding."""
        n_rows, n_features = points.shape
        step = 1024 if self.sparse else self.block_rows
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
        return to_sparse(points) if self.sparse else to_dense(points)

    def _tiles(self, n_rows: int) -> Iterator[slice]:
        return blocks(len(self.coefficients), (_SPARSE_TILE if self.sparse else _TILE) // max(1, n_rows))


def _products(rows: Points, support: Points, tile: slice) -> Floats:
    """x·xᵢ for each row and each support vector of the tile."""
    if isinstance(support, np.ndarray):
        products: Floats = rows @ support[tile].T
        return products
    # SciPy copies a slice, and converts the right-hand factor, so the support vectors stand whole and on the left.
    whole = tile.start == 0 and tile.stop >= support.shape[0]
    return to_dense((support if whole else support[tile]) @ rows.T).T


def augment(points: Floats, first: Floats | float, second: Floats | float) -> Floats:
    """The points with two more columns."""
    wider = np.empty((points.shape[0], points.shape[1] + 2))
    wider[:, :-2], wider[:, -2], wider[:, -1] = points, first, second
    return wider


class RadialExpansion(Expansion):
    """The exponent −γ‖x − z‖² is one product, of [x, −γ‖x‖², 1] and [2γz, 1, −γ‖z‖²], in centred coordinates.

    It is taken to base 2, whose exponential is the faster.
    """

    def __init__(self, kernel: Kernel, support: Points, coefficients: Floats, scaler: Scaler | None) -> None:
        super().__init__(support, coefficients)
        assert kernel.gamma is not None
        centred = centring(support, scaler)
        self.coordinates = Scaler(centred.offset, centred.scale / math.sqrt(kernel.gamma))
        self.half_offset = np.minimum(np.abs(centred.offset / self.coordinates.scale), _FAR) / 2
        placed, norms, self.support_error = self._place(support)
        self.vectors, self.norms = 2 * LOG2_E * placed, LOG2_E * norms
        if not self.sparse:
            self.vectors = augment(self.vectors, LOG2_E, -self.norms)
        sizes = np.abs(coefficients)
        self.weights = np.column_stack([coefficients, ROUNDING * sizes, ROUNDING * sizes * (1 + self.support_error)])
        # Far from the centre the product cancels, and the distances that matter are taken again by subtraction.
        self.subtracts = bool(np.any((norms > 64) & (norms * np.maximum(1, sizes) > 2.0**20)))

    def _place(self, points: Points) -> tuple[Points, Floats, Floats]:
        """The points in units where γ = 1, their squared norms, and each one's share of the exponent's error."""
        placed = self.coordinates.apply(points)
        entries = placed if isinstance(placed, np.ndarray) else placed.data
        np.maximum(np.minimum(entries, _FAR, out=entries), -_FAR, out=entries)
        norms = squared_norms(placed)
        return placed, norms, norms + abs(placed) @ self.half_offset

    def _sums(self, points: Points) -> tuple[Floats, Floats]:
        placed, norms, row_error = self._place(points)
        if self.subtracts:
            totals = np.zeros((len(norms), 3))
            for tile, exponents in self._exponents(placed, norms):
                doubt = 8 * dot_rounding(points.shape[1]) * (row_error[:, None] + self.support_error[tile])
                self._add_near_pairs(totals, points, tile, np.nonzero(exponents + doubt > _UNDERFLOW))
        else:
            totals = self._totals(placed, norms)
        return totals[:, 0], totals[:, 1] * row_error + totals[:, 2]

    def _totals(self, placed: Points, norms: Floats) -> Floats:
        """Each row's kernel values times the three columns of weights."""
        totals = np.zeros((len(norms), 3))
        for tile, exponents in self._exponents(placed, norms):
            totals += np.exp2(exponents, out=exponents) @ self.weights[tile]
        return totals

    def _exponents(self, placed: Points, norms: Floats) -> Iterator[tuple[slice, Floats]]:
        rows = placed if self.sparse else augment(placed, -norms, 1.0)
        for tile in self._tiles(len(norms)):
            exponents = _products(rows, self.vectors, tile)
            if self.sparse:  # Two full columns would make a sparse product many times slower.
                exponents -= self.norms[tile]
                exponents -= LOG2_E * norms[:, None]
            yield tile, exponents

    def _add_near_pairs(self, totals: Floats, points: Points, tile: slice, pairs: tuple[np.ndarray, ...]) -> None:
        unscaled = Scaler(np.zeros(points.shape[1]), self.coordinates.scale)
        width = 1 + self.support.size // len(self.coefficients)
        for part in blocks(len(pairs[0]), _SPARSE_TILE // width):
            row, vector = pairs[0][part], tile.start + pairs[1][part]
            near, differences = points[row], unscaled.apply(points[row] - self.support[vector])
            distances = squared_norms(differences)
            terms = self.coefficients[vector] * np.exp(-distances)
            errors = 1 + 2 * distances + (abs(differences) * abs(near)) @ (0.5 / unscaled.scale)
            totals[:, 0] += np.bincount(row, terms, len(totals))
            totals[:, 2] += np.bincount(row, np.where(terms == 0, 0, ROUNDING * np.abs(terms) * errors), len(totals))


class PolynomialExpansion(Expansion):
    """The base γx·z + coef0 may cancel, so its error is taken from the sizes of its terms, not from its value."""

    def __init__(self, kernel: Kernel, support: Points, coefficients: Floats, scaler: Scaler | None) -> None:
        super().__init__(support, coefficients)
        assert kernel.gamma is not None
        self.gamma, self.degree, self.coef0 = kernel.gamma, kernel.degree, kernel.coef0
        self.scaler, self.shift = polynomial_coordinates(support, scaler)
        self.placed = support if self.scaler is None else self.scaler.apply(support)
        self.sizes = abs(self.placed)
        self.base_rounding = dot_rounding(support.shape[1]) + (2 if scaler is None else 6) * UNIT

    def _sums(self, points: Points) -> tuple[Floats, Floats]:
        placed = points if self.scaler is None else self.scaler.apply(points)
        sizes = abs(placed)
        sums, bounds = np.zeros((2, points.shape[0]))
        for tile in self._tiles(len(sums)):
            base, size = _products(placed, self.placed, tile), _products(sizes, self.sizes, tile)
            if self.scaler is not None:
                # An input is rounded before its offset is taken away.
                offset = np.abs(self.scaler.offset / self.scaler.scale) * (UNIT / self.base_rounding)
                size += (sizes @ offset)[:, None] + self.sizes[tile] @ offset
            if self.shift is not None:
                shift, magnitude = self.shift, np.abs(self.shift)
                base += shift @ shift - (placed @ shift)[:, None] - self.placed[tile] @ shift
                size += shift @ shift + (sizes @ magnitude)[:, None] + self.sizes[tile] @ magnitude
            base, size = self.gamma * base + self.coef0, self.gamma * size + self.coef0
            sums += integer_power(base, self.degree) @ self.coefficients[tile]
            slope = integer_power(np.abs(base) + self.base_rounding * size, self.degree - 1)
            bounds += (slope * size) @ np.abs(self.coefficients[tile])
        return sums, (ROUNDING + self.degree * self.base_rounding) * bounds
