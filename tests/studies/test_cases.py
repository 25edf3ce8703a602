"""Each file in tests/fixtures/cases reaches its expected NLL, directly or through answers."""

from pathlib import Path

import pytest

import rwcore
from rwcore.data import DataError
from tests.studies.judge import iter_attempts

CASE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "cases"
# Each participant's NLL under the true structure, by a plain loop and SciPy.
EXPECTED_NLLS = {
    "deck_never_chosen.csv": [34.9946],
    "falling_response.csv": [88.9095],
    "full_feedback.csv": [10.4161],
    "gain_and_loss.txt": [7.4941],
    "go_nogo.txt": [26.3821],
    "id_on_first_row.csv": [8.8000, 7.4674],
    "jspsych_slider.csv": [27.9101],
    "key_not_card.csv": [12.9546],
    "keys_z_slash.csv": [18.9000],
    "missed_as_-99.csv": [142.7979],
    "no_headings.csv": [8.8000],
    "no_shock_as_2.csv": [155.4876],
    "outcome_is_state.txt": [8.7178],
    "pair_code.txt": [19.2891],
    "practice_no_block.csv": [8.8000],
    "psychopy_two_loops.csv": [18.9000],
    "reversal_blocks.csv": [13.0627],
    "side_or_stimulus.csv": [17.6190],
    "stray_key.csv": [12.2851, 14.5089],
    "stray_outcome.csv": [12.2851, 14.5089],
    "sub-91_*_events.tsv": [13.8104],
    "two_sheets.xlsx": [12.2851, 14.5089],
    "unseen_options.tsv": [13.1529],
    "wide_ratings.csv": [19.7760],
    "zero_is_missed.tsv": [14.4037],
}
FIXED_PARAMETERS = {"full_feedback.csv": {"start": 50}, "gain_and_loss.txt": {"start": 0}}


def iter_nlls(*patterns, params=None):
    """Yield the participants' NLLs for each sequence of answers that ends in a fit."""
    paths = [path for pattern in patterns for path in sorted(CASE_DIRECTORY.glob(pattern))]
    for attempt in iter_attempts(paths, lambda options: True, {"params": params}):
        if isinstance(attempt.result, rwcore.Fit):
            yield [row["nll"] for row in attempt.result.rows()]


@pytest.mark.parametrize("pattern", EXPECTED_NLLS)
def test_case_reaches_expected_nll(pattern):
    expected = pytest.approx(EXPECTED_NLLS[pattern], abs=1e-3)
    assert expected in iter_nlls(pattern, params=FIXED_PARAMETERS.get(pattern))


def test_nll_is_independent_of_other_participants():
    (nll_alone,) = next(iter_nlls("start_alone.csv"))
    nll_together, _ = next(iter_nlls("start_alone.csv", "start_other.csv"))
    assert nll_alone == pytest.approx(21.6591, abs=1e-3)
    assert nll_together == pytest.approx(nll_alone)


@pytest.mark.parametrize(
    ("name", "format_name"), [("eprime_log_utf16.txt", "E-Prime"), ("medpc.txt", "MED-PC")]
)
def test_log_is_rejected_with_format_name(name, format_name):
    with pytest.raises(DataError, match=f"{format_name}.*(?i:export)"):
        rwcore.fit(CASE_DIRECTORY / name)
