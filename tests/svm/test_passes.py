"""Passes over rows that are too many for one block."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from softmargin.svm.budget import Budget
from softmargin.svm.column_statistics import ColumnStatistics
from softmargin.svm.prepare import duplicates


@pytest.mark.parametrize("shape", [(40_000, 5), (90, 6000)])
def test_column_statistics_match_numpy_on_any_number_of_threads(shape):
    random = np.random.default_rng(0)
    points, weights = 100 + random.normal(size=shape), random.random(shape[0])
    alone, shared = (ColumnStatistics.of(points, weights, Budget(threads=count)) for count in (1, 3))
    mean = np.average(points, 0, weights)
    deviation = np.sqrt(np.average((points - mean) ** 2, 0, weights))
    np.testing.assert_allclose(alone, [points.min(axis=0), points.max(axis=0), mean, deviation], rtol=1e-12)
    np.testing.assert_array_equal(alone, shared)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_rows_are_located_only_if_the_last_one_is_equal_too(form):
    points, places = np.random.default_rng(0).normal(size=(900, 300)), np.arange(899, 0, -2)
    rows = points[places]
    np.testing.assert_array_equal(duplicates.locate(form(rows), points, Budget(threads=2)), places)
    rows[-1, -1] += 1e-15
    assert duplicates.locate(form(rows), points, Budget(threads=2)) is None
