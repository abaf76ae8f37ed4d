"""Decode a table that does not say its encoding, or refuse it if its labels could be read in two ways.

A table has too few words for a detector to know its language. So each old code page is asked only whether
it makes words of them.
"""

import re
from contextlib import suppress
from itertools import pairwise

from arcwise.errors import InputError

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]*[^\0-\x7f][^\0-@\[-`{-\x7f]*")  # One that is not all ASCII.
_BREAK = re.compile(r"[\xa0\xb4\xb7\u2013\u2014\u2018\u2019\u2022\u2026\u2116\u3000-\u3002]")
_QUOTES = "\xa1\xab\xbb\xbf\u201c\u201d\u201e"
_UNIT = r"[A-Za-z]{,2}[\xa2-\xbe\u20ac\u2030]{1,2}[A-Za-z]{,3}"
_LATIN = rf"[A-Za-z\xc0-\u017e]+[\xae\xb2\u2122]?|{_UNIT}"
_SPELLINGS = {
    "cp1252": _LATIN,
    "cp1251": r"(?=.*[\u0410-\u044f])[\u0401-\u045f\u0490\u0491]+",
    "cp1250": _LATIN,
    "mac_roman": _LATIN,
    "cp932": r"[A-Za-z]*[\u3005-\u9fff\uff01-\uff5e]+[A-Z]*",
    "gb2312": r"[A-Za-z]*[\u4e00-\u9fff\uff01-\uff5e]+[A-Z]*",
    "euc_kr": r"[A-Za-z]*[\uac00-\ud7a3]+[A-Z]*",
}
_COMMONEST = "cp1252", "cp1251"  # Each wins over any that follows it.
_MISFITS = 0.2  # The share of a table's words that may be odd.
_SURE_HANGUL = 10  # Any Korean also reads as Chinese, but so many Chinese characters seldom read as Korean.


def decode(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        return data.decode()
    if 8 * data.count(0) > len(data):
        from charset_normalizer import from_bytes

        if wide := from_bytes(data, cp_isolation=_WIDE, threshold=1.0).best():
            return str(wide)
    readings: dict[str, str] = {}  # Each with its first word that is in doubt.
    for encoding, spelling in _SPELLINGS.items():
        with suppress(UnicodeDecodeError):
            words = list(dict.fromkeys(_WORD.findall(text := data.decode(encoding))))
            if _are_words(words, spelling):
                n_letters = sum(not letter.isascii() for letter in set("".join(words)))
                if encoding in _COMMONEST or (encoding == "euc_kr" and n_letters >= _SURE_HANGUL):
                    return text
                readings[text] = repr(words[0][:20])
    if len(readings) == 1:
        return next(iter(readings))
    if readings:
        raise InputError(
            f"its encoding is unclear, as it could say {' or '.join(readings.values())}: save it as UTF-8"
        )
    raise InputError("is not text in any known encoding: save it as UTF-8")


def _are_words(words: list[str], spelling: str) -> bool:
    parts = [part.strip(_QUOTES) for word in words for part in _BREAK.split(word)]
    return sum(not (part.isascii() or _is_word(part, spelling)) for part in parts) <= _MISFITS * len(words)


def _is_word(word: str, spelling: str) -> bool:
    """A wrong code page puts symbols and capitals inside words, or accents on most of their letters."""
    if any(a.islower() and b.isupper() and not b.isascii() for a, b in pairwise(word)):
        return False
    is_mostly_accents = 3 < len(word) <= 2 * sum(not letter.isascii() for letter in word)
    if spelling == _LATIN and is_mostly_accents and not re.search("[a-z]", word):
        return False
    return bool(re.fullmatch(spelling, word))
