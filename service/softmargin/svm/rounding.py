"""How far float64 rounding can move a result, relative to the sum of the sizes of its terms."""

import math

UNIT = 2.0**-53  # The unit roundoff.
ROUNDING = 8 * UNIT  # Covers the inputs, the stored coefficients and a few operations on each term.


def dot_rounding(n_terms: int) -> float:
    """For a dot product plus a constant. It is the worst case up to 16 terms, and then grows as √n, as errors do."""
    return max(ROUNDING, (3 + min(n_terms, 4 * math.sqrt(n_terms))) * UNIT)
