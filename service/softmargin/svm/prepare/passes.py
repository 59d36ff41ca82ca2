"""Sums over all the rows of a training set. Large ones are compiled, share the threads and copy no rows."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import Floats, Points, blocks, combine, is_sparse, row_dots, squared_norms
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import LinearModel, Scores
from softmargin.svm.native.threads import parallel_map

if TYPE_CHECKING:
    from softmargin.svm.prepare import Prepared

_LARGE = 1 << 18  # Entries. Fewer are not worth loading numba for.
_CACHED, _SUMMED = 1 << 18, 1 << 20  # Entries of a piece that is read twice, and of one that is read once.


def row_hashes(points: Points, budget: Budget) -> NDArray[np.uint64]:
    """Equal for equal rows, dense or sparse: a zero adds nothing to a hash, and adding 0.0 turns −0.0 into 0.0."""
    salts = np.array(np.random.PCG64(0).random_raw(points.shape[1]) | 1, dtype=np.uint64)
    if points.size >= _LARGE:
        from softmargin.svm.prepare import loops

        csr, pieces = loops.as_csr(points), _pieces(points, points.shape[0])
        return np.concatenate(parallel_map(lambda rows: loops.hashes(csr, rows, salts), pieces, budget))
    if isinstance(points, np.ndarray):
        sums: NDArray[np.uint64] = mix_bits((points + 0.0).view(np.uint64), salts) @ np.ones_like(salts)
    else:
        running = np.cumsum(mix_bits((points.data + 0.0).view(np.uint64), salts[points.indices]))
        sums = np.diff(np.append(np.uint64(0), running)[points.indptr])
    return sums


def mix_bits(bits: Any, salts: Any) -> Any:
    """Of arrays, or of single numbers once compiled."""
    bits = (bits ^ (bits >> np.uint64(32))) * salts
    return bits ^ (bits >> np.uint64(29))


def feature_norms(data: "Prepared") -> Floats:
    """‖x‖² of each row of the features."""
    if data.points.size < _LARGE or data.coordinates is None:
        return squared_norms(data.features)
    from softmargin.svm.prepare import loops

    points, coordinates = _unplaced(data), data.coordinates
    csr = loops.as_csr(points)
    pieces, budget = _pieces(points, points.shape[0]), Budget(threads=data.threads)
    norms = np.concatenate(parallel_map(lambda rows: loops.squared_norms(csr, rows, coordinates), pieces, budget))
    return norms if len(norms) == len(data.labels) else norms[data.point_of_row]


def combine_features(data: "Prepared", beta: Floats) -> tuple[Floats, Floats]:
    """`arrays.combine` of the features of a linear problem."""
    if data.points.size < _LARGE or data.coordinates is None:
        return combine(data.features, beta)
    from softmargin.svm.prepare import loops

    csr, support, coordinates = loops.as_csr(_unplaced(data)), np.flatnonzero(beta), data.coordinates
    rows, weights = support if is_sparse(data.points) else data.point_of_row[support], beta[support]
    pieces = _pieces(data.points, len(rows), max(_SUMMED, 16 * data.points.shape[1]))  # Each has sums of its own.
    budget = Budget(threads=data.threads)
    sums = parallel_map(lambda part: loops.combine(csr, rows[part], weights[part], coordinates), pieces, budget)
    total, size = np.sum(sums, axis=0)
    return total, size


def linear_terms(model: LinearModel, points: Points, budget: Budget) -> Scores:
    """`model.terms`, with the very values that the server gives."""
    if points.size < _LARGE:
        return model.terms(points)
    from softmargin.svm.prepare import loops

    csr, values = loops.as_csr(points), row_dots(points, model.w) if is_sparse(points) else np.empty(len(points))

    def sizes_of(rows: slice) -> Floats:
        if not is_sparse(points):
            values[rows] = row_dots(points[rows], model.w)
        return loops.absolute_dots(csr, rows, model.w)

    sizes = np.concatenate(parallel_map(sizes_of, _pieces(points, len(values), _CACHED), budget))
    return Scores(values, model.intercept_rounding * sizes)


def _unplaced(data: "Prepared") -> Points:
    """The compiled passes centre and scale dense points as they read them."""
    return data.features if is_sparse(data.points) else data.points


def _pieces(points: Points, n_rows: int, entries: int = _SUMMED) -> list[slice]:
    return list(blocks(n_rows, entries * points.shape[0] // points.size)) or [slice(0, 0)]
