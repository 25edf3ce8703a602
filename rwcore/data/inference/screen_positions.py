"""Screen and keyboard positions, in headings such as `stim_left` and cells such as `left`."""

import re
from collections.abc import Iterable, Sequence

from rwcore.data.inference.column_aliases import split_heading

_POSITION_BY_WORD = {"left": 0, "l": 0, "top": 0, "up": 0, "middle": 1, "centre": 1, "center": 1}
_POSITION_BY_WORD |= {"right": 2, "r": 2, "bottom": 2, "down": 2}
_OPTION_STEM_PATTERN = re.compile(
    "((option|opt|offer|arm|stim|stimulus|image|img|pic|picture|symbol|card|deck|shape|item"
    "|bandit|machine|fractal|door|cue|choice)(name|id|file)?)?"
)
_KEYBOARD_ROWS = ("1234567890", "qwertyuiop[]", "asdfghjkl;'", "zxcvbnm,./")
_KEY_X_POSITIONS = {
    key: column_index + row_index / 3
    for row_index, keys in enumerate(_KEYBOARD_ROWS)
    for column_index, key in enumerate(keys)
}
"""The horizontal position of each QWERTY key, in key widths. The rows are staggered."""
_KEY_BY_NAME = {"comma": ",", "period": ".", "slash": "/", "semicolon": ";", "apostrophe": "'"}
_KEY_BY_NAME |= {"bracketleft": "[", "bracketright": "]"}
_KEY_BY_CODE = {37: "left", 38: "up", 39: "right", 40: "down", 186: ";", 188: ",", 190: "."}
_KEY_BY_CODE |= {191: "/"}
"""JavaScript key codes, other than those of letters and digits."""


def _parse_position(word: str) -> tuple[str, int] | None:
    """Return the scheme ("word", "number" or "letter") and ordinal of a position, or None."""
    if word in _POSITION_BY_WORD:
        return "word", _POSITION_BY_WORD[word]
    if word.isdecimal() and len(word) < 3:
        return "number", int(word)
    return ("letter", ord(word)) if word in ("a", "b", "c", "d", "e", "f") else None


def find_option_column_groups(headings: Iterable[str]) -> list[tuple[str, ...]]:
    """Group the headings that differ only in a position, and whose stem suggests options."""
    option_groups: dict[tuple[str, str], dict[int, str]] = {}
    for heading in headings:
        words = split_heading(heading)
        for word_index, word in enumerate(words):
            stem = "".join(words[:word_index] + words[word_index + 1 :])
            if (
                (position := _parse_position(word))
                and _OPTION_STEM_PATTERN.fullmatch(stem)
                and (stem or word[1:].isalpha())
            ):
                option_groups.setdefault((position[0], stem), {}).setdefault(position[1], heading)
    # Side words sort first, because only they reliably give an option's screen position.
    sorted_groups = sorted(option_groups.items(), key=lambda item: item[0][0] != "word")
    return [
        tuple(group[position] for position in sorted(group))
        for _, group in sorted_groups
        if len(group) > 1
    ]


def parse_heading_side(heading: str) -> int | None:
    """Return 0, 1 or 2 for a left, middle or right side word in `heading`, or None."""
    return next(
        (_POSITION_BY_WORD[word] for word in split_heading(heading) if word in _POSITION_BY_WORD),
        None,
    )


def _parse_key_name(text: str) -> str:
    """Return the key in `text`, without a list's brackets or a prefix such as `num_` or `Key`."""
    name = re.sub(r"""^\[u?['"](.+)['"]\]$""", r"\1", text)
    if name.isascii() and name.isdecimal() and len(name) < 4:
        code = int(name)
        is_character_code = 48 <= code <= 57 or 65 <= code <= 90
        return chr(code).lower() if is_character_code else _KEY_BY_CODE.get(code, name)
    name = re.sub(r"(?i)^(num(pad)?|digit|key|button)[ _]?(?=.$)|^\{|\}$", "", name)
    return _KEY_BY_NAME.get(name.lower(), name)


def parse_side_word(text: str) -> int | None:
    """Return 0, 1 or 2 for a cell such as `left`, `imageLeft`, `rshift` or 39, or None."""
    name = re.sub(r"(?i)^([lr])(?=shift|ctrl|control|alt)|arrow", r"\1 ", _parse_key_name(text))
    return parse_heading_side(name)


def sort_keys(texts: Iterable[str]) -> list[str] | None:
    """Sort keyboard keys from left to right. Return None if the position of any is unknown."""
    name_by_text = {text: _parse_key_name(text).lower() for text in texts}
    names = sorted(name_by_text.values())
    if not _KEY_X_POSITIONS.keys() >= set(names):
        return None
    if names == list("abcdef"[: len(names)]) or all(map(str.isdecimal, names)):
        return sorted(name_by_text, key=name_by_text.__getitem__)
    return sorted(name_by_text, key=lambda text: _KEY_X_POSITIONS[name_by_text[text]])


def are_hand_keys(texts: Sequence[str]) -> bool:
    """Return whether `texts` are a left-hand and a right-hand key in one row, as F and J are."""
    names = {_parse_key_name(text).lower() for text in texts}
    return len(names) == 2 and any(
        names & {*row[:5]} and names & {*row[5:]} for row in _KEYBOARD_ROWS[1:]
    )


def map_side_words_to_options(
    texts: Sequence[str], option_headings: Sequence[str]
) -> dict[str, int] | None:
    """Map side words, such as "left", to indices into `option_headings`, or return None."""
    sides: list[int | None] = list(map(parse_heading_side, option_headings))
    if None in sides or len(set(sides)) < len(sides):
        sides = {2: [0, 2], 3: [0, 1, 2]}.get(len(option_headings), [])  # type: ignore[assignment]
    side_by_text = {text: parse_side_word(text) for text in texts}
    index_by_text = {
        text: sides.index(side) for text, side in side_by_text.items() if side in sides
    }
    # A lone "l" or "r" among other keys is a letter key. The L key is on the right.
    names = {_parse_key_name(text).lower() for text in index_by_text}
    is_letter_key = names in ({"l"}, {"r"}) and len(texts) > 1
    return index_by_text if index_by_text and not is_letter_key else None


def map_keys_to_options(
    texts: Sequence[str], option_headings: Sequence[str]
) -> dict[str, int] | None:
    """Map one key per option, left to right, to indices into `option_headings`, or return None."""
    if len(texts) != len(option_headings) or not (keys := sort_keys(texts)):
        return None
    column_indices = sorted(
        range(len(option_headings)),
        key=lambda column_index: parse_heading_side(option_headings[column_index]) or 0,
    )
    return dict(zip(keys, column_indices, strict=True))
