"""Training from end to end: prepare, solve, finish, certify."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from softmargin.errors import InvalidRequest, NotConverged
from softmargin.svm.arrays import Floats
from softmargin.svm.attempts import candidates, exact_is_promised
from softmargin.svm.budget import Budget
from softmargin.svm.certificate import LIMITS, Verdict, certify
from softmargin.svm.finish import Candidate, widened
from softmargin.svm.fit import Certificate, Fit, ScaledSolution
from softmargin.svm.model.decision_function import KernelModel, LinearModel, Model, Scores, refuse_overflowing_scores
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.model.report import Margins
from softmargin.svm.native.threads import one_blas_thread
from softmargin.svm.notices import notices, remedies, shortfall
from softmargin.svm.prepare import Prepared, prepare
from softmargin.svm.problem import Problem
from softmargin.svm.row_terms import terms_of_rows


class _Judged(NamedTuple):
    candidate: Candidate
    scores: Scores
    verdict: Verdict


def train(problem: Problem, budget: Budget) -> Fit:
    """Raises InvalidRequest, NotSeparable, NotConverged, TooLarge or TimeLimitExceeded."""
    with one_blas_thread(), np.errstate(all="ignore"):
        started = time.perf_counter()
        budget = _with_rising_progress(budget)
        prepared = prepare(problem, budget)
        candidate, scores, verdict = _best(prepared, budget)
        assert verdict.status is not None
        model, exact = candidate.model, candidate.exact
        if model.w_norm < np.finfo(float).tiny and (model.w_norm or (exact and exact.squared_norm)):
            raise _beyond_float64()
        alpha = prepared.share_alpha(candidate.alpha) if exact is None else np.array(exact.alpha, dtype=float)
        posted_scores = _posted_scores(prepared, model, scores)
        warnings = notices(prepared, candidate, verdict, exact_is_promised(prepared))
    return Fit(
        model=model,
        kernel=model.kernel if isinstance(model, KernelModel) else prepared.kernel,
        penalty=prepared.penalty,
        alpha=alpha,
        b_interval=candidate.b_interval,
        scores=posted_scores,
        certificate=Certificate(
            verdict.status, *verdict, candidate.solver, candidate.iterations, time.perf_counter() - started
        ),
        scaled=_scaled(prepared, model),
        exact=exact,
        alpha_unique=candidate.alpha_unique,
        warnings=warnings,
    )


def warm_up() -> None:
    """Loads every solver, so that no request waits for an import or for compilation."""
    import softmargin.svm.compiled_passes
    import softmargin.svm.native.gram  # noqa: F401
    from softmargin.svm.solvers import smo

    smo.warm_up()
    for kernel in (Kernel(), Kernel("rbf")):
        train(Problem(np.array([[0.0], [1.0], [3.0]]), np.array([-1.0, 1.0, 1.0]), kernel=kernel), Budget())


def _with_rising_progress(budget: Budget) -> Budget:
    """Each solver counts from 0 to 1. The caller sees a share that never falls and leaves room for the certificate."""
    report, highest = budget.on_progress, 0.0
    if report is None:
        return budget

    def on_progress(share: float) -> None:
        nonlocal highest
        highest = max(highest, 0.95 * float(share))
        report(highest)

    return replace(budget, on_progress=on_progress)


def _best(prepared: Prepared, budget: Budget) -> _Judged:
    best = None
    try:
        for candidate in candidates(prepared, budget):
            judged = _judge_with_room(prepared, candidate, budget)
            if best is None or _rank(judged.verdict) < _rank(best.verdict):
                best = judged
            # No other solver can mend a model whose only fault is the rounding of its scores.
            at_its_limit = best.verdict.score_error > LIMITS["optimal"][1] / 10 and best.verdict.max_kkt_violation == 0
            if best.verdict.status == "optimal" or at_its_limit:
                break
    except OverflowError:
        raise _beyond_float64() from None
    if best is None:
        raise NotConverged(f"No solver reached an optimum in float64. {remedies(prepared)}")
    if best.verdict.primal == np.inf and prepared.problem.C is not None:
        raise InvalidRequest.at("/C", "The objective overflows float64. Lower C or the weights.")
    if best.verdict.status is None:
        raise NotConverged(f"No model that float64 can score was certified: {shortfall(prepared, best.verdict)}")
    return best


def _beyond_float64() -> InvalidRequest:
    detail = "The solution is beyond the range of float64. Set scaling, or bring the numbers and C closer to 1."
    return InvalidRequest.at("/points", detail)


def _rank(verdict: Verdict) -> tuple[int, float]:
    return [*LIMITS, None].index(verdict.status), float(np.nan_to_num(verdict.relative_gap, nan=np.inf))


def _judge(prepared: Prepared, candidate: Candidate, budget: Budget) -> _Judged:
    terms = candidate.terms or terms_of_rows(candidate.model, prepared, budget)
    verdict = certify(prepared, candidate.costs, candidate.model, candidate.alpha, terms)
    return _Judged(candidate, candidate.model.add_intercept(terms), verdict)


def _judge_with_room(prepared: Prepared, candidate: Candidate, budget: Budget) -> _Judged:
    """A hard margin must hold as served, and under a large C a margin that is missed by rounding fills the gap."""
    judged = _judge(prepared, candidate, budget)
    missed = 1 - Margins.of(judged.scores, prepared.labels).values.min()
    factor = 1 + 3 * missed
    settled = candidate.exact or (judged.verdict.status == "optimal" and prepared.problem.C is not None)
    if settled or not 0 < missed < LIMITS["approximate"][1] or (factor * candidate.alpha >= prepared.costs).any():
        return judged
    wider = _judge(prepared, widened(prepared, candidate, factor, budget), budget)
    return wider if _rank(wider.verdict)[0] <= _rank(judged.verdict)[0] else judged


def _posted_scores(prepared: Prepared, model: Model, scores: Scores) -> Scores:
    points = prepared.problem.points
    columns = np.full((2, points.shape[0]), np.nan)
    for column, of_rows in zip(columns, scores, strict=True):
        column[prepared.posted] = of_rows[prepared.row_of_posted]
    if len(weightless := np.flatnonzero(np.isnan(columns[0]))):
        columns[:, weightless] = model.add_intercept(model.terms(points[weightless]))
        refuse_overflowing_scores(Scores(*columns))
    return Scores(*columns)


def _scaled(prepared: Prepared, model: Model) -> ScaledSolution | None:
    scaler = prepared.scaler
    if scaler is None:
        return None
    if not isinstance(model, LinearModel):
        return ScaledSolution(scaler, None, model.b)
    w: Floats = model.w * scaler.scale
    return ScaledSolution(scaler, w, float(model.add_intercept(model.terms(scaler.offset[None])).values[0]))
