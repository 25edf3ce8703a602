"""The import options and row filters that the user set, and the tables to which they apply."""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from rwcore.data import Roles
from rwcore.data.inference.candidate_columns import get_role_columns
from rwcore.data.options.declaration import OptionValue
from rwcore.data.options.roles import IMPORT_OPTIONS

TableSchemas: TypeAlias = frozenset[frozenset[str]]
"""The distinct sets of headings among some sheets, which identify a study."""
FILTER_OPTION = "where"
"""The field of `Roles` that the page holds as `RowFilter`s."""
_DEFAULT_ROLES = Roles()


class RowFilter(NamedTuple):
    """Selects rows by one column. Its values are cells of the data, so no URL holds them."""

    column: str
    kept_values: tuple[str, ...] = ()
    dropped_values: tuple[str, ...] = ()

    def find_new_values(self, values: list[str]) -> list[str]:
        """Return those of `values` that are neither kept nor dropped."""
        known_values = {*self.kept_values, *self.dropped_values}
        return [value for value in values if value not in known_values]


@dataclass(frozen=True)
class ImportOverrides:
    """What the user set for one study. It is false if that is nothing."""

    roles: Roles = _DEFAULT_ROLES
    filters: tuple[RowFilter, ...] = ()
    pending_options: tuple[str, ...] = ()
    """The options whose cell values a URL omitted, and which the user has yet to enter."""

    def __bool__(self) -> bool:
        return bool(self.explicit_values or self.filters or self.pending_options)

    @property
    def explicit_values(self) -> dict[str, OptionValue]:
        """The fields of `roles` that were set, by name."""
        return {
            name: value
            for name in IMPORT_OPTIONS
            if (value := getattr(self.roles, name)) != getattr(_DEFAULT_ROLES, name)
        }

    def replace_options(self, values: dict[str, OptionValue | None]) -> "ImportOverrides":
        """Return a copy with `values` for the named options. None restores the default."""
        changes = {
            name: getattr(_DEFAULT_ROLES, name) if value is None else value
            for name, value in values.items()
        }
        return replace(
            self,
            roles=replace(self.roles, **changes),  # type: ignore[arg-type]
            pending_options=tuple(name for name in self.pending_options if name not in values),
        )

    def find_missing_columns(self, schemas: TableSchemas) -> list[str]:
        """Return the columns that `roles` or `filters` name, and no member of `schemas` has."""
        if self.roles.directories:
            return []  # This option adds columns, so only the import can tell.
        headings = {heading.casefold() for schema in schemas for heading in schema}
        columns = [name for names in get_role_columns(self.roles).values() for name in names]
        columns += [row_filter.column for row_filter in self.filters]
        return [name for name in dict.fromkeys(columns) if name.casefold() not in headings]


class SavedOverrides(NamedTuple):
    """`overrides`, with the data for which they were set."""

    data_source: str
    schemas: TableSchemas
    """Empty if `overrides` came from a URL, and no files have been matched with them."""
    overrides: ImportOverrides


def find_saved_overrides(
    candidates: list[SavedOverrides], schemas: TableSchemas
) -> SavedOverrides | None:
    """Return the member of `candidates`, most recent first, that applies to sheets with `schemas`.

    That is the one with equal schemas, or else one that shares a schema or came from a URL, if it
    names no missing column. While no sheet has been parsed, it is the most recent.
    """
    matches = [saved for saved in candidates if saved.schemas == schemas or not schemas] or [
        saved
        for saved in candidates
        if (saved.schemas & schemas or not saved.schemas)
        and not saved.overrides.find_missing_columns(schemas)
    ]
    return next(iter(matches), None)
