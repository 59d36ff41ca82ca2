"""A Cholesky factor that rows can join and leave at a cost of size² each.

It is the upper triangle R with RᵀR = K[members, members] + shift·11ᵀ + ridge·(its own diagonal). The shift changes
nothing on Σβ = 0, and keeps the matrix regular wherever the constrained problem is. The ridge is just above rounding:
along a direction of no curvature it gives a very long step, which a bound then cuts short.
"""

import math
from typing import Any

import numpy as np
from scipy.linalg.blas import dtrsm
from scipy.linalg.lapack import dpstrf

from softmargin.svm.arrays import Floats, Indices
from softmargin.svm.budget import Budget
from softmargin.svm.native.compiling import inlined, unsigned

_STRIP = 128  # Rows factored between two ticks.
_DEPENDENT = 1e-10  # A row with less of its diagonal left than this is a combination of the members.


def factorise(gram: Floats, candidates: Indices, shift: float, ridge: float, budget: Budget) -> tuple[Floats, Indices]:
    """R, with room to grow, and its members: the candidates that are independent.

    A smooth kernel has a low rank however many rows are free, and so a small factor. Only the members' upper
    triangle is set, so that the room to grow takes no memory until it is used.
    """
    upper, size = np.empty((len(gram), len(gram))), len(candidates)
    kept = np.empty(0, np.intp)
    for start in range(0, size, _STRIP):
        rows, rank = candidates[start : start + _STRIP], len(kept)
        strip = gram[rows].take(candidates[start:], axis=1) + shift
        roots = np.sqrt(strip.diagonal())
        np.fill_diagonal(strip, strip.diagonal() * (1 + ridge))
        strip -= upper[:rank, start : start + len(rows)].T @ upper[:rank, start:size]
        corner = strip[:, : len(rows)] / np.outer(roots, roots)
        if corner.diagonal().max() > _DEPENDENT:  # LAPACK takes its first pivot whatever the tolerance.
            corner, order, count, _ = dpstrf(corner, tol=_DEPENDENT)
            order = order[:count] - 1
            upper[rank : rank + count, start:size] = dtrsm(
                1, corner[:count, :count] * roots[order], strip[order].T, 1
            ).T
            kept = np.append(kept, start + order)
        budget.tick()
    for start in range(0, len(kept), _STRIP):
        upper[start : start + _STRIP, : len(kept)] = upper[start : start + _STRIP].take(kept, axis=1)
    return upper, candidates[kept]


@inlined
def solve_transposed(upper: Any, size: int, first: Any, second: Any) -> None:
    """Apply R⁻ᵀ in place, to two vectors in one pass over R."""
    for i in range(unsigned(size)):
        x, y = first[i] / upper[i, i], second[i] / upper[i, i]
        first[i], second[i] = x, y
        for k in range(unsigned(i + 1), unsigned(size)):
            first[k] -= x * upper[i, k]
            second[k] -= y * upper[i, k]


@inlined
def solve(upper: Any, size: int, vector: Any) -> None:
    """Apply R⁻¹ in place."""
    for i in range(size - 1, -1, -1):
        known = 0.0
        for k in range(unsigned(i + 1), unsigned(size)):
            known += upper[unsigned(i), k] * vector[k]
        vector[i] = (vector[i] - known) / upper[i, i]


@inlined
def append_column(upper: Any, size: int, solved: Any, diagonal: float, ridge: float) -> None:
    """`solved` is R⁻ᵀ times the new member's column."""
    left = diagonal
    for i in range(size):
        upper[i, size] = solved[i]
        left -= solved[i] ** 2
    upper[size, size] = math.sqrt(max(left, 0.0) + ridge * diagonal)


@inlined
def remove_column(upper: Any, size: int, place: int) -> None:
    """Close the gap, then restore the triangle with Givens rotations."""
    for i in range(size):
        for k in range(unsigned(max(place, i - 1)), unsigned(size - 1)):
            upper[i, k] = upper[i, k + unsigned(1)]
    for i in range(place, size - 1):
        above, below = upper[i], upper[i + 1]
        length = math.hypot(above[i], below[i])
        cosine, sine = above[i] / length, below[i] / length
        for k in range(unsigned(i), unsigned(size - 1)):
            above[k], below[k] = cosine * above[k] + sine * below[k], cosine * below[k] - sine * above[k]
