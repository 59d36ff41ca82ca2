"""Preconditioned conjugate gradients on the free rows, where they are too many for Newton's method to factor."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf

from softmargin.svm.arrays import Booleans, Floats, Indices, Points, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.native.compiling import compiled, unsigned
from softmargin.svm.native.gram import sparse_gram
from softmargin.svm.prepare.loops import SPANS, Spans
from softmargin.svm.solvers.coordinate_descent.loops import add_row, row_dot
from softmargin.svm.solvers.coordinate_descent.rows import Matrix
from softmargin.svm.solvers.dual import Dual
from softmargin.svm.solvers.newton.cholesky import solve

_REDUCTION = 1e-6  # Of the gradient. Products in float32 allow little more before the residuals are made afresh.
# A leading column saves steps, and costs little where rows are short. So their number goes inversely with that length.
_LEADING_COLUMNS, _LEADING_ENTRIES = (48, 256), 18_000
_SHORTENINGS = 1 / 4 ** np.arange(5)
_VECTOR = "float64[::1]"
_PRECONDITIONER = f"{SPANS.replace('real', 'float32')}, float64[:, ::1], {_VECTOR}, {_VECTOR}"


class Face:
    """A packed copy of the rows that are free or nearly so. `points` has their largest columns first.

    In text, a few common words make the largest eigenvalues. So the preconditioner M is the kernel matrix of the
    leading columns plus the diagonal of the rest, inverted by Woodbury's identity. It saves half the steps or more.
    M times the direction follows from the gradients, so a product with the kernel matrix reads only the other columns.
    """

    def __init__(self, rows: Indices, points: Points, norms: Floats, ridge: Floats, budget: Budget) -> None:
        n_leading = int(np.clip(_LEADING_ENTRIES * len(rows) / max(1, points.size), *_LEADING_COLUMNS))
        order = Matrix.of(others := points[:, n_leading:], np.float64, budget).by_length()
        self.rows, self._ridge, self._norms = rows[order], ridge[order], (norms + ridge)[order]
        self._others = Matrix.of(others[order], np.float32, budget)
        self._leading = to_sparse(points[:, :n_leading])[order]
        self._leading.data[:] = self._leading.data.astype(np.float32)  # So that M is that of the columns below.
        self._columns = Spans.of(self._leading.T.tocsr(), np.float32)  # A few long rows are the fastest to read.
        rest = self._norms - np.bincount(self._columns.columns, self._columns.values**2, len(rows))
        self._diagonal = np.maximum(rest, 0.01 * (self._norms + self._norms.mean()))
        self._weights = np.zeros(len(rows))  # The inverse of the diagonal, and 0 for a row that is held at its bound.
        self._gram = np.eye(self._leading.shape[1])

    def ascend(self, face: Dual, movable: Booleans, target: float, max_steps: int) -> int:
        """Moves `face.beta` on the movable rows, and returns the steps taken."""
        residuals = face.residual[movable]
        target = max(target, _REDUCTION * float(np.ptp(residuals)))
        change, steps = self._conjugate_gradients(face, movable, target, max_steps)
        # Among nearly dependent rows a step can go so far past the bounds that clipping it lowers the dual.
        slopes = face.residual - residuals.mean()
        for share in _SHORTENINGS:
            whole = face.beta + share * change
            moved = np.clip(whole, face.lower, face.upper)
            if np.array_equal(moved, whole) or (step := moved - face.beta) @ slopes > self._curvature(step) / 2:
                face.beta[:] = moved
                break
        return steps

    def _curvature(self, step: Floats) -> float:
        w = np.append(step @ self._leading, self._others.combine(np.arange(len(step)), step))
        return float(w @ w + step @ (self._ridge * step))

    def _preconditioner(self, movable: Booleans) -> Callable[[Floats, Floats], None]:
        """The function that writes M⁻¹ times a vector, for these rows. Only rows that come or go cost anything."""
        weights = movable / self._diagonal
        changed = np.flatnonzero(weights != self._weights)
        self._gram += sparse_gram(self._leading[changed], (weights - self._weights)[changed])
        self._weights, upper = weights, dpotrf(self._gram.T, lower=True)[0].T
        return partial(_precondition, *self._columns, upper, weights, np.empty(len(upper)))

    def _conjugate_gradients(self, face: Dual, movable: Booleans, target: float, max_steps: int) -> tuple[Floats, int]:
        """A change of `face.beta` that brings the residuals within `target` of each other, and the steps taken.

        The steps keep Σβ and ignore the bounds, until clipping would undo more than another step could gain.
        """
        precondition, places = self._preconditioner(movable), np.arange(len(movable))
        shares, ascent, change, direction, bent = np.zeros((5, len(movable)))  # The last is M times the direction.
        precondition(movable.astype(float), shares)
        shares /= shares.sum()
        gradient, own = face.residual * movable, self._ridge - self._diagonal
        room, size = (face.lower - face.beta, face.upper - face.beta), np.inf
        for steps in range(max_steps):
            _level(gradient, shares, movable)
            precondition(gradient, ascent)
            size, overshoot = _turn(gradient, ascent, direction, bent, change, *room, self._norms, size)
            if not (size > overshoot and gradient.max() - gradient.min() > target):
                return change, steps
            shift = self._others.dots(places, self._others.combine(places, direction))
            if not _advance(shift, bent, own, direction, movable, size, change, gradient):
                return change, steps
        return change, max_steps


@compiled(f"void({_VECTOR}, {_VECTOR}, boolean[::1])", reorder_sums=True)
def _level(gradient: Any, shares: Any, movable: Any) -> None:
    """Takes from the gradient the constant with which its preconditioned form sums to 0."""
    mean = 0.0
    for i in range(len(gradient)):
        mean += shares[i] * gradient[i]
    for i in range(len(gradient)):
        gradient[i] -= mean * movable[i]


@compiled(f"void({_PRECONDITIONER}, {_VECTOR}, {_VECTOR})", reorder_sums=True)
def _precondition(
    values: Any, rows: Any, starts: Any, ends: Any, upper: Any, weights: Any, w: Any, vector: Any, solved: Any
) -> None:
    """solved = M⁻¹·vector. The spans are the leading columns, and `upper` the factor of Woodbury's identity."""
    for i in range(len(vector)):
        solved[i] = vector[i] * weights[i]
    for column in range(len(w)):
        w[column] = row_dot(values, rows, starts, ends, column, solved)
    for i in range(unsigned(len(w))):
        known = w[i] = w[i] / upper[i, i]
        for k in range(unsigned(i + 1), unsigned(len(w))):
            w[k] -= known * upper[i, k]
    solve(upper, len(w), w)
    for i in range(len(vector)):
        solved[i] = vector[i]
    for column in range(len(w)):
        add_row(values, rows, starts, ends, column, -w[column], solved)
    for i in range(len(vector)):
        solved[i] *= weights[i]


