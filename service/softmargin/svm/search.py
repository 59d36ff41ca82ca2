"""Choosing the kernel and C by cross-validation, then training the winner on all rows."""

import math
import threading
import time
from dataclasses import replace
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from softmargin.errors import InvalidRequest, NotConverged, NotSeparable, SoftmarginError, TimeLimitExceeded
from softmargin.svm.arrays import Floats
from softmargin.svm.budget import Budget
from softmargin.svm.fit import Fit
from softmargin.svm.folds import Fold, held_out_rows
from softmargin.svm.kernels import Kernel
from softmargin.svm.metrics import measure
from softmargin.svm.prepare import prepare
from softmargin.svm.problem import Problem
from softmargin.svm.search_plan import Candidate, SearchPlan, SearchResult
from softmargin.svm.training import blas, train

_DEFAULT_C = (0.1, 1.0, 10.0, 100.0)
_DEFAULT_GAMMA_FACTORS = (1 / 16, 1 / 4, 1, 4)
_FOLDS_SHARE = 0.8  # Of the time and of the progress. The rest is the winner's.
_FIT_SHARE = 0.2  # One fit may take this much of the folds' remaining time, however many others wait.


def search(problem: Problem, plan: SearchPlan, budget: Budget) -> tuple[Fit, SearchResult]:
    """Candidates are listed kernel by kernel, in the plan's order. If all fail, the first error is raised."""
    if problem.C is None and plan.C:
        raise InvalidRequest.at(
            "/search/C", "A hard margin has no C. Leave this list out, or set hard_margin to false."
        )
    costs: list[float | None] = [None] if problem.C is None else list(plan.C or default_costs(problem))
    # Were this left to the fits, one that ended would give BLAS its threads back while others ran.
    with blas().limit(limits=1):
        kernels = plan.kernels or default_kernels(problem, budget)
        validation = _Validation(problem, plan, kernels, costs, budget)
        validation.run()
    candidates = [validation.candidate(*setting) for setting in product(kernels, costs)]
    errors = [error for setting in product(kernels, costs) if (error := validation.error(*setting))]

    final = replace(budget, on_progress=lambda share: budget.tick(_FOLDS_SHARE + (1 - _FOLDS_SHARE) * share))
    scored = [index for index, candidate in enumerate(candidates) if candidate.error is None]
    for best in sorted(scored, key=lambda index: validation.rank(candidates[index])):
        kernel, C = candidates[best].kernel, candidates[best].C
        try:
            return train(replace(problem, kernel=kernel, C=C), final), SearchResult(candidates, best)
        except (InvalidRequest, NotConverged, NotSeparable) as error:
            candidates[best] = Candidate(kernel, C, error=f"On all rows: {error.detail}")
            errors.append(error)
    first = errors[0]
    raise type(first)(f"Every candidate of the search failed. {first.detail}", first.errors, **first.extensions)


def default_costs(problem: Problem) -> list[float]:
    """Under mean loss they are raised by the power of ten nearest the total weight, to span the same models."""
    total = float(np.clip(_weights(problem).sum(), 1e-300, 1e300))
    exponent = round(math.log10(total)) if problem.loss == "mean" else 0
    return [float(f"{C}e{exponent}") for C in _DEFAULT_C]


def default_kernels(problem: Problem, budget: Budget) -> list[Kernel]:
    """RBF widths lie around γ = "scale", which reads the points but not their labels, and are rounded to two digits."""
    scale = prepare(replace(problem, kernel=Kernel("rbf")), budget).kernel.gamma
    assert scale is not None
    radial = [
        Kernel("rbf", float(f"{np.clip(scale * factor, 1e-300, 1e300):.2g}")) for factor in _DEFAULT_GAMMA_FACTORS
    ]
    return [Kernel(), *radial, *(Kernel("poly", None, degree, coef0=1.0) for degree in (2, 3))]


def _weights(problem: Problem) -> Floats:
    return np.ones(len(problem.labels)) if problem.sample_weights is None else problem.sample_weights


