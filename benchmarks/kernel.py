"""Kernel training: against SVC and scikit-learn-intelex on narrow and wide sets, in bounded memory, and on sparse data.

Our time is `certificate.seconds`, from arrays to certificate. The exit code is 1 if a target is missed.
"""

import multiprocessing
import statistics
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import random_array

from benchmarks.linear import BUDGET, seconds_to_train, train_and_trace
from benchmarks.peers import PEERS, median_seconds, new_estimator, seconds_of, time_in_turn, time_peer
from benchmarks.public_data import RBF_PROBLEMS, argument_parser
from benchmarks.report import check_targets, print_headings, print_row
from benchmarks.wide_data import add_cache_option, load_wide
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.native.threads import one_blas_thread
from softmargin.svm.problem import Problem
from softmargin.svm.training import train, warm_up

MIB = 1 << 20
LARGE_SETS = ("magic04", "a9a")
WIDE_PROBLEMS = {
    "shirts": (12_000, 10.0, None),
    "embeddings": (8000, 1.0, None),
    "imdb": (8000, 1.0, 1.0),
}  # Rows, C, γ.


def compare_with_peers(folder: Path, peers: list[str]) -> bool:
    print_headings("set", "scaling", "status", "ours, s (gap)", *(f"{peer}, s (gap)" for peer in peers), "ratio")
    right, large, small = True, [], []
    for public in RBF_PROBLEMS:
        problem = public.load(folder)
        fit = train(problem, BUDGET)
        right &= public.is_solved_by(fit, folder)
        ours = seconds_to_train(problem), fit.certificate.relative_gap
        theirs = [time_peer(peer, problem) for peer in peers]
        ratio = min(seconds for seconds, _ in theirs) / ours[0]
        (large if public.name in LARGE_SETS else small).append(ratio)
        times = (f"{seconds:.3f} ({gap:.0e})" for seconds, gap in (ours, *theirs))
        print_row([public.name, public.scaling, fit.certificate.status, *times, f"{ratio:.1f}×"])
    return check_targets(
        {
            "every fit is optimal, with the known objective and test count": right,
            "magic04 and a9a are at least level with the faster peer": min(large) >= 1,
            "the smaller sets reach 0.7× the faster peer": min(small) >= 0.7,
        }
    )


def compare_on_wide_sets(cache: Path | None) -> bool:
    print_headings(
        "set", "rows × features", "C", "status", "support vectors", "ours, s (gap)", "intelex, s (gap)", "ratio",
        "scoring 1 row, ms", "1,000 rows, ms",
    )  # fmt: skip
    optimal, ratios = True, []
    for name, (n_rows, C, gamma) in WIDE_PROBLEMS.items():
        problem = Problem(*load_wide(name, cache, n_rows), C=C, kernel=Kernel("rbf", gamma))
        fit = train(problem, BUDGET)
        seconds, theirs = time_in_turn(
            partial(seconds_to_train, problem, 1), "intelex", replace(problem, kernel=fit.kernel)
        )
        ours = seconds, fit.certificate.relative_gap
        optimal &= fit.certificate.status == "optimal"
        ratios.append(theirs.seconds / ours[0])
        with one_blas_thread():  # As in the server.
            scoring = [median_seconds(partial(seconds_of, fit.model.score, problem.points[:n])) for n in (1, 1000)]
        print_row([
            name, "{:,} × {:,}".format(*problem.points.shape), f"{C:g}", fit.certificate.status,
            f"{np.count_nonzero(fit.alpha):,}", *(f"{seconds:.2f} ({gap:.0e})" for seconds, gap in (ours, theirs)),
            f"{ratios[-1]:.2f}×", *(f"{1000 * seconds:.1f}" for seconds in scoring),
        ])  # fmt: skip
    mean = statistics.geometric_mean(ratios)
    return check_targets(
        {
            "every wide fit is optimal": optimal,
            "each wide set reaches 1× intelex": min(ratios) >= 1,
            f"their geometric mean, {mean:.2f}×, reaches 1.4×": mean >= 1.4,
        }
    )


def bound_memory_at_100_000_rows() -> bool:
    random = np.random.default_rng(0)
    points = random.normal(size=(100_000, 10))
    rule = points[:, 0] * points[:, 1] + np.sin(2 * points[:, 2]) + 0.3 * random.normal(size=len(points))
    problem, met = Problem(points, np.where(rule > 0, 1.0, -1.0), kernel=Kernel("rbf")), True
    print_headings("kernel memory, MiB", "peak of all arrays, MiB", "status", "support vectors", "seconds")
    for limit in (BUDGET.kernel_memory, 64 * MIB):
        fit, peak = train_and_trace(problem, replace(BUDGET, kernel_memory=limit))
        status, seconds, support = fit.certificate.status, fit.certificate.seconds, np.count_nonzero(fit.alpha)
        print_row([f"{limit // MIB:,}", peak // MIB, status, f"{support:,}", f"{seconds:.1f}"])
        met &= status == "optimal" and peak < limit
    return check_targets({"100,000 rows train to optimal within the kernel memory": met})


def seconds_of_svc(problem: Problem, patience: float) -> float | None:
    """None if it had to be stopped."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        estimator = pool.apply(new_estimator, ("SVC", problem))  # Its imports are done before the wait starts.
        try:
            return pool.apply_async(seconds_of, (estimator.fit, problem.points, problem.labels)).get(patience)
        except multiprocessing.TimeoutError:
            return None


def train_wide_sparse(patience: float) -> bool:
    random = np.random.default_rng(0)
    points = random_array((20_000, 50_000), density=0.001, format="csr", rng=random)
    labels = np.where(points @ random.normal(size=points.shape[1]) + random.normal(size=points.shape[0]) > 0, 1.0, -1.0)
    sparse = fast = True
    print_headings("kernel", "status", "peak of all arrays, MiB", "ours, s", "SVC, s")
    for kernel in (Kernel(), Kernel("rbf", 0.06)):
        problem = Problem(points, labels, kernel=kernel)
        (fit, peak), seconds = train_and_trace(problem, BUDGET), seconds_to_train(problem, repeats=1)
        theirs = seconds_of_svc(problem, patience)
        peer = f"stopped after {patience:.0f}" if theirs is None else f"{theirs:.1f}"
        print_row([kernel.type, fit.certificate.status, peak // MIB, f"{seconds:.2f}", peer])
        sparse &= peak < np.prod(points.shape)  # One byte an entry, where a dense copy takes eight.
        fast &= fit.certificate.status == "optimal" and seconds <= (theirs or patience)
    return check_targets({"wide sparse data is never made dense": sparse, "it is optimal, no slower than SVC": fast})


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=["peers", "wide", "memory", "sparse"], help="run one part")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="SVC takes over a minute")
    parser.add_argument("--patience", type=float, default=20, help="the seconds that SVC gets on wide sparse data")
    add_cache_option(parser)
    options = parser.parse_args()
    warm_up()
    parts = {
        "peers": lambda: compare_with_peers(options.data, options.peers),
        "wide": lambda: compare_on_wide_sets(options.cache),
        "memory": bound_memory_at_100_000_rows,
        "sparse": lambda: train_wide_sparse(options.patience),
    }
    met = [run() for name, run in parts.items() if options.only in (None, name)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
