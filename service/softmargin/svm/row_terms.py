"""The terms f(x) − b of the training rows, from the model as it is served."""

from collections.abc import Callable

import numpy as np

from softmargin.svm.arrays import Floats, Points, blocks
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import KernelModel, Model, Scores
from softmargin.svm.native.threads import parallel_map
from softmargin.svm.prepare import Prepared

_WORK_BETWEEN_TICKS = 1 << 27  # Multiplications.
_COMPILED_PAIRS, _COMPILED_FEATURES = 300_000, 1000


def terms_of_rows(model: Model, prepared: Prepared, budget: Budget) -> Scores:
    """Each distinct point is scored once. The pieces do not depend on the threads, so neither do the numbers."""
    points = prepared.points
    terms_of = _scorer(model, points.shape[0])
    pieces = list(blocks(points.shape[0], 256 * max(1, _WORK_BETWEEN_TICKS // 256 // model.work_per_row)))
    parts = parallel_map(lambda rows: terms_of(points[rows] if len(pieces) > 1 else points), pieces, budget)
    terms = Scores(*map(np.concatenate, zip(*parts, strict=True)))
    return Scores(terms.values[prepared.point_of_row], terms.bounds[prepared.point_of_row])


def _scorer(model: Model, n_rows: int) -> Callable[[Points], tuple[Floats, Floats]]:
    """`model.terms`, compiled where exponentials are most of its work."""
    if isinstance(model, KernelModel) and model.kernel.type == "rbf":
        vectors = model.support_vectors
        narrow = model.n_features <= _COMPILED_FEATURES and (vectors != 0).sum() <= 80 * vectors.shape[0]
        if narrow and n_rows * vectors.shape[0] >= _COMPILED_PAIRS:
            from softmargin.svm.compiled_passes import CompiledRadialExpansion

            return CompiledRadialExpansion(model.kernel, vectors, model.coefficients, model.scaler)
    return model.terms
