"""Setting questions, and grading a class."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from softmargin.contract.classes import ClassFormat, ClassOptions, Printout, Questions, QuestionsRequest
from softmargin.contract.grading import GradeRequest, Grades
from softmargin.grading import assignments
from softmargin.grading import class_export as classes
from softmargin.grading.bodies import ClassBody
from softmargin.server.access import needs
from softmargin.server.call import CurrentCall, json_response
from softmargin.server.forms import form_options, received_form
from softmargin.server.openapi import takes, takes_form

router = APIRouter(tags=["Grading"])

_WARNING = "Softmargin-Warning"
_GRADEBOOK: dict[str, Any] = {
    "description": "The grades, or with `format` a gradebook or the review sheet.",
    "content": {"text/csv": {}},
    "headers": {
        _WARNING: {
            "description": "With a gradebook: the codes of any warnings, and `held` if a mark is held.",
            "schema": {"type": "string"},
        }
    },
}
_PAGES: dict[str, Any] = {"description": "The problems, or with `format` pages to print.", "content": {"text/html": {}}}
_OPTIONAL_FILES = ("roster", "review", "against")
_CLASS_FORM = takes_form(
    ClassOptions,
    optional=_OPTIONAL_FILES,
    assignment="JSON: the body of `/v1/grade`, without submissions.",
    responses="CSV or xlsx with a row for each attempt, as Google Forms, Microsoft Forms, Canvas and Moodle export it.",
    roster="The class: a list of ids, or a table in which a row has a student's addresses and numbers.",
    review="A review sheet, as `format=review` gives it, with the teacher's rulings filled in.",
    against="JSON: an earlier answer of this route. The marks that differ from it are listed as `changed`.",
)


def _attachment(filename: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{filename}"'}


@router.post("/v1/grade", response_model=Grades, openapi_extra=takes(GradeRequest))
@needs("compute")
async def grade(call: CurrentCall) -> Response:
    """Grade a class's answers to one question or several. Every optimum is accepted, and nothing is stored."""
    body = await call.body(GradeRequest, ClassBody)
    return json_response(await call.in_fit_worker(classes.grade_class, body))


@router.post("/v1/grade/class", response_model=Grades, responses={200: _GRADEBOOK}, openapi_extra=_CLASS_FORM)
@needs("compute")
async def grade_class(call: CurrentCall, format: ClassFormat = "json") -> Response:
    """Grade a course platform's export. If a column is not found, the error has `headers` and `missing_answers`."""
    rules = call.service.rules[call.caller.may_use_datasets]
    form = await received_form(call, "assignment", "responses", optional=_OPTIONAL_FILES)
    options = form_options(form, ClassOptions, rules)
    paths = {name: file.path for name, file in form.files.items()}
    assignment, files = paths.pop("assignment"), classes.ClassFiles(**paths)
    content, warnings = await call.in_fit_worker(classes.class_file, rules, assignment, files, options, format)
    if format == "json":
        return json_response(content)
    headers = _attachment(f"grades-{format}.csv") | ({_WARNING: ", ".join(warnings)} if warnings else {})
    return Response(content, headers=headers, media_type="text/csv")


@router.post("/v1/questions", response_model=Questions, responses={200: _PAGES}, openapi_extra=takes(QuestionsRequest))
@needs("compute")
async def questions(call: CurrentCall, format: Literal["json", Printout] = "json") -> Response:
    """Each student's own problems, or pages to print: sheets, the key or worked solutions. Nothing is stored."""
    body = await call.body(QuestionsRequest, ClassBody)
    if format == "json":
        return json_response(await call.in_fit_worker(assignments.questions, body))
    pages = await call.in_fit_worker(assignments.printout, body, format)
    return Response(pages, headers=_attachment(f"{format}.html"), media_type="text/html")
