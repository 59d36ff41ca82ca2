"""What is known of the optima, in rational numbers with a bound on the error of each."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat

from softmargin.grading.expressions import Number, square_root
from softmargin.grading.multipliers import Multipliers
from softmargin.grading.question import Question, Unjudgeable
from softmargin.svm.arrays import Points, blocks, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import Model
from softmargin.svm.problem import Problem
from softmargin.svm.rational import decimal, decimals

_BYTES_PER_ROW = 4000  # A rational number or two for each item and each of its mistakes.
_ENTRIES_BETWEEN_TICKS = 20_000


@dataclass(frozen=True)
class Key(ABC):
    """The scores of the optima are term + b, for each b in the interval."""

    question: Question
    problem: Problem  # The question's own, or the one that a mistaken convention solves.
    budget: Budget
    model: Model  # In float64, as it would be served.

    @property
    @abstractmethod
    def b_interval(self) -> tuple[fmpq, fmpq]: ...

    @property
    @abstractmethod
    def w(self) -> list[Number]:
        """Of a linear problem without scaling."""

    @property
    @abstractmethod
    def norm(self) -> Number: ...

    @property
    @abstractmethod
    def objective(self) -> Number: ...

    @property
    @abstractmethod
    def multipliers(self) -> Multipliers: ...

    @abstractmethod
    def _terms(self, points: Points) -> list[Number]:
        """f(x) − b. The error covers that of b too."""

    @property
    def b(self) -> fmpq:
        return sum(self.b_interval, fmpq()) / 2

    @property
    def b_error(self) -> fmpq:
        return fmpq()

    @property
    def knows_ties(self) -> bool:
        """Whether errors are mere rounding, so that a score within its error of 0 or ±1 counts as just that."""
        return True

    @cached_property
    def terms(self) -> list[Number]:
        return self._terms_by_blocks(self.problem.points)

    @cached_property
    def query_terms(self) -> list[Number]:
        return self.terms if self.question.queries is None else self._terms_by_blocks(self.question.queries)

    @cached_property
    def tie_terms(self) -> list[Number]:
        """With errors of at least the service's tie bound, so that 3 × 0.3333333333333333 − 1 is a tie here too."""
        return self._with_tie_bounds(self.terms, self.problem.points)

    @cached_property
    def query_tie_terms(self) -> list[Number]:
        queries = self.question.queries
        return self.tie_terms if queries is None else self._with_tie_bounds(self.query_terms, queries)

    def _terms_by_blocks(self, points: Points) -> list[Number]:
        return [term for block in self._blocks(points) for term in self._terms(block)]

    def _with_tie_bounds(self, terms: list[Number], points: Points) -> list[Number]:
        with np.errstate(all="ignore"):
            bounds = [self.model.add_intercept(self.model.terms(block)).bounds for block in self._blocks(points)]
        finite = np.nan_to_num(np.concatenate(bounds), posinf=0)  # A score that overflows is judged exactly.
        return [Number(term, max(error, bound)) for (term, error), bound in zip(terms, decimals(finite), strict=True)]

    def _blocks(self, points: Points) -> Iterator[Points]:
        n_rows, n_features = points.shape
        self.budget.reserve(n_rows * _BYTES_PER_ROW, "Grading an answer for each row")
        for rows in blocks(n_rows, min(256, math.ceil(_ENTRIES_BETWEEN_TICKS / n_features))):
            self.budget.tick()
            yield points[rows]

    def excesses(self, terms: list[Number], b: fmpq) -> list[fmpq]:
        """s − 1 of each row, and exactly 0 where that is within the term's error."""
        margins = ((y * (term + b) - 1, error) for y, (term, error) in zip(self.question.labels, terms, strict=True))
        return [excess if abs(excess) > error else fmpq() for excess, error in margins]


def linear_terms(points: Points, w: list[Number]) -> list[Number]:
    products = fmpq_mat(decimals(to_dense(points)).tolist()) * fmpq_mat([[weight.value] for weight in w])
    return [Number(term) for term in products.entries()]


class GivenKey(Key):
    """A hyperplane that the question supplies."""

    @cached_property
    def b_interval(self) -> tuple[fmpq, fmpq]:
        assert self.question.request.hyperplane is not None
        b = decimal(self.question.request.hyperplane.b)
        return b, b

    @cached_property
    def w(self) -> list[Number]:
        assert self.question.request.hyperplane is not None
        return [Number(decimal(weight)) for weight in self.question.request.hyperplane.w]

    @cached_property
    def _squared_norm(self) -> fmpq:
        return sum((weight.value**2 for weight in self.w), fmpq())

    @cached_property
    def norm(self) -> Number:
        return Number(square_root(self._squared_norm))

    @cached_property
    def objective(self) -> Number:
        problem = self.problem
        hinges = [max(-excess, fmpq()) for excess in self.excesses(self.tie_terms, self.b)]
        weights = decimals(np.ones(len(hinges)) if problem.sample_weights is None else problem.sample_weights)
        total = weights.sum()
        for side, members in enumerate((problem.labels > 0, problem.labels < 0)):
            if problem.class_weights == "balanced":
                weights[members] *= total / 2 / weights[members].sum()
            else:
                weights[members] *= decimal(problem.class_weights[side])
        loss = weights @ np.array(hinges)
        if problem.C is None and loss:
            raise Unjudgeable("The hyperplane violates the hard margin, so it has no objective. Give the problem a C.")
        if loss and problem.C is not None:
            loss *= decimal(problem.C) / (weights.sum() if problem.loss == "mean" else 1)
        return Number(self._squared_norm / 2 + loss)

    @property
    def multipliers(self) -> Multipliers:
        raise Unjudgeable("A given hyperplane has no α. Remove `hyperplane` to ask about the optimum.")

    def _terms(self, points: Points) -> list[Number]:
        return linear_terms(points, self.w)
