"""The kernel matrix of a set of rows, made piece by piece and not kept.

On narrow data a value is made as fast as it could be read back from memory. `row_cache` serves the rest.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.sparse import vstack

from softmargin.svm.arrays import Floats, Indices, Points, blocks, is_sparse, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.native.products import InnerProducts
from softmargin.svm.native.simd import VECTOR_BYTES, Precision, Reals, aligned_empty, padded
from softmargin.svm.native.threads import parallel_for, parallel_map
from softmargin.svm.solvers.smo import kernel_loops as loops
from softmargin.svm.solvers.smo.features import Features

Product: TypeAlias = Callable[[Indices, Floats], Floats]
Visit: TypeAlias = Callable[[slice, slice, Reals], None]  # Takes a tile, after its places among sources and targets.

_TILE_ROWS, _TILE_COLUMNS = 512, 1024
_BLOCK_STRIP = 384  # Narrower ones would make more of a symmetric block by mirroring, and slow BLAS down.


class KernelMatrix(ABC):
    # The block of this many rows stays near the processor, so that a step of SMO takes a third of a microsecond.
    working_set = 512

    def __init__(self, diagonal: Floats, budget: Budget, precision: Precision, cycles_per_value: float) -> None:
        self.diagonal, self.budget = diagonal, budget
        self.precision, self.cycles_per_value = precision, cycles_per_value

    @abstractmethod
    def block(self, rows: Indices) -> Reals:
        """K[rows, rows], with columns of padding that hold finite values. It must not be written to."""

    @abstractmethod
    def sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        """`product_onto` at the matrix's own precision, for weights up to 1. The sums may be padded."""

    def has_block(self, rows: Indices) -> bool:
        """Whether `block` costs next to nothing, however many the rows are."""
        return False

    def product_cycles(self, n_targets: int, n_sources: int) -> float:
        return n_targets * n_sources * self.cycles_per_value

    def product_onto(self, targets: Indices) -> Product:
        """The function (sources, weights) ↦ K[targets, sources] @ weights. It is worth keeping for several calls."""
        sums = self.sums_onto(targets)

        def product(sources: Indices, weights: Floats) -> Floats:
            _, exponent = math.frexp(np.abs(weights).max(initial=0.0))  # Brings any weights into float32's range.
            scaled = sums(sources, np.ldexp(weights, -exponent).astype(self.precision))
            return np.ldexp(scaled[: len(targets)], exponent, dtype=np.float64)

        return product


class _ComputedMatrix(KernelMatrix):
    def __init__(self, features: Features, budget: Budget, precision: Precision) -> None:
        self.degree, self.offsets = features.degree, features.offsets.astype(precision)
        cycles_per_value = self.offsets.itemsize * (0.25 + features.products_per_value / 40)
        super().__init__(features.diagonal, budget, precision, cycles_per_value)
        self.features = features
        if features.narrow or self.degree == loops.RBF_BY_DIFFERENCES:  # Inner products alone need no such copy.
            self.csr = features.compressed(precision)

    def _padded_offsets(self, rows: Indices) -> Reals:
        offsets = np.zeros(padded(len(rows)), self.precision)
        offsets[: len(rows)] = self.offsets[rows]
        return offsets


