import numpy as np
import pytest
from scipy.sparse import csr_array

from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.model.scaling import Scaler
from softmargin.svm.solvers.smo.features import Features
from softmargin.svm.solvers.smo.kernel_matrix import Queries, kernel_matrix
from softmargin.svm.solvers.smo.row_cache import CachedMatrix
from tests.svm.solvers.smo.reference import gram

KERNELS = [Kernel(), Kernel("rbf", 0.05), Kernel("poly", 0.05, 3, 1.0), Kernel("poly", 0.05, 1, 2.0)]
LAYOUTS = {"narrow dense": (7, 1), "narrow sparse": (60, 0.1), "wide dense": (130, 1), "wide sparse": (2000, 0.004)}


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("precision", "error"), [(np.float32, 2e-5), (np.float64, 2e-14)])
def test_blocks_and_products_match_the_formula(kernel, layout, precision, error):
    random, (n_features, density) = np.random.default_rng(0), LAYOUTS[layout]
    points = random.normal(size=(1100, n_features)) * (random.random((1100, n_features)) < density)
    points[:, 1] = random.normal(size=1100)  # A frequent column.
    points[5] = 0
    sources, targets, weights = random.permutation(1100)[:301], random.permutation(1100)[:1061], random.normal(size=301)
    features = Features.of(csr_array(points), kernel, Budget())
    assert (features.narrow, isinstance(features.rows, np.ndarray)) == ("narrow" in layout, "dense" in layout)

    matrix = kernel_matrix(features, Budget(threads=2), precision)
    block, sums = matrix.block(sources), matrix.product_onto(targets)(sources, 1e-60 * weights)

    expected = gram(kernel, points, points[sources])
    size = np.abs(expected).max()
    np.testing.assert_allclose(block[:, :301], expected[sources], rtol=0, atol=error * size)
    np.testing.assert_allclose(1e60 * sums, expected[targets] @ weights, rtol=0, atol=20 * error * size)
    np.testing.assert_allclose(features.diagonal[sources], expected[sources].diagonal(), rtol=1e-13)


@pytest.mark.parametrize("rows_kept", [0, 100, 800, 1100])
def test_kept_rows_match_the_formula(rows_kept):
    random, kernel = np.random.default_rng(0), Kernel("rbf", 0.01)
    points = random.normal(size=(1100, 130))
    expected = gram(kernel, points, points)
    matrix = CachedMatrix(Features.of(points, kernel, Budget()), Budget(threads=2), np.float64, 8 * 1100 * rows_kept)
    for size in (70, 500, 900):
        rows, sources, targets = (random.permutation(1100)[:size] for _ in range(3))
        weights = random.normal(size=size)
        np.testing.assert_allclose(matrix.block(rows)[:, :size], expected[np.ix_(rows, rows)], atol=1e-14, rtol=0)
        sums = matrix.product_onto(targets)(sources, weights)
        np.testing.assert_allclose(sums, expected[np.ix_(targets, sources)] @ weights, atol=1e-12, rtol=0)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("far", [0, 1e7])
def test_very_wide_rows_are_scaled_as_they_are_read(kernel, far):
    random = np.random.default_rng(0)
    scaled, weights, rows = random.normal(size=(300, 600)) / 8, random.normal(size=300), np.arange(300)
    scaled[:2, 0] = far
    scaler = Scaler(random.normal(size=600), 2.0 ** random.integers(-3, 3, 600))
    points = scaled * scaler.scale + scaler.offset
    points.flags.writeable = False
    features = Features.of(points, kernel, Budget(threads=2), scaler)
    sums = kernel_matrix(features, Budget(threads=2), np.float64).product_onto(rows)(rows, weights)

    expected = gram(kernel, scaler.apply(points), scaler.apply(points))
    assert features.rows is points
    assert (np.abs(sums - expected @ weights) <= 1e-12 * np.abs(expected) @ np.abs(weights)).all()


def test_the_exponential_is_right_to_rounding_over_its_range():
    points = np.linspace(0, 20, 5000)[:, None]
    values = Queries(points, points[:1], Kernel("rbf", 1.0)).sums(np.ones(1), Budget())
    exponents = points[:, 0] ** 2
    assert (np.abs(values / np.exp(-exponents) - 1) <= 1e-15 * (1 + exponents)).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_near_rows_far_from_the_centre_keep_their_distance(layout):
    random, (n_features, density), kernel = np.random.default_rng(0), LAYOUTS[layout], Kernel("rbf", 0.01)
    points = random.normal(size=(300, n_features)) * (random.random((300, n_features)) < density)
    points[:, 3] = 1e9 * random.integers(-1, 2, 300)
    points[5], beta = 0, random.normal(size=300)
    sums = Queries(csr_array(points), csr_array(points), kernel).sums(beta, Budget())
    np.testing.assert_allclose(sums, gram(kernel, points, points) @ beta, rtol=0, atol=1e-13)


def test_a_shift_acts_as_if_subtracted_from_the_points():
    random, kernel = np.random.default_rng(1), Kernel("poly", 0.01, 2, 1.0)
    points, shift = random.normal(size=(50, 900)) * (random.random((50, 900)) < 0.01), random.normal(size=900)
    beta = random.normal(size=40)
    sums = Queries(csr_array(points[40:]), csr_array(points[:40]), kernel, shift).sums(beta, Budget())
    np.testing.assert_allclose(sums, gram(kernel, points[40:] - shift, points[:40] - shift) @ beta, rtol=1e-11)
