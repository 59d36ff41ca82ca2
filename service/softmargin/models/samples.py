"""A version's training rows, with their scores and multipliers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from softmargin.contract.points import narrowest
from softmargin.contract.registry import Version
from softmargin.contract.scoring import Samples, Summary
from softmargin.errors import Conflict
from softmargin.models.context import Context
from softmargin.models.evaluation import Evaluated
from softmargin.models.rows import page_of_points
from softmargin.models.version import ModelVersion
from softmargin.svm.arrays import Floats, NamedArrays, Points, points_from_arrays, points_to_arrays
from softmargin.svm.fit import SvmFit
from softmargin.svm.model.decision_function import BoundedScores, KernelModel
from softmargin.svm.problem import Problem
from softmargin.tables.frame import Frame

if TYPE_CHECKING:  # Grading uses this module, and an autograder has no SQLAlchemy.
    from softmargin.store.registry import Resolved


@dataclass(frozen=True)
class TrainingRows:
    points: Points
    labels: Floats
    sample_weights: Floats | None
    alpha: Floats
    mu: Floats | None
    scores: BoundedScores
    held_out_scores: Floats | None = None  # What the sigmoid was fitted to. NaN for a row of weight 0.
    frame: Frame | None = None  # What preprocessing made the points of.

    @classmethod
    def of(cls, problem: Problem, fit: SvmFit) -> TrainingRows:
        if not fit.penalty.limits_alpha:
            mu = None
        elif fit.exact is not None and fit.exact.costs is not None:
            mu = np.array([float(cost - alpha) for cost, alpha in zip(fit.exact.costs, fit.exact.alpha, strict=True)])
        else:
            mu = np.maximum(0.0, fit.penalty.costs(problem.labels, problem.sample_weights) - fit.alpha)
        return cls(problem.points, problem.labels, problem.sample_weights, fit.alpha, mu, fit.scores)

    def to_arrays(self) -> NamedArrays:
        columns = {"labels": self.labels, "sample_weights": self.sample_weights, "alpha": self.alpha, "mu": self.mu}
        columns |= {"scores": self.scores.values, "score_bounds": self.scores.bounds}
        columns |= {"held_out_scores": self.held_out_scores}
        present = {name: column for name, column in columns.items() if column is not None}
        points = {name: narrowest(array) for name, array in points_to_arrays("points", self.points).items()}
        return points | present | ({} if self.frame is None else self.frame.to_arrays())

    @classmethod
    def load(cls, context: Context, resolved: Resolved) -> TrainingRows:
        if not (arrays := context.store.registry.training_rows(resolved)):
            cause = "was imported" if read_version(context, resolved).origin else "was trained with `keep_rows=false`"
            raise Conflict(
                f"Version {resolved.version} of '{resolved.model}' {cause}, and so has no training rows. "
                "Send rows of your own to evaluate or plot, or train another version."
            )
        points, scores = points_from_arrays("points", arrays), BoundedScores(arrays["scores"], arrays["score_bounds"])
        labels, weights, held_out = arrays["labels"], arrays.get("sample_weights"), arrays.get("held_out_scores")
        frame = Frame.from_arrays(arrays)
        return cls(points, labels, weights, arrays["alpha"], arrays.get("mu"), scores, held_out, frame)

    def samples(self, version: ModelVersion, summary: Summary, offset: int = 0, limit: int | None = None) -> Samples:
        total = len(self.labels)
        end = total if limit is None else min(total, offset + limit)
        page = slice(offset, end)
        scores = BoundedScores(self.scores.values[page], self.scores.bounds[page])
        return Samples(
            **Evaluated(version, version.tie_rule, scores, self.labels[page]).columns(),
            summary=summary,
            alpha=self.alpha[page].tolist(),
            mu=None if self.mu is None else self.mu[page].tolist(),
            support=(self.alpha[page] > 0).tolist(),
            total=total,
            offset=offset,
            next_offset=end if end < total else None,
        )


def known_points(context: Context, resolved: Resolved) -> Points | None:
    """The training rows or, where the version keeps none, its support vectors if it has any."""
    if arrays := context.store.registry.training_rows(resolved):
        return points_from_arrays("points", arrays)
    model = context.models.get(resolved).model
    return model.support_vectors if isinstance(model, KernelModel) else None


def read_version(context: Context, resolved: Resolved) -> Version:
    return Version.model_validate_json(context.store.registry.document(resolved))


def read_samples(context: Context, resolved: Resolved, offset: int, limit: int) -> Samples:
    rows = TrainingRows.load(context, resolved)
    version, summary = context.models.get(resolved), read_version(context, resolved).summary
    assert summary is not None
    samples = rows.samples(version, summary, offset, limit)
    page = slice(offset, offset + limit)
    samples.points = None if version.columns.has_strings else page_of_points(rows.points[page])
    is_file_of_numbers = version.columns.is_plain and version.columns.reading is not None  # Its points say it all.
    samples.records = None if rows.frame is None or is_file_of_numbers else rows.frame.take(page).records()
    samples.labels = rows.labels[page].astype(int).tolist()
    return samples