class _Validation:
    """Each thread takes one kernel on one fold at a time, and goes up through the values of C."""

    def __init__(
        self, problem: Problem, plan: SearchPlan, kernels: list[Kernel], costs: list[float | None], budget: Budget
    ) -> None:
        self._problem, self._metric, self._budget, self._weights = problem, plan.metric, budget, _weights(problem)
        self._held_out = held_out_rows(problem.labels, self._weights, plan.folds, plan.seed)
        self._paths = list(product(dict.fromkeys(kernels), range(plan.folds)))
        self._costs = sorted(set(costs), key=lambda C: C or 0.0)
        self._threads = min(budget.threads, len(self._paths))
        now = time.monotonic()
        self._deadline = now + _FOLDS_SHARE * (budget.deadline - now)

        self._lock = threading.Lock()
        self._outcomes: dict[tuple[Kernel, float | None, int], float | SoftmarginError] = {}
        self._too_slow_from: dict[Kernel, float] = {}  # A larger C would only be slower.
        self._gammas: dict[Kernel, float] = {}

    def run(self) -> None:
        Parallel(self._threads, backend="threading")(delayed(self._follow)(*path) for path in self._paths)

    def error(self, kernel: Kernel, C: float | None) -> SoftmarginError | None:
        return next((each for each in self._by_fold(kernel, C) if isinstance(each, SoftmarginError)), None)

    def candidate(self, kernel: Kernel, C: float | None) -> Candidate:
        if error := self.error(kernel, C):
            return Candidate(kernel, C, error=error.detail)
        scores = [each for each in self._by_fold(kernel, C) if isinstance(each, float)]
        return Candidate(kernel, C, scores, float(np.mean(scores)), float(np.std(scores)))

    def rank(self, candidate: Candidate) -> tuple[float, ...]:
        """The best mean first, and among equal ones the simpler model."""
        assert candidate.mean is not None
        kernel = candidate.kernel
        flexibility = {"linear": 0, "poly": kernel.degree, "rbf": math.inf}[kernel.type]
        return -round(candidate.mean, 12), flexibility, self._gammas[kernel], candidate.C or 0.0

    def _by_fold(self, kernel: Kernel, C: float | None) -> list[float | SoftmarginError]:
        return [self._outcomes[kernel, C, index] for index in range(len(self._held_out))]

    def _follow(self, kernel: Kernel, index: int) -> None:
        rows, fold = self._held_out[index], None
        for C in self._costs:
            outcome: float | SoftmarginError
            try:
                budget = self._budget_of_a_fit(kernel, C)
                with np.errstate(all="ignore"):
                    fold = fold or Fold(replace(self._problem, kernel=kernel), self._weights, rows, budget)
                    scores = fold.scores(C, budget)
                outcome = measure(self._metric, self._problem.labels[rows], scores, self._weights[rows])
                if index == 0:
                    self._gammas[kernel] = fold.gamma or 0.0
            except TimeLimitExceeded:
                outcome = TimeLimitExceeded("It ran out of its share of the time. Raise time_limit, or set scaling.")
                with self._lock:
                    self._too_slow_from[kernel] = min(C or 0.0, self._too_slow_from.get(kernel, math.inf))
            except SoftmarginError as error:
                outcome = error.with_traceback(None)  # The traceback would keep the fold's arrays.
            with self._lock:
                self._outcomes[kernel, C, index] = outcome
                self._budget.tick(_FOLDS_SHARE * len(self._outcomes) / (len(self._paths) * len(self._costs)))

    def _budget_of_a_fit(self, kernel: Kernel, C: float | None) -> Budget:
        now, threads, whole = time.monotonic(), self._threads, self._budget
        waiting = len(self._paths) * len(self._costs) - len(self._outcomes)
        seconds = (self._deadline - now) * min(1.0, max(_FIT_SHARE, threads / waiting))
        hopeless = (C or 0.0) >= self._too_slow_from.get(kernel, math.inf)
        deadline = -math.inf if hopeless else now + seconds
        budget = Budget(deadline, whole.threads // threads, whole.kernel_memory // threads, whole.memory // threads)
        budget.tick()
        return budget
