"""The options that assign rows to participants, conditions, blocks and trials."""

from dataclasses import dataclass

from rwcore.data.options.declaration import OptionType, declare_option

_BLOCK_KEYWORDS = {"new-block": "Learning starts again", "same-block": "Learning goes on"}


@dataclass(frozen=True, kw_only=True)
class IndexOptions:
    """Who did each trial, and in which order."""

    participant: str | None = declare_option(
        OptionType.COLUMN,
        "Participant",
        "the participant id; without it, each file is one participant",
    )
    participant_group: str | None = declare_option(
        OptionType.COLUMN,
        "Ids repeat in each",
        "the group within which ids are unique, if they repeat across groups",
        methods="Participant ids were unique only within each {}.",
    )
    file_participants: str | None = declare_option(
        OptionType.KEYWORD,
        "People in different files",
        "separate if the same id in two files is two people; shared if files whose names differ "
        "only in a run or phase are one person",
        keywords={"separate": "Are different people", "shared": "May be the same person"},
        methods={
            "separate": "Different files held different participants.",
            "shared": "Each participant's files were joined.",
        },
    )
    file_order: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Order of a person's files",
        "parts of file names, in the order in which they were run",
        methods="Each participant's files were in the order {}.",
        is_variadic=True,
    )
    merged_columns: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Merged columns",
        "SOURCE=TARGET fills blank cells of TARGET, as when each phase has its own column",
        methods="Columns were merged as {}.",
        metavar="SOURCE=TARGET",
    )
    condition: str | None = declare_option(
        OptionType.COLUMN,
        "Condition",
        "the condition; participants are fitted separately in each, and compared",
    )
    between: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Groups (between people)",
        "a factor with one level for each person, whose effects on the parameters are estimated",
    )
    within: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Visits (within people)",
        "a factor with several levels for each person; learning starts again in each",
    )
    covariate: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Scores (covariates)",
        "a number for each person or visit, on which the parameters' slopes are estimated",
    )
    block: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS, "Block", "the block; learning restarts in each", is_variadic=True
    )
    blank_block: str | None = declare_option(
        OptionType.KEYWORD,
        "Trials with no block",
        "how to treat trials whose block is blank",
        keywords={
            "skip": "Are left out",
            "same-block": "Continue the block before",
            "new-block": "Are a block of their own",
        },
        methods={
            "skip": "Trials with no block were left out.",
            "same-block": "Trials with no block continued the block before them.",
        },
    )
    trial: str | None = declare_option(
        OptionType.COLUMN, "Trial number", "the trial number; without it, trials are in row order"
    )
    restarts: str | None = declare_option(
        OptionType.KEYWORD,
        "When trial numbers restart",
        "whether learning restarts where trial numbers do, or in a participant's next file",
        keywords=_BLOCK_KEYWORDS,
    )
    returning_block: str | None = declare_option(
        OptionType.KEYWORD,
        "When a block comes back",
        "whether learning restarts where a block's label reappears after another",
        keywords=_BLOCK_KEYWORDS,
    )
