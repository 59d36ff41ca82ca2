"""The algebra of a basis in float64, on explicit features.

w comes from a QR factorisation of the basis rows and never from Σβᵢxᵢ alone, which cancels when C is large or the
columns differ in scale.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dtrtrs

from softmargin.svm.arrays import Floats, Indices, Points, combine, row_blocks, to_dense
from softmargin.svm.model.rounding import ROUNDING, UNIT
from softmargin.svm.solvers.interior_point.factors import graded_qr

_NOISE = 2.0**-43  # A residual below this share of its terms is rounding, as a basis amplifies it.
_DEPENDENT = 1e-11  # A row this close to the affine hull of the basis, column by column, is taken to lie in it.


class _Factors(NamedTuple):
    """The edges xᵢ − x₀ from the first row of the basis to the others, and edges[order]ᵀ = span·triangle."""

    basis: list[int]
    anchor: Floats
    edges: Floats
    order: Indices
    span: Floats
    complement: Floats
    triangle: Floats

    def divide(self, vector: Floats, transposed: bool = False) -> Floats:
        quotient: Floats = dtrtrs(self.triangle, vector, trans=int(transposed))[0] if len(vector) else vector
        return quotient

    def shortest_plane(self, values: Floats) -> Floats:
        """The least w with edges·w = values."""
        return self.span @ self.divide(values[self.order], transposed=True)

    def weights(self, vector: Floats) -> Floats:
        """The combination of the edges that is nearest to the vector."""
        weights = np.empty(len(self.order))
        weights[self.order] = self.divide(vector @ self.span)
        return weights


class FloatAlgebra:
    def __init__(self, points: Points, targets: Floats) -> None:
        self.points, self.targets = points, targets
        sizes = [to_dense(abs(block).max(axis=0)).ravel() for _, block in row_blocks(points)]
        self.column_sizes: Floats = np.max(sizes, axis=0)
        self.w = np.zeros(points.shape[1])  # As of the last Newton step.
        self._factors: _Factors | None = None

    def independent_rows(self, rows: Indices, preference: Floats) -> list[int]:
        """A basis among the rows, which come in falling order of their preference (1 to 0)."""
        points = to_dense(self.points[rows])
        edges = points[1:] - points[0]
        if not edges.any():
            return [int(rows[0])]
        edges /= np.where(edges.any(axis=0), np.abs(edges).max(axis=0), 1)
        triangle, order = qr(edges.T * np.maximum(preference[1:], 1e-3), mode="r", pivoting=True, check_finite=False)
        lengths = np.abs(triangle.diagonal())
        rank = np.count_nonzero(lengths > _DEPENDENT * lengths[0])
        return [int(rows[0]), *rows[1 + order[:rank]].tolist()]

    def newton_step(self, basis: list[int], beta: Floats) -> Floats:
        factors = self._factorise(basis)
        imbalance = beta.sum()
        combined, size = combine(self.points, beta)
        combined -= imbalance * factors.anchor
        free_part = combined @ factors.complement
        free_part[np.abs(free_part) <= ROUNDING / 2 * (size @ np.abs(factors.complement))] = 0
        self.w = factors.complement @ free_part
        rises = self.targets[basis[1:]] - self.targets[basis[0]]
        for _ in range(3):
            self.w += factors.shortest_plane(rises - factors.edges @ self.w)
        step = self._combination(factors, self.w - combined)
        step = np.append(-imbalance - step.sum(), step)
        if len(basis) == 1 and abs(imbalance) <= 4 * UNIT * np.abs(beta).sum():
            step[0] = 0
        return step

    def residuals(self, basis: list[int], beta: Floats) -> Floats:
        anchor, terms = self._factorise(basis).anchor, np.abs(self.w)
        # Measured from the first row of the basis, so that a tiny w is not lost beside b = ±1.
        residuals: Floats = (self.targets - self.targets[basis[0]]) - (self.points @ self.w - anchor @ self.w)
        small = np.flatnonzero(np.abs(residuals) <= 2 * _NOISE * (self.column_sizes @ terms))
        for rows in np.array_split(small, 1 + len(small) * len(terms) // (1 << 20)):
            noise = _NOISE * (abs(self.points[rows]) @ terms + np.abs(anchor) @ terms)
            residuals[rows[np.abs(residuals[rows]) <= noise]] = 0
        residuals[basis] = 0
        return residuals

    def dependence(self, basis: list[int], row: int) -> Floats | None:
        factors = self._factorise(basis)
        edge = to_dense(self.points[[row]])[0] - factors.anchor
        weights = self._combination(factors, edge)
        sizes = np.abs(factors.edges).max(axis=0, initial=0) * (1 + np.abs(weights).max(initial=0)) + np.abs(edge)
        off_hull = np.abs(edge - weights @ factors.edges) > _DEPENDENT * sizes
        if factors.complement.size and off_hull.any():
            return None
        weights = np.append(1 - weights.sum(), weights)
        weights[np.abs(weights) <= _NOISE * np.abs(weights).max()] = 0
        return weights

    def margin_correction(self, basis: list[int], residuals: Floats) -> Floats:
        """The change of β on the basis that adds these residuals to its scores, up to a change of b."""
        factors = self._factorise(basis)
        step = factors.weights(factors.shortest_plane(residuals[1:] - residuals[0]))
        return np.append(-step.sum(), step)

    @staticmethod
    def _combination(factors: _Factors, vector: Floats) -> Floats:
        weights = factors.weights(vector)
        return weights + factors.weights(vector - weights @ factors.edges)

    def _factorise(self, basis: list[int]) -> _Factors:
        if self._factors is None or self._factors.basis != basis:
            points = to_dense(self.points[basis])
            edges = points[1:] - points[0]
            q, triangle, order = graded_qr(edges.T, "full")
            rank = len(edges)
            triangle = np.asfortranarray(triangle[:rank])
            self._factors = _Factors(list(basis), points[0], edges, order, q[:, :rank], q[:, rank:], triangle)
        return self._factors
