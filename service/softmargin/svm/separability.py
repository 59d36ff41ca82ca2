"""The proof that a hard margin has no solution: a point that lies in the convex hulls of both classes."""

import numpy as np
from flint import fmpq, fmpq_mat

from softmargin.errors import NotSeparable
from softmargin.svm.arrays import Indices, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.prepare import Prepared
from softmargin.svm.rational import RationalProblem, decimals
from softmargin.svm.solvers import active_set
from softmargin.svm.solvers.active_set import Box, Numbers
from softmargin.svm.solvers.rational_algebra import ZERO, Allowance, ExactAlgebra, OutOfOperations, height

_OPERATIONS = 1e10
_ROWS_NAMED = 20


def refuse_contradictions(prepared: Prepared) -> None:
    """A point with both labels is such a proof under every kernel, and the only one that RBF allows."""
    twice = np.flatnonzero(np.diff(prepared.point_of_row) == 0)
    if len(twice):
        raise refusal(prepared, twice[0] + np.arange(2), "are the same point with different labels")


def refuse_overlap(prepared: Prepared, ray: Numbers, budget: Budget) -> None:
    """Raises NotSeparable if the rows on which rounded arithmetic found the hulls to meet do so exactly too."""
    if prepared.kernel.type == "rbf":
        return
    problem, rows = RationalProblem(prepared, Allowance(_OPERATIONS)), np.flatnonzero(ray != 0)
    points, labels = prepared.points[prepared.point_of_row[rows]], decimals(prepared.labels[rows])
    try:
        if prepared.kernel.type == "linear":
            # Scaling changes nothing here, and the posted numbers are shorter.
            used = points[:, np.flatnonzero((points != 0).sum(axis=0))]
            problem.allowance.spend(2000 * len(rows) * used.shape[1])
            features = decimals(to_dense(used))
            weights = _affine_dependence(features, problem.allowance)
        else:
            features = problem.place(points)
            weights = _affine_dependence(problem.exact_kernel(features, features), problem.allowance)
        if weights is None or ((weights * labels > 0).any() and (weights * labels < 0).any()):
            weights = _exact_ray(problem.exact_kernel(features, features), labels, problem.allowance, budget)
    except OutOfOperations:
        return
    if weights is not None:
        raise refusal(prepared, rows[weights != 0])


def _affine_dependence(vectors: Numbers, allowance: Allowance) -> Numbers | None:
    """Some λ ≠ 0 with Σλᵢ = 0 and Σλᵢvectorᵢ = 0."""
    matrix, _ = fmpq_mat([*vectors.T.tolist(), [1] * len(vectors)]).numer_denom()
    words = 1 + height(matrix.entries()) / 64
    allowance.spend(len(vectors) ** 2 * matrix.nrows() * words * (4 + words) * 4)
    solutions, count = matrix.nullspace()
    return np.array([fmpq(solutions[row, 0]) for row in range(len(vectors))]) if count else None


def _exact_ray(gram: Numbers, labels: Numbers, allowance: Allowance, budget: Budget) -> Numbers | None:
    zero = np.full(len(labels), ZERO)
    box = Box.of_costs(labels, zero, np.zeros(len(labels), dtype=bool))
    outcome = active_set.solve(ExactAlgebra(gram, labels, allowance), box, zero, [0], 100 * len(labels), budget.tick)
    return outcome.beta if outcome.status == "unbounded" else None


def refusal(prepared: Prepared, rows: Indices, reason: str = "") -> NotSeparable:
    """Names the first posted copy of each row."""
    _, first_copy = np.unique(prepared.row_of_posted, return_index=True)
    posted = np.sort(prepared.posted[first_copy[rows]]).tolist()
    named = ", ".join(map(str, posted[:_ROWS_NAMED]))
    if len(posted) > _ROWS_NAMED:
        named += f" and {len(posted) - _ROWS_NAMED} more"
    space = "" if prepared.kernel.type == "linear" else " in the kernel's feature space"
    advice = "mend their labels" if reason else "mend their labels, or try another kernel"
    reason = reason or f"have a point in the convex hulls of both classes{space}"
    return NotSeparable(
        f"No hard margin exists: rows {named} {reason}. Use a soft margin by giving C, or {advice}.", rows=posted
    )
