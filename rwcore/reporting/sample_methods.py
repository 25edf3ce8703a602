"""The methods sentences on a fit's sample: its groups, their sizes, and the exclusions."""

from collections import Counter
from collections.abc import Iterator

from rwcore.common.formatting import format_count, join_names
from rwcore.common.parameter import quote_text
from rwcore.data import ImportResult
from rwcore.fitting.estimation import ModelFitSet

_MAX_LISTED_GROUPS = 24


def describe_groups(import_result: ImportResult, fit_set: ModelFitSet) -> Iterator[str]:
    """Yield a sentence with the number of fitted participants in each condition, if any."""
    conditions = fit_set.dataset.conditions
    if not any(conditions):
        return
    sizes = Counter(conditions[index] for index in fit_set.baseline_fit.participant_indices)
    size_texts = (f"{quote_text(label)} (n = {size:,})" for label, size in sorted(sizes.items()))
    headings = join_names(
        quote_text(predictor.heading)
        for predictor in import_result.dataset.predictors
        if predictor.role != "covariate"
    )
    yield f"The groups, by {headings}, were {join_names(size_texts, _MAX_LISTED_GROUPS)}."


def describe_exclusions(import_result: ImportResult, fit_set: ModelFitSet) -> Iterator[str]:
    """Yield the sentences on participants who were excluded, and on the treatment of flags."""
    for reason, count in import_result.excluded_counts.items():
        yield f"Excluded {reason}: {format_count(count, 'participant')}."
    fitted_indices = fit_set.baseline_fit.participant_indices
    if unfitted_count := len(fit_set.dataset.participants) - len(fitted_indices):
        yield f"There was no estimate for {unfitted_count:,} with only forced or missed trials."
    if len(fitted_indices) > 1:
        yield "The software excluded nobody for a poor fit or an estimate at a bound."
