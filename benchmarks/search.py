"""The default search on svmguide1, against GridSearchCV(SVC, n_jobs=2) on the same grid and the same folds.

Both times include training the winner. The exit code is 1 if a target is missed.
"""

import sys

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from benchmarks.linear import BUDGET
from benchmarks.peers import CACHE_MEGABYTES, median_seconds, scaler, seconds_of, svc_parameters
from benchmarks.public_data import argument_parser, load
from benchmarks.report import check_targets, print_headings, print_row
from softmargin.svm.arrays import to_dense
from softmargin.svm.problem import Problem
from softmargin.svm.search.plan import Candidate, SearchPlan
from softmargin.svm.search.selection import search
from softmargin.svm.training import warm_up


def grid_search(candidates: list[Candidate], plan: SearchPlan) -> GridSearchCV:
    settings = ({"C": candidate.C, **svc_parameters(candidate.kernel)} for candidate in candidates)
    grid = [{f"svc__{name}": [value] for name, value in setting.items()} for setting in settings]
    folds = StratifiedKFold(plan.folds, shuffle=True, random_state=plan.seed)
    return GridSearchCV(make_pipeline(scaler("minmax"), SVC(cache_size=CACHE_MEGABYTES)), grid, cv=folds, n_jobs=2)


def described(candidate: Candidate) -> str:
    kernel = candidate.kernel
    shape = {"linear": "linear", "rbf": f"RBF, γ = {kernel.gamma}", "poly": f"degree {kernel.degree}"}[kernel.type]
    return f"{shape}, C = {candidate.C:g}"


def main() -> None:
    folder = argument_parser(__doc__).parse_args().data
    (points, labels), (test_points, test_labels) = load(folder, "svmguide1"), load(folder, "svmguide1", test=True)
    problem, plan = Problem(points, labels, scaling="minmax"), SearchPlan()
    warm_up()

    fit, result = search(problem, plan, BUDGET)
    seconds = median_seconds(lambda: seconds_of(search, problem, plan, BUDGET))
    accuracy = np.mean((fit.model.score(test_points).values >= 0) == (test_labels > 0))
    peer = grid_search(result.candidates, plan).fit(to_dense(points), labels)  # This run starts its processes.
    peer_seconds = median_seconds(lambda: seconds_of(peer.fit, to_dense(points), labels))
    peer_accuracy = peer.score(to_dense(test_points), test_labels)

    print_headings("search", "seconds", "ratio", "winner", "test accuracy")
    for name, time, best, right in (
        ("ours", seconds, result.best, accuracy),
        ("GridSearchCV", peer_seconds, peer.best_index_, peer_accuracy),
    ):
        print_row(
            [name, f"{time:.2f}", f"{peer_seconds / time:.1f}×", described(result.candidates[best]), f"{right:.2%}"]
        )
    difference = np.abs([candidate.mean for candidate in result.candidates] - peer.cv_results_["mean_test_score"]).max()
    print(f"\nThe mean accuracies of the {len(result.candidates)} candidates differ by at most {difference:.4f}.")
    targets = {
        "the winner is optimal and reaches 96.5%": fit.certificate.status == "optimal" and accuracy >= 0.965,
        "the search is at least as fast as GridSearchCV": seconds <= peer_seconds,
    }
    sys.exit(not check_targets(targets))


if __name__ == "__main__":
    main()
