"""The weighted Gram matrix of sparse columns, which SciPy's product makes many times more slowly."""

from typing import Any

import numpy as np

from softmargin.svm.arrays import Floats, Points, to_sparse
from softmargin.svm.native.compiling import compiled, read_only, unsigned


def sparse_gram(points: Points, weights: Floats) -> Floats:
    """Xᵀ·diag(weights)·X."""
    half = np.zeros((points.shape[1],) * 2)
    rows = to_sparse(points)
    columns, starts = rows.indices.astype(np.int64, copy=False), rows.indptr.astype(np.int64, copy=False)
    _add_outer_products(rows.data, columns, starts, weights, half)
    return half + half.T - np.diag(half.diagonal())


@compiled(f"void({read_only('float64')}, {read_only('int64')}, {read_only('int64')}, float64[::1], float64[:, ::1])")
def _add_outer_products(values: Any, columns: Any, starts: Any, weights: Any, half: Any) -> None:
    for row in range(len(weights)):
        end = unsigned(starts[row + 1])
        for first in range(unsigned(starts[row]), end):
            line, factor = half[unsigned(columns[first])], weights[row] * values[first]
            for second in range(first, end):
                line[unsigned(columns[second])] += factor * values[second]
