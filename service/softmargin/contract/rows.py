"""Rows in a request: posted points and labels, or the id of a data set."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from softmargin.contract.base import Location, NonNegative, RequestSchema, check_count, refuse
from softmargin.contract.options import FOR_PROGRAMS, Shown
from softmargin.contract.points import PointRows as PointRows
from softmargin.contract.points import PostedPoints
from softmargin.contract.points import Vector as Vector
from softmargin.errors import Forbidden

ID_PATTERN = r"^[0-9a-f]{32}$"


def _exactly_plus_or_minus_one(labels: Any) -> list[int]:
    if isinstance(labels, np.ndarray):  # From a binary body.
        if labels.ndim == 1 and labels.dtype != bool and (np.abs(labels) == 1).all():
            return list(labels.astype(int).tolist())
        labels = labels.tolist()
    if not isinstance(labels, list):
        raise ValueError("Send a JSON array with 1 or -1 for each row")
    # The type is checked apart from the value, since True == 1.
    types = set(map(type, labels))
    if not (types <= {int, float} and set(labels) <= {1, -1}):
        refuse(
            ((index,), f"A label is the number 1 or -1, not {json.dumps(label)[:40]}. Map your two classes to those")
            for index, label in enumerate(labels)
            if type(label) not in (int, float) or label not in (1, -1)
        )
    return [1 if label > 0 else -1 for label in labels] if float in types else labels


def _permitted(dataset: str, info: ValidationInfo) -> str:
    if info.context is not None and not info.context.may_use_datasets:
        raise Forbidden("A `dataset` reference needs a key with the read or write scope. Post the rows instead.")
    return dataset


def _within_limits(records: list[dict[str, Any]], info: ValidationInfo) -> list[dict[str, Any]]:
    if info.context is not None:
        check_count(len(records), "rows", info.context.settings, "max_rows")
        check_count(len(records[0]), "columns", info.context.settings, "max_features")
    return records


def _distinct(names: list[str]) -> list[str]:
    first: dict[str, int] = {}
    refuse(
        ((index,), f"Feature {first[name]} has the same name. Columns are matched by name, so make each one unique")
        for index, name in enumerate(names)
        if first.setdefault(name, index) != index
    )
    return names


ShortText = Annotated[str, Field(max_length=256)]
FeatureNames = Annotated[list[ShortText], Field(fail_fast=True), AfterValidator(_distinct)]
# Values are checked where their column's type is known.
Value = Annotated[Any, WithJsonSchema({"type": ["number", "string", "boolean", "null"]})]
Records = Annotated[list[dict[str, Value]], Field(fail_fast=True, min_length=1), AfterValidator(_within_limits)]
Labels = Annotated[
    list[int],
    PlainValidator(_exactly_plus_or_minus_one),
    WithJsonSchema({"type": "array", "items": {"type": "integer", "enum": [1, -1]}, "minItems": 1}),
]
SampleWeights = Annotated[list[NonNegative], Field(fail_fast=True)]
PER_ROW = Shown(flags=(), python="ArrayLike | None")
DatasetId = Annotated[str, Field(pattern=ID_PATTERN), AfterValidator(_permitted)]


class Rows(RequestSchema):
    points: PostedPoints | None = None
    """Rows of finite numbers, all of one length, or sparse rows. Send this, `records` or `dataset`."""
    records: Records | None = None
    """Rows by column name. A value is a number, text, a boolean or null."""
    dataset: DatasetId | None = None
    """The id of an uploaded data set, in place of posted rows."""
    feature_names: Annotated[FeatureNames | None, FOR_PROGRAMS] = None
    """The names of the columns of `points`. Where the model has names too, columns are matched by name.
    With `records`, the order of their columns."""

    @property
    def source(self) -> str:
        """The field that holds the rows."""
        return "records" if self.records is not None else "points" if self.dataset is None else "dataset"

    @property
    def n_rows(self) -> int | None:
        """How many rows are posted. None for a data set."""
        if self.records is not None:
            return len(self.records)
        return None if self.points is None else int(self.points.shape[0])

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        refuse(self._faults())
        return self

    def _faults(self) -> Iterator[tuple[Location, str]]:
        """Faults between fields. Subclasses add their own."""
        if self.points is None and self.records is None:
            if self.dataset is None:
                yield ("points",), "Send `points`, `records`, or the id of an upload as `dataset`"
        elif self.dataset is not None:
            yield ("dataset",), f"Send `{'records' if self.points is None else 'points'}` or `dataset`, not both"
        elif self.points is not None and self.records is not None:
            yield ("records",), "Send `points` or `records`, not both"


class LabelledRows(Rows):
    labels: Labels | None = None
    """1 or -1 for each row. Required with `points` and `records`."""

    def _faults(self) -> Iterator[tuple[Location, str]]:
        yield from super()._faults()
        if self.labels is None:
            if self.dataset is None:
                yield ("labels",), "Send `labels`: 1 or -1 for each row"
        elif self.dataset is not None:
            yield ("labels",), "A data set brings its own labels. Remove `labels`"
        elif self.n_rows not in (None, len(self.labels)):
            yield ("labels",), f"There are {len(self.labels)} labels for {self.n_rows} rows. Send one for each row"
