"""Prepares a posted problem for the solvers: drops zero weights, merges duplicate rows, scales and centres.

Every form becomes one dual: maximise y·β − ½βᵀ(K + diag(ridge))β under Σβ = 0 and 0 ≤ yβ ≤ costs.

- λ and a missing ½ divide the objective, the costs and α by the form's `norm_factor`.
- The squared hinge has infinite costs, and the ridge 1/(2Cᵢ).
- Where b is not free there is one more row, the anchor: the origin of the feature space, with the label 0 and no
  bounds. Its β takes up Σβ of the others, and its score is held at 0. That makes b = 0, or b = Σβ if its ridge is 1.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from softmargin.errors import InvalidRequest
from softmargin.svm.arrays import (
    Floats,
    Indices,
    Points,
    is_full,
    is_sparse,
    squared_norms,
    to_dense,
    to_sparse,
    with_row,
)
from softmargin.svm.budget import Budget
from softmargin.svm.column_statistics import ColumnStatistics
from softmargin.svm.model.decision_function import KernelModel
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.model.scaling import Scaler, centring, polynomial_coordinates
from softmargin.svm.native.threads import map_rows
from softmargin.svm.prepare.duplicates import equal_rows
from softmargin.svm.prepare.passes import feature_norms
from softmargin.svm.problem import Form, Penalty, Problem

_FULL = 1 / 6  # From this share of entries on, dense arithmetic is the faster.
_FULL_SUPPORT = 1 / 24  # The same for support vectors, which are only scored.
# Up to this many rows are put in the order of their hashes, so that the posted order has no effect at all.
_CANONICAL_ROWS = 1000
_SAME_AT_ANY_C = {"features", "stored", "norms", "diagonal"}


@dataclass(frozen=True)
class Prepared:
    """A problem as the solvers take it.

    Each row is a distinct pair of point and label, so a point that was posted with both labels has two rows.
    """

    problem: Problem
    penalty: Penalty
    kernel: Kernel  # With γ resolved.
    scaler: Scaler | None
    points: Points  # In the caller's coordinates. They are distinct, but a linear problem may keep unused copies.
    point_of_row: Indices  # Ascending.
    labels: Floats
    costs: Floats  # The most that α may be: positive sums over a row's copies, or infinite.
    ridge: Floats  # What the form adds to the diagonal of K.
    posted: Indices  # The posted rows of positive weight.
    row_of_posted: Indices  # The row that each of those went into.
    coordinates: Scaler | None  # From the caller's coordinates to those of `features`.
    shift: Floats | None  # Still to be subtracted from `features`: a polynomial kernel on scaled sparse data only.
    pass_budget: Budget  # For passes over the rows: the threads, and no deadline.

    @property
    def form(self) -> Form:
        return self.problem.form

    @property
    def prices(self) -> Floats:
        """The factor Cᵢ of each row's loss, beside ½‖w‖²."""
        return 0.5 / self.ridge if self.form.squared_hinge else self.costs

    @property
    def origin(self) -> Floats:
        """The point that scaling takes to 0, in the caller's coordinates."""
        return np.zeros(self.points.shape[1]) if self.scaler is None else self.scaler.offset

    def with_anchor(self) -> "Prepared":
        """These rows and, unless b is free, the anchor. Under a kernel its point is only a placeholder.

        Dense points are too large to copy for that, so there the anchor's point is one past their end.
        """
        if self.form.intercept == "free":
            return self
        anchored = replace(
            self,
            points=with_row(self.points, self.origin) if is_sparse(self.points) else self.points,
            point_of_row=np.append(self.point_of_row, self.points.shape[0]),
            labels=np.append(self.labels, 0.0),
            costs=np.append(self.costs, np.inf),
            ridge=np.append(self.ridge, float(self.form.intercept == "penalised")),
        )
        vars(anchored)["norms"] = np.append(self.norms, squared_norms(self.place(self.origin[None])))
        return anchored

    @cached_property
    def features(self) -> Points:
        """The rows as solvers see them. It may be a copy of all the data, which `features_of` avoids."""
        return self.place(self.row_points)

    @property
    def row_points(self) -> Points:
        """The point of each row, in the caller's coordinates."""
        one_each = np.array_equal(self.point_of_row, np.arange(self.points.shape[0]))
        return self.points if one_each else self.points_of(slice(None))

    def points_of(self, rows: Indices | slice) -> Points:
        places = self.point_of_row[rows]
        if is_sparse(self.points):
            return self.points[places]
        points = self.points.take(places, axis=0, mode="clip")
        points[places == len(self.points)] = self.origin
        return points

    def features_of(self, rows: Indices | slice) -> Points:
        if not is_sparse(self.points):
            return self.place(self.points_of(rows))
        # With wider indices than its own, SciPy would first convert those of the whole matrix.
        return self.stored[self.point_of_row[rows].astype(np.int32)]

    @cached_property
    def stored(self) -> Points:
        """The points for compiled loops, which put dense ones into the coordinates as they read them."""
        return self.place(self.points) if is_sparse(self.points) else self.points

    def place(self, points: Points) -> Points:
        """Converts other points to the coordinates of `features`."""
        coordinates = self.coordinates
        if coordinates is None or not (coordinates.offset.any() or (coordinates.scale != 1).any()):
            return points
        return map_rows(coordinates.apply, points, self.pass_budget)

    @cached_property
    def norms(self) -> Floats:
        """‖x‖² of each row of `features`."""
        return feature_norms(self)

    @cached_property
    def diagonal(self) -> Floats:
        """K(xᵢ, xᵢ) of each row."""
        if self.kernel.type == "rbf":
            return np.ones(len(self.labels))
        norms = self.norms
        if self.shift is not None:
            norms = norms - 2 * (self.features @ self.shift) + self.shift @ self.shift
        return self.kernel.of_products(norms)

    def kernel_values(self, rows: Points, row: Points) -> Floats:
        """K of each of the rows with one other row. All are in the coordinates of `features`, at any precision."""
        if self.kernel.type == "rbf":
            copies = row[np.zeros(rows.shape[0], np.intp)] if is_sparse(row) else row
            return self.kernel.of_distances(squared_norms(rows - copies))
        point, shift = to_dense(row)[0], self.shift
        products = rows @ point if shift is None else rows @ (point - shift) - shift @ (point - shift)
        return self.kernel.of_products(products)

    @cached_property
    def cost_scale(self) -> float:
        """A power of two by which solvers multiply tiny costs, or their w would be lost beside b = ±1.

        While no feasible α can take |w·x| past ½, the optimal α and w are proportional to the costs, if b is free.
        """
        reach = 4 * np.bincount(self.labels > 0, self.costs).min() * self.diagonal.max()
        if not 0 < reach < 2.0**-6 or self.form.intercept != "free":
            return 1.0
        return 2.0 ** max(0, math.floor(min(-math.log2(reach), 900 - math.log2(self.costs.max()), 1000)))

    def with_C(self, C: float) -> "Prepared":
        """The same rows of a soft margin at another C, with what has been worked out about them."""
        problem = replace(self.problem, C=C)
        penalty, costs = _price(problem, problem.weights)
        costs, ridge = _costs_and_ridge(problem, costs[self.posted], self.row_of_posted)
        other = replace(self, problem=problem, penalty=penalty, costs=costs, ridge=ridge)
        vars(other).update({name: vars(self)[name] for name in vars(self).keys() & _SAME_AT_ANY_C})
        return other

    def per_point(self, values: Floats) -> Floats:
        """Sums over the rows of each point."""
        return np.bincount(self.point_of_row, values).astype(float, copy=False)

    def kernel_model(self, coefficients: Floats) -> KernelModel:
        """The model with this Σαy at each distinct point, and with b and ‖w‖ left at 0."""
        support = np.flatnonzero(coefficients) if coefficients.any() else np.arange(1)  # A model needs one vector.
        vectors = self.points[support]
        if is_full(vectors, _FULL_SUPPORT):
            vectors = to_dense(vectors)
        return KernelModel(0.0, 0.0, self.kernel, vectors, coefficients[support], self.scaler)

    def share_alpha(self, alpha: Floats) -> Floats:
        """α of each posted row, in the form as stated. Copies share their row's α in proportion to their costs."""
        problem, row = self.problem, self.row_of_posted
        weights = problem.weights[self.posted]
        costs = self.penalty.costs(problem.labels, problem.sample_weights)[self.posted]
        share = self.form.norm_factor * alpha[row] * (weights / np.bincount(row, weights)[row])
        if self.penalty.limits_alpha:
            share = np.where(alpha[row] == self.costs[row], costs, np.minimum(share, costs))
        shared = np.zeros(len(problem.labels))
        shared[self.posted] = share
        return shared


