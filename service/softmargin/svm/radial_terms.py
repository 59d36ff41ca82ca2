"""The terms f(x) − b of a large RBF model on its training rows, which the certificate needs.

The formula and its bounds are those of serving, but compiled and on every core. SMO's kernel loops cannot stand in:
they give no bounds, and the certificate must not share a fault with the solver that it checks. With the serving
code instead, a fit of 8,000 narrow rows takes nearly twice as long.
"""

import math
from typing import Any

import numpy as np

from softmargin.svm.arrays import CACHED_ENTRIES, Floats, Indices, Points, blocks, to_dense, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import BoundedScores, KernelModel
from softmargin.svm.model.expansions import Placed, RadialCoordinates
from softmargin.svm.model.tiles import even_blocks
from softmargin.svm.native.compiling import compiled, unsigned
from softmargin.svm.native.products import InnerProducts, compressed_arrays
from softmargin.svm.native.simd import VECTOR_BYTES, exp2, filled, lane_count, load, padded, store
from softmargin.svm.native.threads import parallel_map
from softmargin.svm.prepare.duplicates import locate

_LOG2_E = math.log2(math.e)
_NARROW_FEATURES, _NARROW_ENTRIES = 1000, 80  # With more entries in a row, BLAS is faster than panels.
_PANEL_ROWS = VECTOR_BYTES // 8
_RUN = 128  # Terms that are summed on their own, which keeps the rounding of a long sum small.
_TILE = 768
_TASKS_AT_ONCE = 32  # Each holds totals for all the support vectors.


def radial_terms(model: KernelModel, points: Points, budget: Budget) -> BoundedScores | None:
    """`model.terms(points)` to within its bounds, on any number of threads. None if distances would cancel here."""
    vectors = model.support_vectors
    coordinates = RadialCoordinates(model.kernel, vectors, model.scaler)
    if model.n_features <= _NARROW_FEATURES and (vectors != 0).sum() <= _NARROW_ENTRIES * vectors.shape[0]:
        support = coordinates.place(vectors)
        if support.cancels(model.coefficients):
            return None
        return _by_panels(coordinates, support, model.coefficients, points, budget)
    if (rows := locate(vectors, points, budget)) is None:
        return None
    order = np.concatenate([rows, np.setdiff1d(np.arange(points.shape[0]), rows)])
    placed = _place_in_order(coordinates, points, order, budget)
    support = Placed(np.empty((len(rows), 0)), placed.norms[: len(rows)], placed.errors[: len(rows)])
    if support.cancels(model.coefficients):
        return None
    values, bounds = placed.sums_and_bounds(_totals_by_tiles(placed, support.weights(model.coefficients), budget))
    places = np.argsort(order)
    return BoundedScores(values[places], bounds[places])


def _by_panels(
    coordinates: RadialCoordinates, support: Placed, coefficients: Floats, points: Points, budget: Budget
) -> BoundedScores:
    """For few features, the product, the exponential and the sums are one loop. Tiles make a fit a fifth slower."""
    vectors, weights = compressed_arrays(to_sparse(support.as_vectors()) * -_LOG2_E), support.weights(coefficients)

    def terms_of(part: slice) -> tuple[Floats, Floats]:
        placed = coordinates.place(points[part])
        rows = np.pad(to_dense(placed.as_points()), ((0, -len(placed.norms) % _PANEL_ROWS), (0, 0)))
        panels = np.ascontiguousarray(rows.reshape(-1, _PANEL_ROWS, rows.shape[1]).transpose(0, 2, 1))
        totals = np.zeros((3, len(rows)))
        _add_radial_totals(*vectors, weights, panels, totals)
        return placed.sums_and_bounds(totals.T[: len(placed.norms)])

    parts = parallel_map(terms_of, list(blocks(points.shape[0], 2 * _TILE)), budget)
    return BoundedScores(*map(np.concatenate, zip(*parts, strict=True)))


