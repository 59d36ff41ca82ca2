"""The dual as a plain QP for Clarabel, which shares no code with ours."""

import clarabel
import numpy as np
from scipy import sparse


def solve_dual(gram, labels, costs, tolerance):
    """The optimal value, α and b."""
    n, options = len(labels), clarabel.DefaultSettings()
    options.verbose, options.max_threads = False, 1
    options.equilibrate_enable = False  # With it, wide problems at a large C stall far from the optimum.
    options.tol_gap_abs = options.tol_gap_rel = options.tol_feas = tolerance
    rows = sparse.csc_matrix(np.vstack([labels, -np.eye(n), np.eye(n)]))
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(2 * n)]
    quadratic = sparse.csc_array(np.triu(gram * np.outer(labels, labels)))
    limits = np.concatenate([np.zeros(n + 1), costs])
    solution = clarabel.DefaultSolver(quadratic, -np.ones(n), rows, limits, cones, options).solve()
    return -solution.obj_val, np.array(solution.x), solution.z[0]
