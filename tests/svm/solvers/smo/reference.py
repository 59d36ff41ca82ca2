"""Kernel values and optimality, worked out the plain way."""

import numpy as np
from scipy.spatial.distance import cdist


def gram(kernel, rows, others):
    if kernel.type == "rbf":
        return np.exp(-kernel.gamma * cdist(rows, others, "sqeuclidean"))
    products = rows @ others.T
    return products if kernel.type == "linear" else (kernel.gamma * products + kernel.coef0) ** kernel.degree


def assert_optimal(solution, points, labels, costs, kernel, within=1e-10):
    """The KKT conditions are sufficient, so this needs no other solver."""
    alpha, support = solution.alpha, solution.alpha > 0
    values = gram(kernel, points, points[support])
    margins = labels * (values @ (alpha * labels)[support] + solution.b)
    allowed = within + 1e-14 * (np.abs(values) @ alpha[support]).max()
    assert ((alpha >= 0) & (alpha <= costs)).all()
    assert abs(alpha @ labels) <= 1e-13 * alpha.sum()
    assert (margins[alpha < costs] >= 1 - allowed).all()
    assert (margins[support] <= 1 + allowed).all()


def rings(n_rows, n_features=4, noise=0.5, seed=0):
    """Points labelled by their distance from the origin, with some overlap."""
    random = np.random.default_rng(seed)
    points = random.normal(size=(n_rows, n_features))
    radii = np.linalg.norm(points, axis=1) + noise * random.normal(size=n_rows)
    return points, np.where(radii > np.median(radii), 1.0, -1.0)
