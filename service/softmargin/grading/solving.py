"""Training a question's problem, or a variant of it, within the time that the request has."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from softmargin.errors import Fault, InvalidRequest
from softmargin.grading.fitted_keys import key_of
from softmargin.grading.key import Asked, Key
from softmargin.svm.budget import Budget, now
from softmargin.svm.fit import Fit
from softmargin.svm.training import train


def within(budget: Budget, seconds: float) -> Budget:
    return replace(budget, deadline=min(budget.deadline, now() + seconds))


@contextmanager
def inside_problem() -> Iterator[None]:
    """Training points at the fields of a problem, which here stands under /problem."""
    try:
        yield
    except InvalidRequest as error:
        pointer, detail = error.errors[0] if error.errors else Fault("", error.detail)
        raise InvalidRequest.at(f"/problem{pointer}", detail) from None


def fit_of(asked: Asked) -> Fit:
    asked.budget.tick()
    with inside_problem():
        return train(asked.problem, within(asked.budget, asked.question.fit_seconds))


def solved(asked: Asked, fit: Fit | None = None) -> Key:
    return key_of(asked.question, asked.problem, fit or fit_of(asked), asked.budget)
