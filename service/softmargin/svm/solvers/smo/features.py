"""The points and the kernel in the form that the compiled loops take, and in the layout that is fastest for them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from softmargin.svm.arrays import Floats, Points, is_sparse, squared_norms
from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.model.scaling import Scaler
from softmargin.svm.native.products import FREQUENT, compressed_arrays
from softmargin.svm.native.simd import Precision, Reals
from softmargin.svm.native.threads import map_blocks, map_rows
from softmargin.svm.solvers.smo.kernel_loops import LARGEST_EXPANDED_NORM, RBF, RBF_BY_DIFFERENCES

_WIDEST_DENSE_PANEL = 96  # Past this many features BLAS is faster.
_WIDEST_SPARSE_PANEL = 512  # With at least one entry in 32, so that panels stay a small multiple of the data.
_LARGEST_WIDE_NORM = 1e5  # Differences cost far more on wide rows, so they wait until the certificate needs them.


@dataclass(frozen=True)
class Features:
    """The points and the kernel as the compiled loops take them.

    `kernel_loops` defines the rows, offsets and degree.
    """

    rows: Points
    offsets: Floats
    degree: int
    diagonal: Floats  # K(xᵢ, xᵢ)
    narrow: bool  # Whether the rows go into panels.
    pending: Scaler | None  # Still to be applied to wide dense rows. Copies would double the memory of their fit.

    @classmethod
    def of(
        cls,
        points: Points,
        kernel: Kernel,
        budget: Budget,
        coordinates: Scaler | None = None,
        shift: Floats | None = None,
    ) -> "Features":
        gamma = 1.0 if kernel.type == "linear" else kernel.gamma
        assert gamma is not None
        factor = math.sqrt(gamma * math.log2(math.e) if kernel.type == "rbf" else gamma)
        coordinates = coordinates or Scaler(np.zeros(points.shape[1]), np.ones(points.shape[1]))
        scaler = Scaler(coordinates.offset, coordinates.scale / factor)
        if is_sparse(points) or points.shape[1] <= _WIDEST_SPARSE_PANEL:
            rows, pending = _compact(map_rows(scaler.apply, points, budget)), None
            norms = squared_norms(rows)
        else:  # Too wide for panels, they stay dense: BLAS is far faster than a wide sparse product.
            rows, pending = points, scaler
            norms = np.concatenate(map_blocks(lambda _, block: squared_norms(scaler.apply(block)), points, budget))
        n_rows, n_features = rows.shape
        if is_sparse(rows):
            narrow = n_features <= _WIDEST_SPARSE_PANEL and 32 * rows.size >= n_rows * n_features
        else:
            narrow = n_features <= _WIDEST_DENSE_PANEL

        if kernel.type == "rbf":
            if norms.max() > LARGEST_EXPANDED_NORM and n_features <= _WIDEST_DENSE_PANEL and narrow:
                return cls(rows, -norms, RBF_BY_DIFFERENCES, np.ones(n_rows), narrow, pending)
            if norms.max() > _LARGEST_WIDE_NORM:
                return cls(rows, -norms, RBF_BY_DIFFERENCES, np.ones(n_rows), False, pending)
            return cls(rows, -norms, RBF, np.ones(n_rows), narrow, pending)
        degree, coef0 = (1, 0.0) if kernel.type == "linear" else (kernel.degree, kernel.coef0)
        offsets = np.full(n_rows, coef0 / 2)
        if shift is not None:
            offsets += gamma * (shift @ shift / 2 - coordinates.apply(points) @ shift)
        return cls(rows, offsets, degree, (norms + 2 * offsets) ** degree, narrow, pending)

    def compressed(self, precision: Precision) -> tuple[Reals, Reals, Reals]:
        """The rows as the arrays of a CSR matrix. Dense ones have no columns."""
        rows = (self.pending.apply(self.rows) if self.pending else self.rows).astype(precision, copy=False)
        if is_sparse(rows):
            return compressed_arrays(rows)
        return rows.ravel(), np.empty(0, np.int32), np.arange(len(rows) + 1) * rows.shape[1]

    @cached_property
    def products_per_value(self) -> float:
        """The work of one inner product. Wide sparse rows pay for a rare feature only where both have it."""
        if self.narrow or isinstance(self.rows, np.ndarray):
            return float(self.rows.size / len(self.offsets))
        shares = np.bincount(self.rows.indices) / len(self.offsets)
        return 10 + float(np.sum(np.minimum(1, shares / FREQUENT) ** 2))

    def suits_float32(self) -> bool:
        """Whether float32 would hold the kernel values and tell them apart. The solver still checks what it gets."""
        if self.degree > 0:
            return bool(1e-6 < self.diagonal.max() < min(1e6, 1e4 * np.median(self.diagonal)))
        subtracts_always = self.degree == RBF_BY_DIFFERENCES and self.narrow
        return bool(1e-3 < -self.offsets.min() < (1e8 if subtracts_always else LARGEST_EXPANDED_NORM))


def _compact(points: Points) -> Points:
    """The same inner products without empty columns: from sparse rows if under a third is filled, else dense ones."""
    if isinstance(points, np.ndarray):
        if points.shape[1] <= 8 or 3 * np.count_nonzero(points) >= points.size:
            return points
        points = csr_array(points)
    places = np.cumsum(np.bincount(points.indices, minlength=1) > 0)
    rows = csr_array((points.data, places[points.indices] - 1, points.indptr), (points.shape[0], max(1, places[-1])))
    rows = rows if rows.has_canonical_format else rows.tocoo().tocsr()
    return rows.toarray() if rows.shape[1] == 1 or 3 * rows.nnz >= math.prod(rows.shape) else rows
