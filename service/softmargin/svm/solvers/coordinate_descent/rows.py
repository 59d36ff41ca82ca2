"""The rows of a linear problem as the compiled loops take them, and the products with them that threads share."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from softmargin.svm.arrays import Floats, Indices, Points, blocks, is_full, is_sparse, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.native.threads import parallel_for, parallel_map
from softmargin.svm.prepare import Prepared
from softmargin.svm.prepare.loops import Spans
from softmargin.svm.solvers.base import CYCLES_PER_STEP, cycles_per_row
from softmargin.svm.solvers.coordinate_descent import loops

_CENTRE_SAMPLE = 2048
_CYCLES_PER_PART, _MOST_PARTS = 2e6, 8  # A sum is cut into parts by its size alone, so that threads cannot change it.
_GRAM_ROWS = 192
_SHORT_ROW = 24  # Entries. A copy of such sparse rows saves little time, and is a fifth of what their fit holds.


@dataclass(frozen=True)
class Matrix:
    """The rows of a matrix in one number type, with products that run on several threads."""

    spans: Spans
    n_features: int
    cycles_per_row: float
    budget: Budget

    @classmethod
    def of(
        cls, points: Points, precision: type[np.number[Any]], budget: Budget, rows: Indices | slice = slice(None)
    ) -> "Matrix":
        return cls(Spans.of(points, precision).take(rows), points.shape[1], cycles_per_row(points), budget)

    def with_zero_row(self) -> "Matrix":
        spans = self.spans._replace(starts=np.append(self.spans.starts, 0), ends=np.append(self.spans.ends, 0))
        return replace(self, spans=spans)

    def dots(self, rows: Indices, w: Floats) -> Floats:
        dots, w = np.empty(len(rows)), w.astype(np.result_type(self.spans.values, np.float32), copy=False)
        parallel_map(
            lambda part: loops.dots(*self.spans, rows[part], w, dots[part]), self._parts(len(rows)), self.budget
        )
        return dots

    def combine(self, rows: Indices, weights: Floats) -> Floats:
        """Σ weightᵢxᵢ."""

        def sum_of(part: slice) -> Floats:
            total = np.zeros(self.n_features, self.spans.values.dtype)
            loops.add_rows(*self.spans, rows[part], weights[part], total)
            return total

        first, *others = parallel_map(sum_of, self._parts(len(rows)), self.budget)
        return sum(others, first)

    def by_length(self) -> Indices:
        """An order of the rows in which the processor foresees the end of each, and all parts have like work."""
        lengths = self.spans.ends - self.spans.starts
        return np.lexsort((lengths, np.arange(len(lengths)) * _MOST_PARTS // len(lengths)))

    def _parts(self, n_rows: int) -> list[slice]:
        cycles, count = n_rows * (self.cycles_per_row - CYCLES_PER_STEP), 1
        while count < _MOST_PARTS and cycles > count**2 * (_CYCLES_PER_PART + 4 * self.n_features):
            count *= 2
        return list(blocks(max(1, n_rows), -(-n_rows // count)))


class DescentRows:
    """Holds the features twice: `rough` is a centred copy of low precision, and `exact` is the rows in float64.

    Reading a row takes longer than using it, so rough dense rows are 16-bit multiples of their `units`. Rough sparse
    rows are in float32, unless they are short.

    Images and embeddings share a large common direction, which would slow the descent. Under Σβ = 0 the origin makes
    no difference, so it is taken out: from dense rows as they are copied, and from sparse ones through `offsets`.
    """

    def __init__(self, data: Prepared, budget: Budget) -> None:
        assert data.coordinates is not None
        self._data, self._budget, points, source = data, budget, data.stored, data.point_of_row
        n_rows, n_stored = len(source), int(np.searchsorted(source, points.shape[0]))
        self.exact = Matrix.of(points, np.float64, budget, source[:n_stored])
        self._anchor = data.origin if n_stored < n_rows else None  # It is not among dense points.
        if self._anchor is not None:
            self.exact = self.exact.with_zero_row()
        sample = np.arange(0, n_stored, 1 + n_rows // _CENTRE_SAMPLE)
        self._origin = self.exact.combine(sample, np.full(len(sample), 1 / len(sample)))
        if is_sparse(points):
            self.mean, self._scale, self.units, self._coarsest = self._origin, np.ones(1), np.ones(n_rows), 0.0
            self.rough, spans = self.exact, self.exact.spans
            if points.size > _SHORT_ROW * n_rows:
                self.rough = replace(self.exact, spans=spans._replace(values=spans.values.astype(np.float32)))
            self.offsets = self.rough.dots(np.arange(n_rows), self.mean) - self.mean @ self.mean / 2
            self.norms = np.maximum(data.diagonal - 2 * self.offsets, 1e-6 * data.diagonal)
            return
        self.mean, self._scale = data.coordinates.apply(self._origin), data.coordinates.scale
        copies, factors = np.empty((n_rows, len(self.mean)), np.int16), 1 / self._scale
        self.units, self.norms = np.empty((2, n_rows))

        def copy(part: slice, points: Points = points, source: Indices = source) -> None:
            scratch = np.empty(len(factors), np.float32)
            loops.quantise(
                points, source[part], self._origin, factors, scratch, copies[part], self.units[part], self.norms[part]
            )

        parallel_for(copy, n_stored, budget, 3.0 * copies.size)
        if self._anchor is not None:
            copy(slice(n_stored, None), self._anchor[None], np.zeros_like(source))
        self.rough, self.offsets = Matrix.of(copies, np.int16, budget), np.zeros(n_rows)
        self._coarsest = float(self.units.max())

    def rough_error(self, w: Floats) -> float:
        """Returns seven standard deviations of the error that the 16-bit rows cause in a product with w."""
        return 2 * self._coarsest * float(np.linalg.norm(w))

    def rough_dots(self, rows: Indices, w: Floats) -> Floats:
        dots = self.rough.dots(rows, w)
        return dots - float(self.mean @ w) if is_sparse(self._data.points) else dots * self.units[rows]

    def exact_dots(self, rows: Indices, w: Floats) -> Floats:
        unscaled = w / self._scale
        dots = self.exact.dots(rows, unscaled)
        if self._anchor is not None:
            dots[rows == len(self.units) - 1] = self._anchor @ unscaled
        return dots - float(self._origin @ unscaled)

    def exact_sum(self, rows: Indices, weights: Floats) -> Floats:
        total: Floats = self.exact.combine(rows, weights) - weights.sum() * self._origin
        if self._anchor is not None:
            total += weights[rows == len(self.units) - 1].sum() * self._anchor
        return total / self._scale

    def gather(self, rows: Indices) -> Points:
        """A float64 copy of some rows. Sparse ones keep only the columns that they use, the largest first."""
        points = self._data.features_of(rows)
        if isinstance(points, np.ndarray):
            return points
        sizes = np.ones(len(rows)) @ csr_array((points.data**2, points.indices, points.indptr), points.shape)
        used = np.flatnonzero(sizes)
        places = np.zeros(len(sizes), np.int32)
        places[used[np.argsort(-sizes[used])]] = np.arange(len(used))
        return csr_array((points.data, places[points.indices], points.indptr), (len(rows), max(1, len(used))))

    def gram(self, rows: Indices) -> Floats:
        """The rows' products with each other, in float64."""
        points, gram = self.gather(rows), np.empty((len(rows), len(rows)))
        points = to_dense(points) if is_full(points, 1 / 20) else points

        def fill(part: slice) -> None:
            if is_sparse(points):
                gram[part, part.start :] = to_dense(points[part] @ points[part.start :].T)
            else:  # In place, or each thread would hold a strip at the peak of the fit's memory.
                np.matmul(points[part], points[part.start :].T, out=gram[part, part.start :])
            gram[part.stop :, part] = gram[part, part.stop :].T

        parallel_map(fill, list(blocks(len(rows), _GRAM_ROWS)), self._budget)
        return gram

    def cycles_per_product(self) -> float:
        """The estimated cycles for one entry of `gram`, half of whose entries are only copied."""
        points = self._data.points
        return float(5 + min(points.shape[1] / 20, points.size / points.shape[0]))
