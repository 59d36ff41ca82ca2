"""Keeps rows of a kernel matrix whose values cost far more to make than to read back."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from softmargin.svm.arrays import Booleans, Floats, Indices
from softmargin.svm.budget import Budget
from softmargin.svm.native.compiling import compiled, unsigned
from softmargin.svm.native.simd import Precision, Reals, aligned_empty, padded
from softmargin.svm.native.threads import parallel_for
from softmargin.svm.solvers.smo.features import Features
from softmargin.svm.solvers.smo.kernel_matrix import KernelMatrix, WideMatrix

_COSTLY = 96  # Products for one value.
_CYCLES_PER_READ = 4.0
_CYCLES_PER_COPY = 25.0  # Down a column, where each value is in another cache line.


def cache_bytes(features: Features, kernel_memory: int) -> int:
    """The memory worth giving to rows: at most half, since Newton's method needs its share."""
    if features.narrow or features.products_per_value < _COSTLY:
        return 0
    return min(kernel_memory // 2, 8 * len(features.offsets) ** 2)


class StoredMatrix(KernelMatrix):
    """A matrix whose values are all in memory, with their rows padded."""

    def __init__(self, values: Reals, diagonal: Floats, budget: Budget) -> None:
        super().__init__(diagonal, budget, values.dtype.type, _CYCLES_PER_READ)
        self._values, self._slots = values, np.arange(len(diagonal))  # Where each row is kept.

    def in_float32(self) -> "StoredMatrix":
        values = aligned_empty(self._values.shape, np.float32)
        parallel_for(
            lambda rows: np.copyto(values[rows], self._values[rows]), len(values), self.budget, values.size * 4
        )
        return StoredMatrix(values, self.diagonal, self.budget)

    def has_block(self, rows: Indices) -> bool:
        return len(rows) == len(self._values)

    def block(self, rows: Indices) -> Reals:
        return self._values if np.array_equal(rows, self._slots) else self._read_block(rows)

    def sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        return lambda sources, weights: self._sum_of_rows(sources, weights)[targets]

    def _read_block(self, rows: Indices) -> Reals:
        slots, block = self._slots[rows], aligned_empty((len(rows), padded(len(rows))), self.precision)

        def read(part: slice) -> None:
            _read_columns(self._values, slots[part], rows, block[part])

        parallel_for(read, len(rows), self.budget, block.size * _CYCLES_PER_READ)
        return block

    def _sum_of_rows(self, rows: Indices, weights: Reals) -> Reals:
        slots, sums = self._slots[rows], np.zeros(len(self._slots), self.precision)

        def add(columns: slice) -> None:
            _add_rows(self._values, slots, weights, columns.start, sums[columns])

        parallel_for(add, len(sums), self.budget, len(slots) * len(sums) * _CYCLES_PER_READ)
        return sums


class CachedMatrix(StoredMatrix):
    """Each row is kept when it is first used, until the memory is full. Later ones are made every time."""

    working_set = 1024  # New rows then come in batches that BLAS makes at full speed.

    def __init__(self, features: Features, budget: Budget, precision: Precision, n_bytes: int) -> None:
        self._maker, n_rows = WideMatrix(features, budget, precision), len(features.offsets)
        capacity = min(n_rows, n_bytes // self._maker.offsets.nbytes)
        super().__init__(np.empty((capacity, n_rows), precision), features.diagonal, budget)
        self._slots, self._n_kept = np.full(n_rows, -1), 0
        share = capacity / n_rows
        self.cycles_per_value = share * _CYCLES_PER_READ + (1 - share) * self._maker.cycles_per_value
        self._split_columns()

    def has_block(self, rows: Indices) -> bool:
        return False

    def block(self, rows: Indices) -> Reals:
        return self._read_block(rows) if self._keep(rows).all() else self._maker.block(rows)

    def sums_onto(self, targets: Indices) -> Callable[[Indices, Reals], Reals]:
        made_sums = cache(partial(self._maker.sums_onto, targets))  # It copies the targets, and may never be needed.

        def sums_of(sources: Indices, weights: Reals) -> Reals:
            kept = self._keep(sources)
            sums: Reals = self._sum_of_rows(sources[kept], weights[kept])[targets]
            return sums if kept.all() else sums + made_sums()(sources[~kept], weights[~kept])

        return sums_of

    def _split_columns(self) -> None:
        """K is symmetric, so a new row can copy its values in the columns of kept rows."""
        self._copied, self._made = np.flatnonzero(self._slots >= 0), np.flatnonzero(self._slots < 0)
        self._walk = self._maker.walk_onto(self._made)

    def _keep(self, rows: Indices) -> Booleans:
        """Makes those that are new while there is room. Returns whether each row is kept."""
        new = np.sort(rows[self._slots[rows] < 0][: len(self._values) - self._n_kept])
        if len(new):
            needless = self._n_kept - len(self._copied)
            if self._maker.cycles_per_value > _CYCLES_PER_COPY and needless > max(256, len(self._made) // 8):
                self._split_columns()
            space, copied, made = self._values[self._n_kept : self._n_kept + len(new)], self._copied, self._made

            def copy(part: slice) -> None:
                _mirror(self._values, self._slots, copied[part], new, space)

            self._walk(new, lambda sources, targets, tile: _write_columns(tile, made[targets], space[sources]))
            parallel_for(copy, len(copied), self.budget, len(new) * len(copied) * _CYCLES_PER_COPY)
            self._slots[new] = self._n_kept + np.arange(len(new))
            self._n_kept += len(new)
        return self._slots[rows] >= 0


@compiled("void(real[:, :], int64[::1], real[:, ::1])")
def _write_columns(tile: Any, columns: Any, rows: Any) -> None:
    for s in range(len(rows)):
        for t in range(len(columns)):
            rows[s, unsigned(columns[t])] = tile[s, t]


@compiled("void(real[:, ::1], int64[::1], int64[::1], int64[::1], real[:, ::1])")
def _mirror(kept: Any, slots: Any, old_rows: Any, new_rows: Any, space: Any) -> None:
    for first in range(0, len(old_rows), 16):  # Their values share a few cache lines of each new row.
        for s, new in enumerate(new_rows):
            for old in old_rows[first : first + 16]:
                space[s, unsigned(old)] = kept[unsigned(slots[unsigned(old)]), unsigned(new)]


@compiled("void(real[:, ::1], int64[::1], int64[::1], real[:, ::1])")
def _read_columns(kept: Any, slots: Any, columns: Any, block: Any) -> None:
    for s, slot in enumerate(slots):
        for t in range(block.shape[1]):
            block[s, t] = kept[slot, unsigned(columns[t])] if t < len(columns) else 0.0


@compiled("void(real[:, ::1], int64[::1], real[::1], int64, real[::1])")
def _add_rows(kept: Any, slots: Any, weights: Any, first_column: int, sums: Any) -> None:
    whole = len(slots) - len(slots) % 4
    for s in range(0, whole, 4):  # Memory gives four rows at once faster than one after another.
        a, b = kept[slots[s], first_column:], kept[slots[s + 1], first_column:]
        c, d = kept[slots[s + 2], first_column:], kept[slots[s + 3], first_column:]
        of_a, of_b, of_c, of_d = weights[s], weights[s + 1], weights[s + 2], weights[s + 3]
        for t in range(len(sums)):
            sums[t] += (of_a * a[t] + of_b * b[t]) + (of_c * c[t] + of_d * d[t])
    for s in range(whole, len(slots)):
        row, weight = kept[slots[s], first_column:], weights[s]
        for t in range(len(sums)):
            sums[t] += weight * row[t]
