"""The F and t distributions, against SciPy."""

import pytest
from pytest import approx
from scipy import stats

from rwcore.fitting.group.f_distribution import compute_critical_t, compute_f_p


@pytest.mark.parametrize("denominator_df", [1, 2, 7, 58, 4998])
def test_tail_and_critical_value_match_scipy(denominator_df):
    for numerator_df in (1, 2, 11):
        for statistic in (0, 1e-6, 0.7, 1, 4.2, 150):
            expected = stats.f.sf(statistic, numerator_df, denominator_df)
            actual = compute_f_p(statistic, numerator_df, denominator_df)
            assert actual == approx(expected, rel=1e-8, abs=0)
    assert compute_critical_t(denominator_df) == approx(stats.t.ppf(0.975, denominator_df))
