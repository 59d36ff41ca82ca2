"""Judges answers to a linear problem from its known w and b interval, by brute force and scipy's linprog."""

from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog


class Referee:
    def __init__(self, request, w, b_interval):
        self.points, self.labels = np.array(request["points"]), np.array(request["labels"])
        self.cost = None if request.get("hard_margin") else Fraction(str(request.get("C", 1)))
        self.w, (self.low, self.high) = np.array(list(map(Fraction, w))), map(Fraction, b_interval)
        self.middle = (self.low + self.high) / 2
        self.terms = np.array([[Fraction(str(x)) for x in row] for row in request["points"]]) @ self.w
        squared = self.w @ self.w
        with localcontext(prec=60):
            self.norm = Fraction(Decimal(squared.numerator * squared.denominator).sqrt()) / squared.denominator
        self.objective = squared / 2 + (self.cost or 0) * sum(self.numbers("hinge", self.low))

    def numbers(self, item, b):
        scores = self.terms + b
        match item:
            case "hyperplane":
                return [*self.w, b]
            case "scores":
                return list(scores)
            case "distances":
                return list(scores / self.norm)
            case "functional_margins":
                return list(self.labels * scores)
            case "hinge" | "slack":
                return [max(Fraction(0), 1 - margin) for margin in self.labels * scores]
        return [self.objective if item == "objective" else {"margin_width": 2, "half_margin": 1}[item] / self.norm]

    def passes(self, item, answer, tolerance):
        """The b that pass form an interval. It starts at the lowest b, or where some number comes into tolerance."""
        edges = np.array(answer) + np.array([[tolerance], [-tolerance]])
        starts = [self.low]
        if self.low < self.high:
            match item:
                case "hyperplane":
                    starts += list(edges[:, -1])
                case "scores" | "distances":
                    starts += list((edges * (self.norm if item == "distances" else 1) - self.terms).flat)
                case "functional_margins":
                    starts += list((edges * self.labels - self.terms).flat)
                case "hinge" | "slack":
                    starts += list(((1 - edges) * self.labels - self.terms).flat)
        return any(
            all(abs(given - right) <= tolerance for given, right in zip(answer, self.numbers(item, b), strict=True))
            for b in set(starts)
            if self.low <= b <= self.high
        )

    def is_boundary(self, answer, tolerance):
        """Likewise the factors that pass start where some number comes into tolerance."""
        *w, b = answer
        if not any(w):
            return False
        if self.passes("hyperplane", answer, tolerance):
            return True
        tolerance = min(tolerance, max(map(abs, w)) / 20)
        pairs = [*zip(w, self.w, strict=True), (b, self.low), (b, self.high)]
        factors = [(given + edge) / right for given, right in pairs if right for edge in (tolerance, -tolerance)]
        return any(
            k > 0
            and max(abs(w - k * self.w)) <= tolerance
            and k * self.low - tolerance <= b <= k * self.high + tolerance
            for k in factors
        )

    def rows_within_margin(self, b):
        return [row for row, margin in enumerate(self.numbers("functional_margins", b)) if margin <= 1]

    def alpha_bounds(self):
        cost = None if self.cost is None else float(self.cost)
        margins = self.numbers("functional_margins", self.middle)
        return [(cost if margin < 1 else 0, 0 if margin > 1 else cost) for margin in margins]

    def _programme(self, objective, bounds, upper=None, limits=None):
        """Over the optimal α and one further variable."""
        equations = np.c_[np.vstack([self.points.T * self.labels, self.labels]), np.zeros(len(self.w) + 1)]
        return linprog(objective, upper, limits, equations, [*map(float, self.w), 0], bounds)

    def extreme_alpha(self, direction):
        vertex = self._programme([*direction, 0], [*self.alpha_bounds(), (0, 0)]).x[:-1]
        return np.array([Fraction(alpha).limit_denominator(10**6) for alpha in vertex])

    def alpha_distance(self, answer):
        """From the nearest optimum, in the worst entry."""
        size, answer = len(answer), np.array(answer, dtype=float)
        upper = np.c_[np.vstack([np.eye(size), -np.eye(size)]), -np.ones(2 * size)]
        return self._programme([0] * size + [1], [*self.alpha_bounds(), (0, None)], upper, np.r_[answer, -answer]).fun

    def is_support(self, rows):
        """Whether the least α on the rows can be positive, with every other α at 0."""
        bounds, size = self.alpha_bounds(), len(self.labels)
        if not rows or any(low for row, (low, _) in enumerate(bounds) if row not in rows):
            return False
        bounds = [bound if row in rows else (0, 0) for row, bound in enumerate(bounds)]
        upper = np.c_[-np.eye(size)[rows], np.ones(len(rows))]
        best = self._programme([0] * size + [-1], [*bounds, (0, 1)], upper, np.zeros(len(rows)))
        return best.status == 0 and -best.fun > 1e-7
