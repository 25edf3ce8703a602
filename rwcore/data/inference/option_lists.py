"""Cells that list a trial's options, such as `A,B`, `A vs B` and `AB`."""

import re
from collections.abc import Iterable, Sequence

from rwcore.data.cell_parsing import fold_label

_ITEM_PATTERNS = tuple(
    map(
        re.compile,
        (
            r"""[^\s,;|+/'"\[\]()]+""",
            r"""[^\s,;|'"\[\]](?:[^,;|'"\[\]]*[^\s,;|'"\[\]])?""",
            r"[^\W_]+",
            r"[^\W\d_]+\d+",
            r"[A-Z][a-z]+|[^\W_]",
        ),
    )
)
"""An item in `A,B`; in `red door, blue door`; in `A_B`; in `S1S2`; and in `RedBlue` or `AB`."""
_VERSUS_PATTERN = re.compile(r"(?<=[\s_-])vs?\.?(?=[\s_-])|(?<=[A-Z0-9])vs?(?=[A-Z0-9])")


def split_option_lists(texts: Sequence[str], choice_labels: Iterable[str]) -> list[list[str]]:
    """Split each of `texts` into options, in the first way that yields most `choice_labels`."""
    folded_labels = set(map(fold_label, choice_labels))

    def score_split(option_lists: list[list[str]]) -> tuple[int, bool]:
        """Return the number of choice labels found, and whether any cell has several items."""
        items = {item for options in option_lists for item in options}
        return (
            len(folded_labels.intersection(map(fold_label, items))),
            any(len(options) > 1 for options in option_lists),
        )

    texts = [_VERSUS_PATTERN.sub(",", text) for text in texts]
    # With no labels to match, a comma is a likelier separator than the slash in a path.
    patterns = _ITEM_PATTERNS if folded_labels else (_ITEM_PATTERNS[1], *_ITEM_PATTERNS)
    return max((list(map(pattern.findall, texts)) for pattern in patterns), key=score_split)
