"""Turn a model's state into JSON and one pool of numbers for each type, and back, exactly.

JSON's own values stand for themselves; anything else is an object with one key, which names its type.
Arrays take their numbers from their pool in order of appearance, so thousands of ragged examples cost
one read, and no two arrays can claim the same bytes.
"""

import math
import os
from collections import defaultdict
from dataclasses import fields
from datetime import date, datetime
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.signals.clicks import Clicks
from arcwise.signals.curve import Curve
from arcwise.signals.event import Event
from arcwise.signals.series import Series
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke

POOLED = {np.dtype(code).name: np.dtype(f"<{code}") for code in "?bhiqBHIQefd"}
_RECORDS = {record.__name__: record for record in (Sound, Stroke, Clicks, Curve, Series, Event)}
_LARGEST_TEXT_ARRAY = 1 << 28  # Characters, once every string is padded to the longest.


class Place(str):
    """A name that may begin with an absolute path. It is stored from the model's own folder."""


class Packer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pools: dict[str, list[np.ndarray]] = defaultdict(list)
        self.recordings: set[FilePath] = set()  # Those that its examples came from.

    def pack(self, value: Any) -> Any:
        match value:
            case np.ndarray() if value.dtype.name in POOLED:
                self.pools[value.dtype.name].append(value)
                return {"array": [value.dtype.name, value.shape]}
            case np.ndarray() if value.dtype.kind in "UO":
                tag = "strings" if value.dtype.kind == "U" else "objects"
                return {tag: [value.shape, self.pack(value.ravel().tolist())]}
            case np.generic() if value.dtype.name in POOLED:
                return {"scalar": self.pack(np.asarray(value))}
            case Place() if os.path.isabs(value):  # noqa: PTH117
                return self._relative(Path(value))
            case None | str() | int() | float():
                return value
            case list():
                return [self.pack(each) for each in value]
            case tuple():
                return {"tuple": self.pack(list(value))}
            case dict():
                return {"dict": [self.pack(list(pair)) for pair in value.items()]}
            case bytes():
                return {"bytes": value.hex()}
            case PurePath():
                return {"path": value.as_posix()}
            case date():
                return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}
            case Sound() | Stroke() | Clicks() | Curve() | Series() | Event():
                if isinstance(value, Event) and value.path:
                    self.recordings.add(value.path)
                tag = next(name for name, record in _RECORDS.items() if isinstance(value, record))
                return {tag: {name: self.pack(each) for name, each in _arguments(value).items()}}
        raise InputError(f"a model file cannot hold a {type(value).__name__}, only text, numbers and items")

    def _relative(self, path: Path) -> Any:
        """A path that shares no folder of the user's own with the model keeps only its last two parts."""
        shared = len(list(takewhile(bool, map(eq, path.parts, self.folder.parts))))
        if shared <= 2 and shared < len(self.folder.parts):
            return "/".join(path.parts[1:][-2:])
        return {"place": "/".join([".."] * (len(self.folder.parts) - shared) + list(path.parts[shared:]))}


def _arguments(record: Any) -> dict[str, Any]:
    """What rebuilds an item or an event, without the table that it came from."""
    names = [field.name for field in fields(record) if field.name not in ("origin", "extra")]
    given = {name: getattr(record, name) for name in names}
    if isinstance(record, Sound) and len(record.channels) > 1:
        given["samples"] = record.channels.T
    places = {name: Place(given[name]) for name in ("name", "path") if given.get(name)}
    return {name: value for name, value in (given | places).items() if value is not None}


class Unpacker:
    def __init__(self, pools: dict[str, np.ndarray], folder: Path) -> None:
        self.pools, self.folder = pools, folder

    def unpack(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.unpack(each) for each in value]
        if not isinstance(value, dict):
            return value
        ((tag, body),) = value.items()
        match tag:
            case "array":
                return self._take(*body)
            case "strings":
                shape, strings = body
                if len(strings) * max(map(str.__len__, strings), default=0) > _LARGEST_TEXT_ARRAY:
                    raise ValueError("too much text")
                return np.array(strings, str).reshape(shape)
            case "objects":
                return np.fromiter(self.unpack(body[1]), object).reshape(body[0])
            case "scalar":
                return self.unpack(body)[()]
            case "tuple":
                return tuple(self.unpack(body))
            case "dict":
                return dict(self.unpack(body))
            case "bytes":
                return bytes.fromhex(body)
            case "path":
                return Path(body)
            case "place":
                return os.path.normpath(f"{self.folder}/{body}")
            case "date":
                return date.fromisoformat(body)
            case "datetime":
                return datetime.fromisoformat(body)
        return _RECORDS[tag](**{name: self.unpack(each) for name, each in body.items()})

    def _take(self, name: str, shape: list[int]) -> np.ndarray:
        pool = self.pools[name]
        if len(shape) > 8 or not all(type(length) is int and 0 <= length < 1 << 33 for length in shape):
            raise ValueError("an impossible shape")
        size = math.prod(shape)
        self.pools[name] = pool[size:]
        return pool[:size].reshape(shape)
