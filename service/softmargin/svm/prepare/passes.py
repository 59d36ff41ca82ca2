"""Sums over all the rows of a training set. Large ones are compiled, share the threads and copy no rows."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import (
    Booleans,
    Floats,
    Indices,
    Points,
    blocks,
    combine,
    is_sparse,
    mix_bits,
    row_dots,
    squared_norms,
)
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import BoundedScores, LinearModel
from softmargin.svm.native.threads import parallel_map

if TYPE_CHECKING:
    from softmargin.svm.prepare import Prepared

_LARGE = 1 << 18  # Entries. Fewer are not worth loading numba for.
_CACHED, _SUMMED = 1 << 18, 1 << 20  # Entries of a piece that is read twice, and of one that is read once.


def row_hashes(points: Points, budget: Budget) -> NDArray[np.uint64]:
    """Hashes each row, so that equal rows have equal hashes whether they are dense or sparse.

    A zero adds nothing to a hash, and adding 0.0 turns −0.0 into 0.0.
    """
    salts = np.array(np.random.PCG64(0).random_raw(points.shape[1]) | 1, dtype=np.uint64)
    if points.size >= _LARGE:
        from softmargin.svm.prepare import loops

        hashes = np.empty(points.shape[0], np.uint64)
        spans = loops.Spans.of(points).take if is_sparse(points) else lambda rows: loops.Spans.of(points[rows])
        # Piece by piece, a slice of the columns is copied within the cache.
        parallel_map(lambda rows: loops.hashes(*spans(rows), salts, hashes[rows]), _pieces(points, _CACHED), budget)
        return hashes
    if isinstance(points, np.ndarray):
        sums: NDArray[np.uint64] = mix_bits((points + 0.0).view(np.uint64), salts) @ np.ones_like(salts)
    else:
        running = np.cumsum(mix_bits((points.data + 0.0).view(np.uint64), salts[points.indices]))
        sums = np.diff(np.append(np.uint64(0), running)[points.indptr])
    return sums


def first_of_each_hash(hashes: NDArray[np.uint64], n_entries: int) -> Indices:
    """The first row that has each row's hash. `n_entries` is the size of the data."""
    if n_entries < _LARGE:
        _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
        return firsts[places]
    from softmargin.svm.prepare import loops

    table, first = np.full(2 << len(hashes).bit_length(), -1, np.int32), np.empty(len(hashes), np.intp)
    loops.find_firsts(hashes, table, first)
    return first


def rows_differ(points: Points, rows: Indices, others: Indices) -> Booleans:
    if points.size < _LARGE:
        differ: Booleans = (points[rows] != points[others]).sum(axis=1) > 0
    else:
        from softmargin.svm.prepare import loops

        loops.compare(*loops.Spans.of(points), rows, others, differ := np.empty(len(rows), bool))
    return differ


def feature_norms(data: "Prepared") -> Floats:
    """‖x‖² of each row of the features."""
    if data.points.size < _LARGE or data.coordinates is None:
        return squared_norms(data.features)
    from softmargin.svm.prepare import loops

    spans, norms = loops.Spans.of(data.stored), np.empty(data.points.shape[0])
    coordinates, budget = (data.coordinates.offset, data.coordinates.scale), data.pass_budget
    parallel_map(
        lambda rows: loops.squared_norms(*spans.take(rows), *coordinates, norms[rows]), _pieces(data.points), budget
    )
    return norms[data.point_of_row]


def combine_features(data: "Prepared", beta: Floats) -> tuple[Floats, Floats]:
    """`arrays.combine` of the features of a linear problem, and of the anchor with −Σβ if there is one."""
    total, size = _combine_rows(data, beta)
    if data.form.intercept == "free":
        return total, size
    anchor = data.place(data.origin[None])[0]
    return total - math.fsum(beta) * anchor, size + np.abs(beta).sum() * np.abs(anchor)


def _combine_rows(data: "Prepared", beta: Floats) -> tuple[Floats, Floats]:
    if data.points.size < _LARGE or data.coordinates is None:
        return combine(data.features, beta)
    from softmargin.svm.prepare import loops

    support, coordinates, n_features = np.flatnonzero(beta), data.coordinates, data.points.shape[1]
    spans, weights = loops.Spans.of(data.stored).take(data.point_of_row[support]), beta[support]

    def sums_of(rows: slice) -> Floats:
        sums = np.zeros((2, n_features))
        loops.combine(*spans.take(rows), weights[rows], coordinates.offset, coordinates.scale, *sums)
        return sums

    pieces = _pieces(data.points, max(_SUMMED, 16 * n_features))  # Each has sums of its own.
    pieces = [rows for rows in pieces if rows.start <= len(support)]
    total, size = np.sum(parallel_map(sums_of, pieces, data.pass_budget), axis=0)
    return total, size


def linear_terms(model: LinearModel, points: Points, budget: Budget) -> BoundedScores:
    """Computes `model.terms` on threads, with exactly the values that the server gives."""
    if points.size < _LARGE:
        return model.terms(points)
    from softmargin.svm.prepare import loops

    spans, (values, sizes) = loops.Spans.of(points), np.empty((2, points.shape[0]))

    def score(rows: slice) -> None:
        loops.absolute_dots(*spans.take(rows), model.w, sizes[rows])
        if not is_sparse(points):  # Second, since NumPy may hold the GIL, and the rows are in the cache by then.
            values[rows] = row_dots(points[rows], model.w)
        elif rows.start == 0:  # SciPy would copy a piece, so one thread takes all the rows.
            values[:] = row_dots(points, model.w)

    parallel_map(score, _pieces(points, _CACHED), budget)
    return BoundedScores(values, model.intercept_rounding * sizes)


def _pieces(points: Points, entries: int = _SUMMED) -> list[slice]:
    return list(blocks(points.shape[0], entries * points.shape[0] // points.size))
