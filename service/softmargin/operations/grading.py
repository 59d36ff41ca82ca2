"""Grading a class."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal

from softmargin.grading.reports import REPORTS
from softmargin.operations.context import Context
from softmargin.operations.question import load_question
from softmargin.schemas.fit import Notice
from softmargin.schemas.grading import GradeRequest, Grades, Result, Submission
from softmargin.schemas.question import ItemName, ItemResult

# The kill would lose every student's grade, so it waits well past the deadline, at which the work stops by itself.
_GRACE_SECONDS = 10


def grade(context: Context, request: GradeRequest) -> Grades:
    from softmargin.grading.marking import Marker

    loaded, submissions = load_question(context, request, request.time_limit, request.include_key), request.submissions
    with context.limited(request.time_limit + _GRACE_SECONDS) as budget:
        marker = Marker(loaded.question, replace(budget, deadline=budget.deadline - _GRACE_SECONDS))
        warnings = [each for each in marker.warnings() if each.code != "ungraded" or not submissions]
        marks = marker.mark([submission.answers for submission in submissions])
    if repeated := sum(count > 1 for count in Counter(submission.id for submission in submissions).values()):
        message = f"{repeated} of the ids occur more than once. Each submission is graded by itself."
        warnings.append(Notice(code="duplicate_id", message=message))
    if late := sum(any(item.verdict == "ungraded" for item in items.values()) for items in marks):
        message = f"{late} of the submissions have an ungraded item. Raise `time_limit` or SOFTMARGIN_MAX_MEMORY."
        warnings.append(Notice(code="ungraded", message=message))
    results = [_result(request, *pair) for pair in zip(submissions, marks, strict=True)]
    return Grades(results=results, warnings=warnings, key=loaded.key(marker.fit) if request.include_key else None)


def _result(request: GradeRequest, submission: Submission, items: dict[ItemName, ItemResult]) -> Result:
    result = Result(
        id=submission.id,
        score=_total([item.points for item in items.values()]),
        max_score=_total([item.max_points for item in items.values()]),
        items={str(name): item for name, item in items.items()},
    )
    if request.format is not None:
        result.report = REPORTS[request.format](result)
    return result


def _total(points: list[float]) -> float:
    """0.1 and 0.2 make 0.3."""
    return float(sum(Decimal(repr(each)) for each in points))
