"""The rules that grade one model's lead over another."""

from types import SimpleNamespace

import numpy as np
import pytest

from rwcore.fitting.comparison.evidence import ModelEvidence
from rwcore.fitting.comparison.verdict import classify_lead


def build_evidence(scores, total_nll):
    return ModelEvidence(SimpleNamespace(nll=np.array([total_nll])), np.array(scores, float))


@pytest.mark.parametrize(
    ("differences", "nll_difference", "expected"),
    [
        ([0.5] * 20, -8, "decisive"),
        ([0.49] * 20, -8, "leaning"),
        ([0.19] * 20, 50, "inconclusive"),
        ([60] + [0.1] * 19, 50, "leaning"),  # One participant supplies the lead.
        ([5] * 19, -8, "inconclusive"),  # A small sample, and a lead from the penalty alone.
        ([5] * 19, 3, "leaning"),
        ([20, 30], 30, "decisive"),
        ([20], 15, "decisive"),
    ],
)
def test_lead_is_graded(differences, nll_difference, expected):
    leader = build_evidence([0] * len(differences), 100)
    assert classify_lead(leader, build_evidence(differences, 100 + nll_difference)) == expected
