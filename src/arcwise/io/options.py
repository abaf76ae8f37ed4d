"""What a reader may need to be told."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arcwise.compute.checks import choice
from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.outputs import check_output

KINDS = "sound", "series", "stroke", "clicks", "curve"
CHOSEN_ROLES = (
    "path",
    "start",
    "end",
    "duration",
    "label",
    "low",
    "high",
    "score",
    "channel",
    "group",
    "verdict",
)


@dataclass(frozen=True)
class ReadOptions:
    """Every function that reads a table takes these as keywords.

    Attributes
    ----------
    audio : str or path, optional
        A table's recording, or a folder that holds its recordings, if they are not where it says.
    encoding : str, optional
        The code page of a table that is not Unicode. By default, this computer's own.
    columns : dict, optional
        The heading of the column that plays a role, as in ``{"label": "Call"}``. An empty one means none.
    kind : {"sound", "series", "stroke", "clicks", "curve"}, optional
        What a table of numbers holds. With "clicks", audio stands for the clicks in it.
    rate : float, optional
        The sample rate of a waveform that has no column of times.
    among : list of paths
        Further recordings among which a table's own may be.
    outputs : list of paths
        Files that are about to be written. An input that is one of them is refused.
    """

    audio: FilePath | None = None
    encoding: str | None = None
    columns: Mapping[str, str] | None = None
    kind: str | None = None
    rate: float | None = None
    among: Sequence[FilePath] = ()
    outputs: Sequence[FilePath] = ()

    def __post_init__(self) -> None:
        choice("kind", self.kind or KINDS[0], KINDS)
        for role in self.columns or ():
            choice("a column's role", role, CHOSEN_ROLES)
        if self.audio is not None and not Path(self.audio).exists():
            raise InputError(f"{self.audio}: no such file or folder")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"{self.encoding!r} is not an encoding, such as cp1252 or shift_jis") from None


def with_output(options: Mapping[str, Any], output: FilePath | None) -> dict[str, Any]:
    """The options for reading the inputs of a job, once its output is known to be usable."""
    if output is None or output == "-":
        return dict(options)
    check_output(output)
    return {**options, "outputs": [*options.get("outputs", ()), output]}
