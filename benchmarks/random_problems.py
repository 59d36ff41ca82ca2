"""Seeded random problems of every kind, each `optimal` of which is checked again from the posted rows.

The check works in extended precision and shares no code with training. The exit code is 1 if it rejects a fit.
"""

import argparse
import sys
from collections import Counter, defaultdict

import numpy as np
from scipy.sparse import csr_array

from benchmarks.report import check_targets, print_headings, print_row
from softmargin.errors import SoftmarginError
from softmargin.svm.arrays import to_dense
from softmargin.svm.budget import Budget, now
from softmargin.svm.fit import Fit
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.problem import ClassWeights, Problem
from softmargin.svm.training import train, warm_up

OUTCOMES = ("optimal", "approximate", "not_separable", "not_converged", "time_limit_exceeded", "wrong")
SECONDS = 60
MOST_GAP, MOST_VIOLATION = 2e-9, 3e-6  # The certificate's limits, with room for the rounding of the stored model.


def random_problem(seed: int) -> Problem:
    random = np.random.default_rng(seed)

    def sometimes(share: float) -> bool:
        return random.random() < share

    kind = random.choice(["linear", "linear", "rbf", "poly"]).item()
    n_rows = int(random.choice([30, 120, 300, 700, 3000 if kind == "linear" else 900]))
    n_features = int(random.choice([2, 5, 20, 60, 300, 1500] if kind == "linear" else [2, 3, 5, 20, 60]))
    points = random.normal(size=(n_rows, n_features))
    if sometimes(0.2):  # Correlated columns.
        rank = 1 + n_features // 10
        points = 0.05 * points + points[:, :rank] @ random.normal(size=(rank, n_features)) / np.sqrt(rank)
    if sometimes(0.15):
        points = points.round()
    sparse = n_features >= 60 and sometimes(0.4)
    if sparse:
        points = np.abs(points) * (random.random(points.shape) < max(0.01, 5 / n_features))
    signal = points @ random.normal(size=n_features)
    signal += random.choice([0, 0.1, 1, 10]) * signal.std() * random.normal(size=n_rows)
    labels = np.where(signal > np.quantile(signal, random.choice([0.5, 0.5, 0.9])), 1.0, -1.0)
    labels[[signal.argmax(), signal.argmin()]] = 1, -1
    if sometimes(0.15):  # Repeated rows, some with both labels.
        points[: n_rows // 10] = points[-(n_rows // 10) :]
    if sometimes(0.25):
        points *= 10.0 ** random.uniform(-3, 3, n_features)
    if not sparse and sometimes(0.2):
        points += 10.0 ** random.uniform(0, 4, n_features)
    gamma = None if sometimes(0.6) else 10.0 ** random.uniform(-3, 1)
    return Problem(
        csr_array(points) if sparse else points,
        labels,
        C=None if sometimes(0.12) else 10.0 ** random.integers(-4, 7),
        loss="mean" if sometimes(0.15) else "sum",
        kernel=Kernel(kind, None if kind == "linear" else gamma, int(random.integers(2, 5)), float(sometimes(0.6))),
        sample_weights=10.0 ** random.uniform(-2, 2, n_rows) if sometimes(0.2) else None,
        class_weights="balanced" if sometimes(0.2) else ClassWeights(),
        scaling=random.choice(["none", "none", "standard", "minmax"]).item(),
    )


def scaled(problem: Problem, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points as they are trained on, and what each column was divided by."""
    points = to_dense(problem.points).astype(np.longdouble)
    if problem.scaling == "none":
        return points, np.ones(points.shape[1])
    low, high = points.min(axis=0), points.max(axis=0)
    centre = np.average(points, 0, weights) if problem.scaling == "standard" else (low + high) / 2
    spread = np.sqrt(np.average((points - centre) ** 2, 0, weights)) if problem.scaling == "standard" else high - centre
    spread[low == high] = 1
    return (points - centre) / spread, spread


def costs_of(problem: Problem, weights: np.ndarray) -> np.ndarray:
    positive = problem.labels > 0
    if problem.class_weights == "balanced":
        weights = weights * weights.sum() / 2 / np.where(positive, weights[positive].sum(), weights[~positive].sum())
    return (problem.C or np.inf) * weights / (weights.sum() if problem.loss == "mean" else 1)


def is_optimal(problem: Problem, fit: Fit) -> bool:
    """Whether α is feasible, gives the served scores, meets the KKT conditions with them, and closes the gap."""
    labels, alpha, kernel = problem.labels, fit.alpha.astype(np.longdouble), problem.kernel
    weights = np.ones(len(labels)) if problem.sample_weights is None else problem.sample_weights
    (points, spread), costs, beta = scaled(problem, weights), costs_of(problem, weights), alpha * labels
    scores, bounds = fit.model.score(problem.points)
    if kernel.type == "linear":
        w, combined = fit.model.w * spread, beta @ (points - points.mean(axis=0))
        terms, squared_norm, dual_norm = points @ w, w @ w, combined @ combined
    else:
        variance = np.average(((points - np.average(points.mean(axis=1), 0, weights)) ** 2).sum(axis=1), 0, weights)
        gamma, support = kernel.gamma or 1 / variance, np.flatnonzero(alpha)
        if kernel.type == "rbf":
            gram = np.exp(-gamma * np.array([((points - points[row]) ** 2).sum(axis=1) for row in support]))
        else:
            gram = (gamma * (points[support] @ points.T) + kernel.coef0) ** kernel.degree
        terms = beta[support] @ gram
        squared_norm = dual_norm = beta @ terms
    margins = labels * scores
    on_margin = np.abs(margins - 1) <= np.minimum(bounds, 1e-6)
    paying = (margins < 1) & ~on_margin & np.isfinite(costs)
    primal, dual = squared_norm / 2 + costs[paying] @ (1 - margins[paying]), alpha.sum() - dual_norm / 2
    intercepts = scores - terms
    errors = (
        (1 - margins[alpha < costs * (1 - 1e-12)]).max(initial=0),
        (margins[alpha > 0] - 1).max(initial=0),
        (np.abs(intercepts - intercepts[np.abs(scores).argmin()]) / np.maximum(1, np.abs(scores))).max(),
    )
    feasible = (alpha >= 0).all() and (alpha <= costs * (1 + 1e-12)).all() and abs(beta.sum()) <= 1e-9 * alpha.sum()
    rounding = 2 * alpha @ np.minimum(bounds, 1e-6)
    return bool(feasible and max(errors) <= MOST_VIOLATION and abs(primal - dual) <= MOST_GAP * primal + rounding)


def outcome_of(problem: Problem) -> tuple[str, str]:
    """The outcome, and the solver or the error's message."""
    try:
        fit = train(problem, Budget(deadline=now() + SECONDS))
    except SoftmarginError as error:
        return error.code, error.detail
    wrong = fit.certificate.status == "optimal" and not is_optimal(problem, fit)
    return "wrong" if wrong else fit.certificate.status, fit.certificate.solver


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=730)
    parser.add_argument("--verbose", action="store_true", help="describe each problem that has no optimal fit")
    options = parser.parse_args()
    warm_up()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in range(options.first, options.first + options.count):
        problem = random_problem(seed)
        outcome, detail = outcome_of(problem)
        counts[problem.kernel.type][outcome] += 1
        if outcome == "wrong" or (options.verbose and outcome not in ("optimal", "not_separable")):
            print(seed, outcome, problem.points.shape, problem.kernel, problem.C, problem.scaling, detail, flush=True)
    print_headings("kernel", *OUTCOMES)
    for kind, outcomes in sorted(counts.items()):
        print_row([kind, *(outcomes[outcome] for outcome in OUTCOMES)])
    right = not any(outcomes["wrong"] for outcomes in counts.values())
    sys.exit(not check_targets({"every optimal fit passes the independent check": right}))


if __name__ == "__main__":
    main()
