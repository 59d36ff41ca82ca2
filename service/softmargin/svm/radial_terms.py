"""The terms of a large RBF model on its training rows: the served formula and bounds, compiled and on every core."""

import math
from typing import Any

import numpy as np

from softmargin.svm.arrays import Floats, Indices, Points, blocks, row_blocks, to_dense, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import KernelModel, Scores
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
_TILE = 512
_TASKS_AT_ONCE = 32  # Each holds totals for all the support vectors.


def radial_terms(model: KernelModel, points: Points, budget: Budget) -> Scores | None:
    """`model.terms(points)` to within its bounds, or None where only that will do. Threads change no digit."""
    vectors = model.support_vectors
    coordinates = RadialCoordinates(model.kernel, vectors, model.scaler)
    if model.n_features <= _NARROW_FEATURES and (vectors != 0).sum() <= _NARROW_ENTRIES * vectors.shape[0]:
        support = coordinates.place(vectors)
        if support.cancels(model.coefficients):
            return None
        return _by_panels(coordinates, support, model.coefficients, points, budget)
    if (rows := locate(vectors, points)) is None:
        return None
    placed = _place_all(coordinates, points, budget)
    support = Placed(np.empty((len(rows), 0)), placed.norms[rows], placed.errors[rows])
    if support.cancels(model.coefficients):
        return None
    return Scores(*placed.sums_and_bounds(_totals_by_tiles(placed, rows, support.weights(model.coefficients), budget)))


def _by_panels(
    coordinates: RadialCoordinates, support: Placed, coefficients: Floats, points: Points, budget: Budget
) -> Scores:
    """Few features: the product, the exponential and the sums are one loop."""
    vectors, weights = compressed_arrays(to_sparse(support.as_vectors()) * -_LOG2_E), support.weights(coefficients)

    def terms_of(part: slice) -> tuple[Floats, Floats]:
        placed = coordinates.place(points[part])
        rows = np.pad(to_dense(placed.as_points()), ((0, -len(placed.norms) % _PANEL_ROWS), (0, 0)))
        panels = np.ascontiguousarray(rows.reshape(-1, _PANEL_ROWS, rows.shape[1]).transpose(0, 2, 1))
        totals = np.zeros((3, len(rows)))
        _add_radial_totals(*vectors, weights, panels, totals)
        return placed.sums_and_bounds(totals.T[: len(placed.norms)])

    parts = parallel_map(terms_of, list(blocks(points.shape[0], 2 * _TILE)), budget)
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


def _place_all(coordinates: RadialCoordinates, points: Points, budget: Budget) -> Placed:
    if not isinstance(points, np.ndarray):
        return coordinates.place(points)
    rows, (norms, errors) = np.empty(points.shape), np.empty((2, len(points)))

    def place(block: tuple[slice, Points]) -> None:
        rows[block[0]], norms[block[0]], errors[block[0]] = coordinates.place(block[1])

    parallel_map(place, row_blocks(points), budget)
    return Placed(rows, norms, errors)


def _totals_by_tiles(placed: Placed, support: Indices, weights: Floats, budget: Budget) -> Floats:
    """Many features: products are the cost, so the value of two support vectors is made once and counts for both."""
    products, norms = InnerProducts(placed.rows, np.float64), placed.norms
    parts = products.strips(len(support), _TILE)
    fills = parallel_map(lambda part: products.onto(support[part]), parts, budget)
    order = np.concatenate([support, np.setdiff1d(np.arange(len(norms)), support)])
    # Some places in `order`, and their own strip, if any. The rows of earlier strips do the pairs with those.
    tasks = [(rows, index) for index, part in enumerate(parts) for rows in _row_blocks_of(part)]
    tasks += [(rows, -1) for rows in _row_blocks_of(slice(len(support), len(order)))]

    def totals_of(task: tuple[slice, int]) -> tuple[Floats, Floats]:
        places, own = task
        rows = order[places]
        of_rows, of_support = np.zeros((len(rows), 3)), np.zeros((3, len(support)))
        for index in range(max(own, 0), len(parts)):
            part = parts[index]
            width = part.stop - part.start
            tile = np.empty((len(rows), padded(width)))
            fills[index](rows, tile)
            _products_to_kernel(tile, norms[rows], np.resize(norms[support[part]], tile.shape[1]))
            of_rows += tile[:, :width] @ weights[:, part].T
            if 0 <= own < index:
                of_support[:, part] = weights[:, places] @ tile[:, :width]
            budget.tick()
        return of_rows, of_support

    totals = np.zeros((len(order), 3))
    for batch in blocks(len(tasks), _TASKS_AT_ONCE):
        results = parallel_map(totals_of, tasks[batch], budget)
        for (places, _), (of_rows, of_support) in zip(tasks[batch], results, strict=True):
            totals[order[places]] += of_rows
            totals[support] += of_support.T
    return totals


def _row_blocks_of(span: slice) -> list[slice]:
    return [slice(span.start + p.start, span.start + p.stop) for p in even_blocks(span.stop - span.start, _TILE)]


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
