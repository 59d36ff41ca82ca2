"""Keeps rows of a kernel matrix whose values cost far more to make than to read back."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from softmargin.svm.arrays import Indices
from softmargin.svm.budget import Budget
from softmargin.svm.native.compiling import compiled, unsigned
from softmargin.svm.native.simd import padded
from softmargin.svm.native.threads import parallel_for
from softmargin.svm.solvers.smo.features import Features
from softmargin.svm.solvers.smo.kernel_matrix import KernelMatrix, Precision, Reals, WideMatrix, aligned_empty

_COSTLY = 96  # Products for one value.
_CYCLES_PER_READ = 4.0


def cache_bytes(features: Features, kernel_memory: int) -> int:
    """The memory worth giving to rows: at most half, since Newton's method needs its share."""
    if features.narrow or features.degree == 1 or features.products_per_value < _COSTLY:
        return 0
    return min(kernel_memory // 2, 8 * len(features.offsets) ** 2)


class CachedMatrix(KernelMatrix):
    """Each row is kept when it is first used, until the memory is full. Later ones are made every time."""

    def __init__(self, features: Features, budget: Budget, precision: Precision, n_bytes: int) -> None:
        self._maker = WideMatrix(features, budget, precision)
        super().__init__(replace(features, rows=self._maker.rows), budget, precision)
        n_rows = len(self.offsets)
        self._kept = np.empty((min(n_rows, n_bytes // self.offsets.nbytes), n_rows), precision)
        self._slots, self._n_kept = np.full(n_rows, -1), 0
        self._walk_whole_rows = self._maker.walk_onto(np.arange(n_rows))
        share = len(self._kept) / n_rows
        self.cycles_per_value = share * _CYCLES_PER_READ + (1 - share) * self.cycles_per_value

    def block(self, rows: Indices) -> Reals:
        slots = self._keep(rows)
        if (slots < 0).any():
            return self._maker.block(rows)
        block = aligned_empty((len(rows), padded(len(rows))), self.precision)

        def read(part: slice) -> None:
            _read_columns(self._kept, slots[part], rows, block[part])

        parallel_for(read, len(rows), self.budget, block.size * _CYCLES_PER_READ)
        return block

    def sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        made_sums = cache(partial(self._maker.sums_onto, targets))  # It copies the targets, and may never be needed.

        def sums_of(sources: Indices, weights: Reals) -> Reals:
            missing = self._keep(sources) < 0
            sums: Reals = self._sum_of_kept_rows(self._slots[sources[~missing]], weights[~missing])[targets]
            return sums + made_sums()(sources[missing], weights[missing]) if missing.any() else sums

        return sums_of

    def _sum_of_kept_rows(self, slots: Indices, weights: Reals) -> Reals:
        sums = np.zeros_like(self.offsets)

        def add(columns: slice) -> None:
            _add_rows(self._kept, slots, weights, columns.start, sums[columns])

        parallel_for(add, len(sums), self.budget, len(slots) * len(sums) * _CYCLES_PER_READ)
        return sums

    def _keep(self, rows: Indices) -> Indices:
        """Makes those that are new while there is room. Returns where each row is kept, or −1."""
        new = rows[self._slots[rows] < 0][: len(self._kept) - self._n_kept]
        space = self._kept[self._n_kept : self._n_kept + len(new)]

        def copy(sources: slice, targets: slice, tile: Reals) -> None:
            space[sources, targets] = tile

        self._walk_whole_rows(new, copy)
        self._slots[new] = self._n_kept + np.arange(len(new))
        self._n_kept += len(new)
        return self._slots[rows]


@compiled("void(real[:, ::1], int64[::1], int64[::1], real[:, ::1])")
def _read_columns(kept: Any, slots: Any, columns: Any, block: Any) -> None:
    for s, slot in enumerate(slots):
        for t in range(block.shape[1]):
            block[s, t] = kept[slot, unsigned(columns[t])] if t < len(columns) else 0.0


@compiled("void(real[:, ::1], int64[::1], real[::1], int64, real[::1])")
def _add_rows(kept: Any, slots: Any, weights: Any, first_column: int, sums: Any) -> None:
    for s, slot in enumerate(slots):
        row, weight = kept[slot, first_column:], weights[s]
        for t in range(len(sums)):
            sums[t] += weight * row[t]
