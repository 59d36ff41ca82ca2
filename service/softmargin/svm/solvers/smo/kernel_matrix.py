"""The kernel matrix of a set of rows, made piece by piece and not kept.

On narrow data a value is made as fast as it could be read back from memory. `row_cache` serves the rest.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import Floats, Indices, blocks, is_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.native.simd import VECTOR_BYTES, padded
from softmargin.svm.native.threads import parallel_for
from softmargin.svm.solvers.smo import kernel_loops as loops
from softmargin.svm.solvers.smo.features import Features

Precision: TypeAlias = type[np.floating[Any]]
Reals: TypeAlias = NDArray[Any]  # At the matrix's own precision.
Product: TypeAlias = Callable[[Indices, Floats], Floats]
Visit: TypeAlias = Callable[[slice, slice, Reals], None]  # Takes a tile, after its places among sources and targets.

_TILE_ROWS, _TILE_COLUMNS = 256, 1024


class KernelMatrix(ABC):
    def __init__(self, features: Features, budget: Budget, precision: Precision) -> None:
        self.budget, self.precision, self.degree = budget, precision, features.degree
        self.offsets, self.diagonal, rows = features.offsets.astype(precision), features.diagonal, features.rows
        n_rows, self.n_features = rows.shape
        if isinstance(rows, np.ndarray):
            self.rows: Any = np.ascontiguousarray(rows, precision)
            self.csr = self.rows.ravel(), np.empty(0, np.int32), np.arange(n_rows + 1) * self.n_features
        else:
            self.rows = rows.astype(precision, copy=False)
            self.csr = self.rows.data, self.rows.indices.astype(np.int32), self.rows.indptr.astype(np.int64)
        self.cycles_per_value = self.offsets.itemsize * (0.25 + features.products_per_value / 40)

    @abstractmethod
    def block(self, rows: Indices) -> Reals:
        """K[rows, rows], with columns of padding that hold finite values."""

    @abstractmethod
    def sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        """`product_onto` at the matrix's own precision, for weights up to 1. The sums may be padded."""

    def product_cycles(self, n_targets: int, n_sources: int) -> float:
        """About what one product costs. A linear one goes through w, and makes no kernel values."""
        if self.degree == 1:
            return (n_targets + 2 * n_sources) * (20 + 6 * len(self.csr[0]) / len(self.offsets))
        return n_targets * n_sources * self.cycles_per_value

    def product_onto(self, targets: Indices) -> Product:
        """The function (sources, weights) ↦ K[targets, sources] @ weights. It is worth keeping for several calls."""
        sums = self._linear_sums_onto(targets) if self.degree == 1 else self.sums_onto(targets)

        def product(sources: Indices, weights: Floats) -> Floats:
            _, exponent = math.frexp(np.abs(weights).max(initial=0.0))  # Brings any weights into float32's range.
            scaled = sums(sources, np.ldexp(weights, -exponent).astype(self.precision))
            return np.ldexp(scaled[: len(targets)], exponent, dtype=np.float64)

        return product

    def _linear_sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        rows, offsets = self.rows[targets], self.offsets[targets]

        def sums_of(sources: Indices, weights: Reals) -> Reals:
            sums: Reals = rows @ (weights @ self.rows[sources])
            sums += offsets * weights.sum() + weights @ self.offsets[sources]
            return sums

        return sums_of

    def _padded_offsets(self, rows: Indices) -> Reals:
        offsets = np.zeros(padded(len(rows)), self.precision)
        offsets[: len(rows)] = self.offsets[rows]
        return offsets


