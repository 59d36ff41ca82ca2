"""Rows in a request: posted points and labels, or the id of a data set."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from softmargin.errors import Forbidden
from softmargin.schemas.base import Location, NonNegative, RequestSchema, refuse
from softmargin.schemas.points import PointRows as PointRows
from softmargin.schemas.points import PostedPoints
from softmargin.schemas.points import Vector as Vector

ID_PATTERN = r"^[0-9a-f]{32}$"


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
Labels = Annotated[
    list[int],
    PlainValidator(_exactly_plus_or_minus_one),
    WithJsonSchema({"type": "array", "items": {"type": "integer", "enum": [1, -1]}, "minItems": 1}),
]
SampleWeights = Annotated[list[NonNegative], Field(fail_fast=True)]
DatasetId = Annotated[str, Field(pattern=ID_PATTERN), AfterValidator(_permitted)]


class Rows(RequestSchema):
    points: PostedPoints | None = None
    """Rows of finite numbers, all of one length, or sparse rows. Required unless `dataset` is given."""
    dataset: DatasetId | None = None
    """The id of an uploaded data set, in place of posted rows."""
    feature_names: FeatureNames | None = None
    """The names of the columns of `points`. Where the model has names too, columns are matched by name."""

    @property
    def n_rows(self) -> int | None:
        """How many rows are posted. None for a data set."""
        return None if self.points is None else int(self.points.shape[0])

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
        elif self.n_rows not in (None, len(self.labels)):
            yield ("labels",), f"There are {len(self.labels)} labels for {self.n_rows} rows. Send one for each row"
