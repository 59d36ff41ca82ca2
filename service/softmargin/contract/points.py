"""The `points` of a request: dense or sparse, from JSON or from a binary body, validated into one array."""

from itertools import starmap
from struct import Struct
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from softmargin.contract.arrays import Floats, NamedArrays, Points
from softmargin.contract.base import NOT_FINITE, WHOLE, Location, RequestSchema, check_count, refuse

_LARGEST_INT32 = 2**31 - 1


def _check_shape(n_rows: int, n_features: int, info: ValidationInfo) -> None:
    if info.context is not None:
        check_count(n_rows, "rows", info.context.settings, "max_rows")
        check_count(n_features, "features", info.context.settings, "max_features")


def _within_limits(rows: Any, info: ValidationInfo) -> Any:
    if isinstance(rows, list) and rows:
        _check_shape(len(rows), len(rows[0]) if isinstance(rows[0], list) else 0, info)
    return rows


def _rectangular(rows: list[list[float]]) -> list[list[float]]:
    if len(set(map(len, rows))) > 1:
        width = len(rows[0])
        refuse(
            ((index,), f"This row has length {len(row)} and the first has {width}. Give all rows one length")
            for index, row in enumerate(rows)
            if len(row) != width
        )
    return rows


Vector = Annotated[list[float], Field(fail_fast=True, min_length=1)]
PointRows = Annotated[
    list[Vector], Field(fail_fast=True, min_length=1), BeforeValidator(_within_limits), AfterValidator(_rectangular)
]
_POINT_ROWS: TypeAdapter[list[list[float]]] = TypeAdapter(PointRows, config={"strict": True, "allow_inf_nan": False})


def matrix(rows: list[list[float]]) -> Floats:
    # On rows of 30 numbers this takes half the time of any NumPy constructor.
    packed = b"".join(starmap(Struct(f"{len(rows[0])}d").pack, rows))
    return np.frombuffer(packed).reshape(len(rows), -1)


def _refuse_first(faulty: NDArray[np.bool_], within: Location, text: str) -> None:
    if faulty.any():
        refuse([((*within, *map(int, np.unravel_index(faulty.argmax(), faulty.shape))), text)])


class _Widened(np.ndarray[Any, Any]):
    """Owns the float64 copy of narrower numbers, and remembers those."""

    posted: NDArray[Any]

    @classmethod
    def of(cls, posted: NDArray[Any]) -> Floats:
        owner = cls(posted.shape, np.float64)
        owner[...], owner.posted = posted, posted
        return np.asarray(owner)


def narrowest(array: NDArray[Any]) -> NDArray[Any]:
    """The numbers in the type that they were posted in. Storing float32 points so halves the time of their call."""
    owner: Any = array
    while type(owner) is np.ndarray and owner.shape == array.shape and owner.flags.c_contiguous:
        owner = owner.base
    return owner.posted if isinstance(owner, _Widened) and owner.shape == array.shape else array


