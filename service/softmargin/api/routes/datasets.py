"""Upload a file once, and use it by its id."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic_core import to_json

from softmargin.api.access import needs
from softmargin.api.call import CurrentCall, json_response
from softmargin.api.multipart import Form, received_form
from softmargin.api.openapi import failures
from softmargin.api.parameters import Id, IdCursor, Limit
from softmargin.errors import InvalidRequest
from softmargin.operations.datasets import create_dataset, read_rows
from softmargin.schemas.base import Page, Rules
from softmargin.schemas.datasets import Dataset, DatasetRows, UploadOptions
from softmargin.schemas.parsing import Body

router = APIRouter(tags=["Data sets"])

_MOST_ROWS = 100_000


def _takes_form() -> dict[str, Any]:
    schema = UploadOptions.model_json_schema()
    for field in schema["properties"].values():
        # A form has no null: a field is there or it is not.
        field |= field.pop("anyOf", [{}])[0]
        field.pop("default", None)
    file = {"type": "string", "format": "binary", "description": "CSV, TSV, xlsx or LIBSVM."}
    schema |= {"properties": {"file": file} | schema["properties"], "required": ["file"]}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


def _options(form: Form, rules: Rules) -> UploadOptions:
    given: dict[str, Any] = {}
    for name, value in form.fields:
        if name == "ignore_columns":
            given.setdefault(name, []).append(value)
        elif given.setdefault(name, value) != value:
            raise InvalidRequest.at(f"/{name[:100]}", "This field is given twice. Send it once.")
    return Body(UploadOptions, to_json(given), rules).parse()


@router.post("/v1/datasets", status_code=201, response_model=Dataset, openapi_extra=_takes_form())
@needs("write")
async def upload_dataset(call: CurrentCall) -> Response:
    """Reads the file and keeps its rows. Send the `id` as `dataset` in place of `points` and `labels`."""
    call.service.data_workers.refuse_if_full()
    async with received_form(call, "file") as form:
        file, options = form.files["file"], _options(form, Rules(call.service.settings))
        dataset_id, document = await call.in_data_worker(create_dataset, file.path, file.filename, options)
    return json_response(document, 201, {"Location": f"/v1/datasets/{dataset_id}"})


@router.get("/v1/datasets", response_model=Page[Dataset])
@needs("read")
def list_datasets(call: CurrentCall, limit: Limit = 100, cursor: IdCursor = None) -> Response:
    """Newest first."""
    return json_response(call.service.store.datasets.page(limit, cursor))


@router.get("/v1/datasets/{id}", response_model=Dataset)
@needs("read")
def get_dataset(call: CurrentCall, id: Id) -> Response:
    return json_response(call.service.store.datasets.document(id))


@router.delete("/v1/datasets/{id}", status_code=204, responses=failures(409))
@needs("write")
def delete_dataset(call: CurrentCall, id: Id) -> None:
    """Versions keep their own copy of the rows. Refused while a job has yet to train on it."""
    call.service.store.datasets.delete(id)


@router.get("/v1/datasets/{id}/rows", response_model=DatasetRows, responses=failures(413))
@needs("read")
async def get_dataset_rows(
    call: CurrentCall,
    id: Id,
    offset: Annotated[int, Query(ge=0, le=10**15)] = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST_ROWS)] = _MOST_ROWS,
) -> Response:
    """The rows as they were read, in the order of the file. Sparse rows are written out in full."""
    return json_response(await call.in_data_worker(read_rows, id, offset, limit))
