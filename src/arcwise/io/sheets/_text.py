"""From a file's bytes to its text."""

import codecs
import locale
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from arcwise.errors import InputError
from arcwise.files import FilePath, open_binary

MAX_ROWS = 5_000_000
MAX_BYTES = 2 << 30
TOO_LARGE = "split the table, or save a long waveform as a WAV file"

_PART = 1 << 22  # Bytes of a long table that are parsed at a time.
_MARKS = {
    **dict.fromkeys([codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE], "utf-32"),
    **dict.fromkeys([codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE], "utf-16"),
}


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """The text with one kind of line end, space and accent, so that what looks the same is the same.

    It is Unicode, or else in ``encoding``, which defaults to this computer's own code page.
    """
    return _decoded(_read_within_limits(path), path, encoding)


def read_text_in_parts(
    path: FilePath, encoding: str | None, headings: bytes, is_limited: bool
) -> Iterator[tuple[str, int]]:
    """`read_text`, in parts if it is long and starts with these headings.

    Each part has the header, and comes with the number of lines between that and its rows.
    """
    data: bytes | bytearray
    if is_limited:
        data = _read_within_limits(path)
    else:
        with open_binary(path) as file:
            data = file.read()
    header = re.match(rb"%b[^\r\n]*\r?\n" % re.escape(headings), data) if len(data) > _PART else None
    if header is None:
        data, text = bytearray(), _decoded(data, path, encoding)
        yield text, 0
        return
    start, skipped = header.end(), 0
    while start < len(data):
        end = data.find(b"\n", start + _PART) + 1 or len(data)
        if data.count(b'"', start, end) % 2:  # A cell goes on past that line.
            end = len(data)
        yield _decoded(header[0] + data[start:end], path, encoding), skipped
        start, skipped = end, skipped + data.count(b"\n", start, end)


def _decoded(data: bytes | bytearray, path: FilePath, encoding: str | None) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: is a workbook or an archive, not a text table: save it as CSV")
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    for name in marked, encoding or locale.getencoding():
        with suppress(UnicodeError, LookupError):
            if "\0" not in (text := data.decode(name).rstrip("\0")):  # Or it is wider than this encoding.
                break
    else:
        raise InputError(
            f"{path}: is not text in {' or '.join(dict.fromkeys(['UTF-8', name]))}: "
            "give its code page with --encoding, such as cp1252 or utf-16-le, or save it as UTF-8"
        )
    for old, new in (("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("\ufeff", ""), ("\x1a", "")):
        text = text.replace(old, new)
    return unicodedata.normalize("NFC", text)


def _read_within_limits(path: FilePath) -> bytearray:
    data, lines = bytearray(), 0
    with open_binary(path) as file:
        while piece := file.read(1 << 20):
            data += piece
            lines += piece.count(b"\n") or piece.count(b"\r")
            if lines > MAX_ROWS + 1:  # The header is not a row.
                raise InputError(f"{path}: has more than the limit of {MAX_ROWS:,} rows: {TOO_LARGE}")
            if len(data) > MAX_BYTES:
                raise InputError(f"{path}: is over the limit of {MAX_BYTES >> 30} GiB: {TOO_LARGE}")
    return data
