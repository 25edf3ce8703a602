"""The fit page's state and its URL codecs. A URL holds the settings, but none of the data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from rwcore.common.parameter import Parameter
from rwcore.data import limits
from rwcore.fitting.constraints import parse_bounds
from rwcore.fitting.distributions import parse_distribution
from rwcore.likelihood.behavior_models import (
    BINARY_OUTCOME_RANGE,
    DEFAULT_MODEL_ID,
    build_choice_models,
    build_response_models,
)
from rwcore.likelihood.components import COMPONENT_SEPARATOR, COMPONENTS
from rwlab.ui.framework.state_fields import (
    FieldCodec,
    MultiKeyCodec,
    declare_choice_field,
    declare_field,
)
from rwlab.ui.framework.url_state import QueryReader, validate_choice
from rwlab.ui.pages.fit.examples import EXAMPLES
from rwlab.ui.pages.fit.option_codecs import parse_overrides, serialize_overrides
from rwlab.ui.pages.fit.overrides import (
    ImportOverrides,
    SavedOverrides,
    TableSchemas,
    find_saved_overrides,
)
from rwlab.ui.pages.fit.uploads import UploadedFile, get_example_files, get_schemas

ConstraintTexts: TypeAlias = tuple[tuple[str, str], ...]
"""Pairs of a parameter key and the text of its fixed value, bounds or prior."""
UPLOADED_DATA = "own"
"""The value of `FitPageState.data` that selects the uploaded files."""
_BEHAVIOR_MODELS = [
    *build_choice_models().values(),
    *build_response_models(BINARY_OUTCOME_RANGE, BINARY_OUTCOME_RANGE).values(),
]
MODEL_IDS = list(dict.fromkeys(behavior_model.id for behavior_model in _BEHAVIOR_MODELS))
_PARAMETERS = {
    key: parameter
    for behavior_model in _BEHAVIOR_MODELS
    for key, parameter in behavior_model.parameters.items()
} | {
    component.parameter.key: component.parameter
    for component in COMPONENTS.values()
    if component.parameter
}
_PARTICIPANT_NUMBER = Parameter(
    "person", "", "The person", "", 1, 1, limits.MAX_PARTICIPANTS, 1, whole=True
)


def validate_constraint(constraint_type: str, key: str, text: str) -> str:
    """Return `text` stripped, or raise `InputError` if it is invalid for parameter `key`.

    `constraint_type` is "fixed", "bounds" or "priors".
    """
    parameter = _PARAMETERS[validate_choice(_PARAMETERS, key)]
    if constraint_type == "fixed":
        parameter.parse_value(text)
    elif constraint_type == "bounds":
        parse_bounds(parameter, text)
    else:
        parse_distribution(text)
    return text.strip()


def _parse_constraints(constraint_type: str, text: str) -> ConstraintTexts:
    """Parse and validate `key=text|key=text`."""
    pairs = (entry.partition("=") for entry in text.split("|"))
    return tuple(
        {key: validate_constraint(constraint_type, key, value) for key, _, value in pairs}.items()
    )


def _format_constraints(constraints: ConstraintTexts) -> str:
    return "|".join(map("=".join, constraints))


_CONSTRAINT_CODECS = {
    constraint_type: FieldCodec(
        partial(_parse_constraints, constraint_type), _format_constraints, control=False
    )
    for constraint_type in ("fixed", "bounds", "priors")
}


def parse_model_id(text: str) -> str:
    """Return the model ID in `text`, with its components in their standard order.

    A space also separates components, because a URL's unescaped "+" is decoded as one.
    """
    learner_id, *component_ids = text.replace(" ", COMPONENT_SEPARATOR).split(COMPONENT_SEPARATOR)
    validate_choice(MODEL_IDS, learner_id)
    selected_ids = {validate_choice(COMPONENTS, component_id) for component_id in component_ids}
    return COMPONENT_SEPARATOR.join([learner_id, *filter(selected_ids.__contains__, COMPONENTS)])


def _parse_model_ids(text: str) -> tuple[str, ...]:
    """Parse comma-separated model IDs, dropping duplicates."""
    return tuple(dict.fromkeys(map(parse_model_id, text.split(","))))


def _parse_saved_overrides(
    query: QueryReader, values: Mapping[str, Any]
) -> tuple[SavedOverrides, ...]:
    """Parse the overrides in `query`, which are for the data source in `values`."""
    overrides = parse_overrides(query)
    return (SavedOverrides(values["data"], frozenset(), overrides),) if overrides else ()


def _serialize_saved_overrides(state: "FitPageState") -> dict[str, object]:
    """Return the URL values of the overrides in effect, or else of any that a URL supplied."""
    saved = state.find_applicable_overrides() or next(
        (saved for saved in state.list_saved_overrides() if not saved.schemas), None
    )
    return serialize_overrides(saved.overrides) if saved else {}


@dataclass(frozen=True)
class FitPageState:
    """The fit page's state. A declared field's name is also its URL key and its control's name."""

    data: str = declare_choice_field(*EXAMPLES, UPLOADED_DATA)
    """The data source: a key of `EXAMPLES`, or `UPLOADED_DATA`."""
    models: tuple[str, ...] = declare_field(
        (DEFAULT_MODEL_ID,), FieldCodec(_parse_model_ids, ",".join, control=False)
    )
    """The IDs of the selected models."""
    method: str = declare_choice_field("each", "hierarchical")
    """Whether participants are fitted independently ("each") or hierarchically."""
    fixed: ConstraintTexts = declare_field((), _CONSTRAINT_CODECS["fixed"])
    """The parameters that are held at a value."""
    bounds: ConstraintTexts = declare_field((), _CONSTRAINT_CODECS["bounds"])
    """The search bounds that replace the defaults."""
    priors: ConstraintTexts = declare_field((), _CONSTRAINT_CODECS["priors"])
    """The prior distributions, which a hierarchical fit rejects."""
    saved_overrides: tuple[SavedOverrides, ...] = declare_field(
        (), MultiKeyCodec(_parse_saved_overrides, _serialize_saved_overrides)
    )
    """The overrides of each study, most recent first. The URL holds only those in effect."""
    shown: str = declare_field("", FieldCodec(parse_model_id, echo=False), is_undoable=False)
    """The ID of the model whose estimates are shown, or "" for the best one."""
    person: int = declare_field(
        1, FieldCodec(_PARTICIPANT_NUMBER.parse_value, echo=False), is_undoable=False
    )
    """The one-based number of the selected participant."""
    uploaded_files: tuple[UploadedFile, ...] = ()
    """The user's files, which are retained while an example is shown."""
    draft_learner: str = DEFAULT_MODEL_ID
    """The learner of the model being built, which is not fitted until it is added."""
    draft_components: frozenset[str] = frozenset()
    """The IDs of that model's components."""
    is_recovery_requested: bool = False
    """Whether the user has asked for the recovery of the current fit."""

    @property
    def files(self) -> tuple[UploadedFile, ...]:
        """The files of the selected data source."""
        return self.uploaded_files if self.data == UPLOADED_DATA else get_example_files(self.data)

    @property
    def schemas(self) -> TableSchemas:
        """The schemas of `files`, which are unknown, and so empty, until all have been parsed."""
        return get_schemas(self.files)

    @property
    def overrides(self) -> ImportOverrides:
        """The overrides that apply to `files`."""
        saved = self.find_applicable_overrides()
        return saved.overrides if saved else ImportOverrides()

    def list_saved_overrides(self) -> list[SavedOverrides]:
        """Return the members of `saved_overrides` that are for the selected data source."""
        return [saved for saved in self.saved_overrides if saved.data_source == self.data]

    def find_applicable_overrides(self) -> SavedOverrides | None:
        """Return the member of `saved_overrides` that applies to `files`, if any."""
        candidates = self.list_saved_overrides()
        return find_saved_overrides(candidates, self.schemas) if candidates else None

    def find_unused_overrides(self) -> ImportOverrides | None:
        """Return the most recent overrides for other files, unless `files` have their own."""
        if self.find_applicable_overrides():
            return None
        return next(filter(None, (saved.overrides for saved in self.list_saved_overrides())), None)

    def replace_overrides(self, overrides: ImportOverrides) -> "FitPageState":
        """Return a copy in which `overrides` apply to `files`. Other studies keep their own."""
        previous = self.find_applicable_overrides()
        schemas = self.schemas or (previous.schemas if previous else frozenset())
        is_superseded = previous and previous.schemas in (schemas, frozenset())
        others = (
            saved for saved in self.saved_overrides if not (is_superseded and saved is previous)
        )
        return replace(
            self, saved_overrides=(SavedOverrides(self.data, schemas, overrides), *others)
        )
