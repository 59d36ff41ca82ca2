"""Multiplies rows by a fixed set of vectors, so that a row's result does not depend on the rows that come with it.

BLAS adds up every entry of a matrix product in the same order, except in the rows and columns that are left over
from its register blocks, and where it cuts a long sum. So both factors are padded, and long sums are cut here.
This holds on one thread of BLAS, as in the service. More threads cut the rows at places of their own.

A matrix product first copies its factors, and so takes one row three times as long as reading the vectors does. Where
that is milliseconds, up to FEW_ROWS are multiplied one by one. They then round alike, but not as more rows would.
"""

from collections.abc import Iterator

import numpy as np

from softmargin.svm.arrays import Floats, Points, blocks, is_sparse, to_dense, to_sparse

FEW_ROWS = 16
_LARGE, _STRIP = 1 << 20, 32  # Entries of all the vectors; and the vectors that stay in the cache for each row's turn.
_BLOCK_ROWS, _BLOCK_COLUMNS, _LONGEST_SUM = 4, 8, 256
_NARROW = 128  # Features. With more, a product needs more rows at once to pay for reading the vectors.
_ENTRIES = 80_000  # Of a piece that is handed on, which stays near the processor with the temporaries made from it.
_FREQUENT = 1 / 10  # The share of rows from which BLAS on a dense column is faster than SciPy on a sparse one.


class ColumnSplit:
    """Parts sparse rows into the columns that are frequent in a sample, made dense, and the rare ones.

    Columns that the sample never uses are merged into one, so inner products with its rows stay as they are.
    """

    def __init__(self, sample: Points, share: float) -> None:
        counts = np.bincount(to_sparse(sample).indices, minlength=sample.shape[1])
        frequent, rare = counts >= share * sample.shape[0], (counts > 0) & (counts < share * sample.shape[0])
        self.n_frequent = int(np.count_nonzero(frequent))
        self._places = np.where(frequent, np.cumsum(frequent) - 1, self.n_frequent + rare * np.cumsum(rare))
        self._n_columns = self.n_frequent + int(np.count_nonzero(rare)) + 1

    def __call__(self, points: Points) -> tuple[Floats, Points]:
        rows = to_sparse(points)
        moved = type(rows)((rows.data, self._places[rows.indices], rows.indptr), (rows.shape[0], self._n_columns))
        return to_dense(moved[:, : self.n_frequent]), moved[:, self.n_frequent :]


class Tiles:
    def __init__(self, vectors: Points) -> None:
        self._split = ColumnSplit(vectors, _FREQUENT) if is_sparse(vectors) else None
        dense, rare = self._parts(vectors)
        n_vectors, n_dense = dense.shape
        widest, self._rows_at_once = (4096, 32) if n_dense <= _NARROW and rare is None else (1024, 256)
        if rare is not None:  # Each sparse tile carries an index of all the columns, so there are few of them.
            widest = max(widest, n_vectors // 8)
        self._rows_at_once *= max(1, widest // n_vectors)
        self._sums = even_blocks(n_dense, _LONGEST_SUM)
        self._is_large = dense.size >= _LARGE
        multiple = _STRIP if self._is_large else _BLOCK_COLUMNS
        self._padding, self._tiles = -n_vectors % multiple, []
        for groups in even_blocks((n_vectors + self._padding) // multiple, widest // multiple):
            part = slice(multiple * groups.start, multiple * groups.stop)
            tile = _padded(dense[part], multiple).T.copy("F" if self._is_large else "C")
            if (rare_tile := None if rare is None else to_sparse(rare[part].T)) is not None:
                rare_tile.resize(rare_tile.shape[0], tile.shape[1])
            self._tiles.append((part, tile, rare_tile))
        self._widest = max(tile.shape[1] for _, tile, _ in self._tiles)

    def padded(self, of_vectors: Floats, fill: float = 0.0) -> Floats:
        """Values with an entry for each of the zero vectors that fill the last tile."""
        return np.append(of_vectors, np.full((*of_vectors.shape[:-1], self._padding), fill), axis=-1)

    def products(self, points: Points) -> Iterator[tuple[slice, slice, Floats]]:
        """Yields a slice of rows, a slice of vectors, and the product of each pair.

        The vectors are `padded`, since NumPy is slower on a slice of the columns. Each array is valid only until the
        next is yielded. If the vectors are sparse, the points must be too.
        """
        n_rows, (first_sum, *later_sums) = points.shape[0], self._sums
        buffer = np.empty(min(n_rows + _BLOCK_ROWS, self._rows_at_once) * self._widest)
        for rows in blocks(n_rows, self._rows_at_once):
            dense, rare = self._parts(points if n_rows <= self._rows_at_once else points[rows])
            height, dense = len(dense), _padded(dense, _BLOCK_ROWS)
            for part, tile, rare_tile in self._tiles:
                products = buffer[: len(dense) * tile.shape[1]].reshape(len(dense), -1)
                if self._is_large and n_rows <= FEW_ROWS:
                    by_strip = np.matvec(tile.T.reshape(-1, 1, _STRIP, len(tile)), dense[:height])
                    products[:height] = by_strip.swapaxes(0, 1).reshape(height, -1)
                else:
                    np.matmul(dense[:, first_sum], tile[first_sum], out=products)
                    for terms in later_sums:
                        products += dense[:, terms] @ tile[terms]
                products = products[:height]
                if rare is not None and rare_tile is not None:
                    products += to_dense(rare @ rare_tile)
                for piece in blocks(height, _ENTRIES // products.shape[1]):
                    yield slice(rows.start + piece.start, rows.start + piece.stop), part, products[piece]

    def _parts(self, points: Points) -> "tuple[Floats, Points | None]":
        return (to_dense(points), None) if self._split is None else self._split(points)


def even_blocks(length: int, longest: int) -> list[slice]:
    """The fewest slices that cover range(length), and at least one, with about equal sizes."""
    count = max(1, -(-length // longest))
    return [slice(index * length // count, (index + 1) * length // count) for index in range(count)]


def _padded(rows: Floats, multiple: int) -> Floats:
    if len(rows) % multiple == 0:
        return rows
    padded = np.zeros((len(rows) + -len(rows) % multiple, rows.shape[1]))
    padded[: len(rows)] = rows
    return padded