class NarrowMatrix(_ComputedMatrix):
    """The kernel matrix of rows with few features, dense or sparse. Each value is made and used in registers."""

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
            sums = np.zeros(len(offsets), self.precision)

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
        panels = aligned_empty((padded(len(rows)) // width, self.features.rows.shape[1], width), self.precision)
        panels.fill(0)
        loops.fill_panels(*self.csr, rows, panels)
        return panels


class WideMatrix(_ComputedMatrix):
    """The kernel matrix of rows with many features.

    It is made from tiles of inner products, which come from BLAS or from the columns of sparse rows.
    """

    @cached_property
    def _products(self) -> InnerProducts:
        return InnerProducts(self.features.rows, self.precision, self.features.pending)

    def block(self, rows: Indices) -> Reals:
        block = aligned_empty((len(rows), padded(len(rows))), self.precision)
        products = self._products  # Made before the threads start.

        def fill(columns: slice) -> None:
            for above, tile in self._tiles_onto(rows[columns])(rows[: columns.stop]):
                block[above, columns], block[columns, above] = tile, tile.T

        parallel_map(fill, products.strips(len(rows), _BLOCK_STRIP)[::-1], self.budget)
        block[:, len(rows) :] = 0  # Last, so that the threads share the first touch of its pages.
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
        parts = self._products.strips(len(targets), _TILE_COLUMNS)
        strips = parallel_map(lambda columns: (columns, self._tiles_onto(targets[columns])), parts, self.budget)

        def walk(sources: Indices, visit: Visit) -> None:
            def walk_strips(part: slice) -> None:
                for columns, tiles in strips[part]:
                    for rows, tile in tiles(sources):
                        visit(rows, columns, tile)

            parallel_for(walk_strips, len(strips), self.budget, len(sources) * len(targets) * self.cycles_per_value)

        return walk

    def _tiles_onto(self, targets: Indices) -> Callable[[Indices], Iterator[tuple[slice, Reals]]]:
        """The function that yields K[sources, targets], some rows at a time. Each tile overwrites the last."""
        offsets, fill = self._padded_offsets(targets), self._products.onto(targets)
        # Each thread holds a tile, but a height that followed their number would change the last digits.
        values = min(_TILE_ROWS * _TILE_COLUMNS, self.budget.kernel_memory // 256)
        height = max(1, min(_TILE_ROWS, values // len(offsets)))

        def tiles(sources: Indices) -> Iterator[tuple[slice, Reals]]:
            space = aligned_empty((min(height, len(sources)), len(offsets)), self.precision)
            for rows in blocks(len(sources), height):
                tile = space[: rows.stop - rows.start]
                fill(sources[rows], tile)
                if self.degree == loops.RBF_BY_DIFFERENCES:
                    loops.products_to_exponents(*self.csr, self.offsets, sources[rows], targets, tile)
                loops.products_to_kernel(tile, self.offsets[sources[rows]], offsets, self.degree)
                yield rows, tile[:, : len(targets)]
                self.budget.tick()

        return tiles


class AmendedMatrix(KernelMatrix):
    """The matrix K + diag(ridge), where K is 0 for the rows from `n_images` on.

    This class changes the blocks of the matrix that it wraps, so that matrix must make a new block for each call.
    """

    def __init__(self, matrix: KernelMatrix, ridge: Floats, n_images: int) -> None:
        self._matrix, self._ridge, self._has_image = matrix, ridge, np.arange(len(ridge)) < n_images
        diagonal = np.where(self._has_image, matrix.diagonal, 0.0) + ridge
        super().__init__(diagonal, matrix.budget, matrix.precision, matrix.cycles_per_value)
        self.working_set = matrix.working_set

    def block(self, rows: Indices) -> Reals:
        block, places = self._matrix.block(rows), np.arange(len(rows))
        anchor = places[~self._has_image[rows]]
        block[anchor], block[:, anchor] = 0, 0
        block[places, places] += self._ridge[rows]
        return block

    def sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        sums = self._matrix.sums_onto(targets)

        def sums_of(sources: Indices, weights: Reals) -> Reals:
            own, imaged = np.zeros(len(self._ridge)), self._has_image[sources]
            own[sources] = weights * self._ridge[sources]
            kernel_sums = sums(sources[imaged], weights[imaged])[: len(targets)]
            amended: Reals = np.where(self._has_image[targets], kernel_sums, 0) + own[targets]
            return amended

        return sums_of


def kernel_matrix(features: Features, budget: Budget, precision: Precision) -> KernelMatrix:
    return (NarrowMatrix if features.narrow else WideMatrix)(features, budget, precision)


class Queries:
    """Rows that are scored under one solution after another, as cross-validation needs."""

    def __init__(self, queries: Points, points: Points, kernel: Kernel, shift: Floats | None = None) -> None:
        both = vstack([points, queries], "csr") if is_sparse(points) else np.vstack([points, to_dense(queries)])
        self._features = Features.of(both, kernel, Budget(), shift=shift)
        self._rows = np.arange(points.shape[0], both.shape[0])

    def sums(self, beta: Floats, budget: Budget) -> Floats:
        """Σ βᵢK(xᵢ, query) for each query, in float64 and with no bound on the rounding."""
        support = np.flatnonzero(beta)
        return kernel_matrix(self._features, budget, np.float64).product_onto(self._rows)(support, beta[support])
