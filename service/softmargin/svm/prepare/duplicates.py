"""Finding equal rows, by sorting a hash of each and comparing neighbours."""

import numpy as np

from softmargin.svm.arrays import Indices, Points, blocks, is_sparse, to_dense, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.prepare.passes import row_hashes

# Up to this many rows are put in the order of their hashes, so that the posted order has no effect at all.
_CANONICAL_ROWS = 1000


def distinct_rows(points: Points, budget: Budget) -> tuple[Points, Indices]:
    """The distinct rows, and the place of each row among them. Sparse points must be in canonical format."""
    n_rows, hashes = points.shape[0], row_hashes(points, budget)
    order = np.argsort(hashes)
    is_new = np.concatenate([[True], np.diff(hashes[order]) != 0])
    if n_rows > _CANONICAL_ROWS and is_new.all():
        return points, np.arange(n_rows)
    repeats = np.flatnonzero(~is_new)
    for part in blocks(len(repeats), (1 << 20) * n_rows // max(1, points.size)):
        later = repeats[part]
        is_new[later] = (points[order[later]] != points[order[later - 1]]).sum(axis=1) > 0
    places = np.empty(n_rows, dtype=np.intp)
    places[order] = np.cumsum(is_new) - 1
    return points[order[is_new]], places


def locate(rows: Points, points: Points) -> Indices | None:
    """The place of each row among the distinct points, or None if one is not there."""
    hashes = row_hashes(points, Budget())
    order = np.argsort(hashes)
    places = order[np.minimum(np.searchsorted(hashes[order], row_hashes(rows, Budget())), len(order) - 1)]
    found = to_sparse(points[places]) if is_sparse(rows) else to_dense(points[places])
    return None if (found != rows).sum() else places
