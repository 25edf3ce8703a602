"""The options offered on each trial, where no column lists them."""

from collections.abc import Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_names, join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text, truncate_text
from rwcore.data import limits
from rwcore.data.categorical_column import CategoricalColumn, count_codes, take_rows_in_chunks
from rwcore.data.cell_parsing import normalize_label
from rwcore.data.errors import Answer, DataError, Question
from rwcore.data.grouping import find_code_pairs
from rwcore.data.inference.stray_choices import find_stray_choices
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.choice_column import build_missed_answer, read_choice_column
from rwcore.data.steps.choices import (
    StimulusMatrix,
    build_label_index,
    read_choices_by_label,
    validate_stimulus_count,
)
from rwcore.data.steps.contexts import read_trial_levels
from rwcore.data.steps.no_go import NO_GO_LABEL, find_no_go_label
from rwcore.data.steps.trial_order import TrialOrder

_MAX_INCOMPLETE_BLOCK_FRACTION = 1 / 3
"""If more blocks than this lack one of their participant's options, the offer may vary."""
_MAX_LISTED_OPTIONS = 12
_NOTE_BY_SCOPE = {
    "all": "anybody chose",
    "participant": "the participant chose",
    "block": "were chosen in its block",
    "": "the participant chose, or those chosen in its block if no block has them all",
}


def _group_units(
    trial_order: TrialOrder, levels: CategoricalColumn | None, *, is_trial_type: bool
) -> Job[tuple[Array, dict[str, Array]]]:
    """Return each trial's unit, and each unit's group for each `offer_scope`.

    A unit is the trials of one block at one of `levels`, which are trial types or contexts.
    The units of a group pool their choices. Different trial types are never pooled.
    """
    block_indices = trial_order.block_indices
    units = yield from find_code_pairs(
        block_indices, np.zeros_like(block_indices) if levels is None else levels.codes
    )
    unit_types = units.second if is_trial_type else np.zeros_like(units.second)
    participants = trial_order.participant_indices[block_indices.searchsorted(units.first)]
    return units.pair_indices, {
        "all": unit_types,
        "participant": (yield from find_code_pairs(participants, unit_types)).pair_indices,
        "block": np.arange(len(unit_types), dtype=np.int32),
    }


def _collect_options(unit_groups: Array, units: Array, labels: Array) -> Job[Array]:
    """Return the sorted label indices chosen in each unit's group, padded with −1.

    `units` and `labels` list the (unit, label index) pairs that were chosen.
    """
    pairs = yield from find_code_pairs(unit_groups[units], labels)
    positions = np.arange(len(pairs.first)) - pairs.first.searchsorted(pairs.first)
    validate_stimulus_count(len(unit_groups), int(positions.max()) + 1, "options")
    options = np.full((int(unit_groups.max()) + 1, int(positions.max()) + 1), -1, np.int32)
    options[pairs.first, positions] = pairs.second
    return (yield from take_rows_in_chunks(options, unit_groups))


def _compute_group_maxima(groups: Array, values: Array) -> Array:
    """Return, for each entry of `values`, the maximum among the entries of its group."""
    maxima = np.zeros(int(groups.max()) + 1, values.dtype)
    np.maximum.at(maxima, groups, values)
    return maxima[groups]


def _count_options(unit_groups: Array, units: Array, labels: Array) -> Job[Array]:
    """Return the number of options that `_collect_options` gives each unit."""
    pairs = yield from find_code_pairs(unit_groups[units], labels)
    return (yield from count_codes(pairs.first, int(unit_groups.max()) + 1))[unit_groups]


def _parse_option_count(import_state: ImportState) -> int:
    """Return `roles.option_count`, or 0 if it is unset."""
    text = import_state.roles.option_count
    if text and text not in map(str, range(2, limits.MAX_STIMULI_PER_TRIAL + 1)):
        raise DataError(
            f"option_count is {quote_text(text)}, but must be a whole number from 2 to "
            f"{limits.MAX_STIMULI_PER_TRIAL}."
        )
    return int(text or 0)


