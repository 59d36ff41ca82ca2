"""Column scaling, stored with a model and applied when scoring."""

from dataclasses import dataclass

from softmargin.svm.arrays import Floats


@dataclass(frozen=True)
class Scaler:
    """z = (x − offset) / scale. A constant column has its value as offset and scale 1."""

    offset: Floats
    scale: Floats

    def apply(self, points: Floats) -> Floats:
        return (points - self.offset) / self.scale
