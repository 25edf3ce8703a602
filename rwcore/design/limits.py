"""Size limits and cost estimates for designs, computed before any array is allocated."""

from functools import partial

from rwcore.common.limits import enforce_limit
from rwcore.design.errors import DesignError, SourceLocation
from rwcore.design.group_schema import Group
from rwcore.design.parser.phase_parser import MAX_GROUP_TRIALS
from rwcore.design.parser.tokenizer import TokenizedDesign
from rwcore.design.schema import Design

MAX_GROUPS = 100
MAX_PHASES = 100
MAX_CUES = 2_000
MAX_TRIAL_TYPES = 5_000
MAX_OUTCOMES = 20
MAX_TOTAL_UPDATES = 2_000_000_000
"""An update is one cue on one trial of one sequence. Up to about five minutes in a browser."""
MAX_UPDATES_PER_TRIAL = 5_000_000
"""Updates in a single trial, which cannot be interrupted."""
MAX_STORED_VALUES = 50_000_000
"""Array elements in memory, including results."""
TRIAL_OVERHEAD_UPDATES = 1_000
"""The fixed cost of a trial, in updates, regardless of the sequence count."""


def _enforce_design_limit(
    limit: int, amount: int, unit: str, location: SourceLocation | None, advice: str = ""
) -> None:
    """Raise DesignError at `location` if `amount` exceeds `limit`."""
    enforce_limit(limit, amount, unit, advice, partial(DesignError, location=location))


def check_table_shape(tokens: TokenizedDesign) -> None:
    """Raise DesignError if `tokens` has too many groups, or too many phases in a group."""
    for row in tokens.rows[MAX_GROUPS : MAX_GROUPS + 1]:
        _enforce_design_limit(MAX_GROUPS, len(tokens.rows), "groups", row[0].location)
    for row in tokens.rows:
        _enforce_design_limit(MAX_PHASES, len(row) - 1, "phases in a group", row[0].location)


def count_values_per_trial(design: Design, group: Group) -> int:
    """Return the number of array elements that one trial of `group` processes per sequence."""
    max_compound_size = max(map(len, group.active_cues.values()), default=1)
    if design.model.absent_cues:
        state_size = design.model.compute_state_size(
            len(group.cue_names), len(group.active_cues), len(group.outcome_names)
        )
        return max(state_size, max_compound_size * len(group.active_cues) // 4, 1)
    return max_compound_size


def _get_dense_speedup(design: Design) -> int:
    """Return the speedup of whole-array operations over indexing the presented cues, if used."""
    return 4 if design.model.absent_cues else 1


def estimate_block_row_size(design: Design, group: Group) -> int:
    """Return the size of one trial of one sequence in a block, by run time or by stored cues."""
    values_per_trial = count_values_per_trial(design, group)
    return max(
        values_per_trial // _get_dense_speedup(design),
        min(values_per_trial, len(group.cue_names)),
        1,
    )


def _count_concurrent_learners(design: Design, group: Group) -> int:
    """Return the peak learner count: an attention transfer also simulates its source outcomes."""
    if not (group.attention_transfers and design.model.inner_state_labels):
        return 1
    return 1 + max(
        len(group.find_source_outcomes(outcome)) for outcome in group.attention_transfers
    )


def estimate_update_count(design: Design, group: Group) -> int:
    """Return the estimated cost of `group`, in updates per outcome."""
    sequence_count = design.orders if group.is_random else 1
    updates_per_trial = (
        sequence_count * count_values_per_trial(design, group) // _get_dense_speedup(design)
    )
    return (
        group.trial_count
        * (updates_per_trial + TRIAL_OVERHEAD_UPDATES)
        * _count_concurrent_learners(design, group)
    )


def check_design_size(*designs: Design) -> None:
    """Raise DesignError if `designs`, simulated together, exceed a size limit."""
    advice = "Use fewer orders, trials or cues."
    result_size = scratch_size = update_count = 0
    design_groups = ((design, group) for design in designs for group in design.groups)
    for design, group in design_groups:
        location, cue_count = group.location, len(group.cue_names)
        sequence_count = design.orders if group.is_random else 1
        _enforce_design_limit(MAX_GROUP_TRIALS, group.trial_count, "trials in a group", location)
        _enforce_design_limit(MAX_CUES, cue_count, "cues in a group", location)
        _enforce_design_limit(
            MAX_TRIAL_TYPES, len(group.trial_types), "trial types in a group", location
        )
        _enforce_design_limit(
            MAX_OUTCOMES, len(group.outcome_names), "outcomes in a group", location
        )
        values_per_trial = count_values_per_trial(design, group)
        _enforce_design_limit(
            MAX_UPDATES_PER_TRIAL,
            sequence_count * values_per_trial,
            "updates a trial",
            location,
            advice,
        )
        variable_count = 1 + len(design.model.inner_state_labels)
        result_size += (
            len(group.outcome_names) * group.trial_count * (cue_count * (variable_count + 1) + 8)
        )
        max_shuffle_length = max(
            (phase.trial_count // phase.repeat for phase in group.phases if phase.has_random_order),
            default=0,
        )
        state_size = (
            cue_count * (variable_count + 1) + 3 * values_per_trial
        ) * _count_concurrent_learners(design, group)
        scratch_size = max(
            scratch_size,
            sequence_count * (state_size + len(group.trial_types) + max_shuffle_length // 4),
        )
        update_count += estimate_update_count(design, group) * len(group.outcome_names)
    _enforce_design_limit(
        MAX_STORED_VALUES, result_size + scratch_size, "numbers to hold", None, advice
    )
    _enforce_design_limit(MAX_TOTAL_UPDATES, update_count, "updates in all", None, advice)
