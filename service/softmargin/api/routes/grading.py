"""Grading."""

from fastapi import APIRouter, Response

from softmargin.api.access import needs
from softmargin.api.call import CurrentCall, json_response
from softmargin.api.openapi import takes
from softmargin.grading.bodies import ClassBody
from softmargin.operations import grading
from softmargin.schemas.grading import GradeRequest, Grades

router = APIRouter(tags=["Grading"])


@router.post("/v1/grade", response_model=Grades, openapi_extra=takes(GradeRequest))
@needs("compute")
async def grade(call: CurrentCall) -> Response:
    """Grade a class's answers to one question. Every optimum is accepted, and nothing is stored."""
    body = await call.body(GradeRequest)
    return json_response(await call.in_fit_worker(grading.grade, ClassBody(body.schema, body.content, body.rules)))
