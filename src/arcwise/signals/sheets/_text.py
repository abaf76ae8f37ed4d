"""From a file's bytes to its text."""

import unicodedata

from arcwise.errors import InputError
from arcwise.signals.event import FilePath
from arcwise.signals.folders import open_binary

MAX_ROWS = 5_000_000
MAX_BYTES = 2 << 30
TOO_LARGE = "split the table, or save a long waveform as a WAV file"
_ENCODINGS = ["cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1251", "cp932", "gb18030", "cp949"]


def read_text(path: FilePath) -> str:
    """The text with one kind of line end, space and accent, so that what looks the same is the same."""
    data = _read_within_limits(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: is a workbook or an archive, not a text table: save it as CSV")
    text = _decode(data)
    if text is None:
        raise InputError(f"{path}: is not text in any known encoding: save it as UTF-8")
    for old, new in (("\0", ""), ("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("\ufeff", ""), ("\x1a", "")):
        text = text.replace(old, new)
    return unicodedata.normalize("NFC", text)


def _decode(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        # A table has too few words to show its language, so of equally tidy readings the commonest wins.
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
        best = min(
            matches,
            key=lambda m: (m.chaos, min(map(_ENCODINGS.index, m.could_be_from_charset))),
            default=None,
        )
        return None if best is None else str(best)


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