@compiled(f"UniTuple(float64, 2)({f'{_VECTOR}, ' * 8} float64)", reorder_sums=True)
def _turn(
    gradient: Any, ascent: Any, direction: Any, bent: Any, change: Any, lowest: Any, highest: Any, norms: Any,
    last_size: float,
) -> tuple[float, float]:  # fmt: skip
    """Makes the next direction. Returns the size of the gradient, and that of the change's part past the bounds."""
    size = overshoot = 0.0
    for i in range(len(gradient)):
        size += gradient[i] * ascent[i]
        overshoot += (change[i] - min(max(change[i], lowest[i]), highest[i])) ** 2 * norms[i]
    for i in range(len(gradient)):
        direction[i] = ascent[i] + size / last_size * direction[i]
        bent[i] = gradient[i] + size / last_size * bent[i]
    return size, overshoot


@compiled(f"boolean({f'{_VECTOR}, ' * 4} boolean[::1], float64, {_VECTOR}, {_VECTOR})", reorder_sums=True)
def _advance(
    shift: Any, bent: Any, own: Any, direction: Any, movable: Any, size: float, change: Any, gradient: Any
) -> bool:
    """Goes to the best point along the direction, if there is one. `shift` is its product with the other columns."""
    curvature = 0.0
    for i in range(len(shift)):
        shift[i] = (shift[i] + bent[i] + own[i] * direction[i]) * movable[i]
        curvature += direction[i] * shift[i]
    length = size / curvature
    if not 0 < length < np.inf:
        return False
    for i in range(len(shift)):
        change[i] += length * direction[i]
        gradient[i] -= length * shift[i]
    return True