def _list_offer_answers(
    labels: Sequence[str], counts_by_scope: dict[str, Array], *, is_trial_type: bool
) -> list[Answer]:
    """Return an answer for each offer that gives a different likelihood, likeliest first."""
    label_text = join_names(map(truncate_text, labels))
    if is_trial_type:
        all_answer = Answer({"offer_scope": "all"}, "A trial type offers what anybody chose in it")
    elif len(labels) <= _MAX_LISTED_OPTIONS:
        all_answer = Answer({"offered": tuple(labels)}, f"Every trial offers {label_text}")
    else:
        all_answer = Answer({"offer_scope": "all"}, f"Every trial offers {label_text}")
    candidates = [(all_answer, counts_by_scope["all"])]
    for scope, noun in (("participant", "person"), ("block", "block")):
        counts = counts_by_scope[scope]
        if not is_trial_type:
            counts, max_count = np.maximum(counts, 2), max(2, int(counts.max()))
            answer = Answer(
                {"offer_scope": scope, "option_count": str(max_count)},
                f"Each {noun} has {max_count} options, chosen or not",
            )
            candidates.append((answer, np.full_like(counts, max_count)))
        answer = Answer({"offer_scope": scope}, f"Each {noun} has only the options chosen")
        candidates.append((answer, counts))
    # An offer is likelier if some block shows all of it, and if it does not vary.
    widest_count = max(2, counts_by_scope["block"].max())
    candidates.sort(key=lambda item: (item[1].max() > widest_count, np.ptp(item[1]) > 0))
    answer_by_counts: dict[bytes, Answer] = {}
    for answer, counts in candidates:
        if counts.max() <= limits.MAX_STIMULI_PER_TRIAL:
            answer_by_counts.setdefault(counts.tobytes(), answer)
    return list(answer_by_counts.values())


def _infer_unit_groups(
    groups_by_scope: dict[str, Array], counts_by_scope: dict[str, Array], *, is_trial_type: bool
) -> tuple[Array, bool]:
    """Return each unit's group if no `offer_scope` is given, and whether that is in doubt.

    Without trial types, the groups of a participant depend only on that participant's choices.
    """
    all_counts, block_counts = counts_by_scope["all"], counts_by_scope["block"]
    if is_trial_type:
        widest_counts = _compute_group_maxima(groups_by_scope["all"], block_counts)
        return groups_by_scope["all"], bool((all_counts > np.maximum(widest_counts, 2)).any())
    participants, participant_counts = (
        groups_by_scope["participant"],
        counts_by_scope["participant"],
    )
    block_counts = np.maximum(block_counts, 2)
    is_pooled = _compute_group_maxima(participants, block_counts) >= participant_counts
    counts = np.where(is_pooled, np.maximum(participant_counts, 2), block_counts)
    is_in_doubt = (
        np.ptp(counts) > 0
        or (all_counts[0] == counts[0] + 1 and (counts_by_scope["block"] > 1).mean() > 0.5)
        or (block_counts < counts).mean() > _MAX_INCOMPLETE_BLOCK_FRACTION
    )
    groups = np.where(is_pooled, participants, len(participants) + groups_by_scope["block"])
    return groups, bool(is_in_doubt)


def _pad_options(options: Array, counts: Array, labels: Sequence[str]) -> StimulusMatrix:
    """Add options that were never chosen, until each row of `options` has `counts` of them."""
    chosen_counts = (options >= 0).sum(axis=1)
    counts = np.maximum(counts, chosen_counts)
    positions = np.arange(counts.max(), dtype=np.int32)
    if (counts == len(labels)).all():
        return StimulusMatrix(tuple(labels), np.tile(positions, (len(options), 1)))
    padded = np.where(
        positions < counts[:, None], len(labels) + positions - chosen_counts[:, None], -1
    ).astype(np.int32)
    np.copyto(padded[:, : options.shape[1]], options, where=options >= 0)
    placeholders = [
        f"(another option{f' {index + 1}' if index else ''})"
        for index in range((counts - chosen_counts).max())
    ]
    return StimulusMatrix((*labels, *placeholders), padded)


def read_listed_offer(import_state: ImportState) -> Job[tuple[StimulusMatrix, Array]]:
    """Return the options in `roles.offered` for every trial, and each trial's choice index."""
    labels = [normalize_label(text.strip()) for text in import_state.roles.offered or ()]
    index_by_label = build_label_index(labels, "options")
    shape = len(import_state.row_indices), len(index_by_label)
    validate_stimulus_count(*shape, "options")
    ordered_indices = [index_by_label[label] for label in dict.fromkeys(filter(None, labels))]
    label_indices = np.tile(np.array(ordered_indices, np.int32), (shape[0], 1))
    choice = yield from read_choices_by_label(import_state, index_by_label, label_indices)
    return StimulusMatrix(tuple(index_by_label), label_indices), choice


