"""Rows in a request: posted points and labels, or the id of a data set."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from softmargin.errors import Forbidden
from softmargin.schemas.base import Location, NonNegative, RequestSchema, check_count, refuse

ID_PATTERN = r"^[0-9a-f]{32}$"


def _within_limits(rows: Any, info: ValidationInfo) -> Any:
    if info.context is not None and isinstance(rows, list) and rows:
        check_count(len(rows), "rows", info.context.settings, "max_rows")
        if isinstance(rows[0], list):
            check_count(len(rows[0]), "features", info.context.settings, "max_features")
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


def _exactly_plus_or_minus_one(labels: Any) -> list[int]:
    if not isinstance(labels, list):
        raise ValueError("Send a JSON array with 1 or -1 for each row")
    # The type is checked apart from the value, since True == 1.
    refuse(
        ((index,), f"A label is the number 1 or -1, not {json.dumps(label)[:40]}. Map your two classes to those")
        for index, label in enumerate(labels)
        if type(label) not in (int, float) or label not in (1, -1)
    )
    return list(map(int, labels))


def _permitted(dataset: str, info: ValidationInfo) -> str:
    if info.context is not None and not info.context.may_use_datasets:
        raise Forbidden("A `dataset` reference needs a key with the read or write scope. Post the rows instead.")
    return dataset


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
Vector = Annotated[list[float], Field(fail_fast=True, min_length=1)]
PointRows = Annotated[
    list[Vector], Field(fail_fast=True, min_length=1), BeforeValidator(_within_limits), AfterValidator(_rectangular)
]
Labels = Annotated[
    list[int],
    PlainValidator(_exactly_plus_or_minus_one),
    WithJsonSchema({"type": "array", "items": {"type": "integer", "enum": [1, -1]}, "minItems": 1}),
]
SampleWeights = Annotated[list[NonNegative], Field(fail_fast=True)]
DatasetId = Annotated[str, Field(pattern=ID_PATTERN), AfterValidator(_permitted)]


class Rows(RequestSchema):
    points: PointRows | None = None
    """Rows of finite numbers, all of one length. Required unless `dataset` is given."""
    dataset: DatasetId | None = None
    """The id of an uploaded data set, in place of posted rows."""
    feature_names: FeatureNames | None = None
    """The names of the columns of `points`. Where the model has names too, columns are matched by name."""

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        refuse(self._faults())
        return self

    def _faults(self) -> Iterator[tuple[Location, str]]:
        """Faults between fields. Subclasses add their own."""
        if self.points is None and self.dataset is None:
            yield ("points",), "Send `points`, or the id of an upload as `dataset`"
        if self.points is not None and self.dataset is not None:
            yield ("dataset",), "Send `points` or `dataset`, not both"


class LabelledRows(Rows):
    labels: Labels | None = None
    """1 or -1 for each row. Required with `points`."""

    def _faults(self) -> Iterator[tuple[Location, str]]:
        yield from super()._faults()
        if self.labels is None:
            if self.dataset is None:
                yield ("labels",), "Send `labels`: 1 or -1 for each row"
        elif self.dataset is not None:
            yield ("labels",), "A data set brings its own labels. Remove `labels`"
        elif self.points is not None and len(self.labels) != len(self.points):
            yield ("labels",), f"There are {len(self.labels)} labels for {len(self.points)} rows. Send one for each row"
