"""Preconditioned conjugate gradients on the free rows, where they are too many for Newton's method to factor."""

from collections.abc import Callable

import numpy as np

from softmargin.svm.arrays import Floats
from softmargin.svm.solvers.dual import Dual


def conjugate_gradients(
    face: Dual,
    product: Callable[[Floats], Floats],
    precondition: Callable[[Floats], Floats],
    diagonal: Floats,
    target: float,
    max_steps: float,
) -> tuple[Floats, int]:
    """A change of `face.beta` that brings the residuals within `target` of each other, and the steps taken.

    `product` multiplies by the face's kernel matrix, which has this `diagonal`. The steps keep Σβ and ignore the
    bounds, until clipping would undo more than another step could gain.
    """
    shares = precondition(np.ones(len(face.rows)))
    shares /= shares.sum()
    change, direction = np.zeros((2, len(face.rows)))
    gradient, last_size, steps = face.residual.copy(), np.inf, 0
    while steps < max_steps:
        gradient -= shares @ gradient
        ascent, beta = precondition(gradient), face.beta + change
        size, overshoot = float(gradient @ ascent), beta - np.clip(beta, face.lower, face.upper)
        if not (np.ptp(gradient) > target and size > overshoot @ (overshoot * diagonal)):
            break
        direction = ascent + size / last_size * direction
        shift = product(direction)
        length = size / np.float64(direction @ shift)
        if not 0 < length < np.inf:
            break
        change += length * direction
        gradient -= length * shift
        last_size, steps = size, steps + 1
    return change, steps
