"""The compiled loops, on `Spans` of rows."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from softmargin.svm.native.compiling import compiled, inlined, read_only, unsigned
from softmargin.svm.prepare.loops import SPANS
from softmargin.svm.solvers.dual import kkt_violation

_PREFETCHED_SPARSE, _PREFETCHED_DENSE = 128, 1024  # Entries at the start of a row. The processor finds the rest.
_RUN, _MANY_ROWS = 8, 8192
_KEPT = 0.1  # A row stays in the sweeps while it is within this share of the largest violation of violating.
_MULTIPLIER, _INCREMENT = 6364136223846793005, 1442695040888963407  # Of Knuth's 64-bit random numbers.
_LARGEST_MULTIPLE = 32767
_ONE = np.uint64(1)
_VECTOR = "float64[::1]"
_POINTS = read_only("float64", 2)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Asks the processor to bring an entry into its cache, and does not wait."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(prefetch, [builder.bitcast(address, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp), generate


@inlined
def _prefetch_row(values: Any, columns: Any, starts: Any, ends: Any, row: int) -> None:
    """In random order, waiting for the rows would take most of the time."""
    entry, in_a_line = starts[unsigned(row)], 16 if len(columns) else 32
    last = min(ends[unsigned(row)], entry + (_PREFETCHED_SPARSE if len(columns) else _PREFETCHED_DENSE))
    while entry < last + in_a_line - 1:
        _prefetch(values, min(entry, last))
        if len(columns):
            _prefetch(columns, min(entry, last))
        entry += in_a_line


@inlined
def _prefetch_ahead(values: Any, columns: Any, starts: Any, ends: Any, rows: Any, place: int) -> None:
    if rows[-1] - rows[0] >= 2 * len(rows):  # The processor finds rows that lie close together by itself.
        _prefetch_row(values, columns, starts, ends, rows[min(place + 2, len(rows) - 1)])


@inlined
def row_dot(values: Any, columns: Any, starts: Any, ends: Any, row: int, w: Any) -> Any:
    start, end = unsigned(starts[unsigned(row)]), unsigned(ends[unsigned(row)])
    even = odd = w.dtype.type(0)
    if not len(columns):
        for k in range(end - start):
            even += w.dtype.type(values[start + k]) * w[k]
        return even
    # Two at a time. The compiler's own vector loop gathers, which is slower, and far slower on short rows.
    while start + _ONE < end:
        even += values[start] * w[columns[start]]
        odd += values[start + _ONE] * w[columns[start + _ONE]]
        start += _ONE + _ONE
    return even + (odd + values[start] * w[columns[start]] if start < end else odd)


@inlined
def add_row(values: Any, columns: Any, starts: Any, ends: Any, row: int, weight: float, w: Any) -> None:
    start, end, factor = unsigned(starts[unsigned(row)]), unsigned(ends[unsigned(row)]), w.dtype.type(weight)
    if len(columns):
        for k in range(start, end):
            w[columns[k]] += factor * values[k]
    else:
        for k in range(end - start):
            w[k] += factor * w.dtype.type(values[start + k])


@compiled(
    f"void({_POINTS}, int64[::1], {_VECTOR}, {_VECTOR}, float32[::1], int16[:, ::1], {_VECTOR}, {_VECTOR})",
    reorder_sums=True,
)
def quantise(
    points: Any, rows: Any, centre: Any, factors: Any, scratch: Any, copies: Any, units: Any, norms: Any
) -> None:
    """Each row, centred and scaled, becomes whole multiples of a unit of its own."""
    for place in range(len(rows)):
        point, copy, norm, largest_bits = points[rows[place]], copies[place], np.float32(0), np.int32(0)
        for k in range(len(centre)):
            entry = scratch[k] = np.float32((point[k] - centre[k]) * factors[k])
            norm += entry * entry
            largest_bits = max(largest_bits, np.float32(abs(entry)).view(np.int32))  # Only integers' max is vectorised.
        units[place] = max(float(np.int32(largest_bits).view(np.float32)), 1e-30) / _LARGEST_MULTIPLE
        norms[place], per_unit = norm, np.float32(1 / units[place])
        for k in range(len(centre)):
            copy[k] = np.int32(np.rint(scratch[k] * per_unit))


@compiled(
    f"void({SPANS}, int64[::1], real[::1], {_VECTOR})",
    f"void({SPANS.replace('real', 'int16')}, int64[::1], float32[::1], {_VECTOR})",
    reorder_sums=True,
)
def dots(values: Any, columns: Any, starts: Any, ends: Any, rows: Any, w: Any, out: Any) -> None:
    for place in range(len(rows)):
        _prefetch_ahead(values, columns, starts, ends, rows, place)
        out[place] = row_dot(values, columns, starts, ends, rows[place], w)


@compiled(f"void({SPANS}, int64[::1], {_VECTOR}, real[::1])", reorder_sums=True)
def add_rows(values: Any, columns: Any, starts: Any, ends: Any, rows: Any, weights: Any, w: Any) -> None:
    for place in range(len(rows)):
        _prefetch_ahead(values, columns, starts, ends, rows, place)
        add_row(values, columns, starts, ends, rows[place], weights[place], w)


@compiled(f"void(int64[::1], {', '.join([_VECTOR] * 5)})")
def set_residuals(rows: Any, labels: Any, ridge: Any, beta: Any, dots: Any, residual: Any) -> None:
    for place in range(len(rows)):
        i = unsigned(rows[place])
        residual[i] = labels[i] - ridge[i] * beta[i] - dots[place]


@inlined
def _shuffle(rows: Any, count: int, state: Any) -> Any:
    """Many rows move in short runs, since a row that follows its neighbour is read three times as fast."""
    run = _RUN if count >= _MANY_ROWS else 1
    n_runs = count // run
    for place in range(n_runs - 1):
        state = state * unsigned(_MULTIPLIER) + unsigned(_INCREMENT)
        other = place + np.int64(((state >> unsigned(32)) * unsigned(n_runs - place)) >> unsigned(32))
        for k in range(run):
            rows[place * run + k], rows[other * run + k] = rows[other * run + k], rows[place * run + k]
    return state


@compiled(
    *(
        f"int64({SPANS.replace('real', kind)}, {f'{_VECTOR}, ' * 9} float32[::1], int64[::1], int64, {'float64, ' * 5})"
        for kind in ("int16", "float32", "float64")
    ),
    reorder_sums=True,
)
def sweep(
    values: Any, columns: Any, starts: Any, ends: Any, units: Any, offsets: Any, steps: Any, ridge: Any, beta: Any,
    lower: Any, upper: Any, residual: Any, push: Any, change: Any, active: Any, seed: int, b: float, penalty: float,
    violation: float, target: float, max_visits: float,
) -> int:  # fmt: skip
    """Moves β on the active rows, in random order, until they violate by at most `target`. Returns the rows visited.

    `residual` follows only the ridge, and `change` gathers the change of w from 0. So only that change is rounded.
    Row i is unitᵢ times its values. The centred product of rows i and j is xᵢ·xⱼ − offsetᵢ − offsetⱼ. A row's β
    moves first by pushᵢ, and at each visit by stepᵢ times its gradient.
    """
    n_active, visits, state = len(active), 0, unsigned(seed)
    imbalance = offset_sum = 0.0
    for i in range(len(push)):
        if push[i]:
            move = min(max(push[i], lower[i] - beta[i]), upper[i] - beta[i])
            beta[i] = min(max(beta[i] + push[i], lower[i]), upper[i])
            residual[i] -= ridge[i] * move
            add_row(values, columns, starts, ends, i, units[i] * move, change)
            imbalance, offset_sum = imbalance + move, offset_sum + move * offsets[i]
    while violation > target and visits < max_visits:
        state = _shuffle(active, n_active, state)
        threshold, violation, kept = -_KEPT * violation, 0.0, 0
        for place in range(n_active):
            ahead = active[unsigned(min(place + 6, n_active - 1))]
            _prefetch(starts, ahead)
            _prefetch(ends, ahead)
            for of_rows in (units, offsets, steps, ridge, beta, lower, upper, residual):
                _prefetch(of_rows, ahead)
            _prefetch_row(values, columns, starts, ends, active[unsigned(min(place + 3, n_active - 1))])
            i = unsigned(active[place])
            term = units[i] * row_dot(values, columns, starts, ends, i, change) - imbalance * offsets[i] - offset_sum
            old, excess = beta[i], residual[i] - term - b - penalty * imbalance
            own = kkt_violation(old, lower[i], upper[i], excess)
            if own >= threshold:
                active[kept] = i
                kept += 1
            if own > 0:
                violation = max(violation, own)
                beta[i] = min(max(old + steps[i] * excess, lower[i]), upper[i])
                residual[i] -= ridge[i] * (beta[i] - old)
                add_row(values, columns, starts, ends, i, units[i] * (beta[i] - old), change)
                imbalance += beta[i] - old
                offset_sum += (beta[i] - old) * offsets[i]
        visits, n_active = visits + n_active + 1, kept
        b += penalty * imbalance
        violation = max(violation, abs(penalty * imbalance))
    return visits
