"""Models out of the service as files, and into it."""

from typing import Any

from fastapi import APIRouter, Response

from softmargin.contract.export import ExportedModel, ExportFormat, ImportOptions
from softmargin.contract.registry import Version
from softmargin.models.export.formats import export_file
from softmargin.models.export.importing import import_version
from softmargin.parsing.body import Rules
from softmargin.server.access import needs
from softmargin.server.call import CurrentCall, json_response
from softmargin.server.forms import form_options, received_form
from softmargin.server.openapi import failures, takes_form
from softmargin.server.parameters import VERSION_PATH, Name, Ref

router = APIRouter(tags=["Export and import"])

_BYTES = "application/octet-stream"
_WARNING = "Softmargin-Warning"
_FILE: dict[str, Any] = {
    "description": "The file.",
    "content": {_BYTES: {}},
    "headers": {
        _WARNING: {
            "description": "Present if the file's scores or ties are not quite the service's.",
            "schema": {"type": "string"},
        }
    },
}


@router.get(VERSION_PATH + "/export", response_model=ExportedModel, responses={200: _FILE} | failures(409, 413))
@needs("read")
async def export_version(call: CurrentCall, name: Name, ref: Ref, format: ExportFormat = "joblib") -> Response:
    """A scikit-learn estimator, the version as JSON, an ONNX graph, or a model of LIBSVM or LIBLINEAR."""
    resolved, (content, warning) = await call.service.resolver.using(
        name, ref, lambda version: call.in_data_worker(export_file, version, format)
    )
    headers = {"Content-Disposition": f'attachment; filename="{name}-v{resolved.version}.{format}"'}
    media_type = "application/json" if format == "json" else _BYTES
    return Response(content, headers=headers | ({_WARNING: warning} if warning else {}), media_type=media_type)


@router.post(
    "/v1/models/{name}/import",
    status_code=201,
    response_model=Version,
    openapi_extra=takes_form(ImportOptions, file="A JSON export, or a two-class model of LIBSVM or LIBLINEAR."),
)
@needs("write")
async def import_model(call: CurrentCall, name: Name) -> Response:
    """Store a model that was trained elsewhere as the next version. It has no training rows and no certificate."""
    call.service.data_workers.refuse_if_full(call.caller.actor)
    form = await received_form(call, "file")
    file, options = form.files["file"], form_options(form, ImportOptions, Rules(call.service.settings))
    stored = await call.in_data_worker(import_version, file.path, file.filename, options, name, call.caller.actor)
    return json_response(stored.answer, 201, {"Location": f"/v1/models/{name}/versions/{stored.version}"})
