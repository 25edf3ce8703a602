"""The declaration of an import option: its type, its labels and its methods sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeAlias

OptionValue: TypeAlias = str | tuple[str, ...] | tuple[tuple[str, str], ...]
METADATA_KEY = "option"


class OptionType(Enum):
    """What an option's value is."""

    COLUMN = auto()
    """One heading, or "" for none."""
    COLUMNS = auto()
    """A tuple of headings."""
    PARAMETER_COLUMNS = auto()
    """A tuple of KEY=COLUMN texts, which pair a model's parameter with a heading."""
    KEYWORD = auto()
    """One key of `ImportOption.keywords`."""
    VALUE = auto()
    """One cell's text."""
    VALUES = auto()
    """A tuple of cell texts."""
    CELL_FILTERS = auto()
    """A tuple of (heading, cell text) pairs."""


@dataclass(frozen=True)
class ImportOption:
    """How one field of `Roles` is parsed, displayed and reported."""

    type: OptionType
    label: str
    """The label of its control on the fit page."""
    help: str
    """Its description in `rwlab fit --help`."""
    keywords: Mapping[str, str] = field(default_factory=dict)
    """For `OptionType.KEYWORD`, the label of each valid value."""
    methods: str | Mapping[str, str] = ""
    """The methods sentence, in which {} is the value; or a sentence for some of `keywords`."""
    is_variadic: bool = False
    """Whether one command-line flag takes several values. Any tuple's flag may be repeated."""
    metavar: str = ""
    """The placeholder in `--help`, if the default for `type` is unsuitable."""

    @property
    def is_scalar(self) -> bool:
        """Whether the value is a string rather than a tuple."""
        return self.type in (OptionType.COLUMN, OptionType.KEYWORD, OptionType.VALUE)

    @property
    def holds_cell_values(self) -> bool:
        """Whether the value contains text from the data, which must never enter a URL."""
        return self.type in (OptionType.VALUE, OptionType.VALUES, OptionType.CELL_FILTERS)


def declare_option(option_type: OptionType, label: str, help_text: str, **attributes: Any) -> Any:
    """Return a dataclass field for an `ImportOption` with `attributes`.

    The default is None, which means infer or ask; for cell filters it is ().
    """
    option = ImportOption(option_type, label, help_text, **attributes)
    default = () if option_type is OptionType.CELL_FILTERS else None
    return field(default=default, metadata={METADATA_KEY: option})
