import io
import subprocess
import sys
from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from softmargin.errors import InvalidRequest
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import KernelModel, LinearModel, model_from_arrays
from softmargin.svm.model.exponential import negative_exp
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.model.scaling import Scaler
from softmargin.svm.radial_terms import radial_terms
from tests.svm.oracle import decimals

KERNELS = [Kernel("rbf", 0.3), Kernel("poly", 0.3, 3, 0.0), Kernel("poly", 0.7, 6, 1.0)]


def true_scores(model, points):
    """In 80 digits, with every number taken as its decimal."""
    with localcontext(prec=80, Emin=-(10**17)):
        rows, support, kernel = decimals(points), decimals(csr_array(model.support_vectors).toarray()), model.kernel
        if model.scaler is not None:
            offset, scale = decimals(model.scaler.offset), decimals(model.scaler.scale)
            rows, support = (rows - offset) / scale, (support - offset) / scale
        gamma = Decimal(repr(kernel.gamma))
        if kernel.type == "rbf":
            values = np.exp(-gamma * ((rows[:, None] - support) ** 2).sum(axis=2))
        else:
            values = (gamma * (rows @ support.T) + Decimal(repr(kernel.coef0))) ** kernel.degree
        return (values @ decimals(model.coefficients) + Decimal(repr(model.b))).astype(float)


@pytest.mark.parametrize("factor", [1, 1e-12, 1e12, 1e-300, 1e300])
def test_the_scale_of_a_hyperplane_changes_no_sign(factor):
    model = LinearModel.of_hyperplane(np.array([1.0, -2.0]) * factor, factor)
    points = np.array([[3, 1], [1, 2], [1, 1], [2, -1], [0.1, 0.55], [1 + 1e-12, 1]])
    scores = model.score(points).values
    assert np.sign(scores).tolist() == [1, -1, 0, 1, 0, 1]
    assert scores[3] / model.w_norm == pytest.approx(np.sqrt(5))


def test_a_linear_score_does_not_depend_on_the_other_rows():
    random = np.random.default_rng(0)
    model, points = LinearModel.of_hyperplane(random.normal(size=37), 0.1), random.normal(size=(2000, 37))
    alone = np.hstack([model.score(point[None]) for point in points[::50]])
    assert np.array_equal(alone, np.array(model.score(points))[:, ::50])


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("layout", ["plain", "offset", "spread", "scaled", "sparse"])
def test_kernel_scores_lie_within_their_bounds(kernel, layout):
    random = np.random.default_rng(1)
    points = random.normal(size=(60, 4)).round(3) * (random.random((60, 4)) < 0.7)
    points[:, 0] += {"offset": 1e6, "scaled": 1e6, "spread": 1e6 * (np.arange(60) % 2)}.get(layout, 0)
    scaler = Scaler(points.mean(axis=0), points.std(axis=0)) if layout in ("scaled", "sparse") else None
    support = csr_array(points[:30]) if layout == "sparse" else points[:30]
    model = KernelModel(0.25, 1.0, kernel, support, random.normal(size=30), scaler)
    right = true_scores(model, points)
    for values, bounds in (model.score(points), model.score(csr_array(points))):
        assert np.all(np.abs(values - right) <= bounds)
        assert np.all(bounds <= 1e-8 * np.abs(right).max())


@pytest.mark.parametrize("kernel", KERNELS[:2], ids=str)
@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("n_vectors", "n_features", "apart"), [(1, 1, 0), (13, 2, 0), (2101, 30, 0), (203, 5, 1e6), (1101, 401, 0)]
)
def test_a_kernel_score_does_not_depend_on_the_other_rows(kernel, form, n_vectors, n_features, apart):
    random = np.random.default_rng(3)
    rows = random.normal(size=(n_vectors + 151, n_features)) + apart * random.integers(2, size=(n_vectors + 151, 1))
    scaler = Scaler(np.full(n_features, 0.1), np.full(n_features, 3.0))
    if n_features > 100:  # Some columns are frequent, and the rest rare.
        rows *= random.random(rows.shape) < 20 / np.arange(1, n_features + 1)
        scaler = None
    model, points = KernelModel(0.1, 1.0, kernel, form(rows[151:]), random.normal(size=n_vectors), scaler), rows[:151]
    together = np.array(model.score(points))
    for part in (slice(0, 1), slice(150, 151), slice(3, 5), slice(8, 11), slice(1, 100, 7), slice(None, None, -1)):
        assert np.array_equal(model.score(points[part]), together[:, part])


def test_a_polynomial_base_that_cancels_ties():
    model = KernelModel(0.0, 1.0, Kernel("poly", 1.0, 3, 0.0), np.array([[0.1, 0.2, -0.3]]), np.ones(1))
    assert np.sign(model.score(np.array([[1, 1, 1], [1, 1, 1.000001]])).values).tolist() == [0, -1]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(("n_vectors", "n_features", "gamma"), [(4100, 3, 0.3), (700, 3, 6.0), (1100, 300, 0.01)])
