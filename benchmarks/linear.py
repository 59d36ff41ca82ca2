"""Linear training: against SVC and scikit-learn-intelex, at a million rows, and on a 20-row exact problem.

Our time is `certificate.seconds`, from arrays to certificate. The exit code is 1 if a target is missed.
"""

import statistics
import sys
import tracemalloc
from pathlib import Path

import numpy as np

from benchmarks.peers import PEERS, median_seconds, time_peer
from benchmarks.public_data import LINEAR_PROBLEMS, argument_parser, load
from softmargin.svm.budget import Budget
from softmargin.svm.problem import Problem
from softmargin.svm.training import train, warm_up

BUDGET = Budget(threads=2)
LEAST_RATIO, LEAST_MEAN_RATIO, TIMED_FROM_ROWS = 5, 20, 1000
MOST_GROWTH, MOST_MEMORY = 15, 4


def seconds_to_train(problem: Problem, repeats: int = 3) -> float:
    return median_seconds(lambda: train(problem, BUDGET).certificate.seconds, repeats)


def compare_with_peers(folder: Path) -> bool:
    print("| set | scaling | status | gap | ours, s | SVC, s (gap) | intelex, s (gap) | ratio |\n" + "|---" * 8 + "|")
    ratios, right = [], True
    for public in LINEAR_PROBLEMS:
        problem = public.load(folder)
        fit = train(problem, BUDGET)
        certificate, seconds = fit.certificate, seconds_to_train(problem)
        right &= certificate.status == "optimal" and abs(certificate.primal / public.objective - 1) <= 1e-8
        if public.test_rows_right is not None:
            points, labels = load(folder, public.name, test=True)
            right &= np.sum((fit.model.score(points).values >= 0) == (labels > 0)) == public.test_rows_right
        cells = [public.name, public.scaling, certificate.status, f"{certificate.relative_gap:.0e}", f"{seconds:.4f}"]
        if public.time_peers:
            peers = [time_peer(peer, problem) for peer in PEERS]
            ratio = min(peer.seconds for peer in peers) / seconds
            cells += [*(f"{peer.seconds:.3f} ({peer.relative_gap:.0e})" for peer in peers), f"{ratio:.1f}×"]
            ratios += [ratio] if len(problem.labels) >= TIMED_FROM_ROWS else []
        print("|", " | ".join(cells + ["not run"] * (8 - len(cells))), "|", flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"\nKnown objectives and test counts reached: {'yes' if right else 'NO'}")
    print(f"From {TIMED_FROM_ROWS:,} rows: least ratio {min(ratios):.1f}× (target {LEAST_RATIO}×), ", end="")
    print(f"geometric mean {mean:.1f}× (target {LEAST_MEAN_RATIO}×)")
    return right and min(ratios) >= LEAST_RATIO and mean >= LEAST_MEAN_RATIO


def overlapping_classes(n_rows: int, n_features: int) -> Problem:
    random = np.random.default_rng(0)
    direction = random.normal(size=n_features) / np.sqrt(n_features)
    points = random.normal(size=(n_rows, n_features))
    return Problem(points, np.where(points @ direction + 0.5 * random.normal(size=n_rows) > 0, 1.0, -1.0))


def scale_to_a_million_rows() -> bool:
    small, large = (overlapping_classes(n_rows, 30) for n_rows in (100_000, 1_000_000))
    small_seconds, large_seconds = seconds_to_train(small), seconds_to_train(large)
    tracemalloc.start()
    status = train(large, BUDGET).certificate.status
    memory = 1 + tracemalloc.get_traced_memory()[1] / large.points.nbytes
    tracemalloc.stop()
    growth = large_seconds / small_seconds
    print(f"100,000 × 30: {small_seconds:.2f} s. 1,000,000 × 30: {large_seconds:.2f} s, {status}")
    print(f"Time grows {growth:.1f}× (target under {MOST_GROWTH}×)")
    print(f"Peak memory, the data included, is {memory:.2f}× the data (target under {MOST_MEMORY}×)")
    return status == "optimal" and growth < MOST_GROWTH and memory < MOST_MEMORY


def solve_twenty_rows_exactly() -> bool:
    drawn = overlapping_classes(20, 2)
    problem = Problem(drawn.points.round(1), drawn.labels)
    print(f"20 × 2, exact: {1000 * seconds_to_train(problem, repeats=50):.1f} ms")
    return train(problem, BUDGET).exact is not None


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=["peers", "scaling"], help="run one part")
    options = parser.parse_args()
    warm_up()
    met = [solve_twenty_rows_exactly()]
    if options.only != "scaling":
        met.append(compare_with_peers(options.data))
    if options.only != "peers":
        met.append(scale_to_a_million_rows())
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
