"""`softmargin.sklearn.SVC` beside `sklearn.svm.SVC`, in one 5-fold grid on spambase.

Both have their default settings, and the times include training the winner. The exit code is 1 if the target is missed.
"""

import sys

import numpy as np
from sklearn import svm
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.peers import seconds_of
from benchmarks.public_data import argument_parser, load
from benchmarks.report import check_targets, print_headings, print_row
from softmargin.sklearn import SVC
from softmargin.svm.training import warm_up

GRID = {"svc__C": [0.1, 1, 10, 100], "svc__gamma": [0.003, "scale", 0.1]}


def main() -> None:
    points, labels = load(argument_parser(__doc__).parse_args().data, "spambase")
    warm_up()
    ours, peer = (GridSearchCV(make_pipeline(StandardScaler(), kind()), GRID, cv=5) for kind in (SVC, svm.SVC))
    seconds, peer_seconds = (seconds_of(search.fit, points, labels) for search in (ours, peer))

    print_headings("estimator", "seconds", "ratio", "best accuracy")
    for name, search, time in (("softmargin.sklearn.SVC", ours, seconds), ("sklearn.svm.SVC", peer, peer_seconds)):
        print_row([f"`{name}`", f"{time:.1f}", f"{peer_seconds / time:.1f}×", f"{search.best_score_:.2%}"])
    difference = np.abs(ours.cv_results_["mean_test_score"] - peer.cv_results_["mean_test_score"]).max()
    print(f"\nThe candidates' mean accuracies differ by at most {difference:.4f}.")
    sys.exit(not check_targets({"the grid is at least 3× as fast": peer_seconds >= 3 * seconds}))


if __name__ == "__main__":
    main()
