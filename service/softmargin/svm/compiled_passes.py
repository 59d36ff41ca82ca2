"""A compiled form of RBF scoring, for the training rows of large problems."""

from typing import Any

import numpy as np
from scipy.sparse import hstack

from softmargin.svm.arrays import Floats, Points, to_dense, to_sparse
from softmargin.svm.model.expansions import LOG2_E, RadialExpansion, augment
from softmargin.svm.native.compiling import compiled, unsigned
from softmargin.svm.native.simd import VECTOR_BYTES, exp2, filled, lane_count, load, store

_WIDTH = VECTOR_BYTES // 8
_RUN = 128  # Terms that are summed on their own, which keeps the rounding of a long sum small.
_CSR = "float64[::1], int64[::1], int64[::1]"


def _csr_arrays(points: Points) -> tuple[Any, Any, Any]:
    matrix = to_sparse(points)
    return matrix.data, matrix.indices.astype(np.int64, copy=False), matrix.indptr.astype(np.int64, copy=False)


class CompiledRadialExpansion(RadialExpansion):
    """The model's own exponents, weights and bounds, with the product, the exponential and the sums in one loop."""

    def _keep(self, vectors: Points) -> None:
        if self.subtracts:
            super()._keep(vectors)
        if self.sparse:
            vectors = hstack([vectors, augment(np.empty((len(self.norms), 0)), LOG2_E, -self.norms)], format="csr")
        self.entries = _csr_arrays(vectors)

    def _totals(self, placed: Points, norms: Floats) -> Floats:
        rows = augment(to_dense(placed), -norms, 1.0)
        n_rows, n_features = rows.shape
        padded = np.zeros((n_rows + -n_rows % _WIDTH, n_features))
        padded[:n_rows] = rows
        panels = np.ascontiguousarray(padded.reshape(-1, _WIDTH, n_features).transpose(0, 2, 1))
        totals = np.zeros((3, len(padded)))
        _add_radial_totals(*self.entries, self.weights, panels, totals)
        return totals.T[:n_rows]


@compiled(f"void({_CSR}, float64[:, ::1], float64[:, :, ::1], float64[:, ::1])")
def _add_radial_totals(values: Any, columns: Any, starts: Any, weights: Any, panels: Any, totals: Any) -> None:
    """totals[k, row] += Σᵢ weights[k, i]·2^(row·vectorᵢ). `panels[p, j]` is feature j of one `load` of rows."""
    n_panels, n_features, _ = panels.shape
    width, n_vectors = lane_count(panels), weights.shape[1]
    for p in range(n_panels):
        for run in range(0, n_vectors, _RUN):
            first = second = third = filled(panels, 0.0)
            for i in range(unsigned(run), unsigned(min(run + _RUN, n_vectors))):
                exponent = filled(panels, 0.0)
                for entry in range(unsigned(starts[i]), unsigned(starts[i + unsigned(1)])):
                    exponent = exponent + load(panels, (p * n_features + columns[entry]) * width) * values[entry]
                kernel = exp2(exponent)
                first = first + kernel * weights[0, i]
                second = second + kernel * weights[1, i]
                third = third + kernel * weights[2, i]
            at, stride = p * width, totals.shape[1]
            store(totals, at, load(totals, at) + first)
            store(totals, at + stride, load(totals, at + stride) + second)
            store(totals, at + 2 * stride, load(totals, at + 2 * stride) + third)
