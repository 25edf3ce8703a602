"""Go/no-go tasks, in which not responding is one of the options."""

import re
from collections.abc import Sequence

import numpy as np

from rwcore.common.formatting import format_count
from rwcore.common.job import Job
from rwcore.data.cell_parsing import is_missed
from rwcore.data.grouping import find_distinct_values
from rwcore.data.inference.column_aliases import normalize_heading
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.row_masks import compute_answered_mask, compute_nonblank_mask

NO_GO_LABEL = "no-go"
_MIN_NO_GO_FRACTION = 0.2
"""With several keys, a smaller fraction of blank choices is read as missed trials."""
_NO_GO_PATTERN = re.compile("no[ _-]?(go|press)?|false|withh[eo]ld|wait|avoid|reject|pass")
_GO_HEADING_PATTERN = re.compile("^go|go$|press|respon|action|approach|accept")


def find_no_go_label(labels: Sequence[str], heading: str) -> str | None:
    """Return the one of `labels`, from the column `heading`, that means not responding."""
    if sorted(labels) == ["0", "1"] and _GO_HEADING_PATTERN.search(normalize_heading(heading)):
        return "0"
    return next((label for label in labels if _NO_GO_PATTERN.fullmatch(label.lower())), None)


def resolve_blank_choices(import_state: ImportState) -> Job[None]:
    """Replace blank choices with `NO_GO_LABEL` if `roles.blank_choice` says so.

    Raises:
        Question: `blank_choice` is unset, and blank choices have outcomes as other choices do.
    """
    roles = import_state.roles
    if not roles.choice or roles.options or roles.blank_choice == "missed":
        return
    column = yield from import_state.get_column(roles.choice)
    is_no_go = yield from column.map_rows(is_missed)
    if not is_no_go.any():
        return
    has_answer = yield from compute_answered_mask(import_state)
    has_outcome = yield from compute_nonblank_mask(import_state, roles.outcome or "")
    go_codes = column.codes[has_answer & has_outcome]
    if not roles.blank_choice:
        outcomes = yield from import_state.get_column(roles.outcome or "")
        outcome_codes = outcomes.codes[is_no_go & has_outcome]
        if not len(outcome_codes) or not len(go_codes):
            return
        is_frequent = len(outcome_codes) >= _MIN_NO_GO_FRACTION * has_outcome.sum()
        key_count, has_varying_outcome = len(find_distinct_values(go_codes)), np.ptp(outcome_codes)
        # A go is one key, or one of two, and a miss usually has a fixed outcome.
        evidence = [key_count == 1, bool(is_frequent), bool(has_varying_outcome)]
        if len(go_codes) < 5 or key_count > 2 or sum(evidence) < 2:
            return
        import_state.require_answer(
            "blank_choice",
            f"The choice is blank on {format_count(len(outcome_codes), 'trial')} with an outcome. "
            "Is not responding one of the options, as in a go/no-go task?",
            import_state.get_location((is_no_go & has_outcome).argmax(), column.heading),
            ("no-go", "Yes, a blank is a choice"),
            ("missed", "No, a blank is a missed trial"),
        )
    if import_state.source_sheets.is_raw_output:
        # Other screens also have blank answers. If outcomes have separate rows, a trial is
        # recognized by an explicit null or None.
        is_no_go &= has_outcome if len(go_codes) else (yield from column.map_rows(bool))
    codes = np.where(is_no_go, len(column.texts), column.codes)
    import_state.replace_column(column._replace(texts=[*column.texts, NO_GO_LABEL], codes=codes))
