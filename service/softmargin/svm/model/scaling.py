"""Column scaling, stored with a model and applied when scoring, and the centring that keeps arithmetic accurate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from softmargin.svm.arrays import Booleans, Floats, Points, to_dense, to_sparse

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Any middling point is a good centre, so it is taken from a sample.
_CENTRE_SAMPLE = 255


@dataclass(frozen=True)
class Scaler:
    """z = (x − offset) / scale. A constant column has its value as offset and scale 1."""

    offset: Floats
    scale: Floats

    def apply(self, points: Points) -> Points:
        """Sparse points stay sparse, apart from the columns that have an offset."""
        if isinstance(points, np.ndarray):
            shifted: Floats = points - self.offset
            shifted /= self.scale
            return shifted
        if self.offset.any():
            sparse = points - to_sparse(np.ones((points.shape[0], 1))) @ to_sparse(self.offset[None])
        else:
            sparse = points.copy()
        sparse.data /= self.scale[sparse.indices]
        return sparse


def centre_of(points: Points) -> Floats:
    """A median of each column, which outliers cannot move. For sparse points, 0 in each column that holds a zero."""
    if isinstance(points, np.ndarray):
        columns = points[:: 1 + len(points) // _CENTRE_SAMPLE].T.copy()
        columns.sort()
        median: Floats = columns[:, columns.shape[1] // 2].copy()
        return median
    centre = np.zeros(points.shape[1])
    # A sample nearly always shows that there is no full column, in a fraction of the time.
    if _full_columns(points[:: 1 + points.shape[0] // 2048]).any() and (full := _full_columns(points)).any():
        centre[full] = centre_of(to_dense(points[:, full]))
    return centre


def _full_columns(points: "csr_array") -> Booleans:
    full: Booleans = np.bincount(points.indices, minlength=points.shape[1]) == points.shape[0]
    return full


def centring(points: Points, scaler: Scaler | None) -> Scaler:
    """The scaler, moved to the centre of the points. Linear and RBF problems do not depend on the origin."""
    return Scaler(centre_of(points), np.ones(points.shape[1]) if scaler is None else scaler.scale)


def polynomial_coordinates(points: Points, scaler: Scaler | None) -> tuple[Scaler | None, Floats | None]:
    """The scaler as a map that keeps these points sparse, and the shift still to be subtracted after it, if any."""
    if scaler is None or isinstance(points, np.ndarray):
        return scaler, None
    offset = np.where(centre_of(points) != 0, scaler.offset, 0.0)
    return Scaler(offset, scaler.scale), (scaler.offset - offset) / scaler.scale
