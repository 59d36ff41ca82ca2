"""From lists, arrays and data frames to a JSON body. The service checks the values."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import PydanticSerializationError, to_json

from softmargin.errors import InvalidRequest
from softmargin.schemas.datasets import Dataset
from softmargin.schemas.rows import ID_PATTERN

Points = ArrayLike | Dataset  # A data frame is array-like, and so is the text of a data set's id.

_NUMBERS = "biuf"


def with_rows(points: Points, labels: ArrayLike | None, fields: Mapping[str, Any]) -> dict[str, Any]:
    rows: dict[str, Any]
    if isinstance(points, Dataset):
        rows = {"dataset": points.id}
    elif isinstance(points, str | PathLike):
        if not re.fullmatch(ID_PATTERN, str(points)):
            raise InvalidRequest.at("/dataset", "This is no data set's id. For a file, pass client.upload(file).")
        rows = {"dataset": points}
    elif isinstance(points, Sequence):
        rows = {"points": points}
    elif hasattr(points, "columns"):
        rows = _frame(points)
    else:
        rows = {"points": _matrix(points)}
    return rows | ({} if labels is None else {"labels": labels}) | dict(fields)


def as_json(body: Mapping[str, Any]) -> bytes:
    try:
        # NaN is sent as it is, so that the service points at it.
        return to_json(body, inf_nan_mode="constants", fallback=_plain)
    except PydanticSerializationError as error:
        raise InvalidRequest(f"The request cannot be written as JSON: {error}.") from error


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    if hasattr(value, "columns"):
        raise TypeError("a data frame can stand only for a call's own points. Pass frame.to_numpy()")
    if hasattr(value, "__array__"):
        return np.asanyarray(value).tolist()
    raise TypeError(f"it holds a value of type {type(value).__name__}")


def _matrix(points: Any) -> Any:
    array = np.asanyarray(points)  # Unlike asarray, this keeps a mask, whose cells then arrive as null.
    if array.ndim != 2:
        raise InvalidRequest.at(
            "/points",
            f"Pass rows of numbers, not a {type(points).__name__} of shape {array.shape}. "
            "One row is [row], and a sparse matrix needs toarray() or an upload as a LIBSVM file.",
        )
    return (array.astype(float) if array.dtype == bool else array).tolist()


def _frame(frame: Any) -> dict[str, Any]:
    names = list(frame.columns)
    if not names or len(set(names)) < len(names):
        raise InvalidRequest.at("/points", "A data frame needs at least one column, and a distinct name for each.")
    rows = {"points": np.column_stack([_column(frame, name) for name in names]).tolist()}
    if not all(isinstance(name, Integral) for name in names):
        return rows | {"feature_names": list(map(str, names))}
    # Numbers are what pandas calls columns that have no names, so these go by position.
    if names != sorted(names):
        raise InvalidRequest.at("/points", "Columns with numbers for names go by position. Put them in order.")
    return rows


def _column(frame: Any, name: object) -> Any:
    column = np.asarray(frame[name])
    if column.dtype.kind not in _NUMBERS and not (
        column.dtype == object and all(isinstance(cell, Real) for cell in column)
    ):
        raise InvalidRequest.at("/points", f"Column {name!r} holds more than numbers. Drop it, or convert it.")
    numbers = column.astype(float)
    if len(faulty := np.flatnonzero(~np.isfinite(numbers))):
        detail = f"Column {name!r} has a missing or infinite value. Fill it, or drop the row."
        raise InvalidRequest.at(f"/points/{faulty[0]}", detail)
    return numbers
