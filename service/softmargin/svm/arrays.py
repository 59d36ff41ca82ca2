"""The array types of the package. SciPy is imported only when sparse data turns up, to keep serving small."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.float64]
Booleans: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Points: TypeAlias = "Floats | csr_array"
NamedArrays: TypeAlias = dict[str, NDArray[Any]]


def is_sparse(points: Points) -> bool:
    return not isinstance(points, np.ndarray)


def to_dense(points: Points) -> Floats:
    dense: Floats = points if isinstance(points, np.ndarray) else points.toarray()
    return dense


def squared_norms(points: Points) -> Floats:
    """‖x‖² of each row."""
    norms: Floats = (
        np.einsum("ij,ij->i", points, points) if isinstance(points, np.ndarray) else points.power(2).sum(axis=1)
    )
    return norms


def points_to_arrays(name: str, points: Points) -> NamedArrays:
    if isinstance(points, np.ndarray):
        return {name: points}
    return {f"{name}.{part}": np.asarray(getattr(points, part)) for part in ("data", "indices", "indptr", "shape")}


def points_from_arrays(name: str, arrays: NamedArrays) -> Points:
    if name in arrays:
        return arrays[name]
    from scipy.sparse import csr_array

    parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    return csr_array(parts, shape=tuple(arrays[f"{name}.shape"]))
