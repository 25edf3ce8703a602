"""The F distribution, and Student's t as its special case, as SciPy is not in the browser."""

import math
from functools import lru_cache

_BISECTION_COUNT, _MAX_FRACTION_TERMS = 60, 1_000


def _compute_regularized_beta(x: float, a: float, b: float) -> float:
    """Return the regularized incomplete beta function I_x(a, b), by its continued fraction."""
    if x <= 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):
        return 1 - _compute_regularized_beta(1 - x, b, a)
    # Lentz's method multiplies the ratios of successive numerators and denominators.
    fraction, numerator_ratio, denominator_ratio = 1.0, 1.0, 0.0
    for index in range(1, _MAX_FRACTION_TERMS):
        half = index // 2
        term = -(a + half) * (a + b + half) if index % 2 else half * (b - half)
        term *= x / ((a + index - 1) * (a + index))
        numerator_ratio = 1 + term / numerator_ratio
        denominator_ratio = 1 / (1 + term * denominator_ratio)
        fraction *= numerator_ratio * denominator_ratio
        if abs(numerator_ratio * denominator_ratio - 1) < 1e-15:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)


def compute_f_p(f_statistic: float, numerator_df: int, denominator_df: int) -> float:
    """Return P(F ≥ `f_statistic`). The two-sided p of t is that of t², with `numerator_df` 1."""
    x = denominator_df / (denominator_df + numerator_df * f_statistic)
    return _compute_regularized_beta(x, denominator_df / 2, numerator_df / 2)


@lru_cache(maxsize=64)
def compute_critical_t(degrees_of_freedom: int) -> float:
    """Return the t statistic whose two-sided p is 0.05."""
    low_angle, high_angle = 0.0, math.pi / 2
    for _ in range(_BISECTION_COUNT):
        angle = (low_angle + high_angle) / 2
        if compute_f_p(math.tan(angle) ** 2, 1, degrees_of_freedom) > 0.05:
            low_angle = angle
        else:
            high_angle = angle
    return math.tan(low_angle)
