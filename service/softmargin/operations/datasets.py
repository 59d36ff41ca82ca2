"""Stores an uploaded file as a data set, and pages through its rows."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from pydantic_core import to_json

from softmargin.operations.columns import BASE_ASSUMED
from softmargin.operations.context import Context
from softmargin.operations.rows import page_of_points
from softmargin.readers.upload import Upload
from softmargin.schemas.datasets import ClassCounts, Dataset, DatasetRows, UploadOptions
from softmargin.store.tables import new_id
from softmargin.svm.arrays import is_sparse, points_from_arrays, points_to_arrays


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
        arrays[BASE_ASSUMED] = np.array(True)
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
