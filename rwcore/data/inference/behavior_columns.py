"""Inference of the outcome, choice, option, response and cue columns. Explicit roles are kept."""

import re

import numpy as np

from rwcore.common.job import Job
from rwcore.data.cell_parsing import is_blank, is_numeric_text, parse_boolean
from rwcore.data.errors import DataError
from rwcore.data.inference.candidate_columns import (
    find_candidate_columns,
    get_unassigned_headings,
    has_same_grouping,
    reduce_candidates,
    resolve_candidate,
)
from rwcore.data.inference.column_aliases import (
    normalize_heading,
    rank_headings_for_role,
    split_heading,
)
from rwcore.data.inference.column_profile import (
    ColumnProfile,
    build_column_profile,
    compute_participant_codes,
)
from rwcore.data.inference.column_ranking import (
    build_column_question,
    build_profiles,
    rank_profiles,
)
from rwcore.data.inference.learning_evidence import TrialSequences
from rwcore.data.inference.option_columns import (
    MAX_RESPONSE_KEYS,
    infer_option_columns,
    select_trial_answers,
)
from rwcore.data.inference.participant_columns import list_label_headings
from rwcore.data.inference.reading_question import build_task_question
from rwcore.data.inference.screen_positions import find_option_column_groups, parse_heading_side
from rwcore.data.inference.task_readings import TaskCandidates, find_stimulus_pair
from rwcore.data.inference.two_step import check_two_step_task
from rwcore.data.pipeline_state import ImportState
from rwcore.data.sample_statistics import repeats_above_chance
from rwcore.data.steps.row_masks import compute_nonblank_mask

_CHOICE, _RESPONSE, _EITHER = ("choice",), ("response",), ("choice", "response")
_YES_NO_TEXTS = {"yes", "no", "y", "n", "true", "false"}
_US_HEADINGS = ("us", "ucs", "shock")
_STIMULUS_OR_CHOICE_HEADINGS = ("deck", "arm")
"""Beside a rating, such a column may be the stimulus that was rated."""
_KEY_HEADING_PATTERN = re.compile("key|button")
_MAX_CONTEXTS = 12
_MAX_CUE_CANDIDATES = 20
_MIN_CHOICE_EVIDENCE = 0.05
_MIN_RESPONSE_EVIDENCE = 0.3
_MIN_BINARY_EVIDENCE = 0.09


def _find_indicator_columns(import_state: ImportState) -> Job[tuple[str, ...]]:
    """Return the boolean columns named like cues (`A`, `cue_1`), or () if there are under two."""
    indicator_headings = []
    for heading in get_unassigned_headings(import_state):
        words = split_heading(heading)
        if (len(heading) == 1 and heading.isupper()) or (words[1:] and words[0] in ("cue", "cs")):
            texts = (yield from import_state.get_column(heading)).texts
            if all(is_blank(text) or parse_boolean(text) is not None for text in texts):
                indicator_headings.append(heading)
    return tuple(indicator_headings) if len(indicator_headings) > 1 else ()


def _filter_candidates_by_outcome(
    import_state: ImportState, candidates: list[str]
) -> Job[list[str]]:
    """Return the `candidates` that are filled on rows with an outcome, or all if none is.

    PsychoPy writes a key column for every screen, and only a trial's keys accompany outcomes.
    """
    if len(candidates) < 2 or not import_state.roles.outcome:
        return candidates
    has_outcome = yield from compute_nonblank_mask(import_state, import_state.roles.outcome)
    trial_headings = []
    for heading in candidates:
        if (
            2
            * np.count_nonzero(
                has_outcome & (yield from compute_nonblank_mask(import_state, heading))
            )
            > has_outcome.sum() // 5
        ):
            trial_headings.append(heading)
    return trial_headings or candidates