def test_tiles_and_the_compiled_passes_agree_with_the_plain_formula(form, n_vectors, n_features, gamma):
    random = np.random.default_rng(2)
    points = random.normal(size=(max(n_vectors, 1700), n_features))
    points *= random.random(points.shape) < 40 / np.arange(1, n_features + 1)
    support, coefficients = points[random.permutation(len(points))[:n_vectors]], random.normal(size=n_vectors)
    model, points = KernelModel(0.0, 1.0, Kernel("rbf", gamma), form(support), coefficients), points[:1700]
    right = np.exp(-gamma * cdist(points, support, "sqeuclidean")) @ coefficients
    served, served_bounds = model.score(points)
    compiled, on_two_threads = (radial_terms(model, form(points), Budget(threads=count)) for count in (1, 2))
    assert np.all(np.abs([served - right, compiled.values - right]) <= served_bounds)
    assert compiled.bounds == pytest.approx(served_bounds, rel=1e-12, abs=0)
    assert np.array_equal(compiled, on_two_threads)


def test_the_tabled_exponential_is_right_to_rounding():
    random = np.random.default_rng(0)
    x = np.concatenate([[0, -1e-15, 56, 56.0001, 56.001], random.uniform(0, 1, 50_000) ** 3 * 700])
    assert np.abs(negative_exp(x) / np.exp(-x.astype(np.longdouble)) - 1).max() <= 4 * 2.0**-53
    assert negative_exp(np.array([0, 745, 746, 1e13, 1e25, 1e200])).tolist() == [1, 5e-324, 0, 0, 0, 0]


@pytest.mark.parametrize("n_features", [30, 254, 1500])
def test_the_bound_holds_where_a_long_product_cancels(n_features):
    """At a support vector far from all others the score is its coefficient, though the exponent's terms are large."""
    support = np.random.default_rng(0).normal(size=(300, n_features))
    values, bounds = KernelModel(0.0, 1.0, Kernel("rbf", 200 / n_features), support, np.ones(300)).score(support)
    assert np.all(np.abs(values - 1) <= bounds)


def test_a_few_rows_of_a_large_model_lie_within_their_bounds():
    support = np.random.default_rng(0).normal(size=(701, 1500))
    model = KernelModel(0.0, 1.0, Kernel("rbf", 200 / 1500), support, np.arange(1.0, 702))
    for rows in (slice(700, 701), slice(0, 3), slice(5, None, 44)):
        values, bounds = model.score(support[rows])
        assert np.all(np.abs(values - model.coefficients[rows]) <= bounds)


def test_mirrored_support_vectors_tie_on_their_mirror():
    random = np.random.default_rng(0)
    half, coefficients, points = random.normal(size=(600, 30)), random.random(600), random.normal(size=(200, 30))
    support = np.vstack([half, half * np.append(-1, np.ones(29))])
    model = KernelModel(0.0, 1.0, Kernel("rbf", 1 / 30), support, np.append(coefficients, -coefficients))
    points[:, 0] = np.repeat([0, 1e-9], 100)
    assert (model.score(points).values == 0).tolist() == [True] * 100 + [False] * 100


def test_a_far_row_scores_b_under_rbf_and_overflows_under_the_others():
    points, support = np.array([[1.0], [1e308]]), np.array([[0.0], [4.0]])
    assert KernelModel(0.5, 1.0, KERNELS[0], support, np.array([1.0, -1.0])).score(points).values[1] == 0.5
    for model in (KernelModel(0.5, 1.0, KERNELS[1], support, np.ones(2)), LinearModel.of_hyperplane(support[1], 0.0)):
        with pytest.raises(InvalidRequest, match="/points/1"):
            model.score(points)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_stored_form_scores_alike(form):
    points, scaler = np.array([[0.0, 1.0], [2.0, 0.0]]), Scaler(np.array([1.0, 0.5]), np.array([2.0, 3.0]))
    models = [KernelModel(0.5, 2.0, kernel, form(points), np.array([1.0, -1.0]), scaler) for kernel in KERNELS]
    for model in (*models, LinearModel.of_hyperplane(points[1], 0.5)):
        stored = io.BytesIO()
        np.savez(stored, **model.to_arrays())
        loaded = model_from_arrays(dict(np.load(io.BytesIO(stored.getvalue()), allow_pickle=False)))
        assert np.array_equal(loaded.score(points), model.score(points))
        assert loaded.w_norm == model.w_norm


def test_scoring_dense_rows_needs_numpy_alone():
    program = """
import sys, numpy as np
from softmargin.svm.model.decision_function import Kernel, KernelModel
KernelModel(0.0, 1.0, Kernel("rbf", 1.0), np.eye(2), np.ones(2)).score(np.eye(2))
print({"scipy", "numba", "flint", "sklearn"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
