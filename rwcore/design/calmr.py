"""Conversion of calmr designs to .rw text."""

import math
import re
from collections.abc import Iterable, Iterator

from rwcore.common.parameter import quote_text
from rwcore.design.errors import DesignError, SourceLocation, format_unique_list
from rwcore.design.parser.calmr_table import (
    CALMR_OUTCOME,
    SETTINGS_LINE_PATTERN,
    STIMULUS_PATTERN,
    TRIAL_PATTERN,
    parse_calmr_table,
    split_trials,
)
from rwcore.design.parser.header_detection import (
    is_header,
    sort_columns_by_phase_number,
)
from rwcore.design.parser.tokenizer import SourceCell, split_lines

CALMR_DEFAULT_SETTINGS = "@model=rescorla-wagner\n@alpha=0.4; beta=0.4; betan=0.4; lambda=1"
_OUTCOME_LIKE = re.compile(r"\(US[\W_0-9a-z]?\w?\)", re.IGNORECASE)


class UnnamedOutcomeError(DesignError):
    """A stimulus cannot be a cue, but would convert if it were named among the outcomes."""


def _format_cue(stimulus: str) -> str:
    """Return the .rw cue name for a calmr `stimulus`."""
    # calmr is case-sensitive; in .rw text, only a parenthesized name preserves its case.
    return stimulus if stimulus.startswith("(") or stimulus.isupper() else f"({stimulus})"


def _parse_periods(stimuli: str) -> list[list[str]]:
    """Return the stimuli of each period in `stimuli`, where `>` separates periods."""
    return [STIMULUS_PATTERN.findall(period) for period in stimuli.split(">")]


def _format_sign(outcomes: list[str]) -> str:
    """Return the .rw suffix of a trial that delivers `outcomes`: `-`, `+` or `+[names]`."""
    if outcomes in ([], [CALMR_OUTCOME]):
        return "+" if outcomes else "-"
    names = (re.sub(r"[^\w-]", "_", stimulus.strip("()")) for stimulus in outcomes)
    return f"+[{' '.join(name if name[0].isalpha() else f'O{name}' for name in names)}]"


def _convert_trial(
    text: str, location: SourceLocation, outcomes: set[str], group_name: str
) -> tuple[int, str]:
    """Return the count and the .rw notation of the calmr trial `text`, or raise DesignError."""
    prefix = f"Cannot convert {quote_text(text)} in the row {quote_text(group_name)}"

    def create_error(cause: str) -> DesignError:
        return DesignError(f"{prefix}: {cause}.", location)

    def create_unnamed_outcome_error(stimulus: str, cause: str) -> DesignError:
        message = f"{prefix}: {cause}. If {stimulus} is an outcome, "
        return UnnamedOutcomeError(f"{message}name it as one.", location)

    match = TRIAL_PATTERN.fullmatch(text)
    if not match or int(match[1]) == 0:
        if text.upper() in ("TRUE", "FALSE"):
            raise create_error("randomisation columns are not read. Start a phase with ! instead")
        raise create_error("a calmr trial is a count and its stimuli, as in 10A>(US)")
    first_period, *later_periods = _parse_periods(match[3])
    stimuli = [*first_period, *(stimulus for period in later_periods for stimulus in period)]
    if later_periods and any(
        outcomes.intersection(period) for period in (first_period, *later_periods[:-1])
    ):
        raise create_error(
            "an outcome before the last period (backward conditioning) has no form here"
        )
    serial_message = "cues in successive periods (a serial compound) have no form here"
    if len(later_periods) > 1 or later_periods == [[]]:
        raise create_error(serial_message)
    if late_cues := [
        stimulus for stimulus in stimuli[len(first_period) :] if stimulus not in outcomes
    ]:
        raise create_unnamed_outcome_error(late_cues[0], serial_message)
    cues = [stimulus for stimulus in first_period if stimulus not in outcomes]
    if not cues:
        raise create_error("an outcome with no cue has no form here. Add a context cue")
    if outcome_like_cues := [cue for cue in cues if _OUTCOME_LIKE.match(cue)]:
        raise create_unnamed_outcome_error(
            outcome_like_cues[0], "only (US) is an outcome unless others are named"
        )
    if len(set(cues)) < len(cues):
        raise create_error("a stimulus appears twice")
    compound = "".join(map(_format_cue, cues))
    delivered_outcomes = [stimulus for stimulus in dict.fromkeys(stimuli) if stimulus in outcomes]
    return int(match[1]), f"#{compound}" if match[2] else compound + _format_sign(
        delivered_outcomes
    )


