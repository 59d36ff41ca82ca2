"""The rows that a request stands for, as arrays."""

from typing import NamedTuple

import numpy as np

from softmargin.errors import InvalidRequest, TooLarge
from softmargin.operations.columns import Columns, arrange_dataset, arrange_posted, check_classes
from softmargin.operations.context import Context
from softmargin.schemas.datasets import Dataset
from softmargin.schemas.rows import LabelledRows, Rows
from softmargin.svm.arrays import Floats, NamedArrays, Points, points_from_arrays, to_dense

_MOST_NUMBERS = 25_000_000  # In one page's points. Wide sparse rows are written out in full.


class Table(NamedTuple):
    points: Points
    labels: Floats | None
    columns: Columns


def load_rows(
    context: Context, request: Rows, columns: Columns | None = None, pointer: str = "", *, labels_optional: bool = False
) -> Table:
    """The rows for training or, given a model's `columns`, with their features in that model's order.

    `pointer` is where the request stands in its body. LabelledRows have labels, unless those are optional.
    """
    labelled = isinstance(request, LabelledRows)
    if request.dataset is None:
        points = request.points
        assert points is not None
        if columns is not None:
            points = arrange_posted(points, request.feature_names, columns, pointer)
        posted = request.labels if isinstance(request, LabelledRows) else None
        labels = None if posted is None else np.array(posted, np.float64)
        return Table(points, labels, columns or Columns(points.shape[1]))

    if columns is not None and request.feature_names is not None:
        raise InvalidRequest.at(f"{pointer}/feature_names", "A data set brings its own names. Remove this field.")
    dataset = Dataset.model_validate_json(context.store.datasets.document(request.dataset))
    pointer += "/dataset"
    if labelled and dataset.class_counts is None and not labels_optional:
        detail = "This data set holds points alone, and labels are needed here. Upload a file with a label column."
        raise InvalidRequest.at(pointer, detail)
    if labelled and columns is not None:
        check_classes(dataset, columns, pointer)
    return _stored_rows(dataset, context.store.datasets.rows(dataset.id), columns, pointer)


def _stored_rows(dataset: Dataset, arrays: NamedArrays, columns: Columns | None, pointer: str) -> Table:
    labels = arrays["labels"].astype(np.float64) if "labels" in arrays else None
    if columns is not None:
        return Table(arrange_dataset(dataset, arrays, columns, pointer), labels, columns)
    own = Columns(dataset.n_features, dataset.feature_names, dataset.reading.positive_label)
    return Table(points_from_arrays("points", arrays), labels, own)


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
