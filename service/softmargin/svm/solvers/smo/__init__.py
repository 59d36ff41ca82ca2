"""SMO on working sets with a Newton finish: the solver for kernels, in bounded memory."""

from softmargin.svm.budget import Budget
from softmargin.svm.prepare import Prepared
from softmargin.svm.solvers.base import SolverResult


def smo(data: Prepared, budget: Budget, tolerance: float, start: SolverResult | None) -> SolverResult:
    from softmargin.svm.solvers.smo.solver import solve  # Loads numba, which small problems do without.

    scale, rows = data.cost_scale, data.with_anchor()
    guess = None if start is None or start.unbounded else start.alpha * scale
    alpha, b, iterations, violation = solve(
        rows.row_points, rows.labels, rows.costs * scale, data.kernel, budget,
        tolerance=tolerance, start=guess, coordinates=data.coordinates, shift=data.shift, ridge=rows.ridge,
    )  # fmt: skip
    if scale != 1:
        return SolverResult(alpha / scale, "decomposition", iterations)
    return SolverResult(alpha, "decomposition", iterations, b=b, violation=violation)
