"""Products of rows with a fixed set of vectors, each of which rounds alike whatever other rows come with it."""

from collections.abc import Iterator

import numpy as np

from softmargin.svm.arrays import Floats, Points, blocks, is_sparse, to_dense

_TILE_ENTRIES, _FEWEST_VECTORS, _MOST_VECTORS = 1 << 17, 32, 4096  # A tile stays in the cache while the rows pass.
_PRODUCTS = 1 << 15  # Made at once.
_SPARSE_PRODUCTS = 1 << 19  # A sparse product costs more to start.


class Tiles:
    def __init__(self, vectors: Points) -> None:
        (n_vectors, n_features), self.sparse = vectors.shape, is_sparse(vectors)
        size = _MOST_VECTORS if self.sparse else min(max(_TILE_ENTRIES // n_features, _FEWEST_VECTORS), _MOST_VECTORS)
        self._rows_at_once = (_SPARSE_PRODUCTS if self.sparse else _PRODUCTS) // min(n_vectors, size)
        self._tiles = [
            (part, vectors[part] if self.sparse else vectors[part].T.copy()) for part in blocks(n_vectors, size)
        ]

    def products(self, points: Points) -> Iterator[tuple[slice, slice, Floats]]:
        """Some rows, some vectors, and x·vector for each pair of them. Sparse vectors take sparse points."""
        for part, tile in self._tiles:
            for rows in blocks(points.shape[0], self._rows_at_once):
                if self.sparse:  # SciPy converts the right-hand factor, so the vectors stand on the left.
                    yield rows, part, np.ascontiguousarray(to_dense(tile @ points[rows].T).T)
                else:  # A matrix product is twice as fast, but the order of its sums depends on the number of rows.
                    yield rows, part, np.vecmat(points[rows], tile)
