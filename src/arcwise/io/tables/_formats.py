"""What other programs call their columns, and the units that they leave unsaid.

Names are as `sheets.split_name` gives them. A role that a format leaves out is found by its usual names.
"""

from dataclasses import dataclass, field, replace

from arcwise.io.sheets import Sheet


@dataclass(frozen=True)
class Format:
    """A table is in the first format all of whose ``signature`` it has."""

    name: str
    signature: str
    roles: dict[str, str] = field(default_factory=dict)  # In each row, the first label that is filled counts.
    folders: str = ""  # Columns that go in front of the path.
    kilohertz: bool = False
    first_channel: int = 1
    played_time: bool = False  # Whether its program knows nothing of time expansion and triggered files.


_RAVEN = {"start": "begintime", "end": "endtime", "low": "lowfreq", "high": "highfreq"}
_KALEIDOSCOPE = Format(
    "Kaleidoscope",
    "infile offset duration",
    {
        "path": "infile",
        "start": "offset",
        "end": "",
        "duration": "duration",  # Dur is that of one pulse.
        "low": "fmin",
        "high": "fmax",
        "label": "manualid autoid commonname scientificname top1match",
    },
    folders="indir folder",
    kilohertz=True,
    first_channel=0,
)
OPENSOUNDSCAPE = Format("OpenSoundscape", "file starttime endtime")

FORMATS = (
    Format("Raven", "selection begintime endtime", _RAVEN, played_time=True),
    # Its clusters are in Hz, and its tables of bats in kHz.
    replace(_KALEIDOSCOPE, signature="infile offset duration top1match", kilohertz=False),
    _KALEIDOSCOPE,
    Format("warbleR", "soundfiles selec", kilohertz=True, played_time=True),
    Format(
        "Sonic Visualiser",
        "extentstart extentend",
        {"low": "extentstart", "high": "extentend"},
        played_time=True,
    ),
    Format("Sonic Visualiser", "time value duration", {"start": "time"}, played_time=True),
    Format("crowsetta", "notatedpath annotpath", {"path": "notatedpath", "label": "label"}),
    Format("DAS", "name start stop", {"label": "name"}, first_channel=0),
    OPENSOUNDSCAPE,
    Format("CSV", ""),
)

# Tables with no header, by which of their columns hold numbers (n) and text (t).
HEADERLESS = {
    "nntn": ["start", "end", "label", "confidence"],  # BirdNET's labels for Audacity.
    "nnnt": ["time", "value", "duration", "label"],  # Sonic Visualiser's regions,
    "nnnnt": ["start", "end", "extent start", "extent end", "label"],  # and its boxes.
}
NO_CALL = "nocall"  # BirdNET's label for a row that stands for a file in which it found nothing.


def format_of(sheet: Sheet) -> Format:
    return next(each for each in FORMATS if set(each.signature.split()) <= set(sheet.names))
