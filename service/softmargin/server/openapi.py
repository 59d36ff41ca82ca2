"""The OpenAPI schema. Routes read their own bodies, to parse large ones in a worker, and declare them here."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from softmargin.contract import binary
from softmargin.contract.problems import STATUSES, ProblemDocument
from softmargin.contract.rows import Rows
from softmargin.server.access import PUBLIC, SCOPES, scopes_of
from softmargin.server.problems import MEDIA_TYPE

_REFERENCE = "#/components/schemas/{model}"
_INFERENCE_ERROR = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
_BINARY_BODY = {
    "type": "string",
    "format": "binary",
    "description": "A safetensors file. Each array is named for its field, as in `points`, `labels` or "
    "`points.values`, and the metadata's `request` is the JSON of the other fields.",
}

_declared: dict[str, type[BaseModel]] = {}  # Each schema that a route refers to, by its reference.


def reference(schema: type[BaseModel]) -> dict[str, str]:
    pointer = _REFERENCE.format(model=schema.__name__)
    _declared[pointer] = schema
    return {"$ref": pointer}


def takes(schema: type[BaseModel]) -> dict[str, Any]:
    """The `openapi_extra` of a route whose body is this schema."""
    content = {"application/json": {"schema": reference(schema)}}
    if issubclass(schema, Rows):
        content[binary.MEDIA_TYPE] = {"schema": _BINARY_BODY}
    return {"requestBody": {"required": True, "content": content}}


class _Form(NamedTuple):
    """Stands for its schema until the document is built, since making that would slow the start."""

    options: type[BaseModel]
    optional: Sequence[str]
    files: dict[str, str]

    def request_body(self) -> dict[str, Any]:
        schema = self.options.model_json_schema()
        for field in schema["properties"].values():
            # A form has no null: a field is there or it is not.
            field |= field.pop("anyOf", [{}])[0]
            field.pop("default", None)
            # /docs fills in each field's example, and invents one such as "string" or 0. A blank counts as left out.
            field["examples"] = [[] if field.get("type") == "array" else ""]
        parts = {name: {"type": "string", "format": "binary", "description": text} for name, text in self.files.items()}
        required = [name for name in self.files if name not in self.optional]
        schema |= {"properties": parts | schema["properties"], "required": required}
        return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}


def takes_form(options: type[BaseModel], optional: Sequence[str] = (), **files: str) -> dict[str, Any]:
    """The `openapi_extra` of a route whose body is a multipart form.

    `files` maps each file's name to its description. A file is required unless it is listed in `optional`.
    """
    return {"requestBody": _Form(options, optional, files)}


def _field_names(schema: type[BaseModel]) -> set[str]:
    return {field.alias or name for name, field in schema.model_fields.items()}


def body_fields(openapi_extra: dict[str, Any]) -> set[str]:
    """The fields of the JSON body or the form that a route declares."""
    if isinstance(body := openapi_extra.get("requestBody", {}), _Form):
        return _field_names(body.options) | body.files.keys()
    fields: set[str] = set()
    for content in body.get("content", {}).values():
        schema = content["schema"]
        if "$ref" in schema:
            fields |= _field_names(_declared[schema["$ref"]])
        fields.update(schema.get("properties", ()))
    return fields


def failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, with the error statuses that do not follow from its body, parameters and scope."""
    return {status: {} for status in statuses}


def _failure(path: str, status: int) -> dict[str, Any]:
    if path.startswith("/v2"):
        return {"description": "An error.", "content": {"application/json": {"schema": _INFERENCE_ERROR}}}
    codes = ["internal"] * (status == 500) + [kind.code for kind in STATUSES if STATUSES[kind] == status]
    description = "A problem document: " + ", ".join(f"`{code}`" for code in codes)
    return {"description": description, "content": {MEDIA_TYPE: {"schema": reference(ProblemDocument)}}}


def _for_generators(schema: dict[str, Any]) -> dict[str, Any]:
    """Renames a default that is an object to `x-default`, since client generators would drop its schema and routes."""
    for field in schema.get("properties", {}).values():
        if isinstance(field.get("default"), dict):
            field["x-default"] = field.pop("default")
    return schema


def _complete(path: str, scopes: frozenset[str], operation: dict[str, Any]) -> None:
    for parameter in operation.get("parameters", ()):
        # A header that may be repeated is one list with commas, and generators take only that form.
        if parameter["in"] == "header" and parameter["schema"].get("anyOf", [{}])[0].get("type") == "array":
            parameter["schema"]["anyOf"][0] = {"type": "string"}
    responses = operation["responses"]
    statuses = {int(status) for status in responses if int(status) >= 400} | {403}
    if scopes is not PUBLIC:
        operation["security"] = [{"key": []}, {}]
        operation["x-scopes"] = [scope for scope in SCOPES if scope in scopes]
        statuses |= {401, 500, 503}
    if "requestBody" in operation:
        statuses |= {404, 413, 415, 422}
    if path.startswith("/v1/"):
        statuses |= {422}  # For an unknown query parameter.
    if "{" in path:
        statuses |= {404}
    if path.startswith("/v2") and 422 in statuses:
        statuses = statuses - {422} | {400}
    successes = {status: response for status, response in responses.items() if int(status) < 400}
    operation["responses"] = successes | {str(status): _failure(path, status) for status in sorted(statuses)}


def build_schema(app: FastAPI) -> dict[str, Any]:
    for route in app.routes:
        if isinstance(route, APIRoute):
            route.operation_id = route.name
            if isinstance(body := (route.openapi_extra or {}).get("requestBody"), _Form):
                route.openapi_extra = {"requestBody": body.request_body()}
    schema = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
    scopes = {route.name: scopes_of(route.endpoint) for route in iter_route_contexts(app.routes)}
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            _complete(path, scopes[operation["operationId"]], operation)
    _, declared = models_json_schema([(model, "validation") for model in _declared.values()], ref_template=_REFERENCE)
    components = schema["components"]["schemas"] | declared["$defs"]
    schema["components"] = {
        # FastAPI adds its own error format, which no route answers with.
        "schemas": {
            name: _for_generators(components[name])
            for name in sorted(components)
            if not name.endswith("ValidationError")
        },
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer", "description": "Needed once keys are set."}},
    }
    return schema
