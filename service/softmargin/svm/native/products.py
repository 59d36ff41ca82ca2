"""Tiles of inner products between the rows of one wide matrix, at the speed of BLAS whether it is dense or sparse."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from softmargin.svm.arrays import Indices, Points, blocks, is_sparse, to_sparse
from softmargin.svm.model.scaling import Scaler
from softmargin.svm.model.tiles import ColumnSplit
from softmargin.svm.native.compiling import compiled, read_only, unsigned
from softmargin.svm.native.simd import Precision, Reals, padded

Rows: TypeAlias = Indices | slice  # A slice of dense rows needs no copy.

# A sparse column costs a loop step for each pair of rows that have it. From this share of rows on, BLAS is faster.
FREQUENT = 0.2
_MOST_SPARSE_STRIPS = 8  # Each carries an index of all the columns.


class InnerProducts:
    def __init__(self, points: Points, precision: Precision, scaler: Scaler | None = None) -> None:
        """`scaler` is for dense points only, and is applied to each row as it is read."""
        dense, rare = ColumnSplit(points, FREQUENT)(points) if is_sparse(points) else (points, None)
        self._dense = np.ascontiguousarray(dense, float if scaler else precision)
        self._precision, self._scaler = precision, scaler
        self._indices = np.arange(len(dense))
        self._rare = None if rare is None else to_sparse(rare).astype(precision, copy=False)
        self._rare_rows = None if rare is None else compressed_arrays(self._rare)

    def strips(self, n_targets: int, widest: int) -> list[slice]:
        """Equal parts of the targets, in a number that two or four threads can share, whatever threads there are."""
        count = 4 * math.ceil(n_targets / widest / 4)
        count = count if self._rare is None else min(count, _MOST_SPARSE_STRIPS)
        return list(blocks(n_targets, max(128, padded(math.ceil(n_targets / max(1, count))))))

    def onto(self, targets: Rows) -> Callable[[Rows, Reals], None]:
        """The function that writes x(sources[s])·x(targets[t]) to tile[s, t], and 0 to any further columns."""
        dense = self._dense_rows(targets)
        rare_columns = None if self._rare is None else compressed_arrays(self._rare[targets].tocsc())

        def fill(sources: Rows, tile: Reals) -> None:
            tile[:, len(dense) :] = 0
            np.matmul(self._dense_rows(sources), dense.T, out=tile[:, : len(dense)])
            if self._rare_rows and rare_columns:
                _add_sparse_products(*self._rare_rows, self._indices[sources], *rare_columns, tile)

        return fill

    def _dense_rows(self, rows: Rows) -> Reals:
        if self._scaler is None:
            return self._dense[rows]
        scaled = np.empty((len(indices := self._indices[rows]), self._dense.shape[1]), self._precision)
        _scale_rows(self._dense, indices, self._scaler.offset, self._scaler.scale, scaled)
        return scaled


def compressed_arrays(matrix: Any) -> tuple[Reals, Reals, Reals]:
    """The values, indices and starts of a CSR or CSC matrix, in the types that compiled loops take."""
    return matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int64)


@compiled(f"void({read_only('float64', 2)}, int64[::1], float64[::1], float64[::1], real[:, ::1])")
def _scale_rows(points: Any, rows: Any, offset: Any, scale: Any, scaled: Any) -> None:
    for place, row in enumerate(rows):
        point, line = points[row], scaled[place]
        for k in range(len(offset)):
            line[k] = (point[k] - offset[k]) / scale[k]


@compiled("void(real[::1], int32[::1], int64[::1], int64[::1], real[::1], int32[::1], int64[::1], real[:, ::1])")
def _add_sparse_products(
    values: Any, columns: Any, starts: Any, sources: Any, target_values: Any, target_rows: Any, column_starts: Any,
    products: Any,
) -> None:  # fmt: skip
    for s, row in enumerate(sources):
        line = products[s]
        for entry in range(unsigned(starts[row]), unsigned(starts[row + 1])):
            column, value = unsigned(columns[entry]), values[entry]
            for match in range(unsigned(column_starts[column]), unsigned(column_starts[column + unsigned(1)])):
                line[unsigned(target_rows[match])] += value * target_values[match]
