"""Fits the model that a training request asks for, and describes the fit for the response."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from softmargin.contract import fit as schemas
from softmargin.contract.forms import DEFAULT_C, ClassWeightsRequest, ProblemFields
from softmargin.contract.kernels import KernelSettings
from softmargin.contract.scoring import Summary
from softmargin.contract.search import SearchReport
from softmargin.contract.training import TrainingRequest
from softmargin.errors import InvalidRequest, SoftmarginError
from softmargin.models.context import Context
from softmargin.models.evaluation import Evaluated
from softmargin.models.preprocessing import Preprocessed, preprocess
from softmargin.models.rows import load_training_rows
from softmargin.models.samples import TrainingRows
from softmargin.models.validation import HeldOutResults, cross_validate, findings
from softmargin.models.version import ModelVersion
from softmargin.svm.arrays import Floats, Points
from softmargin.svm.budget import Budget, now
from softmargin.svm.column_statistics import automatic_scaling
from softmargin.svm.fit import ExactSolution, FitNotice, ScaledSolution, SvmFit
from softmargin.svm.model.decision_function import LinearModel
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.problem import ClassFactors, Form, Problem
from softmargin.svm.search.estimates import HeldOut
from softmargin.tables.columns import Columns

if TYPE_CHECKING:
    from softmargin.svm.search.folds import Folds

_FEWEST_TO_VALIDATE = 50  # Rows. The intervals of fewer are too wide to tell much.
_FEWEST_TO_BALANCE = 100  # Rows. A smaller table is likely an exercise, whose answer must stay as it is.
_REFIT_SHARE = 0.7  # Of the time left. The rest is kept for probabilities, should the second fit run out.
_BALANCED = FitNotice(
    "classes_balanced",
    "The plain fit collapsed to scores that hardly rank the rows, so this one gives both classes the same total "
    "weight, and predicts the rarer class more often. For the plain fit, set both `class_weights` to 1.",
)


def problem_of(fields: ProblemFields, points: Points, labels: Floats, sample_weights: Floats | None = None) -> Problem:
    """The problem that these fields state for these rows, with no scaling."""
    weights = fields.class_weights or ClassWeightsRequest()
    return Problem(
        points,
        labels,
        C=None if fields.hard_margin else fields.C or DEFAULT_C,
        loss=fields.loss,
        kernel=Kernel.from_fields(fields.kernel),
        sample_weights=sample_weights,
        class_weights="balanced" if weights == "balanced" else ClassFactors(weights.positive, weights.negative),
        form=Form.of(fields),
    )


def load_problem(context: Context, request: TrainingRequest, pointer: str = "") -> tuple[Problem, Columns]:
    """Loads a request's training problem and its columns. `pointer` is the JSON pointer to the request in its body."""
    return _load(context, request, context.budget(request.time_limit), pointer)[:2]


def _load(
    context: Context, request: TrainingRequest, budget: Budget, pointer: str = ""
) -> tuple[Problem, Columns, Preprocessed | None]:
    given = load_training_rows(context, request, pointer)
    if request.positive_label is not None:
        given = given._replace(columns=_with_class_names(given.columns, request, pointer))
    table = preprocess(context, request, given, budget, pointer)
    points, columns = (given.rows, given.columns) if table is None else (table.points, table.columns)
    problem = problem_of(request, points, given.labels, given.weights)
    problem = replace(problem, n_scaled=columns.n_numbers if table else None)
    # Posted points and LIBSVM files are the problem as stated: only a search scales them unasked.
    scaling = request.scaling or ("auto" if table or request.search else "none")
    if scaling == "auto" and request.intercept == "none":  # Scaling moves the origin, and b would not be 0.
        scaling = "none"
    scaling = automatic_scaling(problem, budget) if scaling == "auto" else scaling
    return replace(problem, scaling=scaling), columns, table


def _with_class_names(columns: Columns, request: TrainingRequest, pointer: str) -> Columns:
    named = request.positive_label, request.negative_label
    if (columns.positive_label, columns.negative_label) not in ((None, None), ("1", "-1"), named):
        detail = "This data set's classes have names already. Choose its `positive_label` when you upload it."
        raise InvalidRequest.at(f"{pointer}/positive_label", detail)
    return replace(columns, positive_label=request.positive_label, negative_label=request.negative_label)


