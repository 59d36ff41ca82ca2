"""Which columns of a table are features, which is the label, and which are left out."""

import re
from dataclasses import dataclass

from softmargin.readers.layout import LABEL_NAMES, Layout
from softmargin.readers.names import match_names, plain
from softmargin.readers.numbers import is_number, parse_number
from softmargin.readers.upload import Upload, listed, quoted, refusal
from softmargin.schemas.datasets import NO_LABELS

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?")  # The second is an index that pandas has read and saved again.
_POSITION = re.compile(r"-?[0-9]{1,9}")
_LONGEST_NAME = 256


@dataclass(frozen=True)
class Roles:
    features: list[int]
    label: int | None
    ignored: list[int]
    empty: list[int]  # Without a name or a value so far. They must stay so.


def _find(layout: Layout, reference: str) -> int | None:
    """A name goes before a position."""
    if layout.names and (column := match_names([reference.strip()], dict(enumerate(layout.names)))[0]) is not None:
        return column
    if _POSITION.fullmatch(reference.strip()) and -layout.width <= int(reference) < layout.width:
        return int(reference) % layout.width
    return None


def _column(layout: Layout, reference: str, option: str) -> int:
    if (column := _find(layout, reference)) is None:
        names = f"one of {listed(list(filter(None, layout.names)))}, or " if layout.names else ""
        raise refusal(
            f"There is no column {quoted(reference)}. "
            f"Set `{option}` to {names}a position from 0 to {layout.width - 1}.",
            option,
        )
    if layout.names and plain(name := layout.names[column]) == plain(reference) and layout.names.count(name) > 1:
        raise refusal(f"Several columns are named {quoted(name)}. Set `{option}` to a position from 0.", option)
    return column


def _ignored(layout: Layout, references: list[str]) -> set[int]:
    columns = set()
    for reference in references:
        parts = reference.split(",") if _find(layout, reference) is None else [reference]
        columns |= {_column(layout, part, "ignore_columns") for part in parts if part.strip()}
    return columns


def _index_columns(upload: Upload, layout: Layout, columns: list[int]) -> list[int]:
    """The unnamed ones in front, as data frames write them."""
    if upload.options.index_column is not None:
        return columns[: upload.options.index_column]
    found = []
    for column in columns[:-1]:
        if layout.names is None or not _UNNAMED.fullmatch(layout.names[column]):
            break
        values = layout.sample(column)
        if any(is_number(value) and not value.isdecimal() for value in values):
            raise refusal(
                f"{layout.place(layout.n_above + 1, column)} has no name, like an index, but holds "
                f"{listed(values, 3)}. Send `index_column=true` to leave it out, or `index_column=false` to keep it.",
                "index_column",
            )
        upload.warn("index_ignored", f"Column {column + 1} has no name, and was left out as an index.")
        found.append(column)
    return found


def _check_names(layout: Layout, columns: list[int]) -> None:
    first: dict[str, int] = {}
    for column in columns if layout.names else ():
        assert layout.names is not None
        name = layout.reference(column)
        if not layout.names[column] and column != columns[0]:
            fault = "has no name"
        elif len(name) > _LONGEST_NAME:
            fault = f"has a name of more than {_LONGEST_NAME} characters"
        elif first.setdefault(name, column) != column:
            fault = f"has the same name as column {first[name] + 1}"
        else:
            continue
        raise refusal(
            f"{layout.place(layout.n_above + 1, column)} {fault}. "
            f"Give it a name of its own, or leave it out with `ignore_columns={column}` (positions count from 0)."
        )


def _named_label(layout: Layout, columns: list[int], names: tuple[str, ...]) -> int | None:
    found = [column for column in columns if plain(layout.reference(column)) in names]
    if len(found) > 1:
        rivals = listed([layout.reference(column) for column in found])
        raise refusal(f"Each of the columns {rivals} may be the label. Choose one with `label_column`.", "label_column")
    return found[0] if found else None


def _usual_label(layout: Layout, columns: list[int]) -> int:
    named = (_named_label(layout, columns, names) for names in (LABEL_NAMES, ("y",)))
    return next((column for column in named if column is not None), columns[-1])


