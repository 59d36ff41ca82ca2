"""Upload a file once, and use it by its id."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from softmargin.contract.base import Page
from softmargin.contract.datasets import Dataset, DatasetRows, Preview, UploadOptions
from softmargin.errors import Forbidden
from softmargin.models.datasets import create_dataset, preview, read_rows
from softmargin.parsing.body import Rules
from softmargin.server.access import needs
from softmargin.server.call import CurrentCall, json_response
from softmargin.server.forms import form_options, received_form
from softmargin.server.openapi import failures, takes_form
from softmargin.server.parameters import Id, IdCursor, Limit

router = APIRouter(tags=["Data sets"])

_MOST_ROWS = 100_000
_FORM = takes_form(UploadOptions, file="CSV, TSV, xlsx, Parquet, ARFF or LIBSVM, perhaps packed with gzip or bzip2.")


@router.post("/v1/datasets", status_code=201, response_model=Dataset, openapi_extra=_FORM)
@needs("write")
async def upload_dataset(call: CurrentCall) -> Response:
    """Reads the file and keeps its rows. Send the `id` as `dataset` in place of `points` and `labels`."""
    call.service.data_workers.refuse_if_full(call.caller.actor)
    form = await received_form(call, "file")
    file, options = form.files["file"], form_options(form, UploadOptions, Rules(call.service.settings))
    dataset_id, document = await call.in_data_worker(create_dataset, file.path, file.filename, options)
    return json_response(document, 201, {"Location": f"/v1/datasets/{dataset_id}"})


@router.post("/v1/preview", response_model=Preview, openapi_extra=_FORM)
@needs("compute")
async def preview_file(call: CurrentCall, limit: Annotated[int, Query(ge=1, le=_MOST_ROWS)] = 10) -> Response:
    """Reads a file as an upload would, answers with its first rows, and stores nothing. A wide file gives fewer."""
    call.service.data_workers.refuse_if_full(call.caller.actor)
    form = await received_form(call, "file")
    file, options = form.files["file"], form_options(form, UploadOptions, Rules(call.service.settings))
    if options.model is not None and not call.caller.may_use_datasets:
        raise Forbidden("`model` needs a key with the read or write scope. Leave it out.")
    return json_response(await call.in_data_worker(preview, file.path, file.filename, options, limit))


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
