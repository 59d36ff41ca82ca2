"""Sums over all the rows of a training set. Large ones are compiled, share the threads and copy no rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from softmargin.svm.arrays import Floats, Points, blocks, combine, is_sparse, row_dots, squared_norms
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import LinearModel, Scores
from softmargin.svm.native.threads import parallel_map

if TYPE_CHECKING:
    from softmargin.svm.prepare import Prepared

Result = TypeVar("Result")

_LARGE = 1 << 18  # Entries. Fewer are not worth loading numba for.
_CACHED, _SUMMED = 1 << 18, 1 << 20  # Entries of a piece that is read twice, and of one that is read once.


def feature_norms(data: "Prepared") -> Floats:
    """‖x‖² of each row of the features."""
    if data.points.size < _LARGE or data.coordinates is None:
        return squared_norms(data.features)
    from softmargin.svm.prepare import loops

    points, coordinates = _unplaced(data), data.coordinates
    csr = loops.as_csr(points)
    norms = np.concatenate(
        _in_pieces(data, lambda rows: loops.squared_norms(csr, rows, coordinates), points.shape[0], _SUMMED)
    )
    return norms if len(norms) == len(data.labels) else norms[data.point_of_row]


def combine_features(data: "Prepared", beta: Floats) -> tuple[Floats, Floats]:
    """`arrays.combine` of the features of a linear problem."""
    if data.points.size < _LARGE or data.coordinates is None:
        return combine(data.features, beta)
    from softmargin.svm.prepare import loops

    csr, support, coordinates = loops.as_csr(_unplaced(data)), np.flatnonzero(beta), data.coordinates
    rows, weights = support if is_sparse(data.points) else data.point_of_row[support], beta[support]
    entries = max(_SUMMED, 16 * data.points.shape[1])  # Each piece has sums of its own.
    sums = _in_pieces(data, lambda part: loops.combine(csr, rows[part], weights[part], coordinates), len(rows), entries)
    total, size = np.sum(sums, axis=0)
    return total, size


def linear_terms(data: "Prepared", model: LinearModel) -> Scores:
    """`model.terms` of the distinct points, with the very values that the server gives."""
    points = data.points
    if points.size < _LARGE:
        return model.terms(points)
    from softmargin.svm.prepare import loops

    csr, values = loops.as_csr(points), row_dots(points, model.w) if is_sparse(points) else np.empty(len(points))

    def sizes_of(rows: slice) -> Floats:
        if not is_sparse(points):
            values[rows] = row_dots(points[rows], model.w)
        return loops.absolute_dots(csr, rows, model.w)

    return Scores(values, model.intercept_rounding * np.concatenate(_in_pieces(data, sizes_of, len(values), _CACHED)))


def _unplaced(data: "Prepared") -> Points:
    """The compiled passes centre and scale dense points as they read them."""
    return data.features if is_sparse(data.points) else data.points


def _in_pieces(data: "Prepared", function: Callable[[slice], Result], n_rows: int, entries: int) -> list[Result]:
    pieces = list(blocks(n_rows, entries * data.points.shape[0] // data.points.size)) or [slice(0, 0)]
    return parallel_map(function, pieces, Budget(threads=data.threads))
