"""From scores to predictions, under an explicit rule for a score of zero."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softmargin.svm.arrays import Booleans, Floats

TiePolicy = Literal["positive", "negative", "abstain"]

ABSTAIN = 0
_LABEL_OF_A_TIE: dict[TiePolicy, int] = {"positive": 1, "negative": -1, "abstain": ABSTAIN}


class Predictions(NamedTuple):
    labels: NDArray[np.int64]  # +1, −1 or ABSTAIN.
    ties: Booleans


@dataclass(frozen=True)
class TieRule:
    policy: TiePolicy = "positive"
    tolerance: float = 0.0

    def predict(self, scores: Floats) -> Predictions:
        ties = np.abs(scores) <= self.tolerance
        labels = np.sign(scores).astype(np.int64)
        labels[ties] = _LABEL_OF_A_TIE[self.policy]
        return Predictions(labels, ties)
