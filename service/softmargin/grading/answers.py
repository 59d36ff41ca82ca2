"""From whatever a student sent to the numbers, rows or labels that an item judges."""

from collections.abc import Callable
from typing import Any, TypeVar

from softmargin.grading.expressions import Malformed, read_number
from softmargin.grading.question import Question
from softmargin.grading.tolerance import Span
from softmargin.schemas.grading import ItemName
from softmargin.svm.model.ties import ABSTAIN

Entry = TypeVar("Entry")

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class Missing(Exception):
    """The message is for the student."""


def posted_answers(item: ItemName, answers: object) -> dict[str, Any]:
    """The answers that the item reads, by name. Raises Missing or Malformed."""
    names = ("w", "b") if item in ("hyperplane", "boundary") else (item,)
    if not isinstance(answers, dict | None):
        raise Malformed('The answers cannot be read. Send one JSON object, such as {"w": [1, 2], "b": 3}.')
    found = {name: (answers or {}).get(name) for name in names}
    if absent := [name for name in names if found[name] is None]:
        raise Missing(f"No answer was given for {' and '.join(absent)}.")
    return found


def read_entry(place: str, read: Callable[[Any], Entry], answer: object) -> Entry:
    try:
        return read(answer)
    except Malformed as fault:
        raise Malformed(f"{place} {fault}.") from None


class Reader:
    """Reads a class's answers to every item but `models`."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._spans: dict[object, Span] = {}  # A class writes the same few numbers over and over.

    def read(self, item: ItemName, answers: dict[str, Any]) -> Any:
        n_rows, n_features = self._question.problem.points.shape
        if item in ("hyperplane", "boundary"):
            w = _read_list("w", self._span, answers["w"], n_features, "feature")
            return [*w, read_entry("b", self._span, answers["b"])]
        answer = answers[item]
        match item:
            case "objective" | "margin_width" | "half_margin":
                return [read_entry(item, self._span, answer)]
            case "separable":
                return read_entry(item, _truth, answer)
            case "support_vectors":
                if not isinstance(answer, list) or len(answer) > n_rows:
                    raise Malformed("support_vectors must be a list of row numbers, with each row at most once.")
                return frozenset(_read_list(item, self._row, answer, len(answer), "row"))
            case "predictions":
                return _read_list(item, _label, answer, self._question.n_queries, "point")
            case "scores" | "distances":
                return _read_list(item, self._span, answer, self._question.n_queries, "point")
        return _read_list(item, self._span, answer, n_rows, "row")

    def _span(self, answer: object) -> Span:
        # Whole numbers are left out: 2**70 equals a float whose shortest decimal form is another number.
        if not isinstance(answer, float | str):
            return self._question.tolerance.span(read_number(answer))
        if (span := self._spans.get(answer)) is None:
            span = self._spans[answer] = self._question.tolerance.span(read_number(answer))
        return span

    def _row(self, answer: object) -> int:
        """One past either end is read, since it may come from counting from the other base."""
        n_rows, base = len(self._question.problem.labels), self._question.request.index_base
        value, error = read_number(answer)
        if error or value.q != 1 or not 0 <= value <= n_rows:
            raise Malformed(f"is not a row number from {base} to {n_rows - 1 + base}")
        return int(value.p) - base


def _read_list(name: str, read: Callable[[Any], Entry], answer: object, length: int, each: str) -> list[Entry]:
    if length == 1 and not isinstance(answer, list):
        return [read_entry(name, read, answer)]
    if not isinstance(answer, list) or len(answer) != length:
        raise Malformed(f"{name} must be a list of length {length}, with one entry for each {each}.")
    entries: list[Entry] = []
    try:
        for entry in answer:
            entries.append(read(entry))
    except Malformed as fault:
        raise Malformed(f"Entry {len(entries) + 1} of {length} in {name} {fault}.") from None
    return entries


def _truth(answer: object) -> bool:
    truth = _TRUTHS.get(answer.strip().lower()) if isinstance(answer, str) else answer
    if not isinstance(truth, bool):
        raise Malformed("must be true or false")
    return truth


def _label(answer: object) -> int:
    if answer is None:
        return ABSTAIN
    value, error = read_number(answer)
    if error or value not in (1, -1, ABSTAIN):
        raise Malformed("is not a class. Write 1 or -1")
    return int(value.p)
