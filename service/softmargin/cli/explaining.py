"""The service's errors in the command line's own terms: options instead of fields, commands instead of routes."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

import typer

from softmargin.cli.options import Reading, Ties
from softmargin.cli.problem import Candidates, Fitting, Preprocessing, Validation
from softmargin.cli.terminal import remark
from softmargin.errors import SoftmarginError, Unauthorized

_FAILED = 1
_FLAGS = {
    field.name: "--" + field.name.replace("_", "-")
    for group in (Reading, Ties, Candidates, Fitting, Preprocessing, Validation)
    for field in fields(group)
} | {"format": "--file-format", "tags": "--tag", "kernels": "--kernel"}
_FLAGS |= {name: "--" + name.replace("_", "-") for name in ("required_accuracy", "kind", "version")}
_SWITCHES = ("header", "index_column")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (SoftmarginError, OSError) as error:
        if isinstance(error, BrokenPipeError):  # The reader, such as `head`, has seen enough. Typer ends quietly.
            raise
        for line in (*_lines(error), *getattr(error, "__notes__", ())):
            remark(f"softmargin: {line}")
        raise typer.Exit(_FAILED) from None
    except KeyboardInterrupt as interruption:
        remark(" ".join(["Interrupted.", *getattr(interruption, "__notes__", ())]))
        raise


def in_our_terms(text: str) -> str:
    text = re.sub(r"`(\w+)(?:=([^`]*))?`", _as_option, text)
    text = re.sub(r"(?:(?<=[Ss]et )|(?<=[Rr]aise )|(?<=its ))(scaling|time_limit)()\b", _as_option, text)
    text = text.replace('"probability": true', "--probability").replace('"analyzer": "char"', "`--analyzer char`")
    return re.sub(r"GET /v1/models(?:/([\w.-]+)(?:/versions)?)?(?= lists)", _as_command, text)


def _as_option(field: re.Match[str]) -> str:
    name, value = field.groups()
    if name not in _FLAGS:
        return field[0]
    if name in _SWITCHES and value:
        return _FLAGS[name] if value == "true" else _FLAGS[name].replace("--", "--no-")
    return f"`{_FLAGS[name]} {shlex.quote(value)}`" if value else _FLAGS[name]


def _as_command(route: re.Match[str]) -> str:
    return f"`softmargin models {route[1]}`" if route[1] else "`softmargin models`"


def _lines(error: SoftmarginError | OSError) -> list[str]:
    if isinstance(error, OSError):
        return [f"{error.filename}: {error.strerror}." if error.filename else str(error)]
    if isinstance(error, Unauthorized):
        return ["The service needs a valid key. Put one in SOFTMARGIN_API_KEY, without its scope."]
    file = f"{error.extensions['file']}: " if "file" in error.extensions else ""
    details = [_option_at(pointer) + detail for pointer, detail in error.errors] or [error.detail]
    return [file + in_our_terms(detail) for detail in details]


def _option_at(pointer: str) -> str:
    if pointer.startswith("/records"):  # Its further steps are the user's own column names.
        return "--record: "
    return next((f"{_FLAGS[step]}: " for step in reversed(pointer.split("/")) if step in _FLAGS), "")