class NarrowMatrix(KernelMatrix):
    """Few features, dense or sparse: each value is made and used in registers."""

    def block(self, rows: Indices) -> Reals:
        panels, offsets = self._panels(rows), self._padded_offsets(rows)
        block = aligned_empty((len(rows), len(offsets)), self.precision)

        def fill(part: slice) -> None:
            loops.panel_block(*self.csr, self.offsets, self.degree, rows[part], panels, offsets, block[part])

        parallel_for(fill, len(rows), self.budget, block.size * self.cycles_per_value)
        return block

    def sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        panels, offsets = self._panels(targets), self._padded_offsets(targets)
        width = panels.shape[2]

        def sums_of(sources: Indices, weights: Reals) -> Reals:
            sums = np.zeros_like(offsets)

            def add(part: slice) -> None:
                span = slice(part.start * width, part.stop * width)
                loops.panel_sums(
                    *self.csr, self.offsets, self.degree, sources, weights, panels[part], offsets[span], sums[span]
                )

            parallel_for(add, len(panels), self.budget, len(sources) * len(sums) * self.cycles_per_value)
            return sums

        return sums_of

    def _panels(self, rows: Indices) -> Reals:
        width = VECTOR_BYTES // self.offsets.itemsize
        panels = aligned_empty((padded(len(rows)) // width, self.n_features, width), self.precision)
        panels.fill(0)
        loops.fill_panels(*self.csr, rows, panels)
        return panels


class WideMatrix(KernelMatrix):
    """Many features: tiles of inner products, from BLAS or from the columns of sparse rows, become kernel values."""

    def block(self, rows: Indices) -> Reals:
        tile = self._tiles_onto(rows)
        block = aligned_empty((len(rows), padded(len(rows))), self.precision)
        height = self._tile_height(block.shape[1])

        def fill(part: slice) -> None:
            for start in range(part.start * height, part.stop * height, height):
                tile(rows[start : start + height], block[start : start + height])

        parallel_for(fill, -(-len(rows) // height), self.budget, block.size * self.cycles_per_value)
        return block

    def sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        walk = self.walk_onto(targets)

        def sums_of(sources: Indices, weights: Reals) -> Reals:
            sums = np.zeros(len(targets), self.precision)

            def add(rows: slice, columns: slice, tile: Reals) -> None:
                sums[columns] += weights[rows] @ tile

            walk(sources, add)
            return sums

        return sums_of

    def walk_onto(self, targets: Indices) -> Callable[[Indices, Visit], None]:
        """The function that visits K[sources, targets] tile by tile. A strip of columns stays on one thread."""
        # Each strip of sparse targets carries an index of all the features, so there are few of them.
        width = max(_TILE_COLUMNS, padded(len(targets) // 8)) if is_sparse(self.rows) else _TILE_COLUMNS
        strips = [(columns, self._tiles_onto(targets[columns])) for columns in blocks(len(targets), width)]
        height, cycles_per_row = self._tile_height(width), len(targets) * self.cycles_per_value

        def walk(sources: Indices, visit: Visit) -> None:
            def walk_strips(part: slice) -> None:
                for columns, fill in strips[part]:
                    n_columns = len(targets[columns])
                    space = np.empty((height, padded(n_columns)), self.precision)
                    for rows in blocks(len(sources), height):
                        visit(rows, columns, fill(sources[rows], space[: len(sources[rows])])[:, :n_columns])
                        self.budget.tick()

            parallel_for(walk_strips, len(strips), self.budget, len(sources) * cycles_per_row)

        return walk

    def _tile_height(self, width: int) -> int:
        """Each thread holds a tile, but a height that followed their number would change the last digits."""
        values = min(_TILE_ROWS * _TILE_COLUMNS, self.budget.kernel_memory // 256)
        return max(1, min(_TILE_ROWS, values // width))

    def _tiles_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        """The function that writes K[sources, targets] into a tile."""
        offsets, rows = self._padded_offsets(targets), self.rows[targets]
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
            if self.degree == loops.RBF_BY_DIFFERENCES:
                loops.products_to_exponents(*self.csr, self.offsets, sources, targets, tile)
            loops.products_to_kernel(tile, self.offsets[sources], offsets, self.degree)
            return tile

        return fill


def kernel_matrix(features: Features, budget: Budget, precision: Precision) -> KernelMatrix:
    return (NarrowMatrix if features.narrow else WideMatrix)(features, budget, precision)


def aligned_empty(shape: tuple[int, ...], precision: Precision) -> Reals:
    """An array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape) * np.dtype(precision).itemsize
    space = np.empty(size + 64, np.uint8)
    start = -space.ctypes.data % 64
    return space[start : start + size].view(precision).reshape(shape)
