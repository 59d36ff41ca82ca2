"""Weighted statistics of the columns. They give the scaler, the choice that `auto` scaling makes, and γ = "scale"."""

from typing import NamedTuple

import numpy as np

from softmargin.contract.choices import Scaling
from softmargin.svm.arrays import Floats, Points, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.model.rounding import ROUNDING
from softmargin.svm.model.scaling import Scaler
from softmargin.svm.native.threads import map_blocks
from softmargin.svm.problem import Problem

_MOST_RATIO = 10  # Columns whose spreads differ by at most this factor need no scaling.
_ENCODED_SPREAD = 0.5  # The deviation of a feature that is 1 in half of the rows and 0 in the others.


class ColumnStatistics(NamedTuple):
    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats  # The population's standard deviation.

    @classmethod
    def of(cls, points: Points, weights: Floats, budget: Budget) -> "ColumnStatistics":
        """Computes the statistics of the points. A point may have weight 0 only if it repeats another."""
        lows, highs = zip(*map_blocks(_extremes, points, budget), strict=True)
        low, high = np.min(lows, axis=0), np.max(highs, axis=0)
        shares = weights / weights.max()
        shares /= shares.sum()
        # In units of a power of two near each range, no square overflows and no digit is lost to an offset.
        unit = np.ldexp(0.5, np.frexp(np.minimum(high - low, np.finfo(float).max))[1])
        origin = np.where((low > 0) | (high < 0), low, 0.0)
        rough = Scaler(origin, unit)
        mean = np.sum(map_blocks(lambda rows, block: shares[rows] @ rough.apply(block), points, budget), axis=0)
        spreads = map_blocks(lambda rows, block: _spread(rough.apply(block), shares[rows], mean), points, budget)
        return cls(low, high, origin + unit * mean, unit * np.sqrt(np.sum(spreads, axis=0)))

    def scaler(self, scaling: Scaling, n_scaled: int | None) -> Scaler | None:
        if scaling == "none":
            return None
        middle, half_range = self.low / 2 + self.high / 2, self.high / 2 - self.low / 2
        offset, scale = (self.mean, self.deviation) if scaling == "standard" else (middle, half_range)
        constant = self.low == self.high
        offset, scale = np.where(constant, self.low, offset), np.where(constant, 1.0, scale)
        if n_scaled is not None:
            offset[n_scaled:], scale[n_scaled:] = 0.0, 1.0
        return Scaler(offset, scale)

    def gamma(self, scaler: Scaler | None) -> float:
        """Returns γ = "scale": 1 / (features × the variance of all entries after scaling), and 1 for constant data."""
        mean, deviation = self.mean, self.deviation
        if scaler is not None:
            mean, deviation = (mean - scaler.offset) / scaler.scale, deviation / scaler.scale
        if not deviation.any() and mean.min() == mean.max():
            return 1.0
        return float(1 / (len(mean) * (np.mean(deviation**2) + np.var(mean - mean[0]))))


@np.errstate(all="ignore")
def automatic_scaling(problem: Problem, budget: Budget) -> Scaling:
    """`standard` if the deviations of the features differ by more than a factor of ten, and else `none`.

    The features of categories and text are never scaled, and together they count as one spread. The deviation of a
    rare category or word is small because it is rare, and says nothing about its unit.
    """
    points, weights = problem.points, problem.weights
    n_numbers = points.shape[1] if problem.n_scaled is None else problem.n_scaled
    spreads = [_ENCODED_SPREAD] if n_numbers < points.shape[1] else []
    if n_numbers and weights.any():
        numbers = points[:, :n_numbers] if spreads else points
        columns = ColumnStatistics.of(numbers if weights.all() else numbers[weights > 0], weights[weights > 0], budget)
        spreads += columns.deviation[columns.high - columns.low > ROUNDING * np.abs(columns.mean)].tolist()
    return "standard" if spreads and max(spreads) > _MOST_RATIO * min(spreads) else "none"


def _extremes(_: slice, points: Points) -> tuple[Floats, Floats]:
    return to_dense(points.min(axis=0)).ravel(), to_dense(points.max(axis=0)).ravel()


def _spread(points: Points, shares: Floats, mean: Floats) -> Floats:
    """Σ shareᵢ(xᵢ − mean)² of each column."""
    if isinstance(points, np.ndarray):
        dense: Floats = shares @ (points - mean) ** 2
        return dense
    entry_shares, n_features = np.repeat(shares, np.diff(points.indptr)), points.shape[1]
    stored = np.bincount(points.indices, entry_shares * (points.data - mean[points.indices]) ** 2, n_features)
    share_of_zeros = np.maximum(0, 1 - np.bincount(points.indices, entry_shares, n_features))
    sparse: Floats = stored + share_of_zeros * mean**2
    return sparse
