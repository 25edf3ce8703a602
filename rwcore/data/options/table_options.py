"""The options that say how files and sheets become one table with a row per trial."""

from dataclasses import dataclass

from rwcore.data.options.declaration import OptionType, declare_option


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How files and sheets become one table with a row per trial."""

    sheets: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Sheets",
        "a workbook's sheet, or a BIDS task such as task-cards, to read",
        methods="The data were taken from {}.",
        metavar="NAME",
    )
    layout: str | None = declare_option(
        OptionType.KEYWORD,
        "Layout",
        "wide has numbered columns, such as rating_1 and rating_2; long has a row for each trial",
        keywords={"wide": "A numbered column for each trial", "long": "A row for each trial"},
        methods={"wide": "Numbered columns were reshaped to one row for each trial."},
    )
    directories: str | None = declare_option(
        OptionType.KEYWORD,
        "Directories",
        "what each directory holds, if the files are in several",
        keywords={
            "participant": "Each holds one person's files",
            "condition": "Each holds a different group of people",
            "session": "Each holds a session of the same people",
            "ignore": "They mean nothing",
            "outermost": "Leave out the subdirectories",
        },
        methods={
            "participant": "The files in each directory were treated as one participant's.",
            "condition": "Each directory was treated as a group of participants.",
            "session": "Each directory was treated as a session.",
        },
    )
    fill_down: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,  # Not COLUMNS, which would keep the column from having a role.
        "Fill down",
        "a column whose blank cells repeat the value above, as when an id is on its first row only",
        methods="Blank cells in {} were filled from the row above.",
        metavar="COLUMN",
    )
