"""From a training request to a fit, and from a fit to its description."""

from dataclasses import asdict, dataclass
from functools import cached_property

from softmargin.operations.columns import Columns, check_name_count
from softmargin.operations.context import Context
from softmargin.operations.evaluation import Evaluated
from softmargin.operations.rows import load_rows, row_weights
from softmargin.operations.samples import TrainingRows
from softmargin.operations.served import Served
from softmargin.schemas import fit as schemas
from softmargin.schemas.kernels import KernelSettings
from softmargin.schemas.scoring import Summary
from softmargin.schemas.search import SearchReport
from softmargin.schemas.training import ClassWeightsRequest, TrainingRequest
from softmargin.svm.budget import Budget
from softmargin.svm.fit import ExactSolution, Fit, ScaledSolution
from softmargin.svm.model.decision_function import LinearModel
from softmargin.svm.model.ties import TieRule
from softmargin.svm.problem import ClassWeights, Problem


def load_problem(context: Context, request: TrainingRequest, pointer: str = "") -> tuple[Problem, Columns]:
    """`pointer` is where the request stands in its body."""
    points, labels, columns = load_rows(context, request, pointer=pointer)
    assert labels is not None
    if request.feature_names is not None:
        check_name_count(request.feature_names, points, f"{pointer}/feature_names")
        columns = columns._replace(names=request.feature_names)
    weights = request.class_weights or ClassWeightsRequest()
    problem = Problem(
        points,
        labels,
        C=None if request.hard_margin else request.C or 1.0,
        loss=request.loss,
        kernel=request.kernel.to_kernel(),
        sample_weights=row_weights(request.sample_weights, len(labels), pointer),
        class_weights="balanced" if weights == "balanced" else ClassWeights(weights.positive, weights.negative),
        scaling=request.scaling,
    )
    return problem, columns


@dataclass(frozen=True)
class Trained:
    request: TrainingRequest
    problem: Problem
    fit: Fit
    columns: Columns
    search: SearchReport | None = None

    @cached_property
    def served(self) -> Served:
        rule = TieRule(self.request.tie_policy, self.request.tie_tolerance)
        return Served(self.fit.model, self.fit.penalty, rule, self.columns.names, self.columns.positive_label)

    @cached_property
    def rows(self) -> TrainingRows:
        return TrainingRows.of(self.problem, self.fit)

    def description(self) -> schemas.Fit:
        n_samples, n_features = self.problem.points.shape
        return schemas.Fit(
            n_samples=n_samples,
            n_features=n_features,
            settings=self._settings(),
            solution=_solution(self.fit),
            summary=self._summary(),
            certificate=schemas.Certificate(**asdict(self.fit.certificate)),
            warnings=[schemas.Notice(code=code, message=message) for code, message in self.fit.warnings],
            search=self.search,
        )

    def solved(self) -> schemas.Solved:
        description = self.description()
        return schemas.Solved(**dict(description), samples=self.rows.samples(self.served, description.summary))

    def _settings(self) -> schemas.FitSettings:
        penalty, request = self.fit.penalty, self.request
        return schemas.FitSettings(
            C=penalty.C,
            hard_margin=penalty.C is None,
            loss=penalty.loss,
            kernel=KernelSettings.of(self.fit.kernel),
            scaling=request.scaling,
            tie_policy=request.tie_policy,
            tie_tolerance=request.tie_tolerance,
            class_weights=schemas.ClassWeights(**penalty.class_weights._asdict()) if request.class_weights else None,
        )

    def _summary(self) -> Summary:
        evaluated = Evaluated(self.served, self.served.tie_rule, self.fit.scores, self.problem.labels)
        summary = evaluated.summary(self.problem.sample_weights)
        if (exact := self.fit.exact) is not None:
            summary.regularizer, summary.objective = float(exact.squared_norm / 2), float(exact.objective)
            margins = (int(label) * score for label, score in zip(self.problem.labels, exact.scores, strict=True))
            hinge_sum = sum(1 - margin for margin in margins if margin < 1)
            summary.hinge_sum, summary.hinge_mean = float(hinge_sum), float(hinge_sum / len(exact.scores))
        elif summary.objective is None:
            # The certificate has accepted this hard margin as met, to within its stated accuracy.
            summary.objective = summary.regularizer
        return summary


def train(context: Context, request: TrainingRequest, budget: Budget) -> Trained:
    problem, columns = load_problem(context, request)
    if request.search is not None:
        from softmargin.operations.search import search

        fit, report = search(context, request, problem, budget)
        return Trained(request, problem, fit, columns, report)
    from softmargin.svm import training

    return Trained(request, problem, training.train(problem, budget), columns)


def _solution(fit: Fit) -> schemas.Solution:
    model = fit.model
    return schemas.Solution(
        w=model.w.tolist() if isinstance(model, LinearModel) else None,
        b=model.b,
        b_interval=fit.b_interval,
        w_norm=model.w_norm,
        margin_width=fit.margin_width,
        half_margin=fit.half_margin,
        n_support=int((fit.alpha > 0).sum()),
        alpha_unique=fit.alpha_unique,
        scaled=None if fit.scaled is None else _scaled(fit.scaled),
        exact=None if fit.exact is None else _exact(fit.exact),
    )


def _scaled(scaled: ScaledSolution) -> schemas.Scaled:
    w = None if scaled.w is None else scaled.w.tolist()
    return schemas.Scaled(w=w, b=scaled.b, offset=scaled.scaler.offset.tolist(), scale=scaled.scaler.scale.tolist())


def _exact(exact: ExactSolution) -> schemas.Exact:
    return schemas.Exact(
        w=None if exact.w is None else list(map(str, exact.w)),
        b=str(exact.b),
        b_interval=(str(exact.b_interval[0]), str(exact.b_interval[1])),
        alpha=list(map(str, exact.alpha)),
        objective=str(exact.objective),
    )
