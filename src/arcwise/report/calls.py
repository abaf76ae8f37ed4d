"""A call as the front end takes it, whether from the app or from a page that holds its own sounds."""

import os
from collections.abc import Iterable
from datetime import date
from statistics import median
from typing import Any

from arcwise.report import media
from arcwise.signals.event import Event
from arcwise.study.calls import Calls

_MARGIN = 0.3  # Of the band, shown above and below it;
_CYCLES = 25  # or this many cycles in a call's length, so that a brief call is more than a blur.
_AROUND, _MOST_AROUND = 3, 2.0  # Sound on each side of a call: so many times its length, or seconds.
_POINT = 0.5  # Seconds that a point label is taken to last.


def band_for(events: Iterable[Event], rate: float) -> media.Band:
    """One scale of frequency for some calls, with a margin, within what a recording can hold."""
    events = list(events)
    boxed = [event for event in events if event.high]  # A clip has no band, but the hits that it finds do.
    bands = [(event.low or 0, event.high or rate / 2) for event in boxed or events]
    low, high = min(low for low, _ in bands), max(high for _, high in bands)
    margin = max(_MARGIN * (high - low), _CYCLES / (median(event.duration for event in events) or _POINT))
    top = min(high + margin, max(rate / 2, low))
    return (max(0, low - margin), top) if low < top else (0, rate / 2)


def scene_of(event: Event) -> tuple[float, float]:
    """The seconds to show for a call."""
    length = event.duration or _POINT
    around = max(min(_AROUND * length, _MOST_AROUND), length / 4)
    return max(0, event.start - around), event.end + around


def describe(event: Event, band: media.Band) -> dict[str, Any]:
    fields = "start", "end", "low", "high", "score", "channel", "verdict"
    return {name: getattr(event, name) for name in fields} | {
        "label": str(event.label),
        "name": os.path.basename(event.path),  # noqa: PTH119
        "clock": event.clock and f"{event.clock:%Y-%m-%d %H:%M:%S}",
        "band": band,
        "speed": media.speed_for(band),
        "scene": scene_of(event),
    }


def describe_call(calls: Calls, at: int, band: media.Band) -> dict[str, Any]:
    """With its place in the survey, and for one that was given another label, that label."""
    file, day, other = int(calls.file[at]), int(calls.day[at]), calls.renaming(at)
    return describe(calls.event(at), band) | {
        "id": at,
        "recording": file,
        "site": calls.places.sites[file],
        "day": date.fromordinal(day).isoformat() if day else None,
        "instead": None if other is None else calls.judgements[other].label,
    }
