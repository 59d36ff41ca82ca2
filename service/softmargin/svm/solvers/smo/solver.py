"""Builds the kernel matrices of a problem, runs the rounds on them, and returns the solution."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from softmargin.svm.arrays import Floats, Points
from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.model.scaling import Scaler
from softmargin.svm.native.simd import Precision
from softmargin.svm.solvers.base import FULL_ACCURACY
from softmargin.svm.solvers.dual import Dual
from softmargin.svm.solvers.smo.features import Features
from softmargin.svm.solvers.smo.kernel_matrix import AmendedMatrix, KernelMatrix, kernel_matrix
from softmargin.svm.solvers.smo.rounds import Rounds
from softmargin.svm.solvers.smo.row_cache import CachedMatrix, cache_bytes

_WORTH_STORING = 12  # Products for one kernel value. Cheaper values are made again as fast as they are read.
_LARGEST_ROUGH_RIDGE = 1e6


class DualSolution(NamedTuple):
    alpha: Floats
    b: float
    iterations: int
    violation: float  # As the solver last saw it.


def solve(
    points: Points,
    labels: Floats,
    costs: Floats,
    kernel: Kernel,
    budget: Budget,
    *,
    tolerance: float = FULL_ACCURACY,
    start: Floats | None = None,
    coordinates: Scaler | None = None,
    shift: Floats | None = None,
    ridge: Floats | None = None,
) -> DualSolution:
    """Maximise the dual until no pair of rows violates the KKT conditions by more than `tolerance` margins.

    Costs are positive, and infinite for a hard margin. `start` is a guess at α, and need not be feasible. The kernel
    sees each point in the `coordinates`, less a `shift` that would make sparse ones dense. Where rounding or an
    unbounded dual stops progress, the result is the point reached: only a certificate can judge it. The solver runs its
    own threads, so BLAS should be held to one.

    `ridge` is added to the diagonal of K. The last row may be an anchor, which `start` and the result leave out.
    """
    with np.errstate(all="ignore"):
        features = Features.of(points, kernel, budget, coordinates, shift)
        kept = cache_bytes(features, budget.kernel_memory)
        budget = replace(budget, kernel_memory=budget.kernel_memory - kept)

        n_rows = int(np.count_nonzero(labels))
        n_images = len(labels) if kernel.type == "linear" else n_rows
        ridge = np.zeros(len(labels)) if ridge is None else ridge

        def amended(matrix: KernelMatrix) -> KernelMatrix:
            return AmendedMatrix(matrix, ridge, n_images) if ridge.any() or n_images < len(labels) else matrix

        def rounds_in(precision: Precision, alpha: Floats | None) -> Rounds:
            rough = amended(
                CachedMatrix(features, budget, precision, kept) if kept else kernel_matrix(features, budget, precision)
            )
            exact = rough if precision is np.float64 else amended(kernel_matrix(features, budget, np.float64))
            rounds = Rounds(exact, rough, Dual.at_zero(labels.astype(float), costs), tolerance)
            if alpha is not None:
                rounds.start_from(alpha)
            return rounds

        suits_float32 = features.suits_float32() and ridge.max() < _LARGEST_ROUGH_RIDGE
        rounds, steps = rounds_in(np.float32 if suits_float32 else np.float64, start), 0
        if features.products_per_value < _WORTH_STORING or rounds.rough is rounds.exact:
            rounds.run()
        elif not rounds.run_on_margin():
            if kept == 8 * len(labels) ** 2:  # A hard problem needs its exact values often, and they all fit.
                alpha, steps = np.abs(rounds.dual.beta[:n_rows]), rounds.iterations
                del rounds
                rounds = rounds_in(np.float64, alpha)
            else:
                rounds.refresh_near_rows()
            rounds.run()
        b, violation, _ = rounds.dual.survey()
        return DualSolution(np.abs(rounds.dual.beta[:n_rows]), b, steps + rounds.iterations, violation)
