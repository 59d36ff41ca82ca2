"""The rows that a request stands for, as arrays."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from softmargin.errors import InvalidRequest
from softmargin.operations.context import Context
from softmargin.schemas.rows import LabelledRows, Rows
from softmargin.svm.arrays import Floats, Points


class Columns(NamedTuple):
    """The features that a model expects."""

    width: int
    names: list[str] | None = None


class Table(NamedTuple):
    points: Points
    labels: Floats | None
    feature_names: list[str] | None = None


def matrix(rows: list[list[float]]) -> Floats:
    shape = len(rows), len(rows[0])
    return np.fromiter(chain.from_iterable(rows), np.float64, shape[0] * shape[1]).reshape(shape)


def load_rows(context: Context, request: Rows, columns: Columns | None = None, pointer: str = "") -> Table:
    """`pointer` is where the request stands in its body. Labels are never None for LabelledRows."""
    labelled = isinstance(request, LabelledRows)
    if request.dataset is not None:
        from softmargin.operations.datasets import load_dataset

        return load_dataset(context, request.dataset, columns, labelled=labelled, pointer=f"{pointer}/dataset")
    assert request.points is not None
    if columns is not None and (width := len(request.points[0])) != columns.width:
        detail = f"The rows have length {width} and the model takes {columns.width}. Send one number for each feature."
        raise InvalidRequest.at(f"{pointer}/points/0", detail)
    labels = np.array(request.labels, np.float64) if isinstance(request, LabelledRows) else None
    return Table(matrix(request.points), labels)


def row_weights(weights: list[float] | None, n_rows: int, pointer: str = "") -> Floats | None:
    if weights is not None and len(weights) != n_rows:
        detail = f"There are {len(weights)} weights for {n_rows} rows. Send one for each row."
        raise InvalidRequest.at(f"{pointer}/sample_weights", detail)
    return None if weights is None else np.array(weights, np.float64)
