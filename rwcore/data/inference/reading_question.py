"""The question about the task, whose answers each assign the behavior, outcome and cue columns."""

from collections.abc import Sequence

from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.errors import Answer, DataError, Question
from rwcore.data.inference.column_profile import ColumnProfile
from rwcore.data.inference.column_ranking import (
    MAX_ANSWERS,
    describe_other_columns,
)
from rwcore.data.inference.option_columns import infer_option_columns
from rwcore.data.inference.task_readings import Reading, TaskCandidates, rank_readings
from rwcore.data.options.declaration import OptionValue
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.go_times import list_go_time_answers

_MAX_COMPLETE_ANSWERS = 5
"""The number of complete answers that precede those which set only the outcome."""
_SAMPLE_ROW_COUNT = 3
_NOUN_BY_ROLE = {
    "choice": "choices",
    "response": "responses",
    "outcome": "outcomes",
    "cues": "cues",
    "context": "contexts",
}


def _list_choice_options(
    import_state: ImportState, heading: str
) -> Job[list[tuple[dict[str, OptionValue], str]]]:
    """Return the options and label suffix of each way to read the column `heading` as choices.

    An explicit `choice` is never read as a position, so an answer must set `side` if it is one.
    """
    trial_state = import_state.copy()
    try:
        yield from infer_option_columns(trial_state, heading)
    except Question as question:
        if not trial_state.roles.side and not trial_state.roles.choice:
            return [
                (
                    ({} if answer.options.get("side") else {"choice": heading})
                    | {**answer.options},
                    f" ({answer.label})",
                )
                for answer in question.answers
            ]
    return [({"side" if trial_state.roles.side else "choice": heading}, "")]


def _build_answers(
    import_state: ImportState, candidates: TaskCandidates, reading: Reading
) -> Job[list[Answer]]:
    """Return the answers for `reading`, which set only the roles that `candidates` leaves open."""
    profile_by_role: dict[str, ColumnProfile] = {}
    options: dict[str, OptionValue] = {}
    variants: list[tuple[dict[str, OptionValue], str]] = [({}, "")]
    if not candidates.is_behavior_known:
        behavior = reading.behavior
        heading, profile_by_role[behavior.role] = behavior.profile.heading, behavior.profile
        if behavior.option_headings:
            suffix = f" (a position among {join_quoted(behavior.option_headings)})"
            variants = [({"side": heading, "options": behavior.option_headings}, suffix)]
        elif behavior.role == "choice":
            variants = yield from _list_choice_options(import_state, heading)
        else:
            variants = [({"response": heading}, "")]
        cue_role = "context" if behavior.role == "choice" else "cues"
        if reading.cues:
            profile_by_role[cue_role] = reading.cues
            options[cue_role] = (reading.cues.heading,)
        elif cue_role == "cues" and not candidates.has_cue_indicators:
            options[cue_role] = ()
        if getattr(import_state.roles, cue_role) is not None:
            options.pop(cue_role, None)
    if len(candidates.outcome_headings) != 1:
        profile_by_role["outcome"] = reading.outcome
        options["outcome"] = reading.outcome.heading
    if import_state.roles.merged_columns:
        options["merged_columns"] = import_state.roles.merged_columns
    label = ", ".join(
        f"{_NOUN_BY_ROLE[role]} in {quote_text(profile.heading)}"
        for role, profile in profile_by_role.items()
    )
    sample_values = _format_sample_rows(list(profile_by_role.values()))
    return [
        Answer(variant | options, label[0].upper() + label[1:] + suffix, sample_values)
        for variant, suffix in variants
    ]


def _format_sample_rows(profiles: Sequence[ColumnProfile]) -> tuple[str, ...]:
    """Return the first few distinct rows of the columns `profiles` that have no blank cell."""
    rows = dict.fromkeys(zip(*(profile.codes.tolist() for profile in profiles), strict=True))
    return tuple(
        " / ".join(profile.texts[code] for profile, code in zip(profiles, row, strict=True))
        for row in [row for row in rows if min(row) >= 0][:_SAMPLE_ROW_COUNT]
    )


def _is_same_answer(first: Answer, second: Answer) -> bool:
    """Return whether two answers set the same options, apart from the inferable `options`."""
    return {**first.options, "options": ()} == {**second.options, "options": ()}


def _describe_doubt(candidates: TaskCandidates, behavior_role: str) -> tuple[str, str]:
    """Return the question's role and message, given the likeliest `behavior_role`."""
    has_outcome = len(candidates.outcome_headings) == 1
    if candidates.is_behavior_known:
        message = "Which column holds each trial's outcome?"
        return "outcome", f"{message} {describe_other_columns('outcome')}"
    if len(candidates.behavior_headings) == 1 and has_outcome and not candidates.warning:
        return behavior_role, (
            f"Does {quote_text(candidates.behavior_headings[0])} hold choices, which decide the "
            "outcome, or responses such as ratings, which only predict it?"
        )
    noun = _NOUN_BY_ROLE[behavior_role]
    if has_outcome:
        message = f"Which column holds the {noun}?"
        return behavior_role, f"{message} {describe_other_columns(*candidates.behavior_roles)}"
    other_columns = describe_other_columns(*candidates.behavior_roles, "outcome")
    return behavior_role, f"Which columns hold the {noun} and the outcomes? {other_columns}"


def build_task_question(import_state: ImportState, candidates: TaskCandidates) -> Job[DataError]:
    """Build a `Question` with the likeliest readings, or a `DataError` if there is no reading."""
    readings = yield from rank_readings(import_state, candidates)
    if not readings:
        return DataError(
            "A fit needs a column of choices or responses and a column of outcomes, but there are "
            "too few columns without another role."
        )
    answers: list[Answer] = []
    if not candidates.behavior_headings and "choice" in candidates.behavior_roles:
        answers += (yield from list_go_time_answers(import_state))[:1]
    for reading in readings:
        for answer in (yield from _build_answers(import_state, candidates, reading)):
            if not any(_is_same_answer(answer, other) for other in answers):
                answers.append(answer)
        if len(answers) > MAX_ANSWERS:
            break
    role, message = _describe_doubt(candidates, readings[0].behavior.role)
    if len(answers) > MAX_ANSWERS and role != "outcome" and len(candidates.outcome_headings) != 1:
        # An answer that sets only the outcome leads to a second question, with more columns.
        outcomes = list(dict.fromkeys(reading.outcome for reading in readings))[:MAX_ANSWERS]
        answers[_MAX_COMPLETE_ANSWERS:] = [
            Answer(
                {"outcome": outcome.heading},
                f"Another column, with outcomes in {quote_text(outcome.heading)}",
                outcome.sample_values,
            )
            for outcome in outcomes
        ]
    else:
        del answers[MAX_ANSWERS:]
    return Question(f"{candidates.warning} {message}".lstrip(), role, answers)
