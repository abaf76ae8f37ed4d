"""What people call each column, and the units that they write beside it."""

import re
import unicodedata
from functools import lru_cache

# Each role's names, best first, without case, spaces, punctuation or unit.
ROLES = {
    "path": "path beginpath filepath file beginfile filename soundfiles soundfile audiofilename audiofile"
    " audiopath notatedpath wavfile infile",
    "start": "start begintime starttime begin onset onsettime tmin tstart startsec xmin detectionstart",
    "end": "end endtime stop stoptime offset offsettime tmax tend endsec xmax detectionend",
    "duration": "duration deltatime dur",
    "file offset": "fileoffset",
    "low": "low lowfreq lowfrequency bottomfreq minfreq minfrequency fmin lowf flow freqlow freqmin minf",
    "high": "high highfreq highfrequency topfreq maxfreq maxfrequency fmax highf fhigh freqhigh freqmax maxf",
    "label": "label annotation class species commonname speciesname scientificname speciescode"
    " speciesebirdcode calltype codatype",
    "weak label": "call syllable tag category type cluster text",
    "score": "score confidence probability prob conf logit classprob confidencescore detectionscore",
    "channel": "channel chan channelnumber",
    "mixed": "channelsmixed",
    "verdict": "verdict",
    "example": "example",
    "clock": "clock",
    "selection": "selection selec",
    "view": "view",
    "folder id": "arcwisefolder",
    "group": "group speaker writer subject individual unit recording rec",
    "id": "id item coda codaid gesture trial stroke strokeid name",
    "time": "time t timestamp seconds elapsed clicktime click",
    "step": "step index frame sample",
    "interval": "interval ici",
    **{axis: axis for axis in "xyz"},
    **{f"v{axis}": f"v{axis} d{axis} vel{axis} velocity{axis}" for axis in "xyz"},
}
ROLE_OF = {name: role for role, names in ROLES.items() for name in names.split()}

SECONDS = {
    "s": 1.0,
    "sec": 1.0,
    "secs": 1.0,
    "seconds": 1.0,
    "ms": 1e-3,
    "us": 1e-6,
    "μs": 1e-6,
    "ns": 1e-9,
    "min": 60.0,
}
HERTZ = {"hz": 1.0, "khz": 1e3}

_UNITS = "|".join([*SECONDS, *HERTZ])
# In brackets, or after a separator. R turns "Begin Time (s)" into "Begin.Time..s.".
_WITH_UNIT = re.compile(rf"(.+?)(?:[(\[]([^()\[\]]*)[)\]]|[\s_./]+({_UNITS})\.?)")
_UNIT = re.compile(rf"[(\[].*[)\]]|{_UNITS}|g|m?v|pa|db|px|[mc]?m(/s\S{{0,2}})?|-")


@lru_cache(maxsize=1024)
def split_name(heading: str) -> tuple[str, str]:
    """``Begin Time (s)`` is ("begintime", "s"), and ``low_kHz`` is ("low", "khz")."""
    heading = unicodedata.normalize("NFKC", heading[:200]).casefold()
    match = _WITH_UNIT.fullmatch(heading)
    name, unit = (match[1], match[2] or match[3] or "") if match else (heading, "")
    return re.sub(r"[\W_]", "", name), unit.strip()


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell.casefold()))
