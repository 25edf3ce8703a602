"""Column aliases: the headings that researchers and experiment software use for each role."""

import re
from collections.abc import Iterable
from functools import lru_cache

_NUMBER_SUFFIX = "(id|n|no|nr|num|number|idx|index|count)?"
_STIMULUS_NOUN = (
    "(stim|stimulus|option|arm|action|deck|card|image|symbol|bandit|machine|item|shape)"
)
_ALIASES_BY_ROLE = {
    "participant": (
        f"(participant|subject|subj|sub|ppt|pp|person|vp|sid|pid|ss)({_NUMBER_SUFFIX}|code|name|label)",
        f"(animal|rat|mouse|monkey|agent|player|user|worker|proband){_NUMBER_SUFFIX}|prolificp?id",
        "id|participant(public|private)id",
    ),
    "condition": ("condition|cond", "group|treatment"),
    "block": (f"(block|blk){_NUMBER_SUFFIX}|blocks(thisn)?",),
    "session": (
        f"(session|sess|ses|run|game|day|visit|episode){_NUMBER_SUFFIX}",
        "(block|blk)(type|name|label|cond|condition)",
    ),
    "trial": ("(n|i)?trials?(n|no|nr|num|number|idx|count|counter|inblock)?", "trialindex"),
    "choice": (
        f"choices?|chosen|chose|action|decision|selection|selected|(chosen|selected|choice){_STIMULUS_NOUN}"
        f"(name|id)?|{_STIMULUS_NOUN}(chosen|selected|choice)|deck|arm",
    ),
    "side": ("side|(chosen|choice|response|resp|selected)(side|position)|sidechosen",),
    "key": ("response|resp|key|keypress|keypressed|button|buttonpressed|.*keys|.*clickedname",),
    "outcome": (
        "(outcome|reward|feedback|payoff|reinforcement)(s|value|amount|received|obtained)?"
        "|rewarded|reinforced|rew|us|ucs|shock",
        "points|win|won|payout|fb|r",
    ),
    "accuracy": ("correct|corr|acc|accuracy|score|result|gain|.*corr",),
    "response": (
        "(us|shock)?(rating|expectancy|expectation|prediction|estimate|judge?ment)s?|expectancyrating|scr|eda|gsr|cr"
        "|skinconductance|freezing|startle|(slider|rating).*(response|rating)",
    ),
    "context": ("pair|state|context|ctx|cue|stim(ulus)?|condition|cond|(trial|cue|stim)?type",),
    "cues": ("cues?|cs|cstype|compound|cuename|cuetype", "stimulus|stimuli|stim"),
}
"""Regular expressions for normalized headings, in tiers of decreasing confidence.

"session", "key" and "accuracy" are only possible matches for block, choice and outcome, and
"context" is never inferred.
"""
_ALIAS_PATTERNS = {
    role: [re.compile(pattern) for pattern in patterns]
    for role, patterns in _ALIASES_BY_ROLE.items()
}
_ANY_ALIAS_PATTERN = re.compile(
    "|".join(
        pattern
        for role, patterns in _ALIASES_BY_ROLE.items()
        if role != "context"
        for pattern in patterns
    )
)
_MAX_HEADING_LENGTH = 200
_RELATED_ALIAS_WEIGHTS = {
    "choice": {"side": 0.8, "key": 0.7},
    "response": {"key": 0.7},
    "outcome": {"accuracy": 0.5},
    "block": {"session": 0.5},
}
"""For each role, the similarity of the aliases that only may have that role."""
_MEASUREMENT_WORDS = {"rt", "time", "latency", "onset", "duration", "started", "stopped", "ms"}
_MEASUREMENT_WORDS |= {"total", "cumulative", "cum", "prob", "probability", "prev", "previous"}


@lru_cache(maxsize=8192)
def split_heading(heading: str) -> tuple[str, ...]:
    """Split `heading` into lowercase words: `stimLeft_2 (ms)` gives stim, left and 2."""
    without_unit = re.sub(r"\s\(.*\)$", "", heading[:_MAX_HEADING_LENGTH])
    separated = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_unit)
    return tuple(re.findall(r"[^\W\d_]+|\d+", separated.lower()))


def normalize_heading(heading: str) -> str:
    """Return `heading` in lowercase, without separators or a parenthesized suffix."""
    return "".join(split_heading(heading))


def rank_headings_for_role(role: str, headings: Iterable[str]) -> list[list[str]]:
    """Return the `headings` that match each tier of aliases for `role`, best tier first."""
    normalized = {heading: normalize_heading(heading) for heading in headings}
    return [
        [name for name in normalized if pattern.fullmatch(normalized[name])]
        for pattern in _ALIAS_PATTERNS[role]
    ]


def is_alias(heading: str, *roles: str) -> bool:
    """Return whether `heading` is an alias of one of `roles`, in any tier."""
    return any(any(rank_headings_for_role(role, [heading])) for role in roles)


@lru_cache(maxsize=8192)
def compute_heading_similarity(role: str, heading: str) -> float:
    """Return how strongly `heading` suggests `role`, from −1 to 1.

    An alias of the role gives 1, and a heading with one among its words gives less. A timing, a
    running total or an alias of another role gives a negative value.
    """
    words = split_heading(heading)
    if _MEASUREMENT_WORDS.intersection(words):
        return -1
    similarity = max(
        weight * (1 if pattern.fullmatch("".join(words)) else 0.7 * _has_word(pattern, words))
        for alias_role, weight in {role: 1.0, **_RELATED_ALIAS_WEIGHTS.get(role, {})}.items()
        for pattern in _ALIAS_PATTERNS[alias_role]
    )
    return similarity or -0.5 * count_known_headings([heading])


def _has_word(pattern: re.Pattern[str], words: Iterable[str]) -> bool:
    """Return whether `pattern` matches one of `words` that has several letters."""
    return any(len(word) > 1 and pattern.fullmatch(word) for word in words)


def count_known_headings(cells: Iterable[str]) -> int:
    """Return the number of `cells` that match an alias of any role."""
    return sum(_ANY_ALIAS_PATTERN.fullmatch(normalize_heading(cell)) is not None for cell in cells)


def find_psychopy_loop_headings(headings: Iterable[str]) -> list[str]:
    """Return the headings of PsychoPy's loop iteration counters."""
    return [heading for heading in headings if heading.endswith(".thisN")]


def has_jspsych_headings(headings: Iterable[str]) -> bool:
    """Return whether `headings` includes the columns that jsPsych always writes."""
    return {"trial_type", "trial_index"} <= {*headings}
