"""Stores an uploaded file as a data set, and gives its rows to whatever asks for them."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from pydantic_core import to_json

from softmargin.errors import InvalidRequest
from softmargin.operations.context import Context
from softmargin.operations.rows import Columns, Table, page_of_points
from softmargin.readers.names import are_comparable, are_positions, match_names
from softmargin.readers.upload import Upload, listed, quoted
from softmargin.schemas.datasets import ClassCounts, Dataset, DatasetRows, UploadOptions
from softmargin.store.tables import new_id
from softmargin.svm.arrays import NamedArrays, Points, is_sparse, points_from_arrays, points_to_arrays

# Among the stored arrays of a LIBSVM file that was uploaded without `first_index`.
_BASE_ASSUMED = "first_index_assumed"


def create_dataset(context: Context, path: Path, filename: str | None, options: UploadOptions) -> tuple[str, bytes]:
    """The new id, and the Dataset as JSON."""
    from softmargin.readers.files import read_file

    upload = Upload(path, options, context.settings)
    if options.model is not None:
        served = context.models.get(context.store.registry.resolve(options.model, options.version))
        upload.model_width, upload.model_names = served.model.n_features, served.feature_names
    points, labels, names, reading = read_file(upload)
    arrays = points_to_arrays("points", points)
    counts = None
    if labels is not None:
        arrays["labels"] = labels.astype(np.int8)
        counts = ClassCounts(positive=int((labels > 0).sum()), negative=int((labels < 0).sum()))
    if reading.first_index is not None and options.first_index is None:
        arrays[_BASE_ASSUMED] = np.array(True)
    dataset = Dataset(
        id=new_id(),
        created_at=datetime.now(UTC),
        filename=filename,
        n_samples=points.shape[0],
        n_features=points.shape[1],
        feature_names=names,
        class_counts=counts,
        sparse=is_sparse(points),
        reading=reading,
        warnings=upload.warnings,
    )
    context.store.datasets.add(dataset.id, document := to_json(dataset), arrays)
    return dataset.id, document


def read_rows(context: Context, dataset_id: str, offset: int, limit: int) -> DatasetRows:
    arrays = context.store.datasets.rows(dataset_id)
    points, page = points_from_arrays("points", arrays), slice(offset, offset + limit)
    return DatasetRows(
        points=page_of_points(points[page]),
        labels=arrays["labels"][page].tolist() if "labels" in arrays else None,
        total=points.shape[0],
        offset=offset,
        next_offset=page.stop if page.stop < points.shape[0] else None,
    )


def load_dataset(context: Context, dataset_id: str, columns: Columns | None, *, labelled: bool, pointer: str) -> Table:
    """The rows for training or, given a model's `columns`, with their features in that model's order."""
    dataset = Dataset.model_validate_json(context.store.datasets.document(dataset_id))
    if labelled and dataset.class_counts is None:
        detail = "This data set holds points alone, and labels are needed here. Upload a file with a label column."
        raise InvalidRequest.at(pointer, detail)
    arrays = context.store.datasets.rows(dataset_id)
    labels = arrays["labels"].astype(np.float64) if "labels" in arrays else None
    if columns is None:
        return Table(points_from_arrays("points", arrays), labels, dataset.feature_names)
    arrange = _to_model_width if dataset.sparse else _in_model_order
    return Table(arrange(dataset, arrays, columns, pointer), labels, columns.names or dataset.feature_names)


def _check_assumed_base(first_index: int | None, names: list[str] | None, pointer: str) -> None:
    """Of two files that count from 0, one may happen to lack that index, and is then read one column off."""
    if first_index == 0 and names is None:
        raise InvalidRequest.at(
            pointer,
            "This file counts from 0, and nothing shows that the model's training rows did. If they came from a LIBSVM "
            "file that counts from 0, upload that with `first_index=0` and train again. Otherwise upload this file "
            "again with `first_index=0`.",
        )
    if first_index == 1 and names is not None and are_positions(names):
        raise InvalidRequest.at(
            pointer,
            "The model's features are numbered from 0, and this file has no index 0 to show that its own are. "
            "Upload it again with `first_index=0`, or with `first_index=1` if it counts from 1.",
        )


def _to_model_width(dataset: Dataset, arrays: NamedArrays, columns: Columns, pointer: str) -> Points:
    """A LIBSVM file does not say how many columns of zeros follow its last index."""
    if _BASE_ASSUMED in arrays:
        _check_assumed_base(dataset.reading.first_index, columns.names, pointer)
    if (needed := int(arrays["points.indices"].max(initial=0)) + 1) > columns.width:
        raise InvalidRequest.at(
            pointer,
            f"The data set has values in {needed:,} features and the model takes {columns.width:,}. "
            f"Remove the others, or upload the training file with `n_features={needed}` and train again.",
        )
    return points_from_arrays("points", arrays | {"points.shape": np.array([dataset.n_samples, columns.width])})


def _in_model_order(dataset: Dataset, arrays: NamedArrays, columns: Columns, pointer: str) -> Points:
    points, names, label = arrays["points"], dataset.feature_names, dataset.reading.label_column
    if not are_comparable(columns.names, names):
        if dataset.n_features != columns.width:
            raise InvalidRequest.at(
                pointer,
                f"The data set has {dataset.n_features:,} features and the model takes {columns.width:,}. "
                "Upload it again with the right columns; `model` there finds out whether one is a label.",
            )
        return points
    assert columns.names is not None
    assert names is not None
    order = match_names(columns.names, dict(enumerate(names)))
    if missing := [name for name, column in zip(columns.names, order, strict=True) if column is None]:
        mend = "Add or rename them, and upload it again."
        if label in missing:
            mend = f"{quoted(str(label))} was read as the label: upload it again with `label_column=none`."
        raise InvalidRequest.at(
            pointer, f"The model needs the columns {listed(missing)}, and the data set has {listed(names)}. {mend}"
        )
    if extra := sorted(set(range(len(names))) - set(order)):
        unknown = listed([names[column] for column in extra])
        raise InvalidRequest.at(
            pointer, f"The model has no features {unknown}. Upload the file again with those in `ignore_columns`."
        )
    return points if order == list(range(len(names))) else points.take(np.array(order), axis=1)
