"""Explains a wrong answer: by the student's own w and b, by a usual mistake, or as a narrow miss."""

from collections.abc import Set
from contextlib import suppress
from functools import cached_property
from typing import Any

from flint import fmpq

from softmargin.grading.answers import Missing, Reader, posted_answers
from softmargin.grading.given_keys import StudentKey
from softmargin.grading.items import ITEMS, LABELS, OPTIMUM, PLANE, B, Item
from softmargin.grading.question import MAX_NUMBERS_TO_FOLLOW, Question, Unjudgeable
from softmargin.grading.scheme import Scheme
from softmargin.grading.tolerance import Span
from softmargin.notation.arithmetic import Malformed
from softmargin.schemas.question import ItemName, MistakeName
from softmargin.svm.budget import Budget

# A miss is narrow within twice the tolerance, or within these shares of the number and of the largest in its list.
_OF_ITSELF, _OF_LARGEST = fmpq(1, 50), fmpq(1, 200)
_OF_THE_MARGIN = fmpq(1, 500)  # Common solvers stop once each y·f(x) is right to 1e-3.


class OwnSolution:
    """What follows from the w and b that one student gave."""

    def __init__(self, question: Question, budget: Budget, reader: Reader, answers: object) -> None:
        self._question, self._budget, self._reader, self._answers = question, budget, reader, answers

    def gives(self, item: Item, read_from: Set[str], answer: Any) -> bool:
        question, on_rows = self._question, bool(item.uses & (B | LABELS))
        follows = item.needs_solution and (OPTIMUM not in item.uses or item.form is PLANE)
        if not (follows and question.asks_for_w) or (on_rows and question.n_numbers > MAX_NUMBERS_TO_FOLLOW):
            return False
        if self._solution is None:
            return False
        key, source = self._solution
        if source & read_from or (on_rows and source == {"w"}):
            return False
        try:
            return item.right(key).accepts(answer)
        except Unjudgeable:
            return False

    @cached_property
    def _solution(self) -> tuple[StudentKey, Set[str]] | None:
        """The key, and the names of the answers that it was read from."""
        for names in (("w", "b"), ("hyperplane",), ("w",)):
            with suppress(Missing, Malformed):
                posted = posted_answers([names], self._answers)
                spans = self._reader.plane(posted.get("hyperplane") or {"b": 0} | posted)
                coefficients = [span.number.value for span in spans]
                return StudentKey.of(self._question, self._budget, coefficients), posted.keys()
        return None


def usual_mistake(scheme: Scheme, name: ItemName, answer: Any) -> MistakeName | None:
    for code, target in scheme.mistakes(name):
        if target.accepts(answer):
            return code
    if ITEMS[name].form.has_tolerance and scheme.right[name].accepts(_widened(ITEMS[name], answer)):
        return "imprecise"
    return next((code for code, target in scheme.loose_mistakes(name) if target.accepts(answer)), None)


def _widened(item: Item, answer: list[Span]) -> list[Span]:
    # b has the unit of a score, and says nothing about how near the entries of w must be.
    n_alike = len(answer) - (item.form is PLANE)
    least = _OF_LARGEST * max(abs(span.number.value) for span in answer[:n_alike])
    for_scores = max(least, _OF_THE_MARGIN) if B in item.uses else least
    widened = type(answer)()
    for place, (low, high, number) in enumerate(answer):
        floor = least if item.form is PLANE and place < n_alike else for_scores
        reach = max(high - low, _OF_ITSELF * abs(number.value), floor)
        widened.append(Span(number.value - reach, number.value + reach, number))
    return widened