def _has_slider_trials(import_state: ImportState) -> Job[bool]:
    """Return whether most rows with an outcome come from a jsPsych slider plugin."""
    if not import_state.source_sheets.is_jspsych:
        return False
    plugins = yield from select_trial_answers(import_state, "trial_type")
    return bool((yield from plugins.map_rows(lambda text: "slider" in text)).mean() > 0.5)


def _has_unrecognized_cues(
    import_state: ImportState, behavior: ColumnProfile, outcome: ColumnProfile
) -> Job[bool]:
    """Return whether `behavior` predicts `outcome` within the labels of an unassigned column."""
    participant_codes = yield from compute_participant_codes(import_state)
    headings = [name for name in list_label_headings(import_state) if name != behavior.heading]
    profiles = yield from build_profiles(import_state, headings[:_MAX_CUE_CANDIDATES])
    for _, cues in rank_profiles("cues", profiles):
        yield 0
        if cues.heading == outcome.heading or repeats_above_chance(cues.codes, cues.distinct_count):
            continue
        sequences = TrialSequences(participant_codes, behavior, outcome, cues)
        min_evidence = max(_MIN_RESPONSE_EVIDENCE / 2, sequences.compute_choice_evidence())
        if sequences.is_prediction(min_evidence):
            # A position also varies with the stimuli, whose outcomes differ.
            return not (yield from find_stimulus_pair(import_state))
    return False


def _classify_key_column(
    import_state: ImportState, heading: str, candidates: TaskCandidates
) -> Job[tuple[str, ...]]:
    """Return the possible roles of a column such as "response", which may be in either task.

    Its values and the other headings give a default. If the relation between the column and the
    outcomes contradicts that default, both roles are possible.
    """
    answers = yield from select_trial_answers(import_state, heading)
    if not answers.texts:
        return _CHOICE
    is_yes_no = (
        yield from answers.map_rows(lambda text: text.lower() in _YES_NO_TEXTS)
    ).mean() > 0.8
    if not is_yes_no and (yield from answers.map_rows(is_numeric_text)).mean() <= 0.8:
        return _CHOICE
    cue_heading = next(iter(candidates.cue_headings), "")
    # A "stimulus" heading occurs in any task, but "cue" and "US" imply conditioning.
    has_us = any(normalize_heading(name) in _US_HEADINGS for name in candidates.outcome_headings)
    has_cues = candidates.has_cue_indicators or bool(
        cue_heading and (is_yes_no or has_us or not cue_heading.lower().startswith("stim"))
    )
    behavior = yield from build_column_profile(import_state, heading)
    if behavior.has_fractions or (yield from _has_slider_trials(import_state)):
        return _RESPONSE
    if not has_cues and find_option_column_groups(get_unassigned_headings(import_state)):
        return _CHOICE
    level_count = len(answers.texts)
    if level_count > MAX_RESPONSE_KEYS:
        return _RESPONSE if has_cues or cue_heading else _EITHER
    if not candidates.outcome_headings:
        return _EITHER if has_cues or cue_heading or level_count > 4 else _CHOICE
    outcome = yield from build_column_profile(import_state, candidates.outcome_headings[0])
    participant_codes = yield from compute_participant_codes(import_state)
    cues = (yield from build_column_profile(import_state, cue_heading)) if cue_heading else None
    if has_cues or (cues and 1 < cues.distinct_count <= _MAX_CONTEXTS):
        sequences = TrialSequences(participant_codes, behavior, outcome, cues)
        may_be_press = level_count == 2 and (
            _KEY_HEADING_PATTERN.search(normalize_heading(heading)) or (outcome.numbers < 0).any()
        )
        is_response = sequences.is_prediction(_MIN_RESPONSE_EVIDENCE) or (
            has_cues and not sequences.is_outcome_contingent()
        )
        # Choices among equally good contexts do not follow the outcomes, as predictions would.
        if level_count == 2 and sequences.standard_error < _MIN_BINARY_EVIDENCE:
            is_response &= sequences.compute_response_evidence() > _MIN_BINARY_EVIDENCE
        return _RESPONSE if is_response and not may_be_press else _EITHER
    if behavior.is_boolean and (
        has_us or (yield from _has_unrecognized_cues(import_state, behavior, outcome))
    ):
        return _EITHER
    if level_count < 3:
        return _CHOICE
    sequences = TrialSequences(participant_codes, behavior, outcome, None)
    choice_evidence = sequences.compute_choice_evidence()
    threshold = max(choice_evidence, _MIN_RESPONSE_EVIDENCE)
    is_scale = level_count > 4 and choice_evidence < _MIN_CHOICE_EVIDENCE
    is_scale = is_scale and not sequences.is_outcome_contingent()
    return _EITHER if is_scale or sequences.compute_response_evidence() > threshold else _CHOICE


