"""Helpers for the data import tests."""

import pytest

from rwcore.common.job import finish
from rwcore.data import Question, Roles, read_table, read_trials
from rwcore.data.dataset import ChoiceDataset


def parse_table(text, name="p.csv"):
    """Parse `text`, a string or bytes, as the file `name`."""
    return finish(read_table(name, text if isinstance(text, bytes) else text.encode()))


def import_files(files, **explicit_roles):
    """Import `files` and check the invariants.

    `files` is one file's content, a dict of contents by name, or `(name, content)` pairs.
    """
    named_contents = [("p.csv", files)] if isinstance(files, str | bytes) else files
    named_contents = named_contents.items() if isinstance(named_contents, dict) else named_contents
    tables = [parse_table(text, name) for name, text in named_contents]
    import_result = finish(read_trials(tables, Roles(**explicit_roles)))
    check_import_invariants(tables, import_result)
    return import_result


def snapshot_dataset(dataset):
    """Return the fields of `dataset` in a form in which NaN compares equal."""
    return {
        name: repr(value.tolist() if hasattr(value, "tolist") else value)
        for name, value in vars(dataset).items()
    }


def check_import_invariants(tables, import_result):
    """Assert the invariants of every successful import."""
    dataset = import_result.dataset
    is_scored = (
        dataset.choice >= 0
        if isinstance(dataset, ChoiceDataset)
        else dataset.response == dataset.response
    )
    if getattr(dataset, "forced_mask", None) is not None:
        is_scored &= ~dataset.forced_mask
    assert import_result.row_count == is_scored.sum() + sum(import_result.unscored.values())
    assert sorted(set(dataset.participant_indices[is_scored].tolist())) == list(
        range(len(dataset.participants))
    )
    for differences in (
        dataset.participant_indices[1:] - dataset.participant_indices[:-1],
        dataset.block_indices[1:] - dataset.block_indices[:-1],
    ):
        assert set(differences.tolist()) <= {0, 1}
    if isinstance(dataset, ChoiceDataset):
        assert (dataset.stimulus_indices == dataset.choice[:, None]).any(axis=1)[is_scored].all()
    assert len(import_result.first_trials(3)) == min(3, len(is_scored))
    reimported = finish(read_trials(tables, import_result.roles))
    assert (
        snapshot_dataset(reimported.dataset) == snapshot_dataset(dataset)
        and not reimported.inferred_roles
    )


def capture_question(files, **explicit_roles):
    """Return the `Question` that importing `files` raises."""
    with pytest.raises(Question) as exception_info:
        import_files(files, **explicit_roles)
    return exception_info.value


def get_chosen_labels(import_result):
    """Return each trial's chosen label, or None for a missed choice."""
    dataset = import_result.dataset
    return [dataset.stimulus_labels[choice] if choice >= 0 else None for choice in dataset.choice]


def get_stimulus_labels(import_result):
    """Return each trial's option or cue labels."""
    dataset = import_result.dataset
    return [
        [dataset.stimulus_labels[label_index] for label_index in row if label_index >= 0]
        for row in dataset.stimulus_indices
    ]


def list_answer_options(question):
    """Return the options of each answer to `question`, likeliest first."""
    return [dict(answer.options) for answer in question.answers]


def expand_rows(text):
    """Expand a compact table, in which a space separates rows and `~` is a literal space."""
    return text.replace(" ", "\n").replace("~", " ")