def _convert_phase(cell: SourceCell, outcomes: set[str], group_name: str) -> str:
    """Return the .rw phase for `cell`. The counts' greatest common divisor becomes `repeat`."""
    trials = [
        _convert_trial(trial_text, cell.location, outcomes, group_name)
        for trial_text in split_trials(cell)
    ]
    repeat_count = math.gcd(*(count for count, _ in trials)) if len(trials) > 1 else 1
    parts = [
        f"{count // repeat_count if count > repeat_count else ''}{trial}" for count, trial in trials
    ]
    shuffle = ["rand"] if cell.text.startswith("!") else []
    repeat = [f"repeat={repeat_count}"] if repeat_count > 1 else []
    return "/".join([*shuffle, *repeat, *parts])


def _iter_trial_periods(group_rows: list[list[SourceCell]]) -> Iterator[list[list[str]]]:
    """Yield the stimuli, by period, of each distinct valid trial type in `group_rows`."""
    trial_texts = {
        trial_text: None
        for row in group_rows
        for cell in row[1:]
        for trial_text in split_trials(cell)
    }
    return (
        _parse_periods(match[3]) for match in map(TRIAL_PATTERN.fullmatch, trial_texts) if match
    )


def find_outcome_candidates(table: str) -> tuple[str, ...]:
    """Return the probable outcomes of `table` other than (US), as names for `from_calmr`.

    These stimuli occur only after a `>`, or in parentheses at the end of a compound.
    """
    try:
        trials = list(_iter_trial_periods(parse_calmr_table(split_lines(table))[1]))
    except DesignError:
        return ()
    final_stimuli: list[str] = []
    cues = {CALMR_OUTCOME}
    for *earlier_periods, final_period in trials:
        if earlier_periods:
            cues.update(*earlier_periods)
            final_stimuli += final_period
        else:
            named_stimuli = [
                stimulus for stimulus in final_period[1:][-1:] if stimulus.startswith("(")
            ]
            cues.update(final_period[: len(final_period) - len(named_stimuli)])
            final_stimuli += named_stimuli
    return tuple(
        stimulus.strip("()") for stimulus in dict.fromkeys(final_stimuli) if stimulus not in cues
    )


def _resolve_outcomes(names: Iterable[str], group_rows: list[list[SourceCell]]) -> set[str]:
    """Return (US) and the stimuli that match `names`, or raise DesignError for an unknown name."""
    stimuli = {
        stimulus
        for trial in _iter_trial_periods(group_rows)
        for period in trial
        for stimulus in period
    }
    outcomes = {CALMR_OUTCOME}
    for name in [names] if isinstance(names, str) else names:
        bare_name = "".join(name.split()).strip("()")
        matches = {
            stimulus for stimulus in stimuli | {CALMR_OUTCOME} if stimulus.strip("()") == bare_name
        }
        if not matches:
            known_names = format_unique_list(sorted(stimulus.strip("()") for stimulus in stimuli))
            raise DesignError(
                f"The table has no stimulus {quote_text(name)}. It has {known_names}."
            )
        outcomes |= matches
    return outcomes


def from_calmr(table: str, outcomes: Iterable[str] = (), *, keep_settings: bool = True) -> str:
    """Convert a calmr design table to .rw text.

    Args:
        table: The table's text, with a column of group names and a column per phase. It may be
            delimited by commas, semicolons, tabs or `|`, or be a data frame as R prints it.
        outcomes: The names of the stimuli that are outcomes, in addition to (US).
        keep_settings: Whether `@` setting lines in `table` override calmr's defaults, which
            produces a diagnostic. If false, they become comments.

    Returns:
        Text for `read_design` or `simulate`: calmr's default parameters, then a row per group.

    Raises:
        DesignError: The table is malformed, `outcomes` names an unknown stimulus, or a trial has no
            .rw equivalent (a serial compound, backward conditioning or an outcome with no cue).
    """
    lines = split_lines(table)
    headings, group_rows = parse_calmr_table(lines)
    outcome_stimuli = _resolve_outcomes(outcomes, group_rows)
    setting_lines = [line for line in lines if SETTINGS_LINE_PATTERN.match(line)]
    output_lines = [
        CALMR_DEFAULT_SETTINGS,
        *(line if keep_settings else f"# {line}" for line in setting_lines),
    ]
    headings = ["Group", *headings]
    if (column_order := sort_columns_by_phase_number(headings)) != sorted(
        column_order
    ) and is_header(headings, is_pasted=False):
        output_lines.append(" | ".join(headings))  # Triggers the diagnostic on phase order.
    for name_cell, *cells in group_rows:
        phases = (_convert_phase(cell, outcome_stimuli, name_cell.text) for cell in cells)
        output_lines.append(" | ".join([name_cell.text, *phases]).rstrip())
    return "\n".join(output_lines) + "\n"
