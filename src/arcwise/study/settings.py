"""What a study was told of its sites, its days and its detections. Every tab and command reads these."""

from collections.abc import Mapping
from dataclasses import astuple
from datetime import tzinfo
from typing import Any, NamedTuple

from arcwise.audio.clock import parse_zone
from arcwise.compute.checks import number
from arcwise.study.database import Database
from arcwise.study.precision import WANTED
from arcwise.study.recordings import Recordings
from arcwise.workflows.schedule import Day, Schedule
from arcwise.workflows.sites import Sites


class StudySettings(NamedTuple):
    sites: Sites = None
    night: bool = False
    timezone: str | tzinfo | None = None
    precision: float = WANTED
    confirmed: bool = False
    since: Day = None  # To lift any of these three, give an empty text.
    until: Day = None
    during: str | None = None
    pause: float | None = None

    @property
    def schedule(self) -> Schedule:
        return Schedule.of(self.since, self.until, self.during, self.night)

    def but(self, **given: Any) -> "StudySettings":
        """With those that are not None in place of its own."""
        settings = self._replace(**{name: value for name, value in given.items() if value is not None})
        if settings.pause is not None:
            settings = settings._replace(pause=number("pause", settings.pause, minimum=0))
        since, until, during, _ = astuple(settings.schedule)
        settings = settings._replace(since=since and str(since), until=until and str(until), during=during)
        return settings._replace(precision=number("precision", settings.precision, above=0, maximum=1))


def stored_settings(database: Database, recordings: Recordings) -> StudySettings:
    settings = StudySettings().but(**{name: database.setting(name) for name in StudySettings._fields})
    is_table = isinstance(settings.sites, str)
    return settings._replace(sites=recordings.path_at(str(settings.sites))) if is_table else settings


def changed_settings(old: StudySettings, given: Mapping[str, Any], recordings: Recordings) -> dict[str, Any]:
    """Those that are not None, checked and in JSON's types."""
    own = {name: getattr(old.but(**given), name) for name, value in given.items() if value is not None}
    if isinstance(sites := own.get("sites"), Mapping):
        own["sites"] = {str(path): str(site) for path, site in sites.items()}
    elif sites is not None:
        own["sites"] = recordings.key(sites)
    if "timezone" in own:
        parse_zone(zone := str(own["timezone"]))
        own["timezone"] = zone
    return own | {name: bool(own[name]) for name in ("night", "confirmed") if name in own}
