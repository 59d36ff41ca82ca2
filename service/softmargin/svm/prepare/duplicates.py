"""Finding equal rows, by sorting a hash of each and comparing neighbours."""

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import Floats, Indices, Points, blocks, is_sparse, row_blocks, row_dots, to_dense, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.native.threads import parallel_map

# Up to this many rows are always put in the order of their hashes, so that the posted order has no effect at all.
_CANONICAL_ROWS = 1000


def distinct_rows(points: Points, budget: Budget) -> tuple[Points, Indices]:
    """The distinct rows, and the place of each row among them. Sparse points must be in canonical format."""
    n_rows = points.shape[0]
    if n_rows <= _CANONICAL_ROWS:
        firsts, places = _group(points)
        return points[firsts], places
    # Equal rows have equal projections, which cost a tenth as much as hashes. Only rows that share one are hashed.
    projections = _projections(points, budget)
    order = np.argsort(projections)
    shared = np.diff(projections[order]) == 0
    suspects = np.sort(order[np.append(shared, False) | np.append(False, shared)])
    original = np.arange(n_rows)
    if len(suspects):
        firsts, places = _group(points[suspects])
        original[suspects] = suspects[firsts][places]
    kept = original == np.arange(n_rows)
    return points if kept.all() else points[np.flatnonzero(kept)], (np.cumsum(kept) - 1)[original]


def _projections(points: Points, budget: Budget) -> NDArray[np.int64]:
    """The bits of each row's product with a fixed vector."""
    vector = np.random.default_rng(0).random(points.shape[1])
    if not isinstance(points, np.ndarray):
        return (row_dots(points, vector) + 0.0).view(np.int64)
    parts = list(blocks(len(points), (1 << 22) // len(vector)))
    return (np.concatenate(parallel_map(lambda part: row_dots(points[part], vector), parts, budget)) + 0.0).view(
        np.int64
    )


def _group(points: Points) -> tuple[Indices, Indices]:
    """One row of each set of equal ones, in the order of their hashes, and the place of each row among those."""
    n_rows, hashes = points.shape[0], _hashes(points)
    order = np.argsort(hashes)
    is_new = np.concatenate([[True], np.diff(hashes[order]) != 0])
    repeats = np.flatnonzero(~is_new)
    for part in blocks(len(repeats), (1 << 20) * n_rows // max(1, points.size)):
        later = repeats[part]
        is_new[later] = (points[order[later]] != points[order[later - 1]]).sum(axis=1) > 0
    places = np.empty(n_rows, dtype=np.intp)
    places[order] = np.cumsum(is_new) - 1
    return order[is_new], places


def locate(rows: Points, points: Points) -> Indices | None:
    """The place of each row among the distinct points, or None if one is not there."""
    hashes = _hashes(points)
    order = np.argsort(hashes)
    places = order[np.minimum(np.searchsorted(hashes[order], _hashes(rows)), len(order) - 1)]
    found = to_sparse(points[places]) if is_sparse(rows) else to_dense(points[places])
    return None if (found != rows).sum() else places


def _hashes(points: Points) -> NDArray[np.uint64]:
    salts = np.array(np.random.PCG64(0).random_raw(points.shape[1]) | 1, dtype=np.uint64)
    if not isinstance(points, np.ndarray):
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_mix(points.data, salts[points.indices]))])
        sums: NDArray[np.uint64] = np.diff(running[points.indptr])
        return sums
    hashes = np.empty(len(points), dtype=np.uint64)
    for rows, block in row_blocks(points):
        hashes[rows] = _mix(block, salts) @ np.ones_like(salts)
    return hashes


def _mix(entries: Floats, salts: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Zero stays zero, so a sparse row and its dense form agree. Adding 0.0 turns −0.0 into 0.0."""
    bits = (entries + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= salts
    bits ^= bits >> np.uint64(29)
    return bits