def _list_allowed_behavior_roles(import_state: ImportState) -> tuple[str, ...]:
    """Return the roles of the behavior column that the explicit options allow."""
    roles = import_state.roles
    has_choice_roles = roles.choice or roles.side or roles.options
    has_response_roles = roles.response or roles.cues
    if has_choice_roles and has_response_roles:
        raise DataError(
            "Give either choices (a choice or a side, and options) or responses (a response and "
            "cues), but not both."
        )
    if roles.choice and roles.side:
        raise DataError("Give either the choice or the side chosen, but not both.")
    if has_response_roles:
        return _RESPONSE
    return _CHOICE if has_choice_roles or roles.response == "" else _EITHER


def _find_behavior_headings(import_state: ImportState, *alias_roles: str) -> Job[list[str]]:
    """Return the distinct columns of the trials that have an alias of one of `alias_roles`."""
    headings = yield from find_candidate_columns(import_state, *alias_roles)
    if "key" in alias_roles[1:] and list(map(normalize_heading, headings)) == ["choices"]:
        # jsPsych's "choices" lists the buttons or keys on offer.
        texts = (yield from select_trial_answers(import_state, headings[0])).texts
        if all("," in text for text in texts):
            headings = yield from find_candidate_columns(import_state, "key")
    headings = yield from reduce_candidates(import_state, headings)
    return (yield from _filter_candidates_by_outcome(import_state, headings))


def _add_keys_to_sides(import_state: ImportState, side_heading: str) -> Job[list[str]]:
    """Return `side_heading`, and any key column that may hold the option chosen on that side."""
    headings = [side_heading]
    if import_state.roles.options or find_option_column_groups(
        get_unassigned_headings(import_state)
    ):
        return headings
    sides = yield from import_state.get_column(side_heading)
    for heading in (yield from _find_behavior_headings(import_state, "key")):
        if not (yield from has_same_grouping(sides, (yield from import_state.get_column(heading)))):
            headings.append(heading)
    return headings


def _find_task_candidates(
    import_state: ImportState, outcome_headings: list[str]
) -> Job[TaskCandidates]:
    """Return what the explicit roles and the headings show about the task."""
    roles, behavior_roles = import_state.roles, _list_allowed_behavior_roles(import_state)
    if roles.cues is None:
        cue_headings = yield from find_candidate_columns(import_state, "cues")
        has_cue_indicators = bool((yield from _find_indicator_columns(import_state)))
    else:
        cue_headings, has_cue_indicators = list(roles.cues), len(roles.cues) != 1
    candidates = TaskCandidates(
        behavior_roles, (), outcome_headings, cue_headings, has_cue_indicators
    )
    if heading := roles.choice or roles.side or roles.response:
        return candidates._replace(behavior_headings=[heading])
    is_allowed_by_alias_role = {
        "choice": "choice" in behavior_roles and roles.choice is None,
        "response": "response" in behavior_roles and roles.response is None,
        "side": "choice" in behavior_roles and roles.side is None,
        "key": not (roles.choice == roles.side == "" and behavior_roles == _CHOICE),
    }
    alias_roles = [role for role, is_allowed in is_allowed_by_alias_role.items() if is_allowed]
    headings = yield from _find_behavior_headings(import_state, *alias_roles)
    if not headings:
        return candidates
    alias_role = next(role for role in alias_roles if any(rank_headings_for_role(role, headings)))
    rating_headings = []
    if (
        alias_role == "choice"
        and "response" in alias_roles
        and normalize_heading(headings[0]) in _STIMULUS_OR_CHOICE_HEADINGS
    ):
        rating_headings = yield from _find_behavior_headings(import_state, "response")
    if rating_headings:
        headings += rating_headings
    elif alias_role in _EITHER:
        behavior_roles = (alias_role,)
    elif behavior_roles == _EITHER:
        key_headings = yield from _find_behavior_headings(import_state, "key")
        key_roles = set() if key_headings else {"choice"}
        for heading in key_headings:
            key_roles.update((yield from _classify_key_column(import_state, heading, candidates)))
        behavior_roles = tuple(sorted(key_roles))
        if behavior_roles == _RESPONSE:
            headings, alias_role = key_headings, "key"
    if alias_role == "side" and len(headings) == 1:
        headings = yield from _add_keys_to_sides(import_state, headings[0])
    return candidates._replace(behavior_roles=behavior_roles, behavior_headings=headings)


