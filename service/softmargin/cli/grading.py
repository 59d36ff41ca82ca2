"""Grading with no server."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from softmargin.errors import InvalidRequest, NotFound, SoftmarginError

if TYPE_CHECKING:
    from softmargin.schemas.grading import GradeRequest, Grades
    from softmargin.settings import Settings

EXIT_UNGRADED = 3


class Output(StrEnum):
    JSON = "json"
    CSV = "csv"
    GRADESCOPE = "gradescope"
    PRAIRIELEARN = "prairielearn"


def grade(
    request: Annotated[typer.FileBinaryRead, typer.Argument(help="The body of POST /v1/grade, or - to read it.")],
    answers: Annotated[
        list[Path] | None,
        typer.Argument(help="Files of one student's answers each, graded in place of the request's submissions."),
    ] = None,
    form: Annotated[
        Output, typer.Option("--format", help="The API's answer, a gradebook, or one submission's results.json.")
    ] = Output.JSON,
    output: Annotated[Path | None, typer.Option("--output", "-o", dir_okay=False, help="A file to write.")] = None,
) -> None:
    """Grade answers here, with no server and no network.

    The exit code is 0 for right and wrong answers alike, 3 if an item is ungraded, and 1 or 2 if nothing was graded.
    """
    from softmargin.grading.bodies import ClassBody
    from softmargin.operations import grading
    from softmargin.operations.context import Context
    from softmargin.schemas.base import Rules, check_count
    from softmargin.schemas.grading import GradeRequest, Submission
    from softmargin.settings import load_settings

    settings = load_settings()
    parsed = ClassBody(GradeRequest, request.read(), Rules(settings)).parse()
    if answers:
        check_count(len(answers), "submissions", settings, "max_submissions")
        pairs = zip(_ids(answers), answers, strict=True)
        parsed.submissions = [
            Submission.model_construct(id=name, answers=_read(path, settings)) for name, path in pairs
        ]
    if form in (Output.GRADESCOPE, Output.PRAIRIELEARN):
        if (count := len(parsed.submissions)) != 1:
            raise InvalidRequest(f"A results.json holds one submission, not {count}. Name one file of answers.")
        parsed.format = "gradescope" if form is Output.GRADESCOPE else "prairielearn"
    _check_store(parsed, settings)

    grades = grading.grade(Context(settings), parsed)
    _write(_render(parsed, grades, form), output)
    for warning in [] if form is Output.JSON else grades.warnings:
        print(f"softmargin: warning {warning.code}: {warning.message}", file=sys.stderr)
    if any(warning.code == "ungraded" for warning in grades.warnings):
        raise typer.Exit(EXIT_UNGRADED)


def _ids(paths: list[Path]) -> list[str]:
    """The files' names, or their whole paths where each student has a folder with the same name in it."""
    stems = [path.stem for path in paths]
    ids = stems if len(set(stems)) == len(stems) else [path.as_posix() for path in paths]
    return [name.encode(errors="replace").decode() for name in ids]


def _read(path: Path, settings: "Settings") -> object:
    """A file that is absent or broken is that student's malformed answer, and no failure of the grader."""
    from softmargin.grading.bodies import UNREADABLE, read_leniently

    try:
        with path.open("rb") as file:
            return read_leniently(file.read(settings.max_body))
    except (OSError, ValueError, RecursionError) as error:
        print(f"softmargin: {str(path)!r} is graded as malformed: {error}", file=sys.stderr)
        return UNREADABLE


def _check_store(request: "GradeRequest", settings: "Settings") -> None:
    """Opening a store that is not there would create one."""
    from softmargin.store.sqlite import FILE_NAME

    uses_store = request.problem.dataset or (request.test and request.test.dataset)
    if uses_store and settings.database_url is None and not (settings.data_dir / FILE_NAME).exists():
        raise NotFound("There is no store to read the data set from. Post the rows, or set SOFTMARGIN_DATA_DIR.")


def _render(request: "GradeRequest", grades: "Grades", form: Output) -> bytes:
    from pydantic_core import to_json

    from softmargin.grading.gradebook import gradebook

    if form is Output.CSV:
        return gradebook(grades.results, request.rubric).encode("utf-8-sig")  # Excel needs the mark to read UTF-8.
    return to_json(grades if form is Output.JSON else grades.results[0].report, indent=2) + b"\n"


def _write(content: bytes, output: Path | None) -> None:
    if output is None:
        typer.echo(content, nl=False)
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(content)
    except OSError as error:
        raise SoftmarginError(f"{output} cannot be written: {error.strerror}.") from None


COMMANDS = (grade,)
