"""The `models` item: each student's settings are trained here and measured on a test set."""

import logging
import time
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import ValidationError

from softmargin.errors import SoftmarginError, TimeLimitExceeded
from softmargin.grading import hints
from softmargin.grading.answers import read_entry
from softmargin.grading.expressions import Malformed, read_number
from softmargin.grading.question import Question
from softmargin.grading.scheme import within
from softmargin.schemas.grading import ModelChoice, Verdict
from softmargin.svm.arrays import blocks
from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.model.report import required_correct
from softmargin.svm.problem import Scaling
from softmargin.svm.training import train

_log = logging.getLogger(__name__)

# The most that one fit may take in each pass over the class, as a share of all the time. Quick fits are thus done
# before any slow one gets long.
_PATIENCE = (0.01, 0.1, 1.0)
_WORK_BETWEEN_TICKS = 1 << 27  # Multiplications.

Outcome = Literal["accurate", "inaccurate", "failed", "unknown"]


class Choice(NamedTuple):
    kernel: Kernel
    C: float
    scaling: Scaling


def read_choices(question: Question, answer: object) -> list[Choice]:
    most = question.rules.settings.max_submission_models
    if not isinstance(answer, list) or len(answer) > most:
        raise Malformed(f"models must be a list of at most {most} models.")
    return [
        read_entry(f"Model {place} of {len(answer)}", lambda entry: _read_choice(question, entry), entry)
        for place, entry in enumerate(answer, start=1)
    ]


def _read_choice(question: Question, entry: Any) -> Choice:
    if isinstance(entry, dict):
        entry = _with_numbers(entry)
        if isinstance(kernel := entry.get("kernel"), str | dict):
            entry["kernel"] = {"type": kernel} if isinstance(kernel, str) else _with_numbers(kernel)
    try:
        choice = ModelChoice.model_validate(entry, context=question.rules)
    except ValidationError:
        raise Malformed(
            'cannot be read. Write it as {"kernel": {"type": "rbf", "gamma": 0.5}, "C": 1, "scaling": "standard"}. '
            "The type is linear, rbf or poly, C and gamma are above 0, and scaling is none, standard or minmax. "
            f"A poly kernel also takes a degree up to {question.rules.settings.max_degree} and a coef0 of 0 or more"
        ) from None
    return Choice(choice.kernel.to_kernel(), choice.C, choice.scaling)


def _with_numbers(fields: dict[str, Any]) -> dict[str, Any]:
    """A setting may be written as text, like any other answer."""
    fields = dict(fields)
    for name in ("C", "gamma", "degree", "coef0"):
        if isinstance(text := fields.get(name), str) and text != "scale":
            fields[name] = _setting(name, text)
    return fields


def _setting(name: str, text: str) -> float:
    try:
        value = read_number(text).value
    except Malformed as fault:
        raise Malformed(f"has a {name} that {fault}") from None
    return int(value.p) / int(value.q)


@dataclass
class _Trial:
    outcome: Outcome = "unknown"
    seconds_allowed: float = 0.0


class Trials:
    """Trains each distinct choice of a class, and shares the time equally among the students."""

    def __init__(self, question: Question, students: list[list[Choice]], budget: Budget) -> None:
        self._question, self._budget = question, budget
        self._trials = {choice: _Trial() for choices in students for choice in choices}
        total = self._seconds_left()
        for patience in _PATIENCE:
            waiting = [choices for choices in dict.fromkeys(map(tuple, students)) if self._is_open(choices)]
            for served, choices in enumerate(waiting):
                share = self._seconds_left() / (len(waiting) - served)
                self._serve(choices, share, _PATIENCE[0] * total, patience * total)

    def verdict(self, choices: list[Choice] | tuple[Choice, ...]) -> tuple[Verdict, str | None]:
        least = self._question.request.min_kernels

        def n_kernels(*outcomes: Outcome) -> int:
            return len({choice.kernel.type for choice in choices if self._trials[choice].outcome in outcomes})

        if n_kernels("accurate", "inaccurate") >= least and n_kernels("accurate"):
            return "correct", None
        if n_kernels("accurate", "inaccurate", "unknown", "failed") < least:
            return "incorrect", f"Try at least {least} of the kernel types linear, rbf and poly."
        if n_kernels("accurate", "inaccurate", "unknown") < least:
            return "incorrect", "Some of your models cannot be trained, and so do not count. Scale the data or lower C."
        if n_kernels("accurate", "unknown"):
            return "ungraded", f"{hints.OUT_OF_TIME} Scaled features and a lower C train faster."
        return "incorrect", hints.FOR_ITEM["models"]

    def _is_open(self, choices: tuple[Choice, ...]) -> bool:
        return self.verdict(choices)[0] == "ungraded"

    def _seconds_left(self) -> float:
        return self._budget.deadline - time.monotonic()

    def _serve(self, choices: tuple[Choice, ...], share: float, least: float, most: float) -> None:
        """`least` keeps a large class from cutting every fit too short to finish."""
        end = time.monotonic() + share
        unknown = [choice for choice in dict.fromkeys(choices) if self._trials[choice].outcome == "unknown"]
        for done, choice in enumerate(unknown):
            if not self._is_open(choices) or self._seconds_left() <= 0:
                return
            seconds = max(least, (end - time.monotonic()) / (len(unknown) - done))
            seconds, trial = min(seconds, most, self._question.fit_seconds), self._trials[choice]
            if seconds > 1.5 * trial.seconds_allowed:
                trial.outcome, trial.seconds_allowed = self._try(choice, within(self._budget, seconds)), seconds

    def _try(self, choice: Choice, budget: Budget) -> Outcome:
        question = self._question
        assert question.test is not None
        assert question.request.required_accuracy is not None
        points, labels = question.test
        try:
            model, n_correct = train(replace(question.problem, **choice._asdict()), budget).model, 0
            for rows in blocks(len(labels), max(1, _WORK_BETWEEN_TICKS // model.work_per_row)):
                if rows.start:
                    budget.tick()
                predicted = question.tie_rule.predict(model.score(points[rows]).values).labels
                n_correct += int(np.count_nonzero(predicted == labels[rows]))
        except TimeLimitExceeded:
            return "unknown"
        except (SoftmarginError, MemoryError):
            return "failed"
        except Exception:
            # A fault of ours on one student's settings must cost neither that student nor the class.
            _log.exception("Training a student's model failed: %s", choice)
            return "unknown"
        enough = n_correct >= required_correct(question.request.required_accuracy, len(labels))
        return "accurate" if enough else "inaccurate"
