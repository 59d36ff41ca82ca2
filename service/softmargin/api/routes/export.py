"""A version as a file that scores without the service."""

from typing import Any

from fastapi import APIRouter, Response

from softmargin.api.access import needs
from softmargin.api.call import CurrentCall, json_response
from softmargin.api.openapi import failures
from softmargin.api.parameters import VERSION_PATH, Name, Ref
from softmargin.operations.export import export_joblib, export_json
from softmargin.schemas.export import ExportedModel, ExportFormat

router = APIRouter(tags=["Export"])

_BYTES = "application/octet-stream"
_WARNING = "Softmargin-Warning"
_FILE: dict[str, Any] = {
    "description": "The file.",
    "content": {_BYTES: {}},
    "headers": {
        _WARNING: {
            "description": "Present if rounding keeps a joblib file's scores further than 1e-9 from the service's.",
            "schema": {"type": "string"},
        }
    },
}


@router.get(VERSION_PATH + "/export", response_model=ExportedModel, responses={200: _FILE} | failures(409, 413))
@needs("read")
async def export_version(call: CurrentCall, name: Name, ref: Ref, format: ExportFormat = "joblib") -> Response:
    """A scikit-learn estimator, or the model's numbers as JSON."""
    resolved = await call.service.resolver.resolve(name, ref)
    headers = {"Content-Disposition": f'attachment; filename="{name}-v{resolved.version}.{format}"'}
    if format == "json":
        return json_response(await call.in_data_worker(export_json, resolved), headers=headers)
    content, warning = await call.in_data_worker(export_joblib, resolved)
    return Response(content, headers=headers | ({_WARNING: warning} if warning else {}), media_type=_BYTES)
