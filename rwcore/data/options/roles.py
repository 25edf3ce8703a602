"""`Roles`, which holds the value of every import option, and the index of their declarations."""

from dataclasses import dataclass, fields

from rwcore.data.dataset import ChoiceDataset, Dataset, ResponseDataset
from rwcore.data.options.declaration import METADATA_KEY, ImportOption, OptionType
from rwcore.data.options.index_options import IndexOptions
from rwcore.data.options.table_options import TableOptions
from rwcore.data.options.task_options import TaskOptions
from rwcore.data.options.value_options import ValueOptions


@dataclass(frozen=True, kw_only=True)
class Roles(ValueOptions, TaskOptions, IndexOptions, TableOptions):
    """The options for `read_trials`: column roles, and answers to any `Question`.

    The fields are the data keywords of `rwcore.fit`, which describes them, as strings and tuples
    of strings. A field that is None is inferred, or raises a `Question` if the data is ambiguous.
    For a column role, "" or () means that there is no such column.
    """

    @property
    def dataset_type(self) -> type[Dataset]:
        """The dataset class, and so the task type, that the assigned columns imply."""
        return ResponseDataset if self.response else ChoiceDataset


def _index_options(options_class: type) -> dict[str, ImportOption]:
    """Return the declaration of each field of the dataclass `options_class`, by name."""
    return {field.name: field.metadata[METADATA_KEY] for field in fields(options_class)}


IMPORT_OPTIONS = _index_options(Roles)
OPTION_GROUPS = {
    "Files": _index_options(TableOptions),
    "People and order": _index_options(IndexOptions),
    "The task": _index_options(TaskOptions),
    "Rows and values": _index_options(ValueOptions),
}
"""`IMPORT_OPTIONS` by the title of their section in the command's help and on the page."""


def list_option_names(option_type: OptionType) -> tuple[str, ...]:
    """Return the names of the options whose type is `option_type`."""
    return tuple(name for name, option in IMPORT_OPTIONS.items() if option.type is option_type)


SINGLE_COLUMN_ROLES = list_option_names(OptionType.COLUMN)
MULTI_COLUMN_ROLES = list_option_names(OptionType.COLUMNS)
ALLOWED_ANSWERS = {
    name: tuple(IMPORT_OPTIONS[name].keywords) for name in list_option_names(OptionType.KEYWORD)
}
"""The valid values of each enumerated field of `Roles`."""

TASK_COLUMN_ROLES = ("choice", "side", "response")
"""The roles that determine the task type."""
COMMON_OPTIONS = frozenset({
    "participant", "condition", "block", "trial", *TASK_COLUMN_ROLES, "options", "context", "cues",
    "outcome", "missed",
})  # fmt: skip
"""The options that the page always shows. It shows the others when they are set, or on request."""
CHOICE_OPTIONS = frozenset({
    "choice", "side", "options", "trial_type", "offered", "offer_scope", "option_count",
    "first_side", "keys", "blank_choice", "forced", "outcome_type", "forgone", "option_outcomes",
    "unchosen_outcomes", "go_time",
})  # fmt: skip
RESPONSE_OPTIONS = frozenset({
    "response", "cues", "compounds", "cue_separator", "yes_response", "response_direction",
    "cue_aliases",
})  # fmt: skip
"""An option in neither this nor `CHOICE_OPTIONS` applies to both task types."""


def list_inapplicable_options(roles: Roles) -> list[str]:
    """Return the options of the task type that `roles` rule out, if they determine one."""
    if not (roles.response or roles.choice or roles.side):
        return []
    other_task_options = CHOICE_OPTIONS if roles.response else RESPONSE_OPTIONS
    return [name for name in IMPORT_OPTIONS if name in other_task_options]
