"""What the author asked, with the rows loaded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from softmargin.grading.tolerance import Tolerance
from softmargin.schemas.base import Rules
from softmargin.schemas.grading import GradeRequest, ToleranceRequest
from softmargin.svm.arrays import Floats, Points
from softmargin.svm.model.decision_function import LinearModel
from softmargin.svm.model.ties import TiePolicy, TieRule
from softmargin.svm.problem import Problem
from softmargin.svm.rational import decimal


class Unjudgeable(Exception):
    """An item has no meaning for this question, or cannot be judged soundly. The message is for the author."""


@dataclass(frozen=True)
class Question:
    request: GradeRequest
    problem: Problem
    queries: Floats | None
    test: tuple[Points, Floats] | None  # Points and labels.
    rules: Rules

    @cached_property
    def tolerance(self) -> Tolerance:
        if (places := self.request.decimals) is not None:
            return Tolerance(fmpq(1, 2 * 10**places), fmpq())
        tolerance = self.request.tolerance or ToleranceRequest()
        return Tolerance(decimal(tolerance.absolute), decimal(tolerance.relative))

    @cached_property
    def given_model(self) -> LinearModel | None:
        given = self.request.hyperplane
        return None if given is None else LinearModel.of_hyperplane(np.array(given.w), given.b)

    @cached_property
    def labels(self) -> list[int]:
        return [int(label) for label in self.problem.labels.tolist()]

    @property
    def n_queries(self) -> int:
        return len(self.problem.labels if self.queries is None else self.queries)

    @property
    def tie_rule(self) -> TieRule:
        return TieRule(self.request.problem.tie_policy, self.request.problem.tie_tolerance)

    @property
    def named_tie_policy(self) -> TiePolicy | None:
        """None where the students were told no rule."""
        return self.tie_rule.policy if "tie_policy" in self.request.problem.model_fields_set else None

    @property
    def fit_seconds(self) -> float:
        """The most that any one fit may take."""
        problem = self.request.problem
        return problem.time_limit if "time_limit" in problem.model_fields_set else self.request.time_limit
