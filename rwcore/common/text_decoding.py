"""The decoding of text files, for both designs and data."""

import math
from collections.abc import Callable
from importlib import import_module

from rwcore.common.errors import InputError

_DECODER_PACKAGE = "charset_normalizer"
"""Imported on first use and by name, so that a page needs it only once it opens a file."""


def decode_text(content: bytes, create_error: Callable[[str], InputError] = InputError) -> str:
    """Decode `content` as UTF-8, UTF-16 or Windows-1252, without byte-order marks.

    Raise `create_error(message)` if it is binary or is invalid in all three encodings.
    """
    # Tables and designs do not resemble prose, so the library's scoring of text is disabled by an
    # empty sample. It then takes the first encoding in which all of `content` is valid.
    match = (
        import_module(_DECODER_PACKAGE)
        .from_bytes(
            content,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            steps=1,
            chunk_size=0,
            threshold=math.inf,
            preemptive_behaviour=False,
        )
        .best()
    )
    if match is None or "\0" in (text := str(match)):
        raise create_error(
            "This is not text in UTF-8, UTF-16 or Windows-1252. Save it again with the encoding "
            "UTF-8."
        )
    return text.replace("\ufeff", "")  # Concatenated files have a mark at each boundary.