def _own(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    """The array in the type and layout that compiled code needs. It is copied only if it lacks them.

    All posted points are read-only, since those of a large body are the very file that the store keeps.
    """
    is_narrower = array.itemsize < np.dtype(dtype).itemsize and dtype is np.float64
    array = _Widened.of(array) if is_narrower else np.require(array, dtype, ("C", "ALIGNED"))
    array.flags.writeable = False
    return array


@np.errstate(all="ignore")
def _finite(array: NDArray[Any], within: Location) -> Floats:
    numbers: Floats = _own(array, np.float64)
    flat = numbers.ravel()
    if not np.isfinite(flat.dot(flat)):  # One quick sum clears nearly every array.
        _refuse_first(~np.isfinite(numbers), within, NOT_FINITE)
    return numbers


def _flat_array(kinds: str, dtype: type) -> WrapValidator:
    def validate(value: Any, as_list: ValidatorFunctionWrapHandler) -> NDArray[Any]:
        if not isinstance(value, np.ndarray):
            return np.array(as_list(value), dtype)
        if value.ndim != 1 or value.dtype.kind not in kinds:
            raise ValueError(f"Send an array of one dimension, of {'numbers' if 'f' in kinds else 'integers'}")
        return value

    return WrapValidator(validate)


if TYPE_CHECKING:
    _Positions: TypeAlias = NDArray[np.integer[Any]]
    _Values: TypeAlias = NDArray[Any]
else:
    _Position = Annotated[int, Field(ge=0, lt=1 << 53), WHOLE]
    _Positions = Annotated[list[_Position], Field(fail_fast=True), _flat_array("iu", np.int64)]
    _Values = Annotated[list[float], Field(fail_fast=True), _flat_array("biuf", np.float64)]


class SparseRows(RequestSchema):
    """Compressed sparse rows (CSR), as in SciPy. Every entry that is not listed is 0."""

    n_features: Annotated[int, Field(ge=1, le=_LARGEST_INT32), WHOLE]
    indptr: _Positions
    """Row i has the entries from `indptr[i]` up to `indptr[i + 1]`. So there is one more number than there are rows."""
    indices: _Positions
    """The column of each entry, from 0. A row has each column at most once, in any order."""
    values: _Values

    def _check_positions(self) -> None:
        indptr, indices, n_entries = self.indptr, self.indices, len(self.values)
        if len(indptr) < 2:
            refuse([(("indptr",), "Send at least one row. `indptr` has one more number than there are rows")])
        if len(indices) != n_entries:
            refuse([(("indices",), f"There are {len(indices):,} indices for {n_entries:,} values. Send one for each")])
        if indptr[0] != 0:
            refuse([(("indptr", 0), "`indptr` starts at 0")])
        _refuse_first(np.r_[False, indptr[1:] < indptr[:-1]], ("indptr",), "This is less than the number before it")
        if indptr[-1] != n_entries:
            refuse([(("indptr", len(indptr) - 1), f"`indptr` ends at the number of values, which is {n_entries:,}")])
        if n_entries and not (indices.min() >= 0 and indices.max() < self.n_features):
            detail = f"With {self.n_features:,} features, an index is from 0 to {self.n_features - 1:,}"
            _refuse_first((indices < 0) | (indices >= self.n_features), ("indices",), detail)

    def to_points(self, info: ValidationInfo) -> Points:
        """The matrix, with sorted columns and no stored zeros, so that equal rows give equal results."""
        from scipy.sparse import csr_array

        shape = len(self.indptr) - 1, self.n_features
        _check_shape(*shape, info)
        self._check_positions()
        position = np.int32 if len(self.values) <= _LARGEST_INT32 else np.int64
        parts = _finite(self.values, ("values",)), _own(self.indices, position), _own(self.indptr, position)
        points = csr_array(parts, shape=shape)
        if not (points.has_canonical_format and points.data.all()):
            points = points.sorted_indices()  # A copy: the body may be read again.
            if not points.has_canonical_format:
                self._refuse_a_repeated_column()
            points.eliminate_zeros()
        return points

    def _refuse_a_repeated_column(self) -> None:
        rows = np.repeat(np.arange(len(self.indptr) - 1), np.diff(self.indptr).tolist())
        repeated = np.ones(len(rows), bool)
        repeated[np.unique(rows * self.n_features + self.indices.astype(np.int64), return_index=True)[1]] = False
        _refuse_first(repeated, ("indices",), "Its row has this column already. Send each entry once")


def _validated(value: Any, info: ValidationInfo) -> Points:
    if isinstance(value, dict):
        return SparseRows.model_validate(value).to_points(info)
    if not isinstance(value, np.ndarray):
        return matrix(_POINT_ROWS.validator.validate_python(value, context=info.context))
    if value.ndim != 2 or not value.size:
        raise ValueError(f"Send at least one row of at least one number, not an array of shape {value.shape}")
    _check_shape(len(value), value.shape[1], info)
    return _finite(value, ())


def split_points(points: Points) -> tuple[dict[str, Any], NamedArrays]:
    """Points as the JSON fields and the arrays of a binary body."""
    if isinstance(points, np.ndarray):
        return {}, {"points": points}
    arrays = {"points.indptr": points.indptr, "points.indices": points.indices, "points.values": points.data}
    return {"points": {"n_features": int(points.shape[1])}}, arrays


def as_posted(points: Any) -> Any:
    """Points in the form that a JSON request has."""
    if isinstance(points, np.ndarray):
        return points.tolist()
    fields, arrays = split_points(points)
    return fields["points"] | {name.removeprefix("points."): array.tolist() for name, array in arrays.items()}


if TYPE_CHECKING:
    PostedPoints: TypeAlias = Points
else:
    PostedPoints = Annotated[
        Any, PlainValidator(_validated, json_schema_input_type=PointRows | SparseRows), PlainSerializer(as_posted)
    ]
