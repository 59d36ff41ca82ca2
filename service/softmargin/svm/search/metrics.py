"""How well scores predict held-out labels. Both classes must be present."""

import numpy as np
from sklearn.metrics import roc_auc_score

from softmargin.svm.arrays import Floats
from softmargin.svm.model.ties import TieRule
from softmargin.svm.search.plan import Metric


def measure(metric: Metric, labels: Floats, scores: Floats, weights: Floats) -> float:
    """The first three are counted here, since scikit-learn's checks of its input take as long as a small fit."""
    weights = np.maximum(weights / weights.max(), np.finfo(float).tiny)
    if metric == "roc_auc":
        return float(roc_auc_score(labels, scores, sample_weight=weights))
    cells = 2 * (labels > 0) + (TieRule().predict(scores).labels > 0)
    tn, fp, fn, tp = np.bincount(cells, weights, minlength=4)
    if metric == "accuracy":
        return float((tp + tn) / (tp + tn + fp + fn))
    if metric == "balanced_accuracy":
        return float((tp / (tp + fn) + tn / (tn + fp)) / 2)
    return float(2 * tp / (2 * tp + fp + fn))
