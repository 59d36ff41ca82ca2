"""A version's training rows, with their scores and multipliers."""

from dataclasses import dataclass

import numpy as np

from softmargin.operations.context import Context
from softmargin.operations.evaluation import Evaluated
from softmargin.operations.rows import page_of_points
from softmargin.operations.served import Served
from softmargin.schemas.registry import Version
from softmargin.schemas.scoring import Samples, Summary
from softmargin.store.registry import Resolved
from softmargin.svm.arrays import Floats, NamedArrays, Points, points_from_arrays, points_to_arrays
from softmargin.svm.fit import Fit
from softmargin.svm.model.decision_function import Scores
from softmargin.svm.problem import Problem


@dataclass(frozen=True)
class TrainingRows:
    points: Points
    labels: Floats
    sample_weights: Floats | None
    alpha: Floats
    mu: Floats | None
    scores: Scores

    @classmethod
    def of(cls, problem: Problem, fit: Fit) -> "TrainingRows":
        if fit.penalty.C is None:
            mu = None
        elif fit.exact is not None and fit.exact.costs is not None:
            mu = np.array([float(cost - alpha) for cost, alpha in zip(fit.exact.costs, fit.exact.alpha, strict=True)])
        else:
            mu = np.maximum(0.0, fit.penalty.costs(problem.labels, problem.sample_weights) - fit.alpha)
        return cls(problem.points, problem.labels, problem.sample_weights, fit.alpha, mu, fit.scores)

    def to_arrays(self) -> NamedArrays:
        columns = {"labels": self.labels, "sample_weights": self.sample_weights, "alpha": self.alpha, "mu": self.mu}
        columns |= {"scores": self.scores.values, "score_bounds": self.scores.bounds}
        present = {name: column for name, column in columns.items() if column is not None}
        return points_to_arrays("points", self.points) | present

    @classmethod
    def load(cls, context: Context, resolved: Resolved) -> "TrainingRows":
        arrays = context.store.registry.training_rows(resolved)
        points, scores = points_from_arrays("points", arrays), Scores(arrays["scores"], arrays["score_bounds"])
        return cls(points, arrays["labels"], arrays.get("sample_weights"), arrays["alpha"], arrays.get("mu"), scores)

    def samples(self, served: Served, summary: Summary, offset: int = 0, limit: int | None = None) -> Samples:
        total = len(self.labels)
        end = total if limit is None else min(total, offset + limit)
        page = slice(offset, end)
        scores = Scores(self.scores.values[page], self.scores.bounds[page])
        return Samples(
            **Evaluated(served, served.tie_rule, scores, self.labels[page]).columns(),
            summary=summary,
            alpha=self.alpha[page].tolist(),
            mu=None if self.mu is None else self.mu[page].tolist(),
            support=(self.alpha[page] > 0).tolist(),
            total=total,
            offset=offset,
            next_offset=end if end < total else None,
        )


def read_version(context: Context, resolved: Resolved) -> Version:
    return Version.model_validate_json(context.store.registry.document(resolved))


def read_samples(context: Context, resolved: Resolved, offset: int, limit: int) -> Samples:
    rows = TrainingRows.load(context, resolved)
    points = page_of_points(rows.points[offset : offset + limit])
    samples = rows.samples(context.models.get(resolved), read_version(context, resolved).summary, offset, limit)
    samples.points = points
    samples.labels = rows.labels[offset : offset + limit].astype(int).tolist()
    return samples
