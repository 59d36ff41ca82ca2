"""The Open Inference Protocol over HTTP, with its binary tensor extension."""

import re
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Response

from softmargin.api.access import needs, public
from softmargin.api.call import INLINE_WORK, Call, CurrentCall, json_response
from softmargin.api.openapi import failures, takes
from softmargin.api.parameters import Name, Ref
from softmargin.errors import InvalidRequest
from softmargin.operations import inference
from softmargin.operations.inference import Inferred
from softmargin.operations.scoring import with_version
from softmargin.schemas.base import Rules
from softmargin.schemas.inference import (
    InferenceRequest,
    InferenceResponse,
    ModelMetadata,
    ModelReady,
    ServerLive,
    ServerMetadata,
    ServerReady,
)
from softmargin.schemas.parsing import Body

router = APIRouter(tags=["Open Inference"])

_MODEL = "/v2/models/{name}"
_VERSION = _MODEL + "/versions/{ref}"
_JSON_LENGTH = "Inference-Header-Content-Length"
_BYTES = "application/octet-stream"
_INFER: dict[str, Any] = {
    "response_model": InferenceResponse,
    "responses": {200: {"content": {_BYTES: {}}}},
    "openapi_extra": takes(InferenceRequest),
}

# A short binary body can hold many rows. Reading and answering this many takes a few milliseconds.
_INLINE_ROWS, _INLINE_VALUES = 20_000, 500_000


async def _read(call: Call) -> tuple[Body[InferenceRequest], bytes]:
    """The JSON and the bytes that follow it. Content-Type is not looked at, since clients disagree about it."""
    content = b"".join([chunk async for chunk in call.chunks()])
    stated = call.headers.get(_JSON_LENGTH.lower().encode(), b"%d" % len(content))
    if not re.fullmatch(rb"\d{1,18}", stated) or (length := int(stated)) > len(content):
        raise InvalidRequest(
            f"{_JSON_LENGTH} must be the length of the JSON, within the body's {len(content):,} bytes."
        )
    return Body(InferenceRequest, content[:length], Rules(call.service.settings)), content[length:]


async def _inferred(call: Call, name: str, ref: str) -> Inferred:
    body, binary = await _read(call)
    resolved = await call.service.resolver.resolve(name, ref)
    if body.is_small and (served := await call.cached_version(resolved)) is not None:
        request = body.parse()
        n_rows, width = request.inputs[0].shape
        is_short = n_rows <= _INLINE_ROWS and n_rows * width <= _INLINE_VALUES
        if is_short and n_rows * served.model.work_per_row <= INLINE_WORK:
            return inference.infer(call.service.context, request, served, binary)
    answer: Inferred = await call.in_data_worker(with_version, body, partial(inference.infer, binary=binary), resolved)
    return answer


async def _infer(call: Call, name: str, ref: str) -> Response:
    content, json_length = await _inferred(call, name, ref)
    if json_length is None:
        return json_response(content)
    return Response(content, headers={_JSON_LENGTH: str(json_length)}, media_type=_BYTES)


async def _describe(call: Call, name: str, ref: str | None) -> bytes:
    resolved = await call.service.resolver.resolve(name, ref or "latest")
    run = call.in_thread if call.service.context.models.can_hold(resolved) else call.in_data_worker
    content: bytes = await run(inference.describe, resolved, ref is None)
    return content


async def _ready(call: Call, name: str, ref: str) -> ModelReady:
    await call.cached_version(await call.service.resolver.resolve(name, ref))
    return ModelReady(name=name, ready=True)


@router.get("/v2")
@needs("predict")
def server_metadata() -> ServerMetadata:
    return ServerMetadata(name="softmargin", version=version("softmargin"), extensions=["binary_tensor_data"])


@router.get("/v2/health/live", responses=failures(500, 503))
@router.head("/v2/health/live", include_in_schema=False)
@public
async def server_live() -> ServerLive:
    return ServerLive(live=True)


@router.get("/v2/health/ready", responses=failures(500, 503))
@router.head("/v2/health/ready", include_in_schema=False)
@public
def server_ready(call: CurrentCall) -> ServerReady:
    """The store can be read."""
    call.service.store.check()
    return ServerReady(live=True, ready=True)


@router.get(_MODEL, response_model=ModelMetadata)
@needs("predict")
async def model_metadata(call: CurrentCall, name: Name) -> Response:
    """Every version's number, and the tensors of the latest."""
    return json_response(await _describe(call, name, None))


@router.get(_VERSION, response_model=ModelMetadata)
@needs("predict")
async def version_metadata(call: CurrentCall, name: Name, ref: Ref) -> Response:
    return json_response(await _describe(call, name, ref))


@router.get(_MODEL + "/ready")
@needs("predict")
async def model_ready(call: CurrentCall, name: Name) -> ModelReady:
    """A model that does not exist is a 404, which clients take as not ready."""
    return await _ready(call, name, "latest")


@router.get(_VERSION + "/ready")
@needs("predict")
async def version_ready(call: CurrentCall, name: Name, ref: Ref) -> ModelReady:
    return await _ready(call, name, ref)


@router.post(_MODEL + "/infer", **_INFER)
@needs("predict")
async def model_infer(call: CurrentCall, name: Name) -> Response:
    """`score`, `prediction` (0 for an abstention) and `tie` of each row, from the latest version."""
    return await _infer(call, name, "latest")


@router.post(_VERSION + "/infer", **_INFER)
@needs("predict")
async def version_infer(call: CurrentCall, name: Name, ref: Ref) -> Response:
    """As without a version. Binary tensors follow the JSON, whose length is in `Inference-Header-Content-Length`."""
    return await _infer(call, name, ref)
