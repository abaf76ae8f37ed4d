"""When the sun rises and sets at a place."""

from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache

from astral import Observer, sun

from arcwise.workflows.sites import Position

EVENTS = "sunrise", "sunset"


def sun_times(position: Position, clock: datetime) -> dict[str, datetime]:
    """The `EVENTS` of the day that holds a moment, from one solar midnight to the next, in UTC."""
    return _of_solar_day(position, clock.astimezone(_solar_zone(position)).date())


def hours_from(event: str, position: Position, clock: datetime) -> float:
    """From the nearest sunrise or sunset, and negative before it."""
    day = clock.astimezone(_solar_zone(position)).date()
    times = (_of_solar_day(position, day + timedelta(days))[event] for days in (-1, 0, 1))
    return min(((clock - time) / timedelta(hours=1) for time in times), key=abs)


@lru_cache(maxsize=1 << 16)
def _of_solar_day(position: Position, day: date) -> dict[str, datetime]:
    """In the polar night both are at noon, and under the midnight sun they are at the midnights."""
    observer, zone = Observer(*position), _solar_zone(position)
    noon, times = sun.noon(observer, day, UTC), {}
    half_day = timedelta(hours=12 * (sun.elevation(observer, noon) > 10))
    for name, find, sign in zip(EVENTS, (sun.sunrise, sun.sunset), (-1, 1)):
        try:
            times[name] = find(observer, day, zone).astimezone(UTC)
        except ValueError:
            times[name] = noon + sign * half_day
    return times


def _solar_zone(position: Position) -> timezone:
    return timezone(timedelta(minutes=round(4 * position.longitude)))
