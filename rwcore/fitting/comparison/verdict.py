"""How strongly the data favors one model over another."""

from enum import StrEnum

import numpy as np

from rwcore.fitting.comparison.evidence import ModelEvidence

DECISIVE_MARGIN, LEANING_MARGIN = 10.0, 4.0
"""Differences in −2 ln evidence: Bayes factors of about 150 and 7."""
MIN_PARSIMONY_PARTICIPANTS = 20
"""With fewer, a typical effect goes undetected, so a lead due to the penalties is no evidence."""


class Verdict(StrEnum):
    """The strength of a model's lead, from the weakest to the strongest."""

    INCONCLUSIVE = "inconclusive"
    LEANING = "leaning"
    DECISIVE = "decisive"

    @property
    def strength(self) -> int:
        """The index in the order of definition."""
        return list(Verdict).index(self)


def classify_lead(leader: ModelEvidence, rival: ModelEvidence) -> Verdict:
    """Return how strongly the data favors `leader` over `rival`.

    A decisive lead must not depend on one participant: without the participant who contributes
    most, it must still reach `LEANING_MARGIN`.
    """
    differences = rival.scores - leader.scores
    margin = float(differences.sum())
    remaining_margin = margin - differences.max() if len(differences) > 1 else margin
    if len(differences) < MIN_PARSIMONY_PARTICIPANTS:
        margin = min(margin, 2 * float(np.nansum(rival.model_fit.nll - leader.model_fit.nll)))
    if margin >= DECISIVE_MARGIN and remaining_margin >= LEANING_MARGIN:
        return Verdict.DECISIVE
    return Verdict.LEANING if margin >= LEANING_MARGIN else Verdict.INCONCLUSIVE
