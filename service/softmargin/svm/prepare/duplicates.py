"""Finding equal rows, by comparing those that have the same hash."""

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import Indices, Points, is_sparse, to_dense, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.native.threads import map_blocks
from softmargin.svm.prepare.passes import first_of_each_hash, row_hashes, rows_differ

_SLICE, _MANY_ROWS = 64, 4096


def equal_rows(points: Points, budget: Budget) -> tuple[Indices, NDArray[np.uint64]]:
    """The first row that each row equals, and a hash of each. Sparse points must be canonical."""
    hashes = _distinguishing_hashes(points, budget)
    first = first_of_each_hash(hashes, points.size)
    repeats = np.flatnonzero(first != np.arange(len(first)))
    collisions = repeats[rows_differ(points, repeats, first[repeats])]
    first[collisions] = collisions
    return first, hashes


def _distinguishing_hashes(points: Points, budget: Budget) -> NDArray[np.uint64]:
    """A slice of the columns tells most wide dense rows apart, so only the others are read whole."""
    n_rows, n_features = points.shape
    if not is_sparse(points) and n_rows >= _MANY_ROWS and n_features >= 4 * _SLICE:
        hashes = row_hashes(points[:, n_features // 2 : n_features // 2 + _SLICE], budget)
        first = first_of_each_hash(hashes, points.size)
        alike = np.flatnonzero(np.bincount(first)[first] > 1)
        if len(alike) < n_rows / 8:
            hashes[alike] = row_hashes(points[alike], budget)
            return hashes
    return row_hashes(points, budget)


def locate(rows: Points, points: Points, budget: Budget) -> Indices | None:
    """The place of each row among the distinct points, or None if one is not there."""
    hashes = row_hashes(points, budget)
    order = np.argsort(hashes)
    places = order[np.minimum(np.searchsorted(hashes[order], row_hashes(rows, budget)), len(order) - 1)]
    like_rows = to_sparse if is_sparse(rows) else to_dense
    differ = map_blocks(lambda part, block: (like_rows(points[places[part]]) != block).max(), rows, budget)
    return None if any(differ) else places
