"""Searching by date, by the clock and by the sun."""

import struct
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from arcwise import InputError, InputWarning, search
from arcwise.signals.synthesis import recording
from arcwise.workflows.schedule import Schedule
from arcwise.workflows.sites import Position, positions_of, sites_of
from arcwise.workflows.sun import hours_from, sun_times

LONDON, TROMSO = Position(51.5074, -0.1278), Position(69.65, 18.96)


def hours_of(during, start, *, place=LONDON, hours=24, **dates):
    """The spans of a recording, in hours from its start."""
    spans = Schedule.of(dates.get("since"), dates.get("until"), during, dates.get("night", False))
    return [(round(a / 3600, 1), round(b / 3600, 1)) for a, b in spans._within(start, 3600 * hours, place)]


def with_guano(path, text):
    content = Path(path).read_bytes() + b"guan" + struct.pack("<I", 200) + text.encode().ljust(200)
    Path(path).write_bytes(content[:4] + struct.pack("<I", len(content) - 8) + content[8:])


@pytest.mark.parametrize(
    ("place", "zone", "day", "rise", "set_"),
    [
        (LONDON, "Europe/London", date(2024, 6, 21), "04:43", "21:21"),
        (Position(-33.87, 151.21), "Australia/Sydney", date(2024, 12, 21), "05:41", "20:05"),
        (Position(21.31, -157.86), "Pacific/Honolulu", date(2024, 6, 21), "05:50", "19:16"),
        (Position(64.15, -21.94), "Atlantic/Reykjavik", date(2024, 6, 21), "02:55", "24:04"),
    ],
)
def test_the_sun_keeps_to_the_almanac(place, zone, day, rise, set_):
    midnight = datetime(day.year, day.month, day.day, tzinfo=ZoneInfo(zone))
    found = sun_times(place, midnight + timedelta(hours=12))
    for time, text in zip(found.values(), (rise, set_)):
        expected = midnight + timedelta(hours=int(text[:2]), minutes=int(text[3:]))
        assert abs(time - expected) < timedelta(minutes=3)
    assert hours_from("sunset", place, found["sunset"] + timedelta(hours=5)) == pytest.approx(5)


@pytest.mark.parametrize(
    ("during", "expected"),
    [
        ("04:00..09:30", [(4, 9.5)]),
        ("4-9", [(4, 9)]),
        ("22:00-02:00", [(0, 2), (22, 24)]),
        ("sunset..sunrise", [(0, 3.7), (20.4, 24)]),
        ("Sunrise - 1h to sunrise + 2h30m", [(2.7, 6.2)]),
        ("sunset-30m-sunset+1.5h", [(19.9, 21.9)]),
        ("sunset..02:00", [(0, 2), (20.4, 24)]),
        ("03:00..sunrise", [(3, 3.7)]),
        ("04:00..sunrise", []),
        ("sunrise..05:00", [(3.7, 5)]),
    ],
)
def test_periods_of_the_day(during, expected):
    assert hours_of(during, datetime(2024, 6, 21, tzinfo=UTC)) == expected


def test_dates_nights_summer_time_and_the_far_north():
    start = datetime(2024, 3, 30, tzinfo=ZoneInfo("Europe/London"))
    assert hours_of(None, start, hours=96, since="2024-03-31", until=date(2024, 3, 31)) == [(24, 47)]
    assert hours_of(None, start, hours=96, until="2024-03-30", night=True) == [(0, 35)]
    assert hours_of("04:00..05:00", start, hours=48) == [(4, 5), (27, 28)]
    winter, summer = (datetime(2024, month, 21, tzinfo=UTC) for month in (12, 6))
    assert hours_of("sunset..sunrise", winter, place=TROMSO) == [(0, 24)]
    assert sum(b - a for a, b in hours_of("sunset..sunrise", summer, place=TROMSO)) == 0


@pytest.mark.parametrize("during", ["dawn", "4", "25:00..3", "sunrise+1..sunset", "1..2..3", "24:30..2"])
def test_a_period_that_is_not_clear_is_refused(during):
    with pytest.raises(InputError, match="is not a period"):
        Schedule.of(None, None, during)


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The sun rises in London at about 03:43 UTC, a minute into each recording."""
    monkeypatch.chdir(tmp_path)
    paths = [f"sites/wood/2024062{day}_034220.wav" for day in (1, 2)]
    return [e for at, path in enumerate(paths) for e in recording(120, 30, at, kinds=["rise"], path=path)[1]]


def test_a_search_of_some_times_gives_the_whole_searchs_hits_of_those_times(calls):
    whole = search(calls[:5], "sites")
    found = search(calls[:5], "sites", since="2024-06-22", during="03:43..03:44")
    assert found.hits == [hit for hit in whole if hit.clock.day == 22 and hit.clock.minute == 43]
    assert (len(found) > 5, found.record.effort) == (True, [(calls[-1].path, 40, 100, ("rise",))])
    with pytest.raises(InputError, match="nothing was recorded from 12 to 13 each day"):
        search(calls[:5], "sites", during="12..13")
    Path(calls[-1].path).rename("sites/wood/undated.wav")
    with pytest.warns(InputWarning, match="undated.wav: no date"):
        assert len(search(calls[:5], "sites", during="3..4").clocks) == 1


def test_the_sun_is_timed_from_a_table_or_from_guano(calls):
    options = {"during": "sunrise..sunrise+1h", "timezone": "UTC"}
    with pytest.raises(InputError, match="give --timezone"):
        search(calls[:5], "sites", during="sunrise..sunset")
    with_guano(calls[-1].path, "Loc Position: 0 0")
    with pytest.raises(InputError, match="has no position"):
        search(calls[:5], "sites", **options)
    Path("sites.csv").write_text("Site;Lat;Long\nWood;51,5074;-0,1278\n")
    found = search(calls[:5], "sites", sites="sites.csv", **options)
    assert all(20 < each.start < 100 and each.end == 120 for each in found.effort)
    with_guano(calls[0].path, "GUANO|Version: 1.0\nLoc Position: 51.5074 -0.1278\n")
    assert search(calls[:5], "sites", **options).hits == found.hits


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("path,site,lat\nwood,Wood,51\n", "needs both"),
        ("site,lat,lon\nwood,5712345,431000\n", "line 2: a position is in degrees"),
        ("site,lat,lon\nwood,51,\n", "line 2: a position is in degrees"),
        ("site,lat,lon\nwood,51,0\nmarsh,51°30'N,0\n", "line 3"),
    ],
)
def test_positions_that_are_not_degrees_are_refused(tmp_path, table, cause):
    (sites := tmp_path / "sites.csv").write_text(table, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        positions_of(sites_of(["wood/a.wav"], sites), sites)
