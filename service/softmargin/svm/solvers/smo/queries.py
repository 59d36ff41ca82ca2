"""Scores of the same rows under one solution after another, as cross-validation needs them."""

import numpy as np
from scipy.sparse import vstack

from softmargin.svm.arrays import Floats, Points, is_sparse, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.solvers.smo.features import Features
from softmargin.svm.solvers.smo.kernel_matrix import kernel_matrix


class Queries:
    def __init__(self, queries: Points, points: Points, kernel: Kernel, shift: Floats | None = None) -> None:
        both = vstack([points, queries], "csr") if is_sparse(points) else np.vstack([points, to_dense(queries)])
        self._features, self._rows = Features.of(both, kernel, shift), np.arange(points.shape[0], both.shape[0])

    def sums(self, beta: Floats, budget: Budget) -> Floats:
        """Σ βᵢK(xᵢ, query) for each query, in float64 and with no bound on the rounding."""
        support = np.flatnonzero(beta)
        return kernel_matrix(self._features, budget, np.float64).product_onto(self._rows)(support, beta[support])