def prepare(problem: Problem, budget: Budget) -> Prepared:
    with np.errstate(all="ignore"):
        weights = problem.weights
        penalty, costs = _price(problem, weights)
        posted = np.flatnonzero(weights)
        points, places = _distinct_points(problem, posted, budget)
        budget.tick()

        keys = 2 * places + (problem.labels[posted] > 0)
        present = np.bincount(keys) > 0
        row_keys, row_of_posted = np.flatnonzero(present), (np.cumsum(present) - 1)[keys]
        labels, (costs, ridge) = 2.0 * (row_keys % 2) - 1, _costs_and_ridge(problem, costs[posted], row_of_posted)

        point_weights = np.bincount(places, weights[posted], points.shape[0]).astype(float)
        kernel, scaler = _resolve(problem, points, point_weights, budget)
        coordinates, shift = (
            polynomial_coordinates(points, scaler) if kernel.type == "poly" else (centring(points, scaler), None)
        )
        prepared = Prepared(
            problem, penalty, kernel, scaler, points, row_keys // 2, labels, costs, ridge, posted, row_of_posted,
            coordinates, shift, Budget(threads=budget.threads),
        )  # fmt: skip
        _refuse_overflow(prepared)
    return prepared


def _price(problem: Problem, weights: Floats) -> tuple[Penalty, Floats]:
    """The penalty and the cost of each posted row beside ½‖w‖², for a problem that has two classes to tell apart."""
    for label, name in ((1, "positive"), (-1, "negative")):
        members = problem.labels == label
        if not members.any():
            raise InvalidRequest.at("/labels", f"Training needs both classes. Add a row with the label {label}.")
        if not (members & (weights > 0)).any():
            raise InvalidRequest.at(
                "/sample_weights", f"Every row with the label {label} has weight 0. Give one a positive weight."
            )
        if problem.class_weights != "balanced" and getattr(problem.class_weights, name) == 0:
            raise InvalidRequest.at(f"/class_weights/{name}", "Training needs both classes. Make this weight positive.")
    if not np.isfinite(weights.sum()):
        raise InvalidRequest.at("/sample_weights", "The sum of the weights overflows float64. Scale them down.")
    penalty = problem.penalty()
    stated = penalty.costs(problem.labels, problem.sample_weights)
    costs = stated / problem.form.norm_factor
    # Below the normal range float64 drops digits, which a large C would then magnify.
    row_weights = penalty.weights(problem.labels, weights)[weights > 0]
    share = row_weights.min() / row_weights.sum() if problem.loss == "mean" else 1.0
    least = np.min([np.minimum(costs, stated)[weights > 0].min(), row_weights.min(), share])
    if not least >= np.finfo(float).tiny or not np.isfinite(penalty.class_weights).all():
        raise InvalidRequest.at(
            f"/{problem.form.strength}" if problem.sample_weights is None else "/sample_weights",
            f"The cost of a row is beyond the range of float64. Bring `{problem.form.strength}` and the weights "
            "closer to 1.",
        )
    return penalty, costs


