"""Finding equal rows, by sorting a hash of each and comparing neighbours."""

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import Indices, Points, is_sparse, to_dense, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.prepare.passes import row_hashes, rows_differ

_SLICE, _MANY_ROWS = 64, 4096


def equal_rows(points: Points, budget: Budget) -> tuple[Indices, Indices]:
    """One row of each set of equal ones, and each row's place among those. Sparse points must be canonical."""
    n_rows, hashes = points.shape[0], _distinguishing_hashes(points, budget)
    order = np.argsort(hashes)
    is_new = np.concatenate([[True], np.diff(hashes[order]) != 0])
    repeats = np.flatnonzero(~is_new)
    is_new[repeats] = rows_differ(points, order[repeats], order[repeats - 1])
    places = np.empty(n_rows, dtype=np.intp)
    places[order] = np.cumsum(is_new) - 1
    return order[is_new], places


def _distinguishing_hashes(points: Points, budget: Budget) -> NDArray[np.uint64]:
    """A slice of the columns tells most wide dense rows apart, so only the others are read whole."""
    n_rows, n_features = points.shape
    if not is_sparse(points) and n_rows >= _MANY_ROWS and n_features >= 4 * _SLICE:
        hashes = row_hashes(points[:, n_features // 2 : n_features // 2 + _SLICE], budget)
        _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        alike = np.flatnonzero(counts[places] > 1)
        if len(alike) < n_rows / 8:
            hashes[alike] = row_hashes(points[alike], budget)
            return hashes
    return row_hashes(points, budget)


def locate(rows: Points, points: Points) -> Indices | None:
    """The place of each row among the distinct points, or None if one is not there."""
    hashes = row_hashes(points, Budget())
    order = np.argsort(hashes)
    places = order[np.minimum(np.searchsorted(hashes[order], row_hashes(rows, Budget())), len(order) - 1)]
    found = to_sparse(points[places]) if is_sparse(rows) else to_dense(points[places])
    return None if (found != rows).sum() else places