def _holds_signs(layout: Layout, column: int) -> bool:
    return all(parse_number(text, ".") in (1, -1) for text in layout.sample(column))


def _warn_of_coordinate(upload: Upload, layout: Layout, columns: list[int], label: int) -> None:
    names = {column: plain(layout.reference(column)) for column in columns}
    if names[label] == "y" and "x" in names.values() and label != columns[-1]:
        last = layout.reference(columns[-1])
        message = f"The column y was read as the label. If it is a coordinate like x, send `label_column={last}`."
        upload.warn("label_assumed", message)


def _beside_model_names(upload: Upload, layout: Layout, columns: list[int], label: int | None) -> int | None:
    """The label is the one column that the model does not know, if there is one."""
    assert upload.model_names is not None
    matches = match_names(
        upload.model_names, {column: layout.reference(column) for column in columns if column != label}
    )
    if missing := [name for name, column in zip(upload.model_names, matches, strict=True) if column is None]:
        raise refusal(
            f"The model needs the columns {listed(missing)}, and the file has "
            f"{listed([layout.reference(column) for column in columns])}. Add or rename them."
        )
    others = sorted(set(columns) - set(matches))
    if label is None and others:
        label = _usual_label(layout, others)
    if extra := [layout.reference(column) for column in others if column != label]:
        message = f"The model has no features {listed(extra)}. Leave those columns out with `ignore_columns`."
        raise refusal(message, "ignore_columns")
    return label


def _beside_model_width(upload: Upload, layout: Layout, columns: list[int], label: int | None) -> int | None:
    """The file has a label if it is wider than the model."""
    if label is None:
        label = _named_label(layout, columns, LABEL_NAMES)
    if label is None and len(columns) > (upload.model_width or 0):
        label = _usual_label(layout, columns)
    if label is None and len(columns) == upload.model_width and _holds_signs(layout, columns[-1]):
        upload.warn(
            "label_as_feature",
            f"Column {columns[-1] + 1} looks like labels, but was read as the model's last feature. "
            "If it holds labels, the file lacks a feature.",
        )
    return label


def assign_roles(upload: Upload, layout: Layout) -> Roles:
    options = upload.options
    ignored = _ignored(layout, options.ignore_columns)
    label = None
    if options.label_column not in (None, NO_LABELS):
        ignored.discard(label := _column(layout, str(options.label_column), "label_column"))
    unnamed = (column for column in range(layout.width) if not (layout.names and layout.names[column]))
    empty = {column for column in unnamed if not any(layout.sample(column))} - ignored - {label}
    columns = [column for column in range(layout.width) if column not in empty]
    if columns and columns[0] not in ignored and columns[0] != label:
        ignored |= set(_index_columns(upload, layout, columns)) - {label}
    columns = [column for column in columns if column not in ignored]
    _check_names(layout, [column for column in columns if column != label])

    if upload.matches_by_name(layout.names):
        label = _beside_model_names(upload, layout, columns, label)
    elif upload.model_width is not None:
        label = _beside_model_width(upload, layout, columns, label)
    elif options.label_column is None and columns:
        label = _usual_label(layout, columns)
        _warn_of_coordinate(upload, layout, columns, label)
    features = [column for column in columns if column != label]
    _check_width(upload, len(features), labelled=label is not None)
    return Roles(features, label, sorted(ignored), sorted(empty))


def _check_width(upload: Upload, n_features: int, *, labelled: bool) -> None:
    upload.check_size(features=n_features)
    beside = " beside the label" if labelled else ""
    if not n_features:
        raise refusal(
            f"The file has no column of features{beside}. If its cells were not told apart, send `delimiter`. "
            "If it holds points alone, send `label_column=none`."
        )
    for width, source in ((upload.model_width, "the model takes"), (upload.options.n_features, "`n_features` is")):
        if width not in (None, n_features):
            raise refusal(
                f"The file has {n_features:,} columns of features{beside}, and {source} {width:,}. "
                "Add the columns that it lacks, or leave others out with `ignore_columns`."
            )
