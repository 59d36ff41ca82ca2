"""Models, versions and aliases. Plain functions run in FastAPI's threads, where they may wait on the store."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response

from softmargin.contract.base import Page
from softmargin.contract.comparing import Changes
from softmargin.contract.registry import (
    ALIAS,
    REF,
    Alias,
    AliasRequest,
    DeleteOptions,
    HistoryEntry,
    ModelInfo,
    ModelOrder,
    Version,
    VersionOrder,
    Weights,
)
from softmargin.contract.scoring import Samples
from softmargin.errors import InvalidRequest, TooLarge
from softmargin.models.changes import changes_in_documents, refuse_breaking_move
from softmargin.models.samples import read_samples
from softmargin.models.weights import largest_weights
from softmargin.server.access import needs
from softmargin.server.call import CurrentCall, json_response
from softmargin.server.openapi import failures, takes
from softmargin.server.parameters import (
    VERSION_PATH,
    AliasName,
    Limit,
    Name,
    NameCursor,
    NumberCursor,
    Ref,
    RefByNumber,
)
from softmargin.store.catalog import Search

router = APIRouter(tags=["Registry"])

_MOST_SAMPLES = 100_000

_Words = Annotated[
    str | None,
    Query(max_length=256, description="Words to find, in any case, in a name, an alias, a tag or a description."),
]
_Tags = Annotated[
    list[str] | None,
    Query(max_length=20, description="A tag of any version, `key=value` or a key alone. Repeat it to ask for several."),
]
_Order = Annotated[VersionOrder, Query(description="`best` goes by held-out ROC AUC, or else by a search's score.")]
_Baseline = Annotated[str, Query(pattern=f"^{REF}$", description="The version in use, by its number or an alias.")]
_Sort = Annotated[ModelOrder, Query(description="`name` ignores case. `updated` puts the newest change first.")]
_Force = Annotated[bool, Query(description=DeleteOptions.description_of("force"))]
_OfAlias = Annotated[str | None, Query(pattern=f"^{ALIAS}$", description="Only the entries of this alias.")]


@router.get("/v1/models")
@needs("read")
def list_models(
    call: CurrentCall,
    limit: Limit = 100,
    cursor: NameCursor = None,
    q: _Words = None,
    tag: _Tags = None,
    sort: _Sort = "name",
) -> Page[ModelInfo]:
    """Lists the models, or those that match a search."""
    return call.service.store.registry.list_models(limit, cursor, Search(q, tag or (), sort))


@router.get("/v1/models/{name}")
@needs("read")
def get_model(call: CurrentCall, name: Name) -> ModelInfo:
    return call.service.store.registry.model(name)


@router.get("/v1/models/{name}/history")
@needs("read")
def get_history(
    call: CurrentCall, name: Name, limit: Limit = 100, cursor: NumberCursor = None, alias: _OfAlias = None
) -> Page[HistoryEntry]:
    """Who created and deleted versions and moved aliases, newest first. It outlives the model."""
    return call.service.store.registry.history(name, limit, cursor, alias)


@router.delete("/v1/models/{name}", status_code=204, responses=failures(409))
@needs("write")
def delete_model(call: CurrentCall, name: Name, force: _Force = False) -> None:
    """Deletes every version. While the model has an alias, the answer is 409. Version numbers are not used again."""
    call.service.store.registry.delete_model(name, call.caller.actor, force=force)


@router.get("/v1/models/{name}/versions", response_model=Page[Version])
@needs("read")
def list_versions(
    call: CurrentCall,
    name: Name,
    limit: Limit = 100,
    cursor: NumberCursor = None,
    order: _Order = "oldest",
    q: _Words = None,
    tag: _Tags = None,
) -> Response:
    """Lists the versions, or those that match a search. In `q`, `37` and `v37` also find version 37."""
    return json_response(call.service.store.registry.list_versions(name, limit, cursor, Search(q, tag or (), order)))


@router.get(VERSION_PATH, response_model=Version)
@needs("read")
def get_version(call: CurrentCall, name: Name, ref: Ref) -> Response:
    registry = call.service.store.registry
    return json_response(registry.using(name, ref, registry.document))


@router.get(VERSION_PATH + "/changes")
@needs("read")
def get_changes(call: CurrentCall, name: Name, ref: Ref, baseline: _Baseline) -> Changes:
    """What would change for the callers of `baseline` if this version took its place."""
    registry = call.service.store.registry
    documents = (registry.using(name, each, registry.document) for each in (baseline, ref))
    return Changes(items=changes_in_documents(*documents))


@router.delete(VERSION_PATH, status_code=204, responses=failures(409))
@needs("write")
def delete_version(call: CurrentCall, name: Name, ref: RefByNumber) -> None:
    """By number only, so that a retry cannot delete a second version."""
    if not ref.isdecimal():
        raise InvalidRequest.at("ref", "Delete a version by its number, so that a retry cannot delete a second one.")
    call.service.store.registry.delete_version(name, int(ref), call.caller.actor)


@router.get(VERSION_PATH + "/samples", response_model=Samples, responses=failures(409, 413))
@needs("read")
async def get_samples(
    call: CurrentCall,
    name: Name,
    ref: Ref,
    offset: Annotated[int, Query(ge=0, le=10**15)] = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST_SAMPLES)] = _MOST_SAMPLES,
) -> Response:
    """The training rows with their margins, slack and multipliers."""
    _, content = await call.service.resolver.using(
        name, ref, lambda version: call.in_data_worker(read_samples, version, offset, limit)
    )
    return json_response(content)


@router.get(VERSION_PATH + "/weights", response_model=Weights, responses=failures(409))
@needs("read")
async def get_weights(
    call: CurrentCall, name: Name, ref: Ref, limit: Annotated[int, Query(ge=1, le=100_000)] = 20
) -> Response:
    """A linear model's largest weights, by their size after scaling."""
    _, content = await call.service.resolver.using(
        name, ref, lambda version: call.in_data_worker(largest_weights, version, limit)
    )
    return json_response(content)


@router.put("/v1/models/{name}/aliases/{alias}", responses=failures(409), openapi_extra=takes(AliasRequest))
@needs("write")
async def set_alias(call: CurrentCall, name: Name, alias: AliasName) -> Alias:
    """Creates the alias, or moves it. If it is protected, a move that would break its callers is a 409."""
    if alias == "latest":
        raise InvalidRequest.at("alias", "`latest` always means the highest version. Choose another name.")
    if (request := (await call.body(AliasRequest)).parse_if_small()) is None:
        raise TooLarge('This route takes only a small body, such as {"version": 3}.')
    move = call.service.store.registry.set_alias
    return await asyncio.to_thread(move, name, alias, request, call.caller.actor, refuse_breaking_move)


@router.delete("/v1/models/{name}/aliases/{alias}", status_code=204)
@needs("write")
def delete_alias(call: CurrentCall, name: Name, alias: AliasName) -> None:
    call.service.store.registry.delete_alias(name, alias, call.caller.actor)
