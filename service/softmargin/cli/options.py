"""Options that several commands share. A group of them reaches its command as one object.

Choices are spelt out, and not taken from the schemas, so that --help imports neither pydantic nor NumPy. They keep
the schemas' order, since `typing` shares equal choices between modules in the order that it met first.
"""

import inspect
import os
import re
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

CHECK_FAILED = 3  # As an exit code. An error is 1, and a misspelt command 2.

Model = Annotated[str, typer.Argument(help="The model's name.", show_default=False)]
Ref = Annotated[str, typer.Option(metavar="REF", help="A version's number, an alias or latest.")]
Url = Annotated[
    str | None, typer.Option(envvar="SOFTMARGIN_URL", help="A running service. Without one, the local store is used.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the whole answer as JSON.")]
RequiredAccuracy = Annotated[
    float | None, typer.Option(min=0, max=1, help="Such as 0.85. Below it, the exit code is 3.")
]


def _reading(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Reading the file", show_default=False, **options)


@dataclass(frozen=True)
class Reading:
    label_column: Annotated[str | None, _reading("A name, a position from 0, or none.")] = None
    positive_label: Annotated[str | None, _reading("The label that is +1, unless they are 1 and -1.")] = None
    ignore_columns: Annotated[
        list[str] | None, _reading("Names or positions, with commas or repeated.", metavar="COLUMNS")
    ] = None
    column_types: Annotated[
        list[str] | None, _reading("Such as zip:category,note:text. Also number, label, ignored.", metavar="TYPES")
    ] = None
    index_column: Annotated[bool | None, _reading("Whether the first column only numbers the rows.")] = None
    format: Annotated[
        Literal["csv", "tsv", "xlsx", "libsvm", "arff", "parquet"] | None,
        _reading("csv, tsv, xlsx, parquet, arff or libsvm.", "--file-format", metavar="FORMAT"),
    ] = None
    encoding: Annotated[str | None, _reading("Such as utf-8, cp1252 or gb18030.")] = None
    header: Annotated[bool | None, _reading("Whether the first row names the columns.")] = None
    delimiter: Annotated[
        Literal[",", ";", "|", "tab", "space"] | None, _reading("One of , ; | tab space", metavar="MARK")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, _reading("The decimal mark: . or ,", metavar="MARK")] = None
    skip_lines: Annotated[int | None, _reading("Lines above the table and its header.")] = None
    sheet: Annotated[str | None, _reading("The sheet of a workbook.")] = None
    n_features: Annotated[int | None, _reading("The width of a LIBSVM file.")] = None
    first_index: Annotated[int | None, _reading("0 or 1: how a LIBSVM file counts features.")] = None


@dataclass(frozen=True)
class Ties:
    threshold: Annotated[
        float | None, typer.Option(help="Scores above this predict +1. Default: 0, or the model's.")
    ] = None
    tie_policy: Annotated[
        Literal["positive", "negative", "abstain"] | None,
        typer.Option(metavar="POLICY", help="What a score at the threshold predicts: positive, negative or abstain."),
    ] = None
    tie_tolerance: Annotated[float | None, typer.Option(help="A score this near the threshold is a tie too.")] = None


def name_after(file: Path) -> str:
    """Where no character of it may stand in a name, as in Chinese, a checksum keeps two files' models apart."""
    stem = Path(file.stem).stem if file.suffix.lower() in (".gz", ".bz2") else file.stem
    return re.sub(r"[^A-Za-z0-9._-]+", "-", stem).strip("._-")[:64] or f"model-{zlib.crc32(os.fsencode(stem)):08x}"


def given(group: Any) -> dict[str, Any]:
    """The options that were set. The service has the defaults of the others."""
    return {name: value for name, value in asdict(group).items() if value is not None}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each dataclass parameter as its fields."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {each.name: each.annotation for each in own if is_dataclass(each.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def flattened(**values: Any) -> None:
        built = {name: group(**{field: values.pop(field) for field in members[name]}) for name, group in groups.items()}
        command(**built, **values)

    parameters = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for each in own
        for member in members.get(each.name, {each.name: each}).values()
    ]
    flattened.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flattened.__annotations__ = {each.name: each.annotation for each in parameters}
    return flattened
