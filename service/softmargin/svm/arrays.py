"""Operations on dense or sparse rows. SciPy is imported only when sparse data turns up, to keep serving small."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from softmargin.contract.arrays import Floats as Floats
from softmargin.contract.arrays import NamedArrays as NamedArrays
from softmargin.contract.arrays import Points as Points
from softmargin.contract.arrays import blocks as blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Booleans: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Numbers: TypeAlias = NDArray[Any]  # Floats, or objects that are rational numbers.

CACHED_ENTRIES = 1 << 16  # A block of this size stays in the cache with its temporaries.
_NARROW, _TINY = 32, 10_000  # Features, and entries.


def is_sparse(points: Points) -> bool:
    return not isinstance(points, np.ndarray)


def to_dense(points: Points) -> Floats:
    dense: Floats = points if isinstance(points, np.ndarray) else points.toarray()
    return dense


def is_full(points: Points, share: float) -> bool:
    """Whether the points are few, narrow or fill this share of their entries, so that a dense copy is cheap."""
    n_rows, n_features = points.shape
    return bool(n_features <= _NARROW or n_rows * n_features <= _TINY or points.size >= share * n_rows * n_features)


def to_sparse(points: Points) -> "csr_array":
    from scipy.sparse import csr_array

    return points if isinstance(points, csr_array) else csr_array(points)  # The same one knows if it is sorted.


def with_row(points: Points, row: Floats) -> Points:
    """A copy of the points, with one more below them."""
    if isinstance(points, np.ndarray):
        return np.vstack([points, row])
    from scipy.sparse import vstack

    return vstack([points, to_sparse(row[None])], format="csr")


def with_column(points: Points, column: Floats) -> Points:
    """A copy of the points, with one more feature."""
    if isinstance(points, np.ndarray):
        return np.column_stack([points, column])
    from scipy.sparse import hstack

    return hstack([points, to_sparse(column[:, None])], format="csr")


def row_blocks(points: Points, entries: int = CACHED_ENTRIES) -> list[tuple[slice, Points]]:
    """Views of the rows in cache-sized pieces, so that no temporary is as large as the data. Sparse rows come whole."""
    if not isinstance(points, np.ndarray) or points.size <= entries:
        return [(slice(None), points)]
    return [(rows, points[rows]) for rows in blocks(len(points), entries // points.shape[1])]


def combine(points: Points, weights: Floats) -> tuple[Floats, Floats]:
    """Σ weightᵢxᵢ, and Σ |weightᵢxᵢ|, to which its rounding error is proportional."""
    total, size = np.zeros((2, points.shape[1]))
    for rows, block in row_blocks(points):
        total += weights[rows] @ block
        size += np.abs(weights[rows]) @ abs(block)
    return total, size


def row_dots(points: Points, vector: Floats) -> Floats:
    """x·vector of each row. Unlike a matrix product, it rounds alike wherever the row stands among the others."""
    dots: Floats = np.vecdot(points, vector) if isinstance(points, np.ndarray) else points @ vector
    return dots


def norm(vector: Floats) -> float:
    """‖vector‖, even where its square leaves the range of float64."""
    largest = float(np.abs(vector).max(initial=0.0))
    return largest * float(np.linalg.norm(vector / largest)) if 0 < largest < np.inf else largest


def squared_norms(points: Points) -> Floats:
    """‖x‖² of each row."""
    norms: Floats = np.vecdot(points, points) if isinstance(points, np.ndarray) else points.power(2).sum(axis=1)
    return norms


def mix_bits(bits: Any, salts: Any) -> Any:
    """Each entry's share of the hash of its row. It takes arrays, or single numbers inside a compiled loop."""
    bits = (bits ^ (bits >> np.uint64(32))) * salts
    return bits ^ (bits >> np.uint64(29))


def points_to_arrays(name: str, points: Points) -> NamedArrays:
    if isinstance(points, np.ndarray):
        return {name: points}
    return {f"{name}.{part}": np.asarray(getattr(points, part)) for part in ("data", "indices", "indptr", "shape")}


def points_from_arrays(name: str, arrays: NamedArrays) -> Points:
    if name in arrays:
        return arrays[name].astype(np.float64, copy=False)
    from scipy.sparse import csr_array

    parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    return csr_array(parts, shape=tuple(arrays[f"{name}.shape"]), dtype=np.float64)
