"""Sequential minimal optimisation on one block, with the second-order choice of pairs of Fan, Chen and Lin (2005)."""

from typing import Any

import numpy as np

from softmargin.svm.native.compiling import compiled, inlined
from softmargin.svm.native.simd import Reals, filled, if_greater, lane_count, largest, load, maximum, store
from softmargin.svm.solvers.dual import Dual

_FLATTEST = 1e-30  # Stands for a curvature of zero.


def optimise_pairs(block: Dual, gram: Reals, reduction: float, max_steps: int) -> int:
    """Move `block.beta` until its violation has shrunk by the factor `reduction`, and return the number of steps."""
    least, most = block.intercept_bounds()
    if not least > most:
        return 0
    # Residuals are taken from the middle of their range and in units of it, so float32 serves at any accuracy.
    size, unit = len(block.beta), least - most
    residual, scratch = np.zeros(gram.shape[1], gram.dtype), np.empty((4, gram.shape[1]), gram.dtype)
    residual[:size] = np.clip((block.residual - (least + most) / 2) / unit, -1e15, 1e15)
    rounding = float(np.finfo(gram.dtype).eps)
    return _steps(gram, block.beta, block.lower, block.upper, residual, scratch, unit, reduction, rounding, max_steps)


@inlined
def _place_of_largest(values: Any, places: Any) -> int:
    return int(largest(if_greater(largest(values), values, -1.0, places)))


@compiled(
    "int64(real[:, ::1], float64[::1], float64[::1], float64[::1], real[::1], real[:, ::1],"
    " float64, float64, float64, int64)"
)
def _steps(
    gram: Any, beta: Any, lower: Any, upper: Any, residual: Any, scratch: Any, unit: float, reduction: float,
    rounding: float, max_steps: int,
) -> int:  # fmt: skip
    size, width = gram.shape
    cannot_rise, cannot_fall, diagonal, places = scratch[0], scratch[1], scratch[2], scratch[3]
    for k in range(width):  # The two masks hold ∞ where they apply, which takes a row out of a maximum.
        cannot_rise[k] = 0.0 if k < size and beta[k] < upper[k] else np.inf
        cannot_fall[k] = 0.0 if k < size and beta[k] > lower[k] else np.inf
        diagonal[k] = gram[k, k] if k < size else 0.0
        places[k] = k

    i, j, move = 0, 0, 0.0
    for step in range(max_steps):
        # Apply the last move, and let i be the row that most wants to rise.
        best, place = filled(gram, -np.inf), filled(gram, 0.0)
        for k in range(0, width, lane_count(gram)):
            updated = load(residual, k) - (load(gram, i * width + k) - load(gram, j * width + k)) * move
            store(residual, k, updated)
            rising = updated - load(cannot_rise, k)
            place = if_greater(rising, best, load(places, k), place)
            best = maximum(rising, best)
        i, top = _place_of_largest(best, place), largest(best)

        # Let j be the row whose fall, against that rise, gains the most.
        flattest = rounding * diagonal[i] + _FLATTEST
        best, place, widest = filled(gram, 0.0), filled(gram, 0.0), filled(gram, 0.0)
        for k in range(0, width, lane_count(gram)):
            slope = maximum(top - load(residual, k) - load(cannot_fall, k), 0.0)
            curvature = maximum(load(diagonal, k) + diagonal[i] - load(gram, i * width + k) * 2.0, flattest)
            gain = slope * slope / curvature
            place = if_greater(gain, best, load(places, k), place)
            best, widest = maximum(gain, best), maximum(slope, widest)
        if not (largest(widest) > reduction and largest(best) > 0):
            return step
        j = _place_of_largest(best, place)

        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        change = min(
            unit * (top - residual[j]) / max(diagonal[i] + diagonal[j] - 2.0 * gram[i, j], flattest), room_i, room_j
        )
        beta[i] = upper[i] if change == room_i else min(beta[i] + change, upper[i])
        beta[j] = lower[j] if change == room_j else max(beta[j] - change, lower[j])
        for k in (i, j):
            cannot_rise[k] = 0.0 if beta[k] < upper[k] else np.inf
            cannot_fall[k] = 0.0 if beta[k] > lower[k] else np.inf
        move = change / unit
    return max_steps
