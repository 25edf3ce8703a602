"""The options that say what a trial offered, what the participant did, and what followed."""

from dataclasses import dataclass

from rwcore.data.options.declaration import OptionType, declare_option


@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    """What each trial offered, what was done, and what followed.

    Give either choice columns (`choice` or `side`, and `options`) or response columns (`response`
    and `cues`), but not both.
    """

    choice: str | None = declare_option(OptionType.COLUMN, "Option chosen", "the option chosen")
    side: str | None = declare_option(
        OptionType.COLUMN,
        "Or its position",
        "the position chosen among --options: left/right, 0/1, 1/2 or a key",
    )
    options: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Options offered",
        "what was offered: a column for each position, or one with cells such as AB",
        is_variadic=True,
    )
    trial_type: str | None = declare_option(
        OptionType.COLUMN,
        "Trial type",
        "a code that determines which options were offered",
        methods="Each value of {} offered the options that were chosen with it.",
    )
    offered: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Options on every trial",
        "without --options: the names of all options, chosen or not",
        methods="Every trial offered {}.",
        is_variadic=True,
    )
    offer_scope: str | None = declare_option(
        OptionType.KEYWORD,
        "A trial offers what was chosen",
        "without --options: whose choices show what a trial offered",
        keywords={"all": "By anybody", "participant": "By that person", "block": "In that block"},
        methods={
            "all": "The options were identified from all participants' choices.",
            "participant": "The options were identified from each participant's choices.",
            "block": "The options were identified from the choices in each block.",
        },
    )
    option_count: str | None = declare_option(
        OptionType.VALUE,
        "Number of options",
        "without --options: how many each trial offered, including any never chosen",
        methods="Each trial offered {} options, including any that were never chosen.",
        metavar="N",
    )
    first_side: str | None = declare_option(
        OptionType.KEYWORD,
        "The first position",
        "the number of the first position",
        keywords={"0": "Is 0", "1": "Is 1"},
    )
    keys: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Keys",
        "the value of --side for each column of --options, in order",
        methods="The keys {} chose the positions in that order.",
        is_variadic=True,
    )
    context: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Context",
        "the context; options have separate values in each, kept while others intervene",
        methods="Values were learned separately for each {}.",
    )
    by: tuple[str, ...] | None = declare_option(
        OptionType.PARAMETER_COLUMNS,
        "A parameter by level",
        "a value of that parameter for each level of the column, while learning carries on",
        metavar="KEY=COLUMN",
    )
    blank_choice: str | None = declare_option(
        OptionType.KEYWORD,
        "A blank choice",
        "no-go if not responding is one of the options",
        keywords={"missed": "Is a missed trial", "no-go": "Is a choice not to respond"},
        methods={"no-go": "Not responding was scored as a choice."},
    )
    go_time: str | None = declare_option(
        OptionType.COLUMN,
        "Reaction time that marks a go",
        "in a go/no-go task with no choice column: a reaction time, above 0 on go trials only",
        methods="A trial was a go if {} was above 0, and otherwise a no-go.",
    )
    forced: tuple[str, ...] | None = declare_option(
        OptionType.VALUES,
        "Forced trials",
        "COLUMN=VALUE for forced choices, which are learned from but not scored",
        methods="Trials with {} were forced: they were learned from, but not scored.",
        metavar="COLUMN=VALUE",
    )
    response: str | None = declare_option(
        OptionType.COLUMN, "Response", "a rating, a skin conductance, or yes or no"
    )
    cues: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Cues",
        "one that names the cues, or an indicator for each",
        is_variadic=True,
    )
    outcome: str | None = declare_option(
        OptionType.COLUMN, "Outcome", "the reward, or whether the outcome came"
    )
    outcome_type: str | None = declare_option(
        OptionType.KEYWORD,
        "The outcome",
        "what --outcome holds in a choice task",
        keywords={
            "reward": "Is a reward: higher is better",
            "cost": "Is a cost: lower is better",
            "winning-option": "Names the option that won",
            "losing-option": "Names the option that lost",
        },
        methods={
            "cost": "Outcomes were costs, and so were negated.",
            "winning-option": "The outcome was 1 for choosing the winning option, and otherwise 0.",
            "losing-option": "The outcome was −1 for choosing the losing option, and otherwise 0.",
        },
    )
    outcome_plus: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Added to the outcome",
        "an amount to add to the outcome",
        methods="The outcome included {}.",
    )
    outcome_minus: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Taken from the outcome",
        "an amount to subtract from the outcome",
        methods="The outcome was reduced by {}.",
    )
    forgone: str | None = declare_option(
        OptionType.COLUMN,
        "Forgone outcome",
        "the unchosen option's outcome, if it was shown",
        methods="The unchosen option learned from its outcome in {}.",
    )
    option_outcomes: tuple[str, ...] | None = declare_option(
        OptionType.COLUMNS,
        "Outcome of each option",
        "an outcome column for each option, in the order of --options or else of their names",
        methods="The outcomes of the options were in {}.",
        is_variadic=True,
    )
    unchosen_outcomes: str | None = declare_option(
        OptionType.KEYWORD,
        "Outcomes of unchosen options",
        "whether all of --option-outcomes were shown; default: shown",
        keywords={"shown": "Were shown", "hidden": "Were not shown"},
        methods={
            "shown": "Unchosen options learned from their outcomes.",
            "hidden": "Only the chosen option learned from its outcome.",
        },
    )
