"""Uploaded data sets: how to read a file, how it was read, and its rows."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from softmargin.schemas.base import RequestSchema, ResponseSchema
from softmargin.schemas.fit import Notice
from softmargin.schemas.registry import NAME, REF

Format = Literal["csv", "tsv", "xlsx", "libsvm"]
DecimalMark = Literal[".", ","]
Delimiter = Literal[",", ";", "|", "tab", "space"]

NO_LABELS = "none"


class UploadOptions(RequestSchema):
    """The form fields beside `file`. What is left out is worked out from the file, and reported."""

    model_config = ConfigDict(strict=False, coerce_numbers_to_str=True)  # A form holds only text.

    label_column: str | None = None
    """A name or a position from 0; `none` for points alone. Default: `label`, `y`, `class` or `target`, or the last."""
    positive_label: str | None = None
    """Which of two labels is +1. Needed unless the labels are 1 and -1."""
    ignore_columns: list[str] = Field(default_factory=list)
    """Names, or positions from 0. Separate them with commas, or repeat the field."""
    format: Format | None = None
    encoding: str | None = None
    """Any name that Python knows, such as `utf-8`, `cp1252` or `gb18030`."""
    n_features: Annotated[int, Field(ge=1)] | None = None
    """The width of a LIBSVM file, which may lack its last columns. A table must have this many features."""
    header: bool | None = None
    """Whether the first row of a table names its columns."""
    index_column: bool | None = None
    """Whether the first column of a table only numbers the rows, and is left out."""
    delimiter: Delimiter | None = None
    decimal: DecimalMark | None = None
    """The decimal mark. The other of the two may then group thousands."""
    skip_lines: Annotated[int, Field(ge=0, le=10_000)] | None = None
    """How many lines stand above the table and its header."""
    sheet: str | None = None
    """The name of a workbook's sheet. Needed if several hold data."""
    first_index: Annotated[int, Field(ge=0, le=1)] | None = None
    """The index of a LIBSVM file's first feature. Default: 0 if the file uses that index, else 1."""
    model: Annotated[str, Field(pattern=f"^{NAME}$")] | None = None
    """Read a test file for this model: its features are known, so the file may have a label column or lack it."""
    version: Annotated[str, Field(pattern=f"^{REF}$")] = "latest"
    """The version of `model`: a number, `latest` or an alias."""


class ClassCounts(ResponseSchema):
    positive: int
    negative: int


class Reading(ResponseSchema):
    """How the file was read. A field that does not apply to it is null."""

    format: str
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header: bool | None = None
    skip_lines: int | None = None
    first_index: int | None = None
    label_column: str | None = None
    """Its name, or its position from 0 if it has none."""
    positive_label: str | None = None
    negative_label: str | None = None
    ignored_columns: list[str] = Field(default_factory=list)


class Dataset(ResponseSchema):
    id: str
    created_at: datetime
    filename: str | None
    n_samples: int
    n_features: int
    feature_names: list[str] | None
    class_counts: ClassCounts | None
    """Null for points alone."""
    sparse: bool
    reading: Reading
    warnings: list[Notice]
    """Whatever was left out or assumed without being asked for."""


class DatasetRows(ResponseSchema):
    points: list[list[float]]
    labels: list[int] | None
    total: int
    offset: int
    next_offset: int | None
