"""Conjugate gradients on the free rows, where they are too many for Newton's method to factor."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from softmargin.svm.arrays import Floats, Points, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.solvers.coordinate_descent.rows import Matrix
from softmargin.svm.solvers.smo.dual import Dual

_REDUCTION = 1e-5  # Of the gradient. Products in float32 allow little more before the residuals are made afresh.
_LEADING_COLUMNS = 48


def ascend(face: Dual, points: Points, norms: Floats, target: float, max_steps: int, budget: Budget) -> int:
    """Moves `face.beta`, given the face's points with the largest columns first. Returns the steps taken.

    The steps keep Σβ and ignore the bounds, until clipping would undo more than another step could gain.
    """
    matrix, rows, precondition = Matrix.of(points, np.float32, budget), np.arange(len(norms)), _inverse(points, norms)
    shares = precondition(np.ones(len(rows)))
    shares /= shares.sum()
    beta, direction, gradient = face.beta, np.zeros(len(rows)), face.residual.copy()
    target, last_size, steps = max(target, _REDUCTION * float(np.ptp(gradient))), np.inf, 0
    while steps < max_steps:
        gradient -= shares @ gradient
        ascent, overshoot = precondition(gradient), beta - np.clip(beta, face.lower, face.upper)
        size = float(gradient @ ascent)
        if not (np.ptp(gradient) > target and size > overshoot @ (overshoot * norms)):
            break
        direction = ascent + size / last_size * direction
        shift = matrix.dots(rows, matrix.combine(rows, direction))
        length = size / np.float64(direction @ shift)
        if not 0 < length < np.inf:
            break
        beta += length * direction
        gradient -= length * shift
        last_size, steps = size, steps + 1
    np.clip(beta, face.lower, face.upper, out=beta)
    return steps


def _inverse(points: Points, norms: Floats) -> Callable[[Floats], Floats]:
    """Of the kernel matrix of the leading columns plus the diagonal of the rest, by Woodbury's identity.

    In text, a few common words make the largest eigenvalues. This nearly halves the steps.
    """
    leading = np.ascontiguousarray(to_dense(points[:, :_LEADING_COLUMNS]))
    rest = np.maximum(norms - np.vecdot(leading, leading), 0.01 * (norms + norms.mean()))
    divided = leading / rest[:, None]
    factor = cho_factor(np.eye(leading.shape[1]) + leading.T @ divided, check_finite=False)
    return lambda vector: vector / rest - divided @ cho_solve(factor, vector @ divided, check_finite=False)
