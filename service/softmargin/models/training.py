"""Trains a model and answers with it, stores it as a version, or queues the request as a job."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
from pydantic_core import to_json
from xxhash import xxh3_128

from softmargin.contract.binary import BinaryBody
from softmargin.contract.fit import Solved
from softmargin.contract.points import split_points
from softmargin.contract.registry import VersionContent
from softmargin.contract.training import TrainingRequest
from softmargin.errors import IdempotencyMismatch, StorageUnavailable
from softmargin.models.context import Context
from softmargin.models.drift.profile import profile_of
from softmargin.models.fitting import Trained, load_problem, train
from softmargin.models.like import requested_settings, with_defaults
from softmargin.parsing.body import Body, Rules
from softmargin.store.arrays import checksum_of
from softmargin.store.idempotency import Accepted, Claim
from softmargin.store.jobs import JobAttempt

_PROGRESS_SECONDS = 0.25


def solve(context: Context, request: TrainingRequest) -> Solved:
    with context.limited(request.time_limit) as budget:
        trained = train(context, request, budget)
    return trained.solved()


def create_version(
    context: Context, request: TrainingRequest, name: str, key: str | None, actor: str | None
) -> Accepted:
    complete = with_defaults(context, request, name)
    with ThreadPoolExecutor(1) as aside:  # A fit leaves a core idle for part of its time.
        claim = aside.submit(_claim, request, key)
        with context.limited(complete.time_limit) as budget:
            trained = train(context, complete, budget)
    return _store(context, name, trained, claim.result(), actor)


def submit_job(context: Context, request: TrainingRequest, name: str, key: str | None, actor: str | None) -> Accepted:
    complete = with_defaults(context, request, name)  # The version that it is like may be gone when the job starts.
    if request.dataset is None:
        load_problem(context, complete)  # Reports a faulty request at once, and not when the job runs.
    return context.store.jobs.add(name, _canonical(complete), request.dataset, _claim(request, key), actor)


def run_job(context: Context, attempt: JobAttempt) -> None:
    name, content = context.store.jobs.request(attempt)
    request = Body(TrainingRequest, content, Rules(context.settings)).parse()
    with (
        _progress_recorded(context, attempt) as on_progress,
        context.limited(request.time_limit_of_job(context.settings.max_time_limit), on_progress) as budget,
    ):
        trained = train(context, request, budget)
    _store(context, name, trained, attempt, attempt.actor)


def _canonical(request: TrainingRequest) -> BinaryBody:
    """The request as a job stores it. JSON or binary, spacing, field order and number types make no difference."""
    fields, arrays = ({}, {}) if request.points is None else split_points(request.points)
    for name, dtype in (("labels", np.int8), ("sample_weights", np.float64)):
        if (column := getattr(request, name)) is not None:
            arrays[name] = np.array(column, dtype)
    others = request.model_dump(mode="json", exclude_unset=True, exclude={"points", *arrays})
    return BinaryBody(to_json(others | fields), arrays)


def _fingerprint(request: TrainingRequest) -> str:
    """Made from the checksums that the store needs anyway. A caller could deceive only itself with a collision."""
    body = _canonical(request)
    arrays = {name: (array.shape, checksum_of(array)) for name, array in body.arrays.items()}
    return xxh3_128(body.fields + to_json(arrays)).hexdigest()


def _format_2_fingerprint(request: TrainingRequest) -> str:
    digest = hashlib.sha256()
    for piece in _canonical(request):
        digest.update(piece)
    return digest.hexdigest()


def check_retry(context: Context, request: TrainingRequest, first_fingerprint: str) -> None:
    """Refuses a retry whose body is not the first one's. A migrated key holds only the end of a fingerprint."""
    if _fingerprint(request) != first_fingerprint and not _format_2_fingerprint(request).endswith(first_fingerprint):
        raise IdempotencyMismatch("This Idempotency-Key was used with another body. Use a new key for a new request.")


def _claim(request: TrainingRequest, key: str | None) -> Claim | None:
    return None if key is None else Claim(key, _fingerprint(request))


def _store(
    context: Context, name: str, trained: Trained, occasion: Claim | JobAttempt | None, actor: str | None
) -> Accepted:
    request = trained.request
    content = VersionContent(
        **dict(trained.description()),
        feature_names=trained.columns.own_names,
        description=request.description,
        tags=request.tags,
        dataset=request.dataset,
        keep_rows=request.keep_rows,
        positive_label=trained.columns.positive_label,
        negative_label=trained.columns.negative_label,
        requested=requested_settings(request),
    )
    version = trained.version
    if version.columns.kinds or not request.keep_rows:  # Points, which may be wide, are profiled when that is needed.
        version = replace(version, stored_profile=to_json(profile_of(version, trained.rows)))
    scoring, rows = version.to_arrays(), trained.rows.to_arrays() if request.keep_rows else {}
    return context.store.registry.add(name, to_json(content), scoring, rows, occasion, actor)


@contextmanager
def _progress_recorded(context: Context, attempt: JobAttempt) -> Iterator[Callable[[float], None]]:
    """Gives a callback for progress, which a thread stores, so that a slow store does not slow the solver."""
    reached = 0.0
    done = threading.Event()

    def advance(progress: float) -> None:
        nonlocal reached
        reached = max(reached, min(progress, 0.99))

    def record() -> None:
        written = 0.0
        while not done.wait(_PROGRESS_SECONDS):
            if reached > written:
                with suppress(StorageUnavailable):
                    context.store.jobs.set_progress(attempt, written := reached)

    threading.Thread(target=record, daemon=True).start()
    try:
        yield advance
    finally:
        done.set()
