"""The warnings of a fit."""

import numpy as np

from softmargin.svm.arrays import Floats, Points, squared_norms, to_dense
from softmargin.svm.certificate import LIMITS, Verdict
from softmargin.svm.fit import CandidateFit, FitNotice
from softmargin.svm.native.threads import map_blocks
from softmargin.svm.prepare import Prepared
from softmargin.svm.problem import Problem

# The kernel matrix is judged on a sample of its rows and columns.
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 32, 4096
_NEARLY = 0.01
_COLLAPSED_SHARE = 0.9  # A fit may have collapsed if this share of the rows has a score of ±1.


def notices(
    prepared: Prepared, candidate: CandidateFit, scores: Floats, verdict: Verdict, exact_expected: bool
) -> list[FitNotice]:
    """Returns the warnings of a fit. `scores` has an entry for each posted row."""
    found = []
    if verdict.status == "approximate":
        message = f"The fit is close to the optimum but not certified as optimal: {shortfall(prepared, verdict)}"
        found.append(FitNotice("approximate", message))
    if verdict.status is None:
        found.append(FitNotice("uncertified", f"The fit may be far from the optimum: {shortfall(prepared, verdict)}"))
    if exact_expected and candidate.exact is None:
        message = (
            "The exact solution needs too many digits or operations, so only the float64 one is given. "
            "Shorter decimals or a lower degree make it smaller."
        )
        found.append(FitNotice("exact_unavailable", message))
    low, high = candidate.b_interval
    if low < high or (candidate.exact is not None and len(set(candidate.exact.b_interval)) > 1):
        found.append(
            FitNotice("b_not_unique", f"Every b from {low:.12g} to {high:.12g} is optimal. b is the midpoint.")
        )
    if candidate.model.w_norm == 0:
        message = "w is 0, so every point gets the same score. This kernel finds nothing that tells the classes apart."
        found.append(FitNotice("zero_weight_vector", message))
    if candidate.model.w_norm == 0 or _errs_with_scores_on_the_margins(prepared.problem, scores):
        message = (
            "The fit has collapsed: nearly all rows get one of two scores, or all get the same, so the scores hardly "
            "rank the rows. Try `class_weights=balanced`, another `C` or another `kernel`."
        )
        found.append(FitNotice("collapsed", message))
    if prepared.kernel.type != "linear" and (fault := _gamma_fault(prepared)):
        found.append(FitNotice("poor_gamma", f"The kernel matrix is nearly {fault}"))
    return found


def _errs_with_scores_on_the_margins(problem: Problem, scores: Floats) -> bool:
    """Whether the model makes errors although nearly all its scores are ±1.

    That happens where a class is rare, and the hinge loss is least for one crude rule, such as a single category.
    """
    weights = problem.weights / problem.weights.max()
    on_a_margin = np.abs(np.abs(scores) - 1) <= LIMITS["approximate"][1]
    errs = (problem.labels * scores)[problem.weights > 0].min() <= 0
    return bool(errs and weights @ on_a_margin >= _COLLAPSED_SHARE * weights.sum())


def shortfall(prepared: Prepared, verdict: Verdict) -> str:
    """The figures that keep a fit from being optimal, and the changes that help this kind of problem."""
    gap_limit, error_limit = LIMITS["optimal"]
    figures = [
        f"the {name} is {f'{value:.1e}' if np.isfinite(value) else 'unbounded'}"
        for name, value, limit in (
            ("relative gap", verdict.relative_gap, gap_limit),
            ("KKT violation", verdict.max_kkt_violation, error_limit),
            ("score error", verdict.score_error, error_limit),
        )
        if not value <= limit
    ]
    return f"{', '.join(figures)}. {remedies(prepared)}"


def remedies(prepared: Prepared) -> str:
    changes = [] if prepared.scaler else ["set `scaling`"]
    softer = "lower `C`" if prepared.form.lambda_ is None else "raise `lambda`"
    changes.append("use a soft margin by giving `C`" if prepared.problem.C is None else softer)
    changes += {"linear": ["centre the columns"], "poly": ["lower `degree`"], "rbf": ["raise `gamma`"]}[
        prepared.kernel.type
    ]
    return f"It may help to {', '.join(changes[:-1])} or {changes[-1]}."


def _gamma_fault(prepared: Prepared) -> str | None:
    kernel, shift, n_points = prepared.kernel, prepared.shift, prepared.points.shape[0]
    if n_points < 2:
        return None
    stride = 1 + n_points // _SAMPLE_COLUMNS
    sample = prepared.points[::stride]
    picked = np.arange(0, sample.shape[0], 1 + sample.shape[0] // _SAMPLE_ROWS)
    rows = prepared.place(sample[picked])
    norms = squared_norms(rows)[:, None]

    def values_with(_: slice, points: Points) -> Floats:
        columns = prepared.place(points)
        products = to_dense(rows @ columns.T)
        if kernel.type == "poly":
            if shift is not None:
                products += shift @ shift - (rows @ shift)[:, None] - columns @ shift
            return kernel.of_products(products)
        assert kernel.gamma is not None
        # Cut off where exp is slow and the answer is plain.
        return kernel.of_distances(np.clip(norms + squared_norms(columns) - 2 * products, 0, 50 / kernel.gamma))

    values = np.hstack(map_blocks(values_with, sample, prepared.pass_budget))
    if np.ptp(values) <= _NEARLY * np.abs(values).max():
        return "constant, so all rows look alike. Set `scaling`, or raise `gamma`."
    values[np.arange(len(picked)), picked] = 0
    # What the other rows add up to beside the 1 on the diagonal. The more there are, the more is still next to nothing.
    neighbours = np.median(values.sum(axis=1)) * stride
    if kernel.type == "rbf" and neighbours <= _NEARLY * np.clip(n_points / 100, 1, 25):
        return "the identity, so the model only memorises its rows. Set `scaling`, or lower `gamma`."
    return None