def _costs_and_ridge(problem: Problem, costs: Floats, row_of_posted: Indices) -> tuple[Floats, Floats]:
    sums = np.bincount(row_of_posted, costs).astype(float)
    if problem.C is not None and not np.isfinite(sums).all():
        raise overflow(problem.form, "The cost of a row")
    return (np.full(len(sums), np.inf), 0.5 / sums) if problem.form.squared_hinge else (sums, np.zeros(len(sums)))


def overflow(form: Form, quantity: str) -> InvalidRequest:
    remedy = "Lower `C` or the weights" if form.lambda_ is None else "Bring `lambda` and the weights closer to 1"
    return InvalidRequest.at(f"/{form.strength}", f"{quantity} overflows float64. {remedy}.")


def _distinct_points(problem: Problem, posted: Indices, budget: Budget) -> tuple[Points, Indices]:
    points = problem.points
    n_rows, n_features = points.shape
    densify = is_full(points, _FULL)
    # The posted points, the distinct ones, their scaled copy, and the solvers' vectors.
    budget.reserve(3 * (8 * n_rows * n_features if densify else 12 * points.size) + 256 * n_rows, "This training set")
    if len(posted) < n_rows:
        points = points[posted]
    if densify:
        points = np.ascontiguousarray(to_dense(points), dtype=float)
    else:
        points = to_sparse(points).astype(float, copy=False)
        if not (points.has_canonical_format and points.data.all()):
            points = points.copy()
            points.sum_duplicates()
            points.eliminate_zeros()
    first, hashes = equal_rows(points, budget)
    distinct = np.flatnonzero(first == np.arange(len(first)))
    fewest = len(first) / 2 if problem.kernel.type == "linear" else len(first)
    if len(first) > _CANONICAL_ROWS and len(distinct) >= fewest:
        return points, first  # A few repeated rows are not worth a copy of all the others.
    distinct, places = distinct[np.argsort(hashes[distinct])], np.empty_like(first)
    places[distinct] = np.arange(len(distinct))
    return points[distinct], places[first]


def _resolve(problem: Problem, points: Points, weights: Floats, budget: Budget) -> tuple[Kernel, Scaler | None]:
    kernel = problem.kernel
    needs_gamma = kernel.type != "linear" and kernel.gamma is None
    if problem.scaling == "none" and not needs_gamma:
        return kernel, None
    columns = ColumnStatistics.of(points, weights, budget)
    scaler = columns.scaler(problem.scaling, problem.n_scaled)
    if scaler is not None and not (np.isfinite(scaler.offset + scaler.scale) & (scaler.scale > 0)).all():
        raise InvalidRequest.at("/scaling", "The spread of a column is beyond the range of float64. Change its unit.")
    if not needs_gamma:
        return kernel, scaler
    gamma = columns.gamma(scaler)
    if not 0 < gamma < math.inf:
        raise InvalidRequest.at(
            "/kernel/gamma", 'The variance of the points puts "scale" beyond float64. Set `scaling`, or give a number.'
        )
    return replace(kernel, gamma=gamma), scaler


def _refuse_overflow(prepared: Prepared) -> None:
    sizes = prepared.norms if prepared.kernel.type == "rbf" else prepared.diagonal
    overflows = ~np.isfinite(4 * sizes)
    if overflows.any():
        row = prepared.posted[np.argmax(overflows[prepared.row_of_posted])]
        raise InvalidRequest.at(
            f"/points/{row}", "The kernel of this row overflows float64. Set `scaling`, or send smaller numbers."
        )
