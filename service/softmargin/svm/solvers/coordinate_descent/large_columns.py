"""Columns that are far larger than the rest, such as an unscaled price beside categories or words.

Such a column makes all rows nearly parallel, so that a sweep gets nowhere. The descent therefore sees it divided by a
factor s, with the weight u = s·w, whose penalty is ½u²/s². The proximal point method adds ½(1 − 1/s²)(u − uₖ)² to
that, where uₖ is the weight after the last round. The sum is the usual penalty ½(u − c)² about the centre
c = (1 − 1/s²)uₖ, so u = c + Σβᵢxᵢ/s. Once u stands still, this is w = Σβᵢxᵢ of the problem as it was stated.
"""

from dataclasses import replace

import numpy as np

from softmargin.svm.arrays import Floats, combine, row_blocks, to_dense
from softmargin.svm.model.scaling import Scaler
from softmargin.svm.prepare import Prepared
from softmargin.svm.solvers.dual import Dual

_STIFF = 1e3  # While no Cᵢ‖xᵢ‖² is larger, no column slows the descent enough to be worth a pass over the data.
_MOST_COLUMNS = 256
_LARGE = 16  # A column is large if its mean square is this many times that of all the ordinary columns together.


class LargeColumns:
    def __init__(self, data: Prepared) -> None:
        self.divisors = _divisors(data)  # s of every column, and 1 for an ordinary one.
        self.columns = np.flatnonzero(self.divisors > 1)
        self._centre = np.zeros(len(self.columns))
        if len(self.columns):
            assert data.coordinates is not None
            shrunk = Scaler(data.coordinates.offset, data.coordinates.scale * self.divisors)
            data = replace(data, coordinates=shrunk)
        self.data = data.with_anchor()
        if len(self.columns):
            self._values = self.data.features[:, self.columns]

    def recentre(self, w: Floats) -> float:
        """Moves the centre to the weights in `w`, and `w` with it. Returns the most that this changes a score."""
        if not len(self.columns):
            return 0.0
        step = (1 - self.divisors[self.columns] ** -2) * w[self.columns] - self._centre
        self._centre += step
        w[self.columns] += step
        return float(np.abs(self._values @ step).max())

    def uncentred_product(self, w: Floats) -> float:
        """The product of w with the part of it that is Σβᵢxᵢ."""
        return float(w @ w - self._centre @ w[self.columns])

    def settle(self, dual: Dual, w: Floats) -> None:
        """Corrects the last digits of the free β, since the certificate sees their error in Σβᵢxᵢ multiplied by s."""
        free = np.flatnonzero(dual.free())
        if not (len(self.columns) and len(free)):
            return
        wanted = w[self.columns] / self.divisors[self.columns] ** 2
        errors = np.append(wanted - combine(self._values, dual.beta)[0], -dual.beta.sum())
        room = dual.room()[free]
        equations = np.column_stack([to_dense(self._values[free]), np.ones(len(free))]).T * room
        dual.beta[free] += room * np.clip(np.linalg.lstsq(equations, errors)[0], -1e-6, 1e-6)


def _divisors(data: Prepared) -> Floats:
    n_rows, n_features = len(data.labels), data.points.shape[1]
    if not (data.prices * data.diagonal).max() > _STIFF:
        return np.ones(n_features)
    squares = np.zeros(n_features)
    for _, block in row_blocks(data.points):
        squares += (data.place(block) ** 2).sum(axis=0) / n_rows
    used = np.sort(squares[squares > 0])
    ordinary = used[: len(used) - min(_MOST_COLUMNS, len(used) // 4)].sum()
    target = max(ordinary, 100 / data.prices.sum())  # Under small costs, the weight of a small column moves too slowly.
    return np.where(squares > _LARGE * target, np.sqrt(squares / target), 1.0)
