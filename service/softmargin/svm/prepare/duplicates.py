"""Finding equal rows, by sorting a hash of each and comparing neighbours."""

import numpy as np

from softmargin.svm.arrays import Indices, Points, is_sparse, to_dense, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.prepare.passes import row_hashes, rows_differ


def equal_rows(points: Points, budget: Budget) -> tuple[Indices, Indices]:
    """One row of each set of equal ones, and each row's place among those. Sparse points must be canonical."""
    n_rows, hashes = points.shape[0], row_hashes(points, budget)
    order = np.argsort(hashes)
    is_new = np.concatenate([[True], np.diff(hashes[order]) != 0])
    repeats = np.flatnonzero(~is_new)
    is_new[repeats] = rows_differ(points, order[repeats], order[repeats - 1])
    places = np.empty(n_rows, dtype=np.intp)
    places[order] = np.cumsum(is_new) - 1
    return order[is_new], places


def locate(rows: Points, points: Points) -> Indices | None:
    """The place of each row among the distinct points, or None if one is not there."""
    hashes = row_hashes(points, Budget())
    order = np.argsort(hashes)
    places = order[np.minimum(np.searchsorted(hashes[order], row_hashes(rows, Budget())), len(order) - 1)]
    found = to_sparse(points[places]) if is_sparse(rows) else to_dense(points[places])
    return None if (found != rows).sum() else places
