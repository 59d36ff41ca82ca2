"""Kernel training: against SVC and scikit-learn-intelex, at 100,000 rows in bounded memory, and on wide sparse data.

Our time is `certificate.seconds`, from arrays to certificate. The exit code is 1 if a target is missed.
"""

import multiprocessing
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import random_array

from benchmarks.linear import BUDGET, seconds_to_train
from benchmarks.peers import PEERS, time_peer
from benchmarks.public_data import RBF_PROBLEMS, argument_parser
from softmargin.svm.budget import Budget
from softmargin.svm.fit import Fit
from softmargin.svm.kernels import Kernel
from softmargin.svm.problem import Problem
from softmargin.svm.training import train, warm_up

MIB = 1 << 20
LARGE_SETS, LEAST_RATIO_ON_LARGE, LEAST_RATIO = ("magic04", "a9a"), 1.0, 0.7


def compare_with_peers(folder: Path, peers: list[str]) -> bool:
    headings = ["set", "scaling", "status", "gap", "ours, s", *(f"{peer}, s (gap)" for peer in peers), "ratio"]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    right = fast = True
    for public in RBF_PROBLEMS:
        problem = public.load(folder)
        fit = train(problem, BUDGET)
        right &= public.is_solved_by(fit, folder)
        seconds, results = seconds_to_train(problem), [time_peer(peer, problem) for peer in peers]
        ratio = min(result.seconds for result in results) / seconds
        fast &= ratio >= (LEAST_RATIO_ON_LARGE if public.name in LARGE_SETS else LEAST_RATIO)
        cells = [public.name, public.scaling, fit.certificate.status, f"{fit.certificate.relative_gap:.0e}"]
        cells += [f"{seconds:.3f}", *(f"{result.seconds:.3f} ({result.relative_gap:.0e})" for result in results)]
        print("|", " | ".join(cells), f"| {ratio:.1f}× |", flush=True)
    print(f"\nKnown objectives and test counts reached: {'yes' if right else 'NO'}")
    return right and fast


def train_and_trace(problem: Problem, budget: Budget) -> tuple[Fit, int]:
    """The fit and the most bytes held at once. NumPy reports every array, and the compiled loops allocate nothing."""
    tracemalloc.start()
    try:
        return train(problem, budget), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def bound_memory_at_100_000_rows() -> bool:
    random = np.random.default_rng(0)
    points = random.normal(size=(100_000, 10))
    rule = points[:, 0] * points[:, 1] + np.sin(2 * points[:, 2]) + 0.3 * random.normal(size=len(points))
    problem, met = Problem(points, np.where(rule > 0, 1.0, -1.0), kernel=Kernel("rbf")), True
    for limit in (BUDGET.kernel_memory, 128 * MIB):
        fit, peak = train_and_trace(problem, replace(BUDGET, kernel_memory=limit))
        print(
            f"100,000 × 10, RBF, kernel memory {limit // MIB:,} MiB: {fit.certificate.status} in "
            f"{fit.certificate.seconds:.1f} s, {np.count_nonzero(fit.alpha):,} support vectors, "
            f"peak of all arrays {peak / MIB:.0f} MiB",
            flush=True,
        )
        met &= fit.certificate.status == "optimal" and peak < limit
    return met


def train_wide_sparse(patience: float) -> bool:
    random = np.random.default_rng(0)
    points = random_array((20_000, 50_000), density=0.001, format="csr", rng=random)
    labels = np.where(points @ random.normal(size=points.shape[1]) + random.normal(size=points.shape[0]) > 0, 1.0, -1.0)
    met = True
    for kernel in (Kernel(), Kernel("rbf", 0.06)):
        problem = Problem(points, labels, kernel=kernel)
        (fit, peak), seconds = train_and_trace(problem, BUDGET), seconds_to_train(problem, repeats=1)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(time_peer, ("SVC", Problem(np.eye(2), np.array([-1.0, 1.0]))))  # Its imports are not timed.
            try:
                peer_seconds = pool.apply_async(time_peer, ("SVC", problem, 1)).get(patience).seconds
                peer = f"{peer_seconds:.1f} s"
            except multiprocessing.TimeoutError:
                peer_seconds, peer = patience, f"stopped unfinished after {patience:.0f} s"
        print(
            f"20,000 × 50,000 at 0.1%, {kernel.type}: {fit.certificate.status} in {seconds:.2f} s, "
            f"peak of all arrays {peak / MIB:.0f} MiB. SVC: {peer}",
            flush=True,
        )
        met &= fit.certificate.status == "optimal" and seconds <= peer_seconds
    return met


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=["peers", "memory", "sparse"], help="run one part")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="SVC takes minutes")
    parser.add_argument("--patience", type=float, default=30, help="the seconds that SVC gets on wide sparse data")
    options = parser.parse_args()
    warm_up()
    parts = {
        "peers": lambda: compare_with_peers(options.data, options.peers),
        "memory": bound_memory_at_100_000_rows,
        "sparse": lambda: train_wide_sparse(options.patience),
    }
    met = [run() for name, run in parts.items() if options.only in (None, name)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
