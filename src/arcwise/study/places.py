"""Where and when each of a study's recordings was made."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

import numpy as np

from arcwise.audio.clock import clock_at, in_one_zone
from arcwise.study.recordings import Recordings
from arcwise.workflows.sites import Sites, day_of, sites_of

_DAY = 86_400


class Places:
    """Recordings by number, each with its path, its site and the clock at its start.

    Attributes
    ----------
    given : list of int
        Those of the study, in order. The others hold only marks or examples, and have no site.
    """

    def __init__(
        self,
        recordings: Recordings,
        given: Sequence[int],
        sites: Sites = None,
        timezone: str | tzinfo | None = None,
        night: bool = False,
        encoding: str | None = None,
    ) -> None:
        self.recordings, self.given, self.night = recordings, list(given), night
        self.paths = list(map(recordings.path, range(len(recordings.contents))))
        named = sites_of([self.paths[at] for at in given], sites, encoding)
        self.sites = [named.get(path, "") for path in self.paths]
        self.clocks: list[datetime | None] = [None] * len(self.paths)
        stated = (recordings.contents[at].clock for at in given)
        clocks = in_one_zone([datetime.fromisoformat(text) if text else None for text in stated], timezone)
        for at, clock in zip(given, clocks):
            self.clocks[at] = clock

    def catch_up(self) -> None:
        """Take in the recordings that the study has met since."""
        for at in range(len(self.paths), len(self.recordings.contents)):
            self.paths.append(self.recordings.path(at))
            self.sites.append("")
            self.clocks.append(None)

    def ranks(self) -> np.ndarray:
        """Each one's place in a list of them."""
        ranks = np.arange(len(self.paths)) + len(self.given)
        ranks[self.given] = np.arange(len(self.given))
        return ranks

    def clock(self, file: int, seconds: float) -> datetime | None:
        return clock_at(self.clocks[file], seconds)

    def days(self, files: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The ordinal of the day or night of each call, or 0 if it has no date."""
        used, origins = np.flatnonzero(np.bincount(files)), np.full(len(self.paths), np.nan)
        origins[used] = [_seconds(self.clocks[at]) for at in used.tolist()]
        first, into = np.divmod(origins - _DAY / 2 * self.night, _DAY)
        days = np.nan_to_num(first).astype(np.int32)[files]
        later = np.flatnonzero(starts >= (_DAY - into)[files])
        days[later] += ((starts[later] + into[files[later]]) // _DAY).astype(np.int32)
        # Summer time may begin or end during a recording.
        clock = next(filter(None, self.clocks), None)
        if clock and clock.tzinfo and clock.tzinfo.utcoffset(None) is None:
            longest = float(starts.max(initial=0))
            shifting = [at for at in used.tolist() if self._shifts(at, longest)]
            for at in np.flatnonzero(np.isin(files, shifting)).tolist():
                days[at] = day_of(self.clock(files[at], starts[at]) or clock, self.night).toordinal()
        return days

    def _shifts(self, file: int, seconds: float) -> bool:
        first, last = self.clocks[file], self.clock(file, seconds)
        return bool(first and last and first.utcoffset() != last.utcoffset())


def _seconds(clock: datetime | None) -> float:
    """On the wall clock, from the start of the calendar."""
    if clock is None:
        return np.nan
    return (
        _DAY * clock.toordinal()
        + 3600 * clock.hour
        + 60 * clock.minute
        + clock.second
        + clock.microsecond / 1e6
    )
