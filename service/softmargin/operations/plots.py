"""A picture of a version, with its training rows or with posted ones. Only the worker that draws imports matplotlib."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from softmargin.errors import InvalidRequest
from softmargin.operations.context import Context
from softmargin.operations.samples import TrainingRows, read_version
from softmargin.operations.scoring import rows_for, tie_rule
from softmargin.operations.served import Served
from softmargin.plots.rows import ScoredRows
from softmargin.plots.wording import setting
from softmargin.schemas.plots import PlotFormat, PlotKind, PlotRequest
from softmargin.schemas.registry import Version
from softmargin.store.registry import Resolved
from softmargin.svm.arrays import to_dense

if TYPE_CHECKING:
    from softmargin.plots.canvas import Drawing

_SCORING_WORK = 40_000_000_000  # A few seconds. Of more posted rows than that, a sample is scored.
_FEWEST_SCORED = 1000


def _training_rows(context: Context, resolved: Resolved, served: Served) -> ScoredRows:
    rows = TrainingRows.load(context, resolved)
    predictions = served.tie_rule.predict(rows.scores.values).labels
    return ScoredRows(rows.points, rows.labels, rows.scores, predictions, len(rows.labels), rows.alpha > 0)


def _posted_rows(context: Context, request: PlotRequest, served: Served) -> ScoredRows:
    points, labels, _ = rows_for(context, request, served, labels_optional=True)
    n_rows = points.shape[0]
    if n_rows <= (most := max(_FEWEST_SCORED, _SCORING_WORK // max(1, served.model.work_per_row))):
        scores = served.model.score(points)
    else:
        kept = np.random.default_rng(0).choice(n_rows, most, replace=False)
        points, labels = points[kept], None if labels is None else labels[kept]
        try:
            scores = served.model.score(points)
        except InvalidRequest:  # It would name the row by its place in the sample.
            raise InvalidRequest.at("/points", "The score of a row overflows float64. Send smaller numbers.") from None
    return ScoredRows(points, labels, scores, tie_rule(request, served).predict(scores.values).labels, n_rows)


def _search_drawing(request: PlotRequest | None, version: Version) -> "Drawing":
    from softmargin.plots.search import draw_search

    if request is not None:
        raise InvalidRequest.at("kind", "The plot of a search shows no rows. Ask for it with GET.")
    if version.search is None:
        raise InvalidRequest.at("kind", 'This version was not chosen by a search. Train one with "search": {}.')
    return partial(draw_search, report=version.search)


def _rows_drawing(
    context: Context, request: PlotRequest | None, resolved: Resolved, kind: PlotKind | None
) -> "Drawing":
    from softmargin.plots.boundary import draw_boundary
    from softmargin.plots.distributions import draw_losses, draw_scores

    served = context.models.get(resolved)
    n_features = served.model.n_features
    kind = kind or ("boundary" if n_features == 2 else "scores")
    if kind == "boundary" and n_features != 2:
        raise InvalidRequest.at("kind", f"A boundary needs 2 features, and this model has {n_features}. Use scores.")
    rows = _training_rows(context, resolved, served) if request is None else _posted_rows(context, request, served)
    if kind == "scores":
        return partial(draw_scores, rows=rows)
    if kind == "losses":
        if rows.labels is None:
            raise InvalidRequest.at("/labels", "Losses need labels. Send `labels`, or a data set that has them.")
        return partial(draw_losses, rows=rows)
    trained_on = to_dense((rows if request is None else TrainingRows.load(context, resolved)).points)
    return partial(draw_boundary, rows=rows, model=served.model, names=served.feature_names, trained_on=trained_on)


def plot(
    context: Context, request: PlotRequest | None, resolved: Resolved, kind: PlotKind | None, file_format: PlotFormat
) -> bytes:
    from softmargin.plots.canvas import render

    version = read_version(context, resolved)
    draw = _search_drawing(request, version) if kind == "search" else _rows_drawing(context, request, resolved, kind)
    cost = "hard margin" if version.settings.C is None else f"C = {version.settings.C:.3g}"
    title = f"{version.model} v{version.version}: {setting(version.settings.kernel)}, {cost}"
    return render(title, draw, file_format)