def _place_in_order(coordinates: RadialCoordinates, points: Points, order: Indices, budget: Budget) -> Placed:
    if not isinstance(points, np.ndarray):
        return coordinates.place(points[order])
    rows, (norms, errors) = np.empty((len(order), points.shape[1])), np.empty((2, len(order)))

    def place(part: slice) -> None:
        rows[part], norms[part], errors[part] = coordinates.place(points[order[part]])

    parallel_map(place, list(blocks(len(order), CACHED_ENTRIES // points.shape[1])), budget)
    return Placed(rows, norms, errors)


def _totals_by_tiles(placed: Placed, weights: Floats, budget: Budget) -> Floats:
    """Many features: products are the cost, so the value of two support vectors is made once and counts for both.

    The support vectors are the first rows.
    """
    products, norms, n_support = InnerProducts(placed.rows, np.float64), placed.norms, weights.shape[1]
    strips = products.strips(n_support, _TILE)
    fills = parallel_map(products.onto, strips, budget)
    # A task is some rows and the strip that they lie in. The rows of earlier strips do the pairs with those.
    tasks = [(rows, -1) for rows in _cut(slice(n_support, len(norms)))]
    tasks += [(rows, index) for index, strip in enumerate(strips) for rows in _cut(strip)]

    def totals_of(task: tuple[slice, int]) -> tuple[Floats, Floats]:
        rows, own = task
        of_rows, of_support = np.zeros((rows.stop - rows.start, 3)), np.zeros((3, n_support))
        space = np.empty(len(of_rows) * padded(strips[0].stop))  # No strip is wider than the first.
        for index, strip in list(enumerate(strips))[max(own, 0) :]:
            width = strip.stop - strip.start
            tile = space[: len(of_rows) * padded(width)].reshape(len(of_rows), padded(width))
            fills[index](rows, tile)
            _products_to_kernel(tile, norms[rows], np.resize(norms[strip], tile.shape[1]))
            of_rows += tile[:, :width] @ weights[:, strip].T
            if 0 <= own < index:
                of_support[:, strip] = weights[:, rows] @ tile[:, :width]
            budget.tick()
        return of_rows, of_support

    totals = np.zeros((len(norms), 3))
    for batch in blocks(len(tasks), _TASKS_AT_ONCE):
        results = parallel_map(totals_of, tasks[batch], budget)
        for (rows, _), (of_rows, of_support) in zip(tasks[batch], results, strict=True):
            totals[rows] += of_rows
            totals[:n_support] += of_support.T
    return totals


def _cut(rows: slice) -> list[slice]:
    parts = even_blocks(rows.stop - rows.start, _TILE)
    return [slice(rows.start + part.start, rows.start + part.stop) for part in parts]


@compiled("void(float64[:, ::1], float64[::1], float64[::1])")
def _products_to_kernel(tile: Any, row_norms: Any, column_norms: Any) -> None:
    for row in range(len(tile)):
        line = tile[row]
        for at in range(0, len(line), lane_count(tile)):
            store(line, at, exp2((load(line, at) * 2.0 - (load(column_norms, at) + row_norms[row])) * _LOG2_E))


@compiled("void(float64[::1], int32[::1], int64[::1], float64[:, ::1], float64[:, :, ::1], float64[:, ::1])")
def _add_radial_totals(values: Any, columns: Any, starts: Any, weights: Any, panels: Any, totals: Any) -> None:
    """totals[k, row] += Σᵢ weights[k, i]·2^(row·vectorᵢ). `panels[p, j]` is feature j of one `load` of rows."""
    n_panels, n_features, _ = panels.shape
    width, n_vectors = lane_count(panels), weights.shape[1]
    for p in range(n_panels):
        for run in range(0, n_vectors, _RUN):
            first = second = third = filled(panels, 0.0)
            for i in range(unsigned(run), unsigned(min(run + _RUN, n_vectors))):
                exponent = filled(panels, 0.0)
                for entry in range(unsigned(starts[i]), unsigned(starts[i + unsigned(1)])):
                    exponent = exponent + load(panels, (p * n_features + columns[entry]) * width) * values[entry]
                kernel = exp2(exponent)
                first = first + kernel * weights[0, i]
                second = second + kernel * weights[1, i]
                third = third + kernel * weights[2, i]
            at, stride = p * width, totals.shape[1]
            store(totals, at, load(totals, at) + first)
            store(totals, at + stride, load(totals, at + stride) + second)
            store(totals, at + 2 * stride, load(totals, at + 2 * stride) + third)
