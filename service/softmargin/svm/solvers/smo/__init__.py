"""Working-set decomposition: the solver for kernels and for wide sparse data, in bounded memory."""

from softmargin.svm.solvers.smo.queries import Queries
from softmargin.svm.solvers.smo.solver import DualSolution, solve, warm_up

__all__ = ["DualSolution", "Queries", "solve", "warm_up"]
