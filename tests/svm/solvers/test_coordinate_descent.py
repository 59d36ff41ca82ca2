import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from softmargin.errors import NotSeparable
from softmargin.svm import training
from softmargin.svm.budget import Budget
from softmargin.svm.prepare import prepare
from softmargin.svm.problem import Form, Problem
from softmargin.svm.route import Step
from softmargin.svm.solvers.coordinate_descent import coordinate_descent, solver
from softmargin.svm.training import train
from tests.svm.dual_qp import solve_dual
from tests.svm.problems import noisy_classes, warning_codes


@pytest.fixture
def descent_alone(monkeypatch):
    monkeypatch.setattr(training, "route", lambda *_: [Step(coordinate_descent)])


def documents(n_rows, n_words, length=40):
    """TF-IDF rows of words with Zipf's frequencies, and labels that they partly explain."""
    random = np.random.default_rng(0)
    frequencies = 1 / np.arange(1, n_words + 1)
    words = random.choice(n_words, n_rows * length, p=frequencies / frequencies.sum())
    counts = sparse.coo_array((np.ones(len(words)), (np.arange(len(words)) // length, words)), (n_rows, n_words))
    points = sparse.csr_array(TfidfTransformer().fit_transform(counts.tocsr()))
    signal = points @ random.normal(size=n_words)
    return points, np.where(signal + 0.5 * random.normal(size=n_rows) > np.median(signal), 1.0, -1.0)


def images(n_rows, n_features):
    points, labels = noisy_classes(n_rows, n_features)
    return points / np.sqrt(np.arange(1, n_features + 1)) + 3, labels


def independent_gap(problem, fit):
    """The relative duality gap, from the posted rows."""
    costs, w = fit.penalty.costs(problem.labels, problem.sample_weights), (fit.alpha * problem.labels) @ problem.points
    assert np.all((fit.alpha >= 0) & (fit.alpha <= costs))
    assert fit.alpha @ problem.labels == pytest.approx(0, abs=1e-12 * fit.alpha.sum())
    hinge = np.maximum(0, 1 - problem.labels * (problem.points @ fit.model.w + fit.model.b))
    return 1 - (fit.alpha.sum() - w @ w / 2) / (fit.model.w @ fit.model.w / 2 + costs @ hinge)


@pytest.mark.parametrize("rows", [images(150, 40), documents(150, 2000)], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    "settings",
    [
        {"C": 1e-9},
        {"C": 0.01},
        {"C": 10.0},
        {"C": 100.0, "loss": "mean", "class_weights": "balanced", "sample_weights": 1 + np.arange(150.0) % 7},
    ],
    ids=lambda settings: str(settings["C"]),
)
def test_agrees_with_an_independent_qp_solver(descent_alone, rows, settings):
    problem = Problem(*rows, **settings)
    fit, points = train(problem, Budget()), sparse.csr_array(problem.points).toarray()
    costs = fit.penalty.costs(problem.labels, problem.sample_weights)
    objective, _, _ = solve_dual(costs.max() * points @ points.T, problem.labels, costs / costs.max(), 1e-11)
    assert fit.certificate.status == "optimal"
    assert fit.certificate.primal == pytest.approx(costs.max() * objective, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    "problem",
    [
        Problem(*images(17_000, 100), C=0.1),
        Problem(*documents(8000, 30_000), C=3.0),
        Problem(*documents(20_000, 20_000, 12)),
    ],
    ids=["images", "text", "short text"],
)
def test_wide_rows_get_the_optimum_and_the_same_numbers_on_any_number_of_threads(problem):
    first, second = (train(problem, Budget(threads=threads)) for threads in (1, 2))
    assert (first.certificate.solver, first.certificate.status) == ("coordinate_descent", "optimal")
    assert abs(independent_gap(problem, first)) < 1e-11
    assert np.array_equal(first.alpha, second.alpha)
    assert np.array_equal(first.model.w, second.model.w)
    served = first.model.score(problem.points)
    assert np.array_equal(served.values, first.scores.values)
    assert served.bounds == pytest.approx(first.scores.bounds, rel=1e-9, abs=0)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_scaling_offsets_and_repeated_rows_change_nothing(descent_alone, form):
    points, labels = noisy_classes(3000, 100)
    points[:, 1:] *= np.abs(points[:, 1:]) > (1.5 if form is sparse.csr_array else 0)
    points[:50], labels[:25] = points[50:100], labels[50:75]
    plain = train(Problem((points - points.mean(axis=0)) / points.std(axis=0), labels, C=0.01), Budget())
    points[:, 0] = 1e3 * points[:, 0] + 1e7
    points.flags.writeable = False
    scaled = train(Problem(form(points), labels, C=0.01, scaling="standard"), Budget())
    assert scaled.certificate.status == "optimal"
    assert scaled.scores.values == pytest.approx(plain.scores.values, abs=1e-8)


@pytest.mark.parametrize(
    ("share_positive", "outlier", "C"), [(0.1, 1, 0.01), (0.5, 1e4, 1e-4)], ids=["a rare class", "a far row"]
)
def test_it_needs_no_other_solver_where_small_costs_make_b_slow(descent_alone, share_positive, outlier, C):
    random = np.random.default_rng(1)
    points = random.normal(size=(20_000, 200)) / np.sqrt(np.arange(1, 201))
    signal = points[:, :5].sum(axis=1) + 0.3 * random.normal(size=20_000)
    points[5] *= outlier
    problem = Problem(points, np.where(signal > np.quantile(signal, 1 - share_positive), 1.0, -1.0), C=C)
    assert abs(independent_gap(problem, train(problem, Budget()))) < 1e-10


def amounts_and_categories(n_rows, seed, amounts):
    """Unscaled numbers, a nearly unique category and eight small ones."""
    random = np.random.default_rng(seed)
    categories = [random.integers(size, size=n_rows) for size in (40 * n_rows, *random.integers(2, 6, 8))]
    indicators = [category[:, None] == np.unique(category) for category in categories]
    signal = (categories[1] == 0) + 0.5 * (categories[2] == 1) + 0.5 * random.normal(size=n_rows)
    points = np.hstack([amounts(*random.random((2, n_rows, 1))).round(), *indicators])
    return Problem(sparse.csr_array(points), np.where(signal > 0.6, 1.0, -1.0))


@pytest.mark.parametrize(("n_rows", "C"), [(90, 1.0), (200, 1e-3), (200, 1.0), (200, 100.0), (400, 1.0)])
@pytest.mark.parametrize(
    "amounts",
    [
        lambda u, v: 1e9 * u,
        lambda u, v: 10 ** (9 * u),
        lambda u, v: 1e9 * u * (v < 0.1),
        lambda u, v: np.hstack([1e9 * u, 1e4 * v]),
        lambda u, v: np.hstack([1e9 * u, 1e9 * u + 1e6 * v]),
    ],
    ids=["uniform", "skewed", "mostly 0", "two units", "nearly equal"],
)
def test_huge_columns_beside_more_categories_than_rows(n_rows, C, amounts):
    problem = replace(amounts_and_categories(n_rows, n_rows, amounts), C=C)
    fit = train(problem, Budget())
    assert fit.certificate.status == "optimal"
    assert abs(independent_gap(problem, fit)) < 2e-9


def test_the_descent_itself_copes_with_an_unscaled_price_beside_text(descent_alone):
    words, labels = documents(1500, 10_000)
    prices = np.random.default_rng(0).uniform(0, 1e9, (1500, 1)).round() + 1e8 * labels[:, None]
    problem = Problem(sparse.hstack([sparse.csr_array(prices), words], "csr"), labels)
    assert abs(independent_gap(problem, train(problem, Budget()))) < 1e-9


def test_a_hard_margin_on_text():
    points, labels = documents(1500, 20_000)
    fit = train(Problem(points, labels, C=None), Budget())
    assert (fit.certificate.solver, fit.certificate.status) == ("coordinate_descent", "optimal")
    assert (labels * (points @ fit.model.w + fit.model.b)).min() == pytest.approx(1, abs=1e-10)
    assert fit.model.w @ fit.model.w == pytest.approx(fit.alpha.sum(), rel=1e-10)


def test_where_there_is_no_hard_margin_the_route_goes_on_to_the_proof():
    points, labels = documents(300, 5000)
    between = (points[[0]] + points[[1]]) > 0
    ends = sparse.vstack([2 * between, between * 0.0, between])
    with pytest.raises(NotSeparable) as refusal:
        train(Problem(sparse.vstack([ends, points], "csr"), np.append([1, 1, -1], labels), C=None), Budget())
    assert refusal.value.extensions["rows"] == [0, 1, 2]


def test_w_is_exactly_zero_when_the_features_say_nothing():
    points, _ = noisy_classes(4000, 100)
    fit = train(Problem(points, np.where(np.arange(4000) < 80, 1.0, -1.0), C=0.1), Budget())
    assert (fit.model.w.any(), fit.model.b, fit.certificate.status) == (False, -1, "optimal")
    assert warning_codes(fit) == ["zero_weight_vector", "collapsed"]


def test_a_start_and_a_loose_tolerance_save_work():
    data = prepare(Problem(*documents(3000, 10_000)), Budget())
    with np.errstate(all="ignore"):
        full, loose = (training.solve(data, Budget(), tolerance) for tolerance in (1e-12, 1e-3))
        again = training.solve(data, Budget(), 1e-3, full.solution)
    assert again.solution.iterations == 0 < loose.solution.iterations < full.solution.iterations
    assert loose.scores.values == pytest.approx(full.scores.values, abs=1e-2)
    assert np.ptp(full.scores.values - data.features @ full.solution.w) < 1e-9


def test_dense_rows_are_copied_only_in_16_bits():
    problem = Problem(*images(10_000, 400), C=0.03)
    train(replace(problem, points=problem.points[:2000], labels=problem.labels[:2000]), Budget())
    tracemalloc.start()
    fit = train(problem, Budget())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.certificate.solver == "coordinate_descent"
    assert peak < 0.65 * problem.points.nbytes


@pytest.mark.parametrize("form", [Form(), Form(squared_hinge=True)], ids=["hinge", "squared hinge"])
def test_progress_is_judged_by_the_true_dual_objective(descent_alone, monkeypatch, form):
    (points, labels), pairs, judge = documents(3000, 5000, length=10), [], solver._Descent._objective

    def judge_and_compare(descent):
        beta = descent.dual.beta
        w = beta @ points[descent.data.point_of_row]
        pairs.append((judge(descent), beta @ descent.labels - w @ w / 2 - descent.data.ridge @ beta**2 / 2))
        return pairs[-1][0]

    monkeypatch.setattr(solver._Descent, "_objective", judge_and_compare)
    train(Problem(points, labels, C=3.0, form=form), Budget())
    assert len(pairs) > 3
    np.testing.assert_allclose(*zip(*pairs, strict=True), rtol=1e-10)
