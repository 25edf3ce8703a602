"""Tests of the decoding of text files."""

import pytest

from rwcore.common.errors import InputError
from rwcore.common.text_decoding import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    ["", "é", "ü;€", "Ñ | A+", "“±”,µ,°", "# coding: cp1252\nÄ", "1,0\n" * 9_000 + "é"],
    ids=range(7),
)
def test_text_round_trips(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_big_endian_utf16_and_inner_byte_order_marks():
    assert decode_text("\ufeffα\n\ufeff講".encode("utf-16-be")) == "α\n講"


@pytest.mark.parametrize("content", [b"a\x81", b"a\0b\0", b"\xff\xfea\0b"])
def test_binary_content_is_rejected(content):
    with pytest.raises(InputError, match="not text"):
        decode_text(content)
