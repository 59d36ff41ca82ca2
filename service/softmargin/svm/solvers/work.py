"""What the linear methods cost, in estimated processor cycles. Work is never timed, so that load changes no result."""

from softmargin.svm.arrays import Points, is_sparse

CYCLES_PER_STEP = 80  # Of coordinate descent, besides its row's entries.


def cycles_per_row(points: Points) -> float:
    """Of one step of coordinate descent, which reads a row and takes its product with w."""
    n_entries: float = points.size / points.shape[0]
    return CYCLES_PER_STEP + (5 if is_sparse(points) else 1) * n_entries


def interior_point_cycles(points: Points) -> float:
    """About 25 steps, each of which builds and solves a system with one unknown a feature."""
    n_rows, n_features = points.shape
    if is_sparse(points) and n_features <= n_rows:
        return float(n_rows * (8000 + 30 * (points.size / n_rows) ** 2) + n_features**3)
    rank = min(n_rows, n_features)
    return float(n_rows * (8000 + 2.5 * rank * n_features) + rank**3)