def infer_offers(
    import_state: ImportState, trial_order: TrialOrder, contexts: CategoricalColumn | None
) -> Job[tuple[StimulusMatrix, Array]]:
    """Infer each trial's options from the choices. Return them and each trial's choice index.

    Raises:
        Question: A choice may not be an option, or the choices are consistent with several offers.
    """
    roles, is_trial_type = import_state.roles, bool(import_state.roles.trial_type)
    column = yield from read_choice_column(import_state)
    no_go_texts = [NO_GO_LABEL] if roles.blank_choice == "no-go" else []
    index_by_label = build_label_index([*column.texts, *no_go_texts], "options")
    labels = list(index_by_label)
    choice = yield from column.map_rows(lambda text: index_by_label.get(text, -1), np.int32)
    levels = contexts
    if roles.trial_type:
        levels = yield from read_trial_levels(import_state, roles.trial_type, "trial type")
    unit_indices, groups_by_scope = yield from _group_units(
        trial_order, levels, is_trial_type=is_trial_type
    )
    chosen = yield from find_code_pairs(unit_indices[choice >= 0], choice[choice >= 0])
    option_count = _parse_option_count(import_state)
    counts_by_scope = {}
    for scope, groups in groups_by_scope.items():
        counts_by_scope[scope] = yield from _count_options(groups, chosen.first, chosen.second)
    groups, is_in_doubt = _infer_unit_groups(
        groups_by_scope, counts_by_scope, is_trial_type=is_trial_type
    )
    if roles.offer_scope:
        groups = groups_by_scope[roles.offer_scope]
    elif not option_count:
        strays = yield from find_stray_choices(import_state, labels, choice, chosen)
        if strays or is_in_doubt:
            answers = _list_offer_answers(labels, counts_by_scope, is_trial_type=is_trial_type)
            if not is_in_doubt and roles.missed is None:
                answers = [Answer({"missed": ()}, "An option")]
            raise _build_offer_question(import_state, column, strays, answers)
    options = yield from _collect_options(groups, chosen.first, chosen.second)
    counts = np.full(len(options), option_count or 2)
    if option_count and options.shape[1] > option_count:
        row_index = (options[unit_indices, option_count] >= 0).argmax()
        raise DataError(
            f"option_count is {option_count}, but more options than that were chosen in the "
            "trials that start here.",
            import_state.get_location(row_index, column.heading),
        )
    if is_trial_type and not option_count:
        # A type is forced only if it never has a second option.
        type_counts = _compute_group_maxima(groups_by_scope["all"], (options >= 0).sum(axis=1))
        counts = np.clip(type_counts, 1, 2)
    offers = _pad_options(options, counts, labels)
    validate_stimulus_count(len(choice), offers.label_indices.shape[1], "options")
    _add_offer_note(import_state, offers)
    unit_options = offers.label_indices
    if no_go_label := find_no_go_label(labels, column.heading):
        is_no_go = unit_options == index_by_label[no_go_label]
        unit_options = np.take_along_axis(unit_options, is_no_go.argsort(1, kind="stable"), 1)
    label_indices = yield from take_rows_in_chunks(unit_options, unit_indices)
    return offers._replace(label_indices=label_indices), choice


def _add_offer_note(import_state: ImportState, offers: StimulusMatrix) -> None:
    """Add a note that says where the options in `offers` came from."""
    roles = import_state.roles
    if offers.label_indices.shape[1] == len(offers.labels) and offers.label_indices.min() >= 0:
        label_text = join_names(map(truncate_text, offers.labels))
        import_state.add_note(f"Every trial offers all of the options: {label_text}.")
    elif roles.trial_type:
        import_state.add_note(
            f"A trial offers the options that {_NOTE_BY_SCOPE[roles.offer_scope or 'all']} with "
            f"the same {quote_text(roles.trial_type)}."
        )
    else:
        import_state.add_note(
            f"A trial offers the options that {_NOTE_BY_SCOPE[roles.offer_scope or '']}, and at "
            f"least {roles.option_count or 'two'}."
        )


def _build_offer_question(
    import_state: ImportState,
    column: CategoricalColumn,
    strays: dict[str, bool],
    offer_answers: list[Answer],
) -> Question:
    """Build the question about the offer, and about the result of `find_stray_choices`."""
    if not strays:
        return Question(
            f"The options chosen in {quote_text(column.heading)} differ between people or blocks, "
            "and an option that was never chosen affects the fit. What was offered?",
            "offer_scope",
            offer_answers,
        )
    texts = list(strays)
    missed_answers = [build_missed_answer(import_state, texts)]
    missed_answers += [build_missed_answer(import_state, [text]) for text in texts if texts[1:]]
    return Question(
        f"Is {quote_text(texts[0])} an option, or a missed choice?"
        + (f" The same goes for {join_quoted(texts[1:])}." if texts[1:] else ""),
        "missed",
        missed_answers + offer_answers if any(strays.values()) else offer_answers + missed_answers,
        import_state.get_location(column.find_first_row(texts[0]), column.heading),
    )
