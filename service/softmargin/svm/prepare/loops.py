"""Passes over large data at the speed of memory. NumPy's temporaries would make each three times as slow."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import Indices, Points, mix_bits
from softmargin.svm.native.compiling import compiled, inlined, read_only, unsigned

SPANS = f"{read_only('real')}, {read_only('uint32')}, int64[::1], int64[::1]"
_SPANS, _VECTOR = SPANS.replace("real", "float64"), "float64[::1]"
_mix_bits = inlined(mix_bits)


class Spans(NamedTuple):
    """Any rows of a matrix, without a copy of them. Dense rows come with no columns."""

    values: NDArray[Any]
    columns: NDArray[Any]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of(cls, points: Points, precision: type[np.number[Any]] = np.float64) -> "Spans":
        if isinstance(points, np.ndarray):
            values, columns, starts = points.ravel(), np.empty(0), np.arange(len(points) + 1) * points.shape[1]
        else:
            values, columns, starts = points.data, points.indices, points.indptr.astype(np.int64)
        columns = np.ascontiguousarray(columns, np.int32).view(np.uint32)  # They index faster without a sign.
        return cls(np.ascontiguousarray(values, precision), columns, starts[:-1], starts[1:])

    def take(self, rows: Indices | slice) -> "Spans":
        return self._replace(starts=self.starts[rows], ends=self.ends[rows])


@compiled(f"void({_SPANS}, uint64[::1], uint64[::1])")
def hashes(values: Any, columns: Any, starts: Any, ends: Any, salts: Any, sums: Any) -> None:
    for row in range(len(sums)):
        entries, places, total = values[starts[row] : ends[row]], columns[starts[row] :], np.uint64(0)
        for k in range(len(entries)):
            bits = np.float64(entries[k] + 0.0).view(np.uint64)
            total += _mix_bits(bits, salts[places[k]] if len(columns) else salts[k])
        sums[row] = total


@compiled("void(uint64[::1], int32[::1], int64[::1])")
def find_firsts(hashes: Any, table: Any, first: Any) -> None:
    """By linear probing. `table` starts at −1, and its length is a power of two."""
    mask = unsigned(len(table) - 1)
    for row, key in enumerate(hashes):
        slot = key & mask
        while table[slot] >= 0 and hashes[unsigned(table[slot])] != key:
            slot = (slot + unsigned(1)) & mask
        table[slot] = first[row] = row if table[slot] < 0 else table[slot]


@compiled(f"void({_SPANS}, int64[::1], int64[::1], boolean[::1])")
def compare(values: Any, columns: Any, starts: Any, ends: Any, rows: Any, others: Any, differ: Any) -> None:
    for pair in range(len(rows)):
        first, second = unsigned(starts[rows[pair]]), unsigned(starts[others[pair]])
        length = unsigned(ends[rows[pair]]) - first
        differs = length != unsigned(ends[others[pair]]) - second
        for k in range(unsigned(0) if differs else length):
            differs |= values[first + k] != values[second + k]
            if len(columns):
                differs |= columns[first + k] != columns[second + k]
        differ[pair] = differs


@compiled(f"void({_SPANS}, {_VECTOR}, {_VECTOR}, {_VECTOR})", reorder_sums=True)
def squared_norms(values: Any, columns: Any, starts: Any, ends: Any, offset: Any, scale: Any, norms: Any) -> None:
    """Here and in `combine`, the offset and the scale apply to dense rows only."""
    for row in range(len(norms)):
        entries, total = values[starts[row] : ends[row]], 0.0
        for k in range(len(entries)):
            total += (entries[k] if len(columns) else (entries[k] - offset[k]) / scale[k]) ** 2
        norms[row] = total


@compiled(f"void({_SPANS}, {_VECTOR}, {_VECTOR})", reorder_sums=True)
def absolute_dots(values: Any, columns: Any, starts: Any, ends: Any, w: Any, sizes: Any) -> None:
    for row in range(len(sizes)):
        entries, places, total = values[starts[row] : ends[row]], columns[starts[row] :], 0.0
        for k in range(len(entries)):
            total += abs(entries[k] * (w[places[k]] if len(columns) else w[k]))
        sizes[row] = total


@compiled(f"void({_SPANS}, {', '.join([_VECTOR] * 5)})")
def combine(
    values: Any, columns: Any, starts: Any, ends: Any, weights: Any, offset: Any, scale: Any, total: Any, size: Any
) -> None:
    for row, weight in enumerate(weights):
        entries, places = values[starts[row] : ends[row]], columns[starts[row] :]
        if len(columns):
            for k in range(len(entries)):
                total[places[k]] += weight * entries[k]
                size[places[k]] += abs(weight * entries[k])
        else:
            for k in range(len(entries)):
                term = weight * ((entries[k] - offset[k]) / scale[k])
                total[k] += term
                size[k] += abs(term)
