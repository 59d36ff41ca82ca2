"""Grading a class."""

from dataclasses import replace

from softmargin.errors import InvalidRequest
from softmargin.operations.context import Context
from softmargin.operations.evaluation import Evaluated
from softmargin.operations.fitting import Trained, load_problem
from softmargin.operations.rows import load_rows
from softmargin.operations.served import Served
from softmargin.schemas.base import Rules
from softmargin.schemas.grading import GradeRequest, Grades
from softmargin.schemas.points import matrix
from softmargin.schemas.scoring import Evaluation
from softmargin.svm.model.decision_function import LinearModel
from softmargin.svm.model.ties import TieRule
from softmargin.svm.problem import Problem

# The kill would lose every student's grade, so it waits well past the deadline, at which the work stops by itself.
_GRACE_SECONDS = 10


def grade(context: Context, request: GradeRequest) -> Grades:
    from softmargin.grading.marking import mark_class
    from softmargin.grading.question import Question

    problem, columns = load_problem(context, request.problem, "/problem")
    _check_widths(request, columns.width)
    test = None if request.test is None else load_rows(context, request.test, columns, "/test")
    question = Question(
        request,
        problem,
        queries=None if request.queries is None else matrix(request.queries),
        test=None if test is None or test.labels is None else (test.points, test.labels),
        rules=Rules(context.settings),
    )
    with context.limited(request.time_limit + _GRACE_SECONDS) as budget:
        grades, fit = mark_class(question, replace(budget, deadline=budget.deadline - _GRACE_SECONDS))
    if request.include_key and question.given_model is not None:
        grades.key = _evaluation(question.given_model, problem, question.tie_rule)
    elif request.include_key and fit is not None:
        grades.key = Trained(request.problem, problem, fit, columns).solved()
    return grades


def _check_widths(request: GradeRequest, width: int) -> None:
    w, query = request.hyperplane and request.hyperplane.w, request.queries and request.queries[0]
    for pointer, row in (("/hyperplane/w", w), ("/queries/0", query)):
        if row and len(row) != width:
            raise InvalidRequest.at(pointer, f"This has length {len(row)} and the problem's rows have {width}.")


def _evaluation(model: LinearModel, problem: Problem, rule: TieRule) -> Evaluation:
    served = Served(model, problem.penalty(), rule)
    evaluated = Evaluated(served, rule, model.score(problem.points), problem.labels)
    return Evaluation(**evaluated.columns(), summary=evaluated.summary(problem.sample_weights))
