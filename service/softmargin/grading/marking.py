"""Gives every item of every submission its verdict."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from softmargin.errors import TimeLimitExceeded
from softmargin.grading import hints
from softmargin.grading.answers import Missing, Reader, posted_answers
from softmargin.grading.expressions import Malformed
from softmargin.grading.models import Choice, Trials, read_choices
from softmargin.grading.question import Question
from softmargin.grading.reports import REPORTS
from softmargin.grading.review import review
from softmargin.grading.scheme import Scheme, draw_up
from softmargin.schemas.fit import Notice
from softmargin.schemas.grading import Grades, ItemName, ItemResult, Result, Submission, Verdict
from softmargin.svm.budget import Budget
from softmargin.svm.fit import Fit


class Mark(NamedTuple):
    verdict: Verdict
    hint: str | None = None
    mistake: str | None = None


_UNGRADED = Mark("ungraded", hints.OUT_OF_TIME)


def mark_class(question: Question, budget: Budget) -> tuple[Grades, Fit | None]:
    """The grades, and the problem's own fit if it was trained. `models` come last, and get the time that is left."""
    request, scheme, reader = question.request, draw_up(question, budget), Reader(question)
    judges = {name: partial(_judge, scheme, reader, name) for name in request.rubric if name != "models"}
    marks: list[dict[ItemName, Mark]] = [
        {name: _mark(name, submission, judge, budget) for name, judge in judges.items()}
        for submission in request.submissions
    ]
    warnings = []
    with suppress(TimeLimitExceeded):
        for code, message in review(question, scheme):
            warnings.append(Notice(code=code, message=message))
    if "models" in request.rubric:
        for student, mark in zip(marks, _mark_models(question, budget), strict=True):
            student["models"] = mark

    if late := sum(any(mark.verdict == "ungraded" for mark in student.values()) for student in marks):
        message = f"{late} of the submissions have an ungraded item. Send them again with a higher `time_limit`."
        warnings.append(Notice(code="ungraded", message=message))
    elif not marks and judges.keys() - scheme.items.keys():
        warnings.append(Notice(code="ungraded", message="The problem was not solved in time. Raise `time_limit`."))
    results = [_result(question, *pair) for pair in zip(request.submissions, marks, strict=True)]
    return Grades(results=results, warnings=warnings), scheme.fit


def _mark(name: ItemName, submission: Submission, judge: Callable[[dict[str, Any]], Any], budget: Budget) -> Any:
    """What the judge makes of the answers, or the Mark of answers that it cannot take."""
    try:
        answers = posted_answers(name, submission.answers)
        budget.tick()
        return judge(answers)
    except Missing as reason:
        return Mark("missing", str(reason))
    except Malformed as reason:
        return Mark("malformed", str(reason))
    except TimeLimitExceeded:
        return _UNGRADED


def _judge(scheme: Scheme, reader: Reader, name: ItemName, answers: dict[str, Any]) -> Mark:
    answer = reader.read(name, answers)
    if (item := scheme.items.get(name)) is None:
        return _UNGRADED
    if item.right.accepts(answer):
        return Mark("correct")
    for code, target in (*item.mistakes, *item.loose_mistakes):
        if target.accepts(answer):
            return Mark("incorrect", hints.FOR_MISTAKE[code], code)
    return Mark("incorrect", hints.FOR_ITEM[name])


def _mark_models(question: Question, budget: Budget) -> list[Mark]:
    read: list[list[Choice] | Mark] = [
        _mark("models", submission, lambda answers: read_choices(question, answers["models"]), budget)
        for submission in question.request.submissions
    ]
    trials = Trials(question, [choices for choices in read if isinstance(choices, list)], budget)
    return [Mark(*trials.verdict(choices)) if isinstance(choices, list) else choices for choices in read]


def _result(question: Question, submission: Submission, marks: dict[ItemName, Mark]) -> Result:
    items: dict[str, ItemResult] = {}
    for name, worth in question.request.rubric.items():
        verdict, hint, mistake = marks[name]
        points, max_points = worth * (verdict == "correct"), worth * (verdict != "ungraded")
        items[name] = ItemResult(verdict=verdict, points=points, max_points=max_points, mistake=mistake, hint=hint)
    result = Result(
        id=submission.id,
        score=_total([item.points for item in items.values()]),
        max_score=_total([item.max_points for item in items.values()]),
        items=items,
    )
    if question.request.format is not None:
        result.report = REPORTS[question.request.format](result)
    return result


def _total(points: list[float]) -> float:
    """0.1 and 0.2 make 0.3."""
    return float(sum(Decimal(repr(each)) for each in points))
