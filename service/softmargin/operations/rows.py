"""The rows that a request stands for, as arrays."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from softmargin.errors import InvalidRequest, TooLarge
from softmargin.operations.context import Context
from softmargin.readers.names import are_comparable, match_names
from softmargin.readers.upload import listed
from softmargin.schemas.rows import LabelledRows, Rows
from softmargin.svm.arrays import Floats, Points, to_dense

_MOST_NUMBERS = 25_000_000  # In one page's points. Wide sparse rows are written out in full.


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
        if columns is not None and request.feature_names is not None:
            raise InvalidRequest.at(f"{pointer}/feature_names", "A data set brings its own names. Remove this field.")
        from softmargin.operations.datasets import load_dataset

        return load_dataset(context, request.dataset, columns, labelled=labelled, pointer=f"{pointer}/dataset")
    assert request.points is not None
    points = matrix(request.points)
    if columns is not None and request.feature_names is not None:
        points = matched_by_name(points, request.feature_names, columns.names, f"{pointer}/feature_names")
    if columns is not None and (width := points.shape[1]) != columns.width:
        detail = f"The rows have length {width} and the model takes {columns.width}. Send one number for each feature."
        raise InvalidRequest.at(f"{pointer}/points/0", detail)
    labels = np.array(request.labels, np.float64) if isinstance(request, LabelledRows) else None
    return Table(points, labels)


def check_name_count(names: list[str], points: Points, pointer: str) -> None:
    if len(names) != points.shape[1]:
        detail = f"There are {len(names)} names for {points.shape[1]} features. Send one for each feature."
        raise InvalidRequest.at(pointer, detail)


def matched_by_name(points: Floats, names: list[str], wanted: list[str] | None, pointer: str) -> Floats:
    check_name_count(names, points, pointer)
    if wanted is None or not are_comparable(wanted, names):
        return points
    order = match_names(wanted, dict(enumerate(names)))
    if missing := [name for name, column in zip(wanted, order, strict=True) if column is None]:
        raise InvalidRequest.at(pointer, f"The model needs the columns {listed(missing)}. Add or rename them.")
    if extra := [names[column] for column in sorted(set(range(len(names))) - set(order))]:
        raise InvalidRequest.at(pointer, f"The model has no features {listed(extra)}. Leave those columns out.")
    return points.take(np.array(order), axis=1)


def page_of_points(points: Points) -> list[list[float]]:
    n_rows, n_features = points.shape
    if n_rows > (most := max(1, _MOST_NUMBERS // n_features)):
        raise TooLarge(f"{n_rows:,} rows of {n_features:,} features are too many for one page. Ask for limit={most}.")
    rows: list[list[float]] = to_dense(points).tolist()
    return rows


def row_weights(weights: list[float] | None, n_rows: int, pointer: str = "") -> Floats | None:
    if weights is not None and len(weights) != n_rows:
        detail = f"There are {len(weights)} weights for {n_rows} rows. Send one for each row."
        raise InvalidRequest.at(f"{pointer}/sample_weights", detail)
    return None if weights is None else np.array(weights, np.float64)
