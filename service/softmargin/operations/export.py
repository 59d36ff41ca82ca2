"""A version as a file. Only the worker that writes it imports scikit-learn."""

import io
from typing import NamedTuple

from softmargin.errors import Conflict
from softmargin.export.document import scoring_fields
from softmargin.operations.context import Context
from softmargin.operations.samples import TrainingRows, read_version
from softmargin.schemas.export import ExportedModel
from softmargin.store.registry import Resolved
from softmargin.svm.arrays import is_sparse


class JoblibFile(NamedTuple):
    content: bytes
    warning: str | None


def export_json(context: Context, resolved: Resolved) -> ExportedModel:
    served = context.models.get(resolved)
    if served.preprocessor is not None or served.tie_rule.threshold:
        raise Conflict("The JSON file cannot hold preprocessing or a threshold. Export with format=joblib.")
    return ExportedModel(
        format="softmargin-model",
        format_version=1,
        model=resolved.model,
        version=resolved.version,
        n_features=served.model.n_features,
        feature_names=served.feature_names,
        kernel=read_version(context, resolved).settings.kernel,
        tie_policy=served.tie_rule.policy,
        tie_tolerance=served.tie_rule.tolerance,
        **scoring_fields(served.model, context.budget()),
    )


def export_joblib(context: Context, resolved: Resolved) -> JoblibFile:
    import joblib

    from softmargin.export.agreement import PROMISED, score_difference
    from softmargin.export.estimator import build_estimator, name_features
    from softmargin.export.pipeline import with_preprocessing

    served, trained_on = context.models.get(resolved), TrainingRows.load(context, resolved).points
    assert served.penalty is not None
    estimator = build_estimator(served.model, served.penalty.C or float("inf"), is_sparse(trained_on), context.budget())
    difference = score_difference(estimator, served.model, trained_on)
    if served.preprocessor is not None:
        estimator = with_preprocessing(estimator, served.preprocessor)
    elif served.feature_names is not None and not is_sparse(trained_on):
        name_features(estimator, served.feature_names)
    estimator.softmargin_ = {"model": resolved.model, "version": resolved.version, "score_difference": difference}
    joblib.dump(estimator, file := io.BytesIO())
    warning = (
        f"The scores of this file differ from the service's by up to {difference:.1e}, because float64 cannot score "
        "this model more exactly. Centre and scale the columns before training, or lower C."
    )
    return JoblibFile(file.getvalue(), warning if difference > PROMISED else None)
