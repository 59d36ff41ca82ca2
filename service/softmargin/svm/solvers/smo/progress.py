"""The share of a solve that is done."""

import time

import numpy as np

from softmargin.svm.budget import Budget
from softmargin.svm.solvers.dual import Dual

_SECONDS_BETWEEN_REPORTS = 0.1


class Progress:
    """Reports Σα / (Σα + duality gap), which rises from 0 to 1 at a nearly even pace. The violation does not."""

    def __init__(self, budget: Budget, whole: Dual) -> None:
        self._budget, self._whole = budget, whole
        self._share, self._due = 0.0, 0.0

    def report(self, in_play: Dual) -> None:
        if self._budget.on_progress is None or time.monotonic() < self._due:
            self._budget.tick()
            return
        self._due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        total = float(np.abs(self._whole.beta).sum())
        if 0 < total < np.inf:
            self._share = max(self._share, total / (total + in_play.gap()))
        self._budget.tick(self._share)
