"""Each rubric item's right answers, and the answers that its usual mistakes give."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from flint import fmpq

from softmargin.grading.expressions import Number
from softmargin.grading.key import GivenKey, Key
from softmargin.grading.question import Question, Unjudgeable
from softmargin.grading.targets import Alphas, Entry, Multiples, Segment, Signs, Supports, Target
from softmargin.schemas.grading import ItemName
from softmargin.svm.rational import decimal

DOUBT = fmpq(1, 100)  # The largest share of the tolerance that the key's own error may be.
_GEOMETRY = ("hyperplane", "boundary", "margin_width", "half_margin", "distances")


@dataclass(frozen=True)
class Item:
    right: Target
    mistakes: list[tuple[str, Target]] = field(default_factory=list)  # The first that fits names the mistake.
    # Mistakes that fit a whole range of answers, and so come after every narrower explanation.
    loose_mistakes: list[tuple[str, Target]] = field(default_factory=list)


def check_meaning(name: ItemName, question: Question) -> None:
    """The refusals that need no training."""
    problem, given = question.problem, question.request.hyperplane is not None
    if given and name in ("hyperplane", "boundary", "alpha"):
        raise Unjudgeable("This asks for the optimum, but the students are given a hyperplane. Remove one of the two.")
    if name in ("hyperplane", "boundary") and problem.kernel.type != "linear":
        raise Unjudgeable("A kernel model has no w to write down. Ask for alpha, scores or predictions.")
    if name in _GEOMETRY and problem.scaling != "none":
        raise Unjudgeable(
            "With scaling, an answer could be in the posted coordinates or the scaled ones. "
            "Post the scaled points, and remove `scaling`."
        )


def item_of(name: ItemName, key: Key) -> Item:
    """Raises Unjudgeable."""
    return _BUILDERS[name](key)


def _check_sharp(key: Key, values: list[fmpq], errors: list[fmpq]) -> None:
    tolerance = key.question.tolerance
    if blunt := [e for value, e in zip(values, errors, strict=True) if e and e > DOUBT * tolerance.at(value)]:
        raise Unjudgeable(
            f"The right answer is proven only to within {float(max(blunt)):.0e}, which is too coarse for this "
            f"tolerance. Allow at least {2 * float(max(blunt) / DOUBT):.0e}, or use a smaller problem."
        )


def _sharp(key: Key, segment: Segment) -> Segment:
    _check_sharp(key, segment.values(), [entry.error for entry in segment.entries])
    return segment


def _inverse_norm(key: Key) -> Number:
    norm, error = key.norm
    if norm <= error:
        raise Unjudgeable("Here w is 0, so there is no boundary, margin or distance. Remove the item, or change C.")
    return Number(1 / norm, error / (norm * (norm - error)))


def _plane(key: Key) -> Segment:
    entries = [Entry(weight, fmpq(), error) for weight, error in key.w]
    return _sharp(key, Segment([*entries, Entry(fmpq(), fmpq(1), key.b_error)], key.b_interval))


def _hyperplane(key: Key) -> Item:
    plane = _plane(key)
    multiples: list[tuple[str, Target]] = [
        ("wrong_scale", Multiples(plane)),
        ("flipped_sign", Multiples(plane.times(-1))),
    ]
    return Item(plane, [("bias_sign", plane.times(1, -1)), ("flipped_sign", plane.times(-1))], multiples)


def _boundary(key: Key) -> Item:
    _inverse_norm(key)
    plane = _plane(key)
    return Item(
        Multiples(plane), [("flipped_sign", Multiples(plane.times(-1))), ("bias_sign", Multiples(plane.times(1, -1)))]
    )


def _alpha(key: Key) -> Item:
    multipliers, labels = key.multipliers, key.question.labels
    _check_sharp(key, multipliers.alpha, [multipliers.error] * len(labels))
    return Item(Alphas(multipliers, [1] * len(labels)), [("signed_alpha", Alphas(multipliers, labels))])


def _support_vectors(key: Key) -> Item:
    request = key.question.request
    definition = request.support_definition or ("margin" if isinstance(key, GivenKey) else None)
    multipliers = None if definition == "margin" else key.multipliers
    right = Supports([] if definition == "alpha" else _rows_within_margin(key), multipliers)
    return Item(right, [("index_base", replace(right, shift=1 - 2 * request.index_base))])


def _rows_within_margin(key: Key) -> list[frozenset[int]]:
    """Every set {i : sᵢ ≤ 1} that an optimal b gives, with and without the rows of weight 0."""
    if not key.knows_ties:
        raise Unjudgeable("Which rows lie exactly on the margin is not known at this size. Use fewer rows.")
    (low, high), weights = key.b_interval, key.problem.sample_weights
    crossings = (label - term.value for label, term in zip(key.question.labels, key.terms, strict=True))
    corners = sorted({low, high, *(b for b in crossings if low < b < high)})
    found = []
    for b in [*corners, *((left + right) / 2 for left, right in pairwise(corners))]:
        key.budget.tick()
        rows = [row for row, excess in enumerate(key.excesses(key.tie_terms, b)) if excess <= 0]
        found += [frozenset(rows), frozenset(row for row in rows if weights is None or weights[row])]
    return list(dict.fromkeys(found))


def _objective(key: Key) -> Item:
    """The mistakes here are the wrong formula at the right w and b."""
    (value, error), problem = key.objective, key.problem
    norm, norm_error = key.norm
    regularizer, doubt = norm**2 / 2, error + 2 * norm * norm_error
    mistaken = [("missing_half", Number(value + regularizer, doubt))]
    if problem.C is not None:
        total = decimal(
            replace(problem.penalty(), C=1.0, loss="sum").costs(problem.labels, problem.sample_weights).sum()
        )
        factor = total if problem.loss == "mean" or not total else 1 / total
        mistaken.append(("loss_convention", Number(regularizer + factor * (value - regularizer), (1 + factor) * doubt)))
    right = _sharp(key, Segment.of_number(key.objective))
    return Item(right, [(code, Segment.of_number(number)) for code, number in mistaken])


def _margin(key: Key, halves: int) -> Item:
    half = Segment.of_number(_inverse_norm(key))
    return Item(_sharp(key, half.times(halves)), [("margin_convention", half.times(3 - halves))])


def _column(key: Key, terms: list[Number], factors: list[int] | None = None, start: int = 0) -> Segment:
    """start + factorᵢ·f(xᵢ)"""
    pairs = zip(terms, factors or [1] * len(terms), strict=True)
    return Segment([Entry(start + k * term, fmpq(k), error) for (term, error), k in pairs], key.b_interval)


def _sign_mistakes(column: Segment) -> list[tuple[str, Target]]:
    return [("flipped_sign", column.times(-1)), ("bias_sign", column.times(1, -1))]


def _scores(key: Key) -> Item:
    scores = _sharp(key, _column(key, key.query_terms))
    return Item(scores, _sign_mistakes(scores))


def _predictions(key: Key) -> Item:
    scores, band = _column(key, key.query_tie_terms), decimal(key.question.tie_rule.tolerance)
    for row, (term, error) in enumerate([] if key.knows_ties else key.query_tie_terms):
        if any(abs(abs(term + b) - band) <= error for b in key.b_interval):
            raise Unjudgeable(f"The score of point {row} is too near a tie for its class to be proven. Leave it out.")
    right = Signs(scores, key.question.named_tie_policy, band)
    # One wrong class alone says nothing about a convention.
    return Item(right, [("flipped_sign", replace(right, scores=scores.times(-1)))] if len(scores.entries) > 1 else [])


def _distances(key: Key) -> Item:
    (unit, doubt), scores = _inverse_norm(key), _column(key, key.query_terms)
    reach = max(map(abs, key.b_interval))
    entries = [Entry(unit * t, unit, (unit + doubt) * e + doubt * (abs(t) + reach)) for t, e in key.query_terms]
    distances = _sharp(key, Segment(entries, key.b_interval))
    return Item(distances, [("score_as_distance", scores), *_sign_mistakes(distances)])


def _functional_margins(key: Key) -> Item:
    margins = _sharp(key, _column(key, key.terms, key.question.labels))
    return Item(margins, [("label_omitted", _column(key, key.terms)), *_sign_mistakes(margins)])


def _hinge(key: Key) -> Item:
    labels = key.question.labels
    right, unlabelled = (
        replace(_column(key, key.terms, factors, start=1), hinged=True)
        for factors in ([-label for label in labels], [-1] * len(labels))
    )
    return Item(_sharp(key, right), [("label_omitted", unlabelled)])


def _slack(key: Key) -> Item:
    item = _hinge(key)
    assert isinstance(item.right, Segment)
    return replace(item, loose_mistakes=[("non_minimal_slack", replace(item.right, or_more=True))])


_BUILDERS: dict[ItemName, Callable[[Key], Item]] = {
    "hyperplane": _hyperplane,
    "boundary": _boundary,
    "alpha": _alpha,
    "support_vectors": _support_vectors,
    "objective": _objective,
    "margin_width": lambda key: _margin(key, 2),
    "half_margin": lambda key: _margin(key, 1),
    "scores": _scores,
    "predictions": _predictions,
    "distances": _distances,
    "functional_margins": _functional_margins,
    "hinge": _hinge,
    "slack": _slack,
}
