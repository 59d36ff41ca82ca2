"""The Open Inference Protocol over HTTP, with its binary tensor extension."""

import re
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from fastapi import APIRouter, Response

from softmargin.contract.inference import (
    InferenceRequest,
    InferenceResponse,
    ModelMetadata,
    ModelReady,
    ServerLive,
    ServerMetadata,
    ServerReady,
)
from softmargin.contract.registry import NAME, REF
from softmargin.errors import InvalidRequest
from softmargin.models.scoring import Scoring
from softmargin.parsing.body import Rules
from softmargin.server.access import Headers, needs, public
from softmargin.server.call import Call, CurrentCall, json_response
from softmargin.server.inference import predicting
from softmargin.server.inference.predicting import InferenceBody
from softmargin.server.openapi import failures, takes
from softmargin.server.parameters import Name, Ref
from softmargin.server.resolver import Reference
from softmargin.server.versions import cached_version, score_with_version
from softmargin.store.registry import Resolved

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

_PATH = re.compile(_MODEL.format(name=f"({NAME})") + f"(?:/versions/({REF}))?/infer")


class Target(NamedTuple):
    reference: Reference

    def open(self, headers: Headers, content: bytes, rules: Rules) -> tuple[Scoring, InferenceBody]:
        return _opened(headers, content, len(content), rules)


def target(method: str, path: str) -> Target | None:
    """What an inference request asks for, or None for any other request."""
    match = method == "POST" and _PATH.fullmatch(path)
    return Target((match[1], match[2] or "latest")) if match else None


def binary_headers(json_length: int) -> dict[str, str]:
    """Of an answer in which binary tensors follow the JSON."""
    return {_JSON_LENGTH.lower(): str(json_length), "content-type": _BYTES}


def _opened(headers: Headers, content: bytes | Path, size: int, rules: Rules) -> tuple[Scoring, InferenceBody]:
    """Content-Type is not looked at, since clients disagree about it."""
    stated = headers.get(_JSON_LENGTH.lower().encode(), b"%d" % size)
    if not re.fullmatch(rb"\d{1,18}", stated) or (length := int(stated)) > size:
        raise InvalidRequest(f"{_JSON_LENGTH} must be the length of the JSON, within the body's {size:,} bytes.")
    body = InferenceBody(InferenceRequest, content, rules, length)
    return Scoring(partial(predicting.read_rows, body=body), predicting.infer), body


async def _infer(call: Call, name: str, ref: str) -> Response:
    scoring, body = _opened(call.headers, await call.content(), call.received, Rules(call.service.settings))
    content, _, json_length = await score_with_version(call, scoring, body, name, ref)
    return json_response(content) if json_length is None else Response(content, headers=binary_headers(json_length))


async def _describe(call: Call, name: str, ref: str | None) -> bytes:
    async def describe(resolved: Resolved) -> bytes:
        run = call.in_thread if call.service.context.models.can_hold(resolved) else call.in_data_worker
        return await run(predicting.describe, resolved, ref is None)

    _, content = await call.service.resolver.using(name, ref or "latest", describe)
    return content


async def _ready(call: Call, name: str, ref: str) -> ModelReady:
    await call.service.resolver.using(name, ref, partial(cached_version, call.service))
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
    """`score`, `prediction` (0 for an abstention), `tie` and any `probability` of each row, from the latest version."""
    return await _infer(call, name, "latest")


@router.post(_VERSION + "/infer", **_INFER)
@needs("predict")
async def version_infer(call: CurrentCall, name: Name, ref: Ref) -> Response:
    """As without a version. Binary tensors follow the JSON, whose length is in `Inference-Header-Content-Length`."""
    return await _infer(call, name, ref)
