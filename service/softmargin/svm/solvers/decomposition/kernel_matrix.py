"""The kernel matrix of a set of rows, made piece by piece and never kept.

There is no row cache: on narrow data a value is made as fast as it could be read back from memory.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from softmargin.svm.arrays import Floats, Indices, Points, is_sparse, squared_norms
from softmargin.svm.kernels import Kernel
from softmargin.svm.solvers.decomposition import kernel_loops as loops
from softmargin.svm.solvers.decomposition.crew import Crew
from softmargin.svm.solvers.decomposition.lanes import LANE_BYTES, padded

Reals: TypeAlias = NDArray[Any]  # At the matrix's own precision.
Product: TypeAlias = Callable[[Indices, Floats], Floats]

_WIDEST_DENSE_PANEL = 96  # Past this many features BLAS is faster.
_WIDEST_SPARSE_PANEL = 512  # With at least one entry in 32, so that panels stay a small multiple of the data.
_LARGEST_EXPANDED_NORM = 300.0  # ‖z‖² − 2z·z′ + ‖z′‖² loses about this factor in accuracy.
_TILE_ROWS, _TILE_COLUMNS = 256, 1024


class KernelMatrix(ABC):
    def __init__(self, points: Points, kernel: Kernel, crew: Crew, precision: type[np.floating[Any]]) -> None:
        self.crew, self.precision = crew, precision
        self.degree = {"rbf": loops.RBF, "linear": 1, "poly": kernel.degree}[kernel.type]
        self.coef0 = float(kernel.coef0) if kernel.type == "poly" else 0.0
        rows = points * math.sqrt(_folded_gamma(kernel))
        self.norms = squared_norms(rows).astype(precision)
        n_rows, self.n_features = rows.shape
        if isinstance(rows, np.ndarray):
            self.rows: Any = np.ascontiguousarray(rows, precision)
            self.csr = self.rows.ravel(), np.empty(0, np.int32), np.arange(n_rows + 1) * self.n_features
        else:
            self.rows = rows.astype(precision, copy=False)
            self.csr = self.rows.data, self.rows.indices.astype(np.int32), self.rows.indptr.astype(np.int64)
        self.cycles_per_value = self.norms.itemsize * (0.25 + self._products_per_value() / 40)

    @abstractmethod
    def block(self, rows: Indices) -> Reals:
        """K[rows, rows], with columns of padding that hold finite values."""

    @abstractmethod
    def _sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]: ...

    def diagonal(self) -> Reals:
        return (self.norms + self.coef0) ** self.degree if self.degree > 0 else np.ones_like(self.norms)

    def suits_float32(self) -> bool:
        """Whether float32 would hold the values and tell them apart. The solver still checks what it gets."""
        if self.degree > 0:
            diagonal = self.diagonal()
            return bool(1e-6 < diagonal.max() < min(1e6, 1e4 * np.median(diagonal)))
        return bool(1e-3 < self.norms.max() < (_LARGEST_EXPANDED_NORM if self.degree == loops.RBF else 1e8))

    def _products_per_value(self) -> float:
        return float(len(self.csr[0]) / len(self.norms))

    def product_onto(self, targets: Indices) -> Product:
        """The function (sources, weights) ↦ K[targets, sources] @ weights. It is worth keeping for several calls."""
        sums = self._linear_sums_onto(targets) if self.degree == 1 else self._sums_onto(targets)

        def product(sources: Indices, weights: Floats) -> Floats:
            _, exponent = math.frexp(np.abs(weights).max(initial=0.0))  # Brings any weights into float32's range.
            scaled = sums(sources, np.ldexp(weights, -exponent).astype(self.precision))
            return np.ldexp(scaled[: len(targets)], exponent, dtype=np.float64)

        return product

    def _linear_sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        rows = self.rows[targets]
        return lambda sources, weights: rows @ (weights @ self.rows[sources]) + self.coef0 * weights.sum()

    def _padded_norms(self, rows: Indices) -> Reals:
        norms = np.zeros(padded(len(rows)), self.precision)
        norms[: len(rows)] = self.norms[rows]
        return norms


class NarrowMatrix(KernelMatrix):
    """Few features, dense or sparse: each value is made and used in registers."""

    def __init__(self, points: Points, kernel: Kernel, crew: Crew, precision: type[np.floating[Any]]) -> None:
        super().__init__(points, kernel, crew, precision)
        if self.degree == loops.RBF and not is_sparse(points) and self.norms.max() > _LARGEST_EXPANDED_NORM:
            self.degree = loops.RBF_BY_DIFFERENCES

    def block(self, rows: Indices) -> Reals:
        panels, norms = self._panels(rows), self._padded_norms(rows)
        block = _aligned_empty((len(rows), len(norms)), self.precision)

        def fill(part: slice) -> None:
            loops.panel_block(*self.csr, self.norms, self.degree, self.coef0, rows[part], panels, norms, block[part])

        self.crew.share(fill, len(rows), block.size * self.cycles_per_value)
        return block

    def _sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        panels, norms = self._panels(targets), self._padded_norms(targets)
        width = panels.shape[2]

        def sums_of(sources: Indices, weights: Reals) -> Reals:
            sums = np.zeros_like(norms)

            def add(part: slice) -> None:
                span = slice(part.start * width, part.stop * width)
                loops.panel_sums(
                    *self.csr,
                    self.norms,
                    self.degree,
                    self.coef0,
                    sources,
                    weights,
                    panels[part],
                    norms[span],
                    sums[span],
                )

            self.crew.share(add, len(panels), len(sources) * len(sums) * self.cycles_per_value)
            return sums

        return sums_of

    def _panels(self, rows: Indices) -> Reals:
        width = LANE_BYTES // self.norms.itemsize
        panels = _aligned_empty((padded(len(rows)) // width, self.n_features, width), self.precision)
        panels.fill(0)
        loops.fill_panels(*self.csr, rows, panels)
        return panels


class WideMatrix(KernelMatrix):
    """Many features: tiles of inner products, from BLAS or from the columns of sparse rows, become kernel values."""

    def block(self, rows: Indices) -> Reals:
        tile = self._tiles_onto(rows)
        block = _aligned_empty((len(rows), padded(len(rows))), self.precision)
        height = self._tile_height(block.shape[1])

        def fill(part: slice) -> None:
            for start in range(part.start * height, part.stop * height, height):
                tile(rows[start : start + height], block[start : start + height])

        self.crew.share(fill, -(-len(rows) // height), block.size * self.cycles_per_value)
        return block

    def _sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        # Each strip of sparse targets carries an index of all the features, so there are few of them.
        width = max(_TILE_COLUMNS, padded(len(targets) // 8)) if is_sparse(self.rows) else _TILE_COLUMNS
        strips = [self._tiles_onto(targets[start : start + width]) for start in range(0, len(targets), width)]
        height = self._tile_height(width)

        def sums_of(sources: Indices, weights: Reals) -> Reals:
            sums = np.zeros(padded(len(targets)), self.precision)

            def add(part: slice) -> None:
                for strip in range(part.start, part.stop):
                    strip_sums = sums[strip * width : (strip + 1) * width]
                    space = np.empty((height, len(strip_sums)), self.precision)
                    for start in range(0, len(sources), height):
                        rows = sources[start : start + height]
                        strip_sums += weights[start : start + height] @ strips[strip](rows, space[: len(rows)])
                        self.crew.budget.tick()

            self.crew.share(add, len(strips), len(sources) * len(sums) * self.cycles_per_value)
            return sums

        return sums_of

    def _products_per_value(self) -> float:
        if not is_sparse(self.rows):
            return float(self.n_features)
        shared_features = float(np.sum((np.bincount(self.csr[1]) / len(self.norms)) ** 2))
        return 10 + 20 * shared_features

    def _tile_height(self, width: int) -> int:
        budget = self.crew.budget
        values = min(_TILE_ROWS * _TILE_COLUMNS, budget.kernel_memory // (32 * budget.threads))
        return max(1, min(_TILE_ROWS, values // width))

    def _tiles_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        """The function that writes K[sources, targets] into a tile."""
        norms, rows = self._padded_norms(targets), self.rows[targets]
        if is_sparse(rows):
            rows = rows.tocsc()
            csc = rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int64)

        def fill(sources: Indices, tile: Reals) -> Reals:
            if is_sparse(rows):
                tile.fill(0)
                loops.sparse_products(*self.csr, sources, *csc, tile)
            else:
                tile[:, len(targets) :] = 0
                np.matmul(self.rows[sources], rows.T, out=tile[:, : len(targets)])
            loops.products_to_kernel(tile, self.norms[sources], norms, self.degree, self.coef0)
            return tile

        return fill


def _folded_gamma(kernel: Kernel) -> float:
    """The factor on ‖x‖² that gives ‖z‖²."""
    if kernel.type == "linear":
        return 1.0
    assert kernel.gamma is not None
    return kernel.gamma * math.log2(math.e) if kernel.type == "rbf" else kernel.gamma


def compact(points: Points) -> Points:
    """The same kernel matrix from fewer columns, and from dense rows where sparse ones would save nothing."""
    if isinstance(points, np.ndarray):
        return points
    places = np.cumsum(np.bincount(points.indices, minlength=1) > 0)
    shape = points.shape[0], max(1, places[-1])
    rows = csr_array((points.data, places[points.indices] - 1, points.indptr), shape=shape)
    rows = rows if rows.has_canonical_format else rows.tocoo().tocsr()
    return rows.toarray() if rows.shape[1] == 1 or 2 * rows.nnz >= math.prod(rows.shape) else rows


def kernel_matrix(points: Points, kernel: Kernel, crew: Crew, precision: type[np.floating[Any]]) -> KernelMatrix:
    n_rows, n_features = points.shape
    if isinstance(points, np.ndarray):
        narrow = n_features <= _WIDEST_DENSE_PANEL
    else:
        narrow = n_features <= _WIDEST_SPARSE_PANEL and 32 * points.nnz >= n_rows * n_features
    return (NarrowMatrix if narrow else WideMatrix)(points, kernel, crew, precision)


def _aligned_empty(shape: tuple[int, ...], precision: type[np.floating[Any]]) -> Reals:
    """An array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape) * np.dtype(precision).itemsize
    space = np.empty(size + 64, np.uint8)
    start = -space.ctypes.data % 64
    return space[start : start + size].view(precision).reshape(shape)
