"""The options that select rows, and that say what the values in cells mean."""

from dataclasses import dataclass

from rwcore.data.options.declaration import OptionType, declare_option

_ROW_KEYWORDS = {"skip": "Left out", "keep": "Scored"}


@dataclass(frozen=True, kw_only=True)
class ValueOptions:
    """Which rows are trials, and what their cells mean."""

    where: tuple[tuple[str, str], ...] = declare_option(
        OptionType.CELL_FILTERS,
        "Keep rows",
        "keep only such rows; repeat a column to keep several of its values",
        methods="The filter on {column} kept {}.",
    )
    exclude: tuple[tuple[str, str], ...] = declare_option(
        OptionType.CELL_FILTERS,
        "Leave out rows",
        "leave out such rows; may be repeated",
        methods="Rows with {} in {column} were left out.",
    )
    accept: tuple[tuple[str, str], ...] = declare_option(
        OptionType.CELL_FILTERS,
        "Unusual values that are correct",
        "read this unusual value as it is, with no question; may be repeated",
        methods="In {column}, {} was confirmed as valid.",
    )
    no_feedback: tuple[tuple[str, str], ...] = declare_option(
        OptionType.CELL_FILTERS,
        "Rows without feedback",
        "such rows showed no outcome, so are scored but teach nothing; may be repeated",
        methods="Trials with {} in {column} had no feedback, and taught nothing.",
    )
    practice: str | None = declare_option(
        OptionType.KEYWORD,
        "Practice rows",
        "whether to keep rows that are marked as practice; default: skip",
        keywords=_ROW_KEYWORDS,
    )
    screens: str | None = declare_option(
        OptionType.KEYWORD,
        "Rows of other screens",
        "whether to keep rows that look like trials but are named as feedback or fixation",
        keywords=_ROW_KEYWORDS,
    )
    blank_outcome: str | None = declare_option(
        OptionType.KEYWORD,
        "A blank outcome",
        "how to treat a trial whose outcome is blank",
        keywords={"zero": "Is 0", "no-feedback": "Is no feedback", "skip": "Leaves the row out"},
        methods={"zero": "A blank outcome was taken as 0."},
    )
    missed: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Codes for a missed trial",
        "codes for a missed choice or response, such as 999 or -99",
        is_variadic=True,
    )
    codes: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Numbers for words",
        "WORD=NUMBER for each outcome or response that is a word",
        methods="Words were coded as {}.",
        is_variadic=True,
        metavar="WORD=NUMBER",
    )
    no_outcome: str | None = declare_option(
        OptionType.VALUE,
        "Code for no outcome",
        "the outcome value that means that nothing happened, which is then read as 0",
        methods="The outcome {} meant no outcome.",
    )
    yes_response: str | None = declare_option(
        OptionType.VALUE,
        "Code for yes",
        "of two responses, the one that means yes; default: the higher",
        methods="The response {} meant yes.",
    )
    response_direction: str | None = declare_option(
        OptionType.KEYWORD,
        "With expectancy, the response",
        "how the response changes as the outcome is expected",
        keywords={"rising": "Rises", "falling": "Falls"},
        methods={"falling": "The response fell as the outcome was expected."},
    )
    compounds: str | None = declare_option(
        OptionType.KEYWORD,
        "A cell such as AX",
        "letters if AX is two cues",
        keywords={"letters": "Is two cues", "whole": "Is one cue"},
    )
    cue_separator: str | None = declare_option(
        OptionType.KEYWORD,
        "Cues in a cell are also split at",
        "what separates the cues in a cell such as tone/light, besides + and commas",
        keywords={
            "slash": "A slash",
            "space": "A space",
            "underscore": "An underscore",
            "hyphen": "A hyphen",
            "none": "Nothing else",
        },
        methods={
            name: f"Cues in a compound were separated by {article} {name}."
            for article, name in (
                ("a", "slash"),
                ("a", "space"),
                ("an", "underscore"),
                ("a", "hyphen"),
            )
        },
    )
    cue_aliases: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Labels of the same cue",
        "read a cell of --cues as another, as when CS+US is a reinforced CS+; may be repeated",
        methods="Cue labels were read as {}.",
        metavar="LABEL=CUE",
    )
    letter_case: str | None = declare_option(
        OptionType.KEYWORD,
        "Capital letters",
        "whether to ignore letter case in names that differ only by it",
        keywords={"ignore": "Do not matter", "keep": "Matter"},
    )
    decimal: str | None = declare_option(
        OptionType.KEYWORD,
        "The decimal mark",
        "the decimal mark",
        keywords={"point": "Is a point", "comma": "Is a comma"},
    )
