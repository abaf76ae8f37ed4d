"""From a file's bytes to its text."""

import unicodedata

from arcwise.errors import InputError, blaming
from arcwise.signals.event import FilePath
from arcwise.signals.folders import open_binary
from arcwise.signals.sheets._encodings import decode

MAX_ROWS = 5_000_000
MAX_BYTES = 2 << 30
TOO_LARGE = "split the table, or save a long waveform as a WAV file"


def read_text(path: FilePath) -> str:
    """The text with one kind of line end, space and accent, so that what looks the same is the same."""
    data = _read_within_limits(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: is a workbook or an archive, not a text table: save it as CSV")
    with blaming(path):
        text = decode(data)
    for old, new in (("\0", ""), ("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("\ufeff", ""), ("\x1a", "")):
        text = text.replace(old, new)
    return unicodedata.normalize("NFC", text)


def _read_within_limits(path: FilePath) -> bytes:
    pieces, lines = [], 0
    with open_binary(path) as file:
        while piece := file.read(1 << 20):
            pieces.append(piece)
            lines += piece.count(b"\n") or piece.count(b"\r")
            if lines > MAX_ROWS + 1:  # The header is not a row.
                raise InputError(f"{path}: has more than the limit of {MAX_ROWS:,} rows: {TOO_LARGE}")
            if len(pieces) > MAX_BYTES >> 20:
                raise InputError(f"{path}: is over the limit of {MAX_BYTES >> 30} GiB: {TOO_LARGE}")
    return b"".join(pieces)
