"""Problems for the tests of the mathematics."""

import json
from pathlib import Path

import numpy as np

from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.problem import Problem
from softmargin.svm.training import train

LINEAR, RBF, POLY = Kernel(), Kernel("rbf"), Kernel("poly", None, 2, 1.0)


def cases(name):
    return json.loads((Path(__file__).parents[1] / "cases" / f"{name}.json").read_text())


def problem_of(request):
    kernel = {name: value for name, value in request.get("kernel", {}).items() if value != "scale"}
    weights = request.get("sample_weights")
    return Problem(
        np.array(request["points"], dtype=float),
        np.array(request["labels"], dtype=float),
        C=None if request.get("hard_margin") else request.get("C", 1.0),
        kernel=Kernel(**kernel),
        sample_weights=None if weights is None else np.array(weights, dtype=float),
    )


def fit_of(points, labels, **settings):
    points = np.array(points, dtype=float) if isinstance(points, list) else points
    return train(Problem(points, np.array(labels, dtype=float), **settings), Budget())


def noisy_classes(n_rows, n_features, seed=0, noise=0.7):
    random = np.random.default_rng(seed)
    points = random.normal(size=(n_rows, n_features))
    labels = np.where(points[:, 0] + noise * random.normal(size=n_rows) > 0.2, 1.0, -1.0)
    labels[[points[:, 0].argmax(), points[:, 0].argmin()]] = 1, -1
    return points, labels


def warning_codes(fit):
    return [warning.code for warning in fit.warnings]
