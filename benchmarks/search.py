"""The default search on svmguide1, against GridSearchCV(SVC, n_jobs=2) on the same grid and the same folds.

Both times include training the winner. The exit code is 1 if a target is missed.
"""

import sys
import time
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from benchmarks.linear import BUDGET
from benchmarks.peers import CACHE_MEGABYTES, median_seconds, scaler, svc_parameters
from benchmarks.public_data import argument_parser, load
from softmargin.svm.arrays import to_dense
from softmargin.svm.problem import Problem
from softmargin.svm.search import search
from softmargin.svm.search_plan import Candidate, SearchPlan
from softmargin.svm.training import warm_up

LEAST_ACCURACY, LEAST_RATIO = 0.965, 1.0


def seconds_of(function: Any, *arguments: Any) -> float:
    def timed_run() -> float:
        start = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - start

    return median_seconds(timed_run)


def grid_search(candidates: list[Candidate], plan: SearchPlan) -> GridSearchCV:
    settings = ({"C": candidate.C, **svc_parameters(candidate.kernel)} for candidate in candidates)
    grid = [{f"svc__{name}": [value] for name, value in setting.items()} for setting in settings]
    folds = StratifiedKFold(plan.folds, shuffle=True, random_state=plan.seed)
    return GridSearchCV(make_pipeline(scaler("minmax"), SVC(cache_size=CACHE_MEGABYTES)), grid, cv=folds, n_jobs=2)


def main() -> None:
    folder = argument_parser(__doc__).parse_args().data
    (points, labels), (test_points, test_labels) = load(folder, "svmguide1"), load(folder, "svmguide1", test=True)
    problem, plan = Problem(points, labels, scaling="minmax"), SearchPlan()
    warm_up()

    fit, result = search(problem, plan, BUDGET)
    seconds = seconds_of(search, problem, plan, BUDGET)
    accuracy = np.mean((fit.model.score(test_points).values >= 0) == (test_labels > 0))
    peer = grid_search(result.candidates, plan).fit(to_dense(points), labels)  # This run starts its processes.
    peer_seconds = seconds_of(peer.fit, to_dense(points), labels)
    difference = np.abs([candidate.mean for candidate in result.candidates] - peer.cv_results_["mean_test_score"]).max()

    winner = result.candidates[result.best]
    print(f"{len(result.candidates)} candidates × {plan.folds} folds. Winner: {winner.kernel}, C = {winner.C:g}")
    print(
        f"Ours: {seconds:.2f} s, {fit.certificate.status}, test accuracy {accuracy:.2%} (target {LEAST_ACCURACY:.1%})"
    )
    print(f"GridSearchCV: {peer_seconds:.2f} s, test accuracy {peer.score(to_dense(test_points), test_labels):.2%}")
    print(f"Ratio {peer_seconds / seconds:.1f}×. The candidates' mean accuracies differ by at most {difference:.4f}")
    sys.exit(not (accuracy >= LEAST_ACCURACY and peer_seconds / seconds >= LEAST_RATIO))


if __name__ == "__main__":
    main()
