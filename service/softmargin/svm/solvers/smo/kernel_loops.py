"""Compiled loops that make kernel values, on rows z that have γ folded in.

Each row has an offset o. A positive `degree` means the kernel (z·z′ + o + o′)^degree, and the RBF kernel is
2^(2z·z′ + o + o′) with o = −‖z‖². Source rows come as the arrays of a CSR matrix, with no `columns` when they are
dense. Target rows come in panels: `panels[p, k]` holds feature k of one `load` of rows, so that a value goes from the
features to its sum without leaving the registers.
"""

from typing import Any

from softmargin.svm.native.compiling import compiled, inlined, unsigned
from softmargin.svm.native.simd import exp2, filled, lane_count, load, store

RBF = 0
RBF_BY_DIFFERENCES = -1  # Slower, but nothing cancels when ‖z‖ is large.
LARGEST_EXPANDED_NORM = 300.0  # ‖z‖² − 2z·z′ + ‖z′‖² loses about this factor in accuracy.
_NEGLIGIBLE_EXPONENT = -80.0
_DOUBT = 1e-10  # Far more than the rounding of an exponent, as a share of ‖z‖² + ‖z′‖².
_SOURCES = "real[::1], int32[::1], int64[::1], real[::1], int64, int64[::1]"
_RUN = 128  # Terms that are summed on their own, which keeps the rounding of a long sum small.


@inlined
def _from_products(products: Any, offset: Any, other_offsets: Any, degree: int) -> Any:
    if degree <= RBF:
        return exp2(products * 2.0 + (other_offsets + offset))
    base = products + (other_offsets + offset)
    power = base
    for _ in range(degree - 1):
        power = power * base
    return power


@inlined
def _against_panel(
    values: Any, columns: Any, starts: Any, offsets: Any, degree: int, row: int, panels: Any, p: int,
    panel_offsets: Any,
) -> Any:  # fmt: skip
    _, n_features, _ = panels.shape
    width, first, total = lane_count(panels), starts[row], filled(panels, 0.0)
    if degree == RBF_BY_DIFFERENCES and offsets[row] < -LARGEST_EXPANDED_NORM:  # Only a far row is near far rows.
        at = first
        for k in range(n_features):
            present = not len(columns) or (at < starts[row + 1] and columns[at] == k)
            difference = load(panels, (p * n_features + k) * width) - (values[at] if present else 0.0)
            total, at = total - difference * difference, at + present
        return exp2(total)
    if len(columns):
        for entry in range(unsigned(first), unsigned(starts[row + 1])):
            total = total + load(panels, (p * n_features + columns[entry]) * width) * values[entry]
    else:
        for k in range(n_features):
            total = total + load(panels, (p * n_features + k) * width) * values[unsigned(first + k)]
    return _from_products(total, offsets[row], panel_offsets, degree)


@compiled(f"void({_SOURCES}, real[::1], real[:, :, ::1], real[::1], real[::1])")
def panel_sums(
    values: Any, columns: Any, starts: Any, offsets: Any, degree: int, sources: Any, weights: Any,
    panels: Any, target_offsets: Any, sums: Any,
) -> None:  # fmt: skip
    """sums[t] += Σₛ weights[s]·K(sources[s], t)."""
    width = lane_count(panels)
    for p in range(len(panels)):
        panel_offsets = load(target_offsets, p * width)
        for run in range(0, len(sources), _RUN):
            total = filled(panels, 0.0)
            for s in range(unsigned(run), unsigned(min(run + _RUN, len(sources)))):
                kernel = _against_panel(values, columns, starts, offsets, degree, sources[s], panels, p, panel_offsets)
                total = total + kernel * weights[s]
            store(sums, p * width, load(sums, p * width) + total)


@compiled(f"void({_SOURCES}, real[:, :, ::1], real[::1], real[:, ::1])")
def panel_block(
    values: Any, columns: Any, starts: Any, offsets: Any, degree: int, sources: Any, panels: Any,
    target_offsets: Any, block: Any,
) -> None:  # fmt: skip
    """block[s, t] = K(sources[s], t)."""
    width = lane_count(panels)
    for run in range(0, len(sources), 16):  # Few rows at a time, so that the writes stay in the cache.
        for p in range(len(panels)):
            panel_offsets = load(target_offsets, p * width)
            for s in range(run, min(run + 16, len(sources))):
                kernel = _against_panel(values, columns, starts, offsets, degree, sources[s], panels, p, panel_offsets)
                store(block, s * block.shape[1] + p * width, kernel)


@compiled("void(real[::1], int32[::1], int64[::1], int64[::1], real[:, :, ::1])")
def fill_panels(values: Any, columns: Any, starts: Any, rows: Any, panels: Any) -> None:
    """Copy rows into panels of zeros."""
    width = lane_count(panels)
    for place, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            feature = columns[entry] if len(columns) else entry - starts[row]
            panels[place // width, feature, place % width] = values[entry]


@compiled("void(real[:, ::1], real[::1], real[::1], int64)")
def products_to_kernel(block: Any, offsets: Any, target_offsets: Any, degree: int) -> None:
    """By differences, the block must hold the exponents already."""
    n_rows, n_columns = block.shape
    for s in range(n_rows):
        for t in range(0, n_columns, lane_count(block)):
            at = s * n_columns + t
            if degree == RBF_BY_DIFFERENCES:
                store(block, at, exp2(load(block, at)))
            else:
                store(block, at, _from_products(load(block, at), offsets[s], load(target_offsets, t), degree))


@inlined
def _squared_distance(values: Any, columns: Any, starts: Any, row: int, other: int) -> float:
    i, j, end, other_end, total = starts[row], starts[other], starts[row + 1], starts[other + 1], 0.0
    if not len(columns):
        for k in range(end - i):
            total += (values[unsigned(i + k)] - values[unsigned(j + k)]) ** 2
        return total
    while i < end or j < other_end:
        in_row = j == other_end or (i < end and columns[i] <= columns[j])
        in_other = i == end or (j < other_end and columns[j] <= columns[i])
        total += ((values[i] if in_row else 0.0) - (values[j] if in_other else 0.0)) ** 2
        i, j = i + in_row, j + in_other
    return total


@compiled(
    "void(float64[::1], int32[::1], int64[::1], float64[::1], int64[::1], int64[::1], float64[:, ::1])",
    reorder_sums=True,
)
def products_to_exponents(
    values: Any, columns: Any, starts: Any, offsets: Any, sources: Any, targets: Any, block: Any
) -> None:
    """From z·z′ to −‖z − z′‖², which is taken again by subtraction where it cancels and may count."""
    for s, row in enumerate(sources):
        for t, other in enumerate(targets):
            offset = offsets[row] + offsets[other]
            block[s, t] = 2 * block[s, t] + offset
            if -offset > LARGEST_EXPANDED_NORM and block[s, t] - _DOUBT * offset > _NEGLIGIBLE_EXPONENT:
                block[s, t] = -_squared_distance(values, columns, starts, row, other)
