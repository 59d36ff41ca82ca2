"""The marking scheme: the question is solved once, and each item of its rubric gets its answers and mistakes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np

from softmargin.errors import Fault, InvalidRequest, NotSeparable, SoftmarginError, TimeLimitExceeded
from softmargin.grading.fitted_keys import key_of
from softmargin.grading.items import Item, check_meaning, item_of
from softmargin.grading.key import GivenKey, Key
from softmargin.grading.question import Question, Unjudgeable
from softmargin.grading.targets import Alphas, Segment, Target, Truth
from softmargin.schemas.grading import ItemName
from softmargin.svm.budget import Budget
from softmargin.svm.fit import Fit
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.prepare import prepare
from softmargin.svm.problem import Problem
from softmargin.svm.separability import refuse_contradictions
from softmargin.svm.training import train

_CONVENTION_SHARE = 0.2  # Of the time left, for each solution that serves only to name a mistake.


@dataclass
class Scheme:
    items: dict[ItemName, Item] = field(default_factory=dict)  # Lacks `models`, and what there was no time for.
    key: Key | None = None
    fit: Fit | None = None


def within(budget: Budget, seconds: float) -> Budget:
    return replace(budget, deadline=min(budget.deadline, time.monotonic() + seconds))


def draw_up(question: Question, budget: Budget) -> Scheme:
    """Raises InvalidRequest for an item that cannot be judged, and whatever training the problem raises."""
    request, scheme = question.request, Scheme()
    names: list[ItemName] = [name for name in request.rubric if name not in ("separable", "models")]
    for name in names:
        with _refused_at(name):
            check_meaning(name, question)
    with suppress(TimeLimitExceeded):
        _check_classes(question, budget)
        if question.given_model is not None:
            scheme.key = GivenKey(question, question.problem, budget, question.given_model)
        elif names:
            scheme.fit = _train(question, question.problem, budget)
            scheme.key = key_of(question, question.problem, scheme.fit, budget)
        elif request.include_key:
            with suppress(NotSeparable):
                scheme.fit = _train(question, question.problem, budget)
        for name in names:
            assert scheme.key is not None
            with _refused_at(name):
                scheme.items[name] = item_of(name, scheme.key)
        if "separable" in request.rubric:
            scheme.items["separable"] = Item(Truth(_is_separable(question, scheme.fit, budget)))
        if names:
            _add_conventions(question, scheme, names, budget)
    return scheme


@contextmanager
def _refused_at(name: ItemName) -> Iterator[None]:
    try:
        yield
    except Unjudgeable as reason:
        raise InvalidRequest.at(f"/rubric/{name}", str(reason)) from None


@contextmanager
def _inside_problem() -> Iterator[None]:
    """Training points at the fields of a problem, which here stands under /problem."""
    try:
        yield
    except InvalidRequest as error:
        pointer, detail = error.errors[0] if error.errors else Fault("", error.detail)
        raise InvalidRequest.at(f"/problem{pointer}", detail) from None


def _check_classes(question: Question, budget: Budget) -> None:
    """A problem that nobody can train is the author's fault, also where only the students' settings are trained."""
    problem = question.problem
    if "models" in question.request.rubric or problem.class_weights == "balanced":
        with _inside_problem():
            prepare(replace(problem, kernel=Kernel(), scaling="none"), budget)
    elif problem.sample_weights is not None and np.isinf(sum(problem.sample_weights.tolist())):
        raise InvalidRequest.at("/problem/sample_weights", "The sum of the weights overflows float64. Scale them down.")


def _train(question: Question, problem: Problem, budget: Budget) -> Fit:
    budget.tick()
    with _inside_problem():
        return train(problem, within(budget, question.fit_seconds))


def _is_separable(question: Question, fit: Fit | None, budget: Budget) -> bool:
    """Whether a hard margin exists under the problem's kernel."""
    hard = replace(question.problem, C=None)
    try:
        if hard.kernel.type == "rbf":
            with _inside_problem():
                refuse_contradictions(prepare(hard, budget))
        elif fit is None or question.problem.C is not None:
            _train(question, hard, budget)
    except NotSeparable:
        return False
    return True


def _add_conventions(question: Question, scheme: Scheme, names: list[ItemName], budget: Budget) -> None:
    """Adds what is right under the other loss, and under ‖w‖² + C·Σξ, which is twice the objective at C/2."""
    problem, items = question.problem, scheme.items
    if problem.C is None:
        if "alpha" in names:
            items["alpha"].mistakes.append(("missing_half", _doubled("alpha", items["alpha"].right)))
        return
    if isinstance(scheme.key, GivenKey):
        return
    others = {
        "loss_convention": replace(problem, loss="mean" if problem.loss == "sum" else "sum"),
        "missing_half": replace(problem, C=problem.C / 2),
    }
    for code, other in others.items():
        share = within(budget, _CONVENTION_SHARE * (budget.deadline - time.monotonic()))
        with suppress(SoftmarginError):
            key = replace(key_of(question, other, _train(question, other, share), share), budget=budget)
            for name in names:
                with suppress(Unjudgeable):
                    right = item_of(name, key).right
                    items[name].mistakes.append((code, _doubled(name, right) if code == "missing_half" else right))


def _doubled(name: ItemName, right: Target) -> Target:
    """Doubling an objective doubles its multipliers, and moves nothing else."""
    if isinstance(right, Alphas):
        return replace(right, factors=[2] * len(right.factors))
    return right.times(2) if name == "objective" and isinstance(right, Segment) else right
