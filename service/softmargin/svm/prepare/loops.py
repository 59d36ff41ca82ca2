"""Passes over large data at the speed of memory. NumPy's temporaries would make each three times as slow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import Floats, Indices, Points
from softmargin.svm.model.scaling import Scaler
from softmargin.svm.native.compiling import compiled, inlined
from softmargin.svm.prepare.passes import mix_bits

Csr = tuple[NDArray[Any], NDArray[np.uint32], NDArray[np.int64]]
CSR = (
    "Array(real, 1, 'C', readonly=True), Array(uint32, 1, 'C', readonly=True), int64[::1]"  # Rows may be a mapped file.
)
_CSR, _VECTOR = CSR.replace("real", "float64"), "float64[::1]"


def as_csr(points: Points, precision: type[np.floating[Any]] = np.float64) -> Csr:
    """The values, their columns and where each row starts. Dense rows come with no columns."""
    if isinstance(points, np.ndarray):
        values, columns, starts = points.ravel(), np.empty(0, np.int32), np.arange(len(points) + 1) * points.shape[1]
    else:
        values, columns, starts = points.data, points.indices, points.indptr
    unsigned_columns = np.ascontiguousarray(columns, np.int32).view(np.uint32)  # They index faster without a sign.
    return np.ascontiguousarray(values, precision), unsigned_columns, starts.astype(np.int64)


def hashes(csr: Csr, rows: slice, salts: NDArray[np.uint64]) -> NDArray[np.uint64]:
    sums = np.empty(rows.stop - rows.start, np.uint64)
    _hashes(csr[0], csr[1], csr[2][rows.start :], salts, sums)
    return sums


def squared_norms(csr: Csr, rows: slice, coordinates: Scaler) -> Floats:
    """Here and in `combine`, only dense rows are put into the coordinates."""
    norms = np.empty(rows.stop - rows.start)
    _squared_norms(csr[0], csr[1], csr[2][rows.start :], coordinates.offset, coordinates.scale, norms)
    return norms


def absolute_dots(csr: Csr, rows: slice, w: Floats) -> Floats:
    """Σ |wⱼxⱼ| of each row."""
    sizes = np.empty(rows.stop - rows.start)
    _absolute_dots(csr[0], csr[1], csr[2][rows.start :], w, sizes)
    return sizes


def combine(csr: Csr, rows: Indices, weights: Floats, coordinates: Scaler) -> tuple[Floats, Floats]:
    """Σ weightᵢxᵢ and Σ |weightᵢxᵢ|."""
    total, size = np.zeros((2, len(coordinates.scale)))
    _combine(*csr, rows, weights, coordinates.offset, coordinates.scale, total, size)
    return total, size


_mix_bits = inlined(mix_bits)


@compiled(f"void({_CSR}, uint64[::1], uint64[::1])")
def _hashes(values: Any, columns: Any, starts: Any, salts: Any, sums: Any) -> None:
    for row in range(len(sums)):
        entries, places, total = values[starts[row] : starts[row + 1]], columns[starts[row] :], np.uint64(0)
        for k in range(len(entries)):
            total += _mix_bits(
                np.float64(entries[k] + 0.0).view(np.uint64), salts[places[k]] if len(columns) else salts[k]
            )
        sums[row] = total


@compiled(f"void({_CSR}, {_VECTOR}, {_VECTOR}, {_VECTOR})", reorder_sums=True)
def _squared_norms(values: Any, columns: Any, starts: Any, offset: Any, scale: Any, norms: Any) -> None:
    for row in range(len(norms)):
        entries, total = values[starts[row] : starts[row + 1]], 0.0
        for k in range(len(entries)):
            total += (entries[k] if len(columns) else (entries[k] - offset[k]) / scale[k]) ** 2
        norms[row] = total


@compiled(f"void({_CSR}, {_VECTOR}, {_VECTOR})", reorder_sums=True)
def _absolute_dots(values: Any, columns: Any, starts: Any, w: Any, sizes: Any) -> None:
    for row in range(len(sizes)):
        entries, places, total = values[starts[row] : starts[row + 1]], columns[starts[row] :], 0.0
        for k in range(len(entries)):
            total += abs(entries[k] * (w[places[k]] if len(columns) else w[k]))
        sizes[row] = total


@compiled(f"void({_CSR}, int64[::1], {', '.join([_VECTOR] * 5)})")
def _combine(
    values: Any, columns: Any, starts: Any, rows: Any, weights: Any, offset: Any, scale: Any, total: Any, size: Any
) -> None:
    for place, row in enumerate(rows):
        entries, places, weight = values[starts[row] : starts[row + 1]], columns[starts[row] :], weights[place]
        if len(columns):
            for k in range(len(entries)):
                total[places[k]] += weight * entries[k]
                size[places[k]] += abs(weight * entries[k])
        else:
            for k in range(len(entries)):
                term = weight * ((entries[k] - offset[k]) / scale[k])
                total[k] += term
                size[k] += abs(term)