@dataclass(frozen=True)
class Trained:
    request: TrainingRequest
    problem: Problem
    fit: SvmFit
    columns: Columns
    search: SearchReport | None = None
    found: HeldOutResults = field(default_factory=HeldOutResults)
    table: Preprocessed | None = None
    group_by: str | None = None
    order_by: str | None = None

    @cached_property
    def version(self) -> ModelVersion:
        return ModelVersion.of(self.fit.model, self.columns, self._settings(), self.found.calibration)

    @cached_property
    def rows(self) -> TrainingRows:
        return replace(
            TrainingRows.of(self.problem, self.fit),
            held_out_scores=self.found.held_out_scores,
            frame=self.table.frame if self.table else None,
        )

    def description(self) -> schemas.Fit:
        n_samples, n_features = self.problem.points.shape
        warnings = [warning for part in (self.table, self.fit, self.found) if part for warning in part.warnings]
        return schemas.Fit(
            n_samples=n_samples,
            n_features=n_features,
            settings=self._settings(),
            solution=_solution(self.fit),
            summary=self._summary(),
            certificate=schemas.Certificate(**asdict(self.fit.certificate)),
            warnings=[schemas.Notice(code=code, message=message) for code, message in warnings],
            search=self.search,
            validation=self.found.validation,
            calibration=self.found.calibration,
            preprocessing=self.table.report() if self.table else None,
        )

    def solved(self) -> schemas.Solved:
        description = self.description()
        return schemas.Solved(**dict(description), samples=self.rows.samples(self.version, description.summary))

    def _settings(self) -> schemas.FitSettings:
        penalty, request = self.fit.penalty, self.request
        is_weighted = request.class_weights or self.problem.class_weights == "balanced"
        return schemas.FitSettings(
            C=penalty.C if penalty.form.lambda_ is None else None,
            hard_margin=penalty.C is None,
            loss=penalty.loss,
            **asdict(penalty.form),
            kernel=KernelSettings(**self.fit.kernel.fields()),
            scaling=self.problem.scaling,
            tie_policy=request.tie_policy,
            tie_tolerance=request.tie_tolerance,
            threshold=request.stated_threshold if self.found.threshold is None else self.found.threshold,
            threshold_target=request.threshold_target,
            probability=request.probability,
            group_by=self.group_by,
            order_by=self.order_by,
            class_weights=schemas.ClassWeights(**penalty.class_weights._asdict()) if is_weighted else None,
        )

    def _summary(self) -> Summary:
        evaluated = Evaluated(self.version, self.version.tie_rule, self.fit.scores, self.problem.labels)
        summary = evaluated.summary(self.problem.sample_weights)
        if (exact := self.fit.exact) is not None:
            summary.regularizer, summary.objective = float(exact.regularizer), float(exact.objective)
            margins = (int(label) * score for label, score in zip(self.problem.labels, exact.scores, strict=True))
            hinge_sum = sum(1 - margin for margin in margins if margin < 1)
            summary.hinge_sum, summary.hinge_mean = float(hinge_sum), float(hinge_sum / len(exact.scores))
        elif summary.objective is None:
            # The certificate has accepted this hard margin as met, to within its stated accuracy.
            summary.objective = summary.regularizer
        return summary


class _Fitted(NamedTuple):
    problem: Problem  # With the class weights that a search chose.
    fit: SvmFit
    search: SearchReport | None = None
    held_out: HeldOut | None = None  # The held-out scores of a search's winner.


def train(context: Context, request: TrainingRequest, budget: Budget) -> Trained:
    from softmargin.models.splitting import Splitting, split_rows

    started = now()
    problem, columns, table = _load(context, request, budget)
    validates = _validates(request, table)
    holds_out = validates or request.search or request.probability or request.threshold_target
    splitting = split_rows(request, problem, columns, table, budget) if holds_out else Splitting(None)
    folds = splitting.folds
    share = 1.0 if folds is None or request.search else 1 / len(folds)  # The final fit's share of the progress.
    fitted = _fit_without_collapse(context, request, problem, columns, folds, budget.stage(0, share))
    problem, fit, found = fitted.problem, fitted.fit, HeldOutResults()
    if fitted.held_out is not None:
        found = findings(request, fitted.held_out, validates)
    elif folds is not None:
        resolved = replace(problem, kernel=fit.kernel)
        found = cross_validate(request, resolved, folds, validates, now() - started, budget.stage(share, 1))
    found = replace(found, warnings=[*splitting.warnings, *found.warnings])
    return Trained(request, problem, fit, columns, fitted.search, found, table, splitting.group_by, splitting.order_by)


def _validates(request: TrainingRequest, table: Preprocessed | None) -> bool:
    if request.validation is not None:
        return request.validation
    return bool(request.group_by or request.order_by) or (table is not None and len(table.frame) >= _FEWEST_TO_VALIDATE)


def _fit_without_collapse(
    context: Context,
    request: TrainingRequest,
    problem: Problem,
    columns: Columns,
    folds: "Folds | None",
    budget: Budget,
) -> _Fitted:
    first = _fit(context, request, problem, folds, budget)
    if first.fit.has_collapsed and _may_balance(request, first.problem, columns):
        balanced = replace(problem, class_weights="balanced")
        with suppress(SoftmarginError):  # The first fit stands, with its warning.
            second = _fit(context, request, balanced, folds, budget.with_share_of_time(_REFIT_SHARE))
            if not second.fit.has_collapsed:
                return second._replace(fit=replace(second.fit, warnings=[*second.fit.warnings, _BALANCED]))
    return first


def _fit(
    context: Context, request: TrainingRequest, problem: Problem, folds: "Folds | None", budget: Budget
) -> _Fitted:
    if request.search is not None and folds is not None:  # Without folds a class is absent, which training explains.
        from softmargin.models.search import search

        fit, report, held_out = search(context, request, problem, folds, budget)
        return _Fitted(replace(problem, class_weights=held_out.problem.class_weights), fit, report, held_out)
    from softmargin.svm import training

    return _Fitted(problem, training.train(problem, budget))


def _may_balance(request: TrainingRequest, problem: Problem, columns: Columns) -> bool:
    """Whether a collapsed fit is made again with balanced classes, which is no use if they are balanced already."""
    is_open = bool(columns.kinds) and "class_weights" not in request.model_fields_set
    is_open = is_open and problem.class_weights != "balanced"
    return is_open and len(problem.labels) >= _FEWEST_TO_BALANCE and bool(problem.weights @ problem.labels)


def _solution(fit: SvmFit) -> schemas.Solution:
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