def infer_outcome_column(import_state: ImportState) -> Job[None]:
    """Assign the `outcome` role, or raise a `Question` if no single heading identifies it.

    Accuracy differs from reward when rewards are probabilistic, so it is only suggested.
    """
    headings = [import_state.roles.outcome] if import_state.roles.outcome else []
    if import_state.roles.outcome is None:
        headings = yield from find_candidate_columns(import_state, "outcome")
        headings = yield from reduce_candidates(import_state, headings)
    warning = yield from check_two_step_task(import_state, headings)
    if warning or len(headings) != 1:
        candidates = yield from _find_task_candidates(import_state, headings)
        raise (yield from build_task_question(import_state, candidates._replace(warning=warning)))
    import_state.set_default_roles(outcome=headings[0])


def _infer_cue_columns(import_state: ImportState) -> Job[tuple[str, ...]]:
    """Return the columns that hold the cues, or raise a `Question` if no heading shows them."""
    if indicators := (yield from _find_indicator_columns(import_state)):
        return indicators
    candidates = yield from find_candidate_columns(import_state, "cues")
    if heading := (yield from resolve_candidate(import_state, "cues", candidates)):
        return (heading,)
    headings = get_unassigned_headings(import_state)
    if option_groups := find_option_column_groups(
        heading for heading in headings if parse_heading_side(heading) is None
    ):
        return option_groups[0]
    raise build_column_question(
        "cues",
        rank_profiles("cues", (yield from build_profiles(import_state, headings))),
        "Which column says which cues were present?",
        ((), "None: every trial has the same cue"),
    )


def infer_behavior_columns(import_state: ImportState) -> Job[None]:
    """Detect the task type, and assign its behavior and stimulus roles."""
    outcome_headings = [import_state.roles.outcome] if import_state.roles.outcome else []
    candidates = yield from _find_task_candidates(import_state, outcome_headings)
    if len(candidates.behavior_roles) > 1 or len(candidates.behavior_headings) != 1:
        raise (yield from build_task_question(import_state, candidates))
    heading = candidates.behavior_headings[0]
    if candidates.behavior_roles == _RESPONSE:
        import_state.set_default_roles(response=heading, choice="", side="", options=())
        if import_state.roles.cues is None:
            import_state.set_default_roles(cues=(yield from _infer_cue_columns(import_state)))
    else:
        import_state.set_default_roles(response="", cues=())
        yield from infer_option_columns(import_state, heading)
    roles = import_state.roles
    if not (roles.choice or roles.side or roles.response):
        raise (
            yield from build_task_question(import_state, candidates._replace(behavior_headings=()))
        )
    if roles.side and not roles.options:
        raise DataError("A side is a position among options. Name the columns of the options.")
