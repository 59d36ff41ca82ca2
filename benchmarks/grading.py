"""Small problems through HTTP on a warm service: grading a class of 300, and one solve of 20 rows.

Each time is the median of several requests. The exit code is 1 if a target is missed.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.report import check_targets, print_headings, print_row
from benchmarks.servers import Server, softmargin

N_ROWS, N_STUDENTS, DECIMALS = 20, 300, 3
MOST_CLASS_MS, MOST_SOLVE_MS = 1000, 20
KERNELS = ("linear", "poly", "rbf")
NUMBERS = ("objective", "margin_width", "half_margin")
COLUMNS = ("alpha", "scores", "distances", "functional_margins", "hinge", "slack")
MODELS = [{"kernel": kernel, "C": C} for kernel in KERNELS for C in (0.1, 1, 10, 100)]

Json = dict[str, Any]


def draw(n_rows: int, random: np.random.Generator) -> Json:
    """Two overlapping classes in the plane, to one decimal."""
    labels = np.resize([1, -1], n_rows)
    return {"points": (random.normal(size=(n_rows, 2)) + 0.7 * labels[:, None]).round(1).tolist(), "labels": labels}


def problem_of(kernel: str, seed: int) -> Json:
    return draw(N_ROWS, np.random.default_rng(seed)) | {"kernel": {"type": kernel}}


def timed(server: Server, path: str, body: Json, repeats: int = 1) -> tuple[float, Json]:
    """Milliseconds, and the answer."""
    content = json.dumps(body, default=np.ndarray.tolist).encode()
    times, responses = zip(*(server.timed_post(path, content) for _ in range(repeats)), strict=True)
    return statistics.median(times), responses[-1].json()


def written(right: Any, random: np.random.Generator) -> Any:
    """One student's version of a number or a list: in full, rounded, as fractions, mistaken or careless."""
    values, denominator = np.array(right), random.integers(2000, 9000)
    shares, versions = zip(
        (0.10, values),
        (0.40, values.round(DECIMALS + random.integers(3))),
        (0.20, np.strings.add((values * denominator).round().astype(int).astype(str), f"/{denominator}")),
        (0.13, (values * random.choice([-1, 2, 0.5])).round(DECIMALS)),
        (0.15, (values + random.normal(scale=0.05, size=values.shape)).round(DECIMALS)),
        (0.02, np.array("no idea")),
        strict=True,
    )
    return versions[random.choice(len(shares), p=shares)].tolist()


def answers_of(solved: Json, random: np.random.Generator) -> Json:
    right = solved["summary"] | solved["solution"] | solved["samples"]
    numeric = ("w", "b", *NUMBERS, *COLUMNS)
    return {name: written(right[name], random) for name in numeric if right[name] is not None} | {
        "support_vectors": np.flatnonzero(right["support"]) + (random.random() < 0.2),
        "predictions": np.array(right["predictions"]) * random.choice([1, -1], N_ROWS, p=[0.98, 0.02]),
        "separable": random.random() < 0.5,
        "models": [MODELS[choice] for choice in random.choice(len(MODELS), 3)],
    }


def class_of(server: Server, kernel: str, seed: int) -> Json:
    """A request with every item that has a meaning for the kernel."""
    problem, random = problem_of(kernel, seed), np.random.default_rng([seed, 1])
    solved = timed(server, "/v1/solve", problem)[1]
    plane = ("hyperplane", "boundary") if kernel == "linear" else ()
    items = (*plane, *NUMBERS, *COLUMNS, "support_vectors", "predictions", "separable", "models")
    return {
        "problem": problem,
        "rubric": dict.fromkeys(items, 1),
        "decimals": DECIMALS,
        "test": draw(100, random),
        "required_accuracy": 0.8,
        "submissions": [{"id": student, "answers": answers_of(solved, random)} for student in range(N_STUDENTS)],
    }


def verdicts(grades: Json) -> Iterator[str]:
    return (item["verdict"] for result in grades["results"] for item in result["items"].values())


def measure_classes(server: Server, n_problems: int) -> dict[str, bool]:
    print_headings(f"{N_STUDENTS} submissions", "items", "median ms", "worst ms", "correct", "incorrect", "malformed")
    worst, ungraded = 0.0, 0
    for kernel in KERNELS:
        bodies = [class_of(server, kernel, seed) for seed in range(n_problems)]
        times, answers = zip(*(timed(server, "/v1/grade", body, repeats=3) for body in bodies), strict=True)
        counts = Counter(verdict for grades in answers for verdict in verdicts(grades))
        shares = (f"{counts[verdict] / counts.total():.0%}" for verdict in ("correct", "incorrect", "malformed"))
        print_row([kernel, len(bodies[0]["rubric"]), f"{statistics.median(times):.0f}", f"{max(times):.0f}", *shares])
        worst, ungraded = max(worst, *times), ungraded + counts["ungraded"]
    return {f"every class is graded in full in under {MOST_CLASS_MS:,} ms": worst < MOST_CLASS_MS and not ungraded}


def measure_solves(server: Server, n_problems: int) -> dict[str, bool]:
    print_headings(f"a solve of {N_ROWS} rows", "median ms", "worst ms")
    worst = 0.0
    for kernel in KERNELS:
        times = [timed(server, "/v1/solve", problem_of(kernel, seed), repeats=9)[0] for seed in range(n_problems)]
        print_row([kernel, f"{statistics.median(times):.1f}", f"{max(times):.1f}"])
        worst = max(worst, *times)
    return {f"every problem is solved in under {MOST_SOLVE_MS} ms": worst < MOST_SOLVE_MS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=10, help="seeded problems for each kernel")
    n_problems = parser.parse_args().problems
    with tempfile.TemporaryDirectory() as folder, softmargin(data_dir=folder, fit_workers=1) as server:
        timed(server, "/v1/grade", class_of(server, "linear", 0))  # Starts the worker, and loads the grader.
        targets = measure_classes(server, n_problems) | measure_solves(server, n_problems)
    sys.exit(not check_targets(targets))


if __name__ == "__main__":
    main()
