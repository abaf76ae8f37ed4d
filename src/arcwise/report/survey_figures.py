"""The figures of ``arcwise survey``."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from arcwise.report.figures import new_figure, styled
from arcwise.report.names import tail
from arcwise.report.palette import BLUE, MUTED, ORANGE, RAMP, RULE
from arcwise.study.daylight import STEP, Slot
from arcwise.study.effort import Cell
from arcwise.study.survey import Survey
from arcwise.workflows.sun import EVENTS

_RATES = LinearSegmentedColormap.from_list("rates", RAMP[2:-1]).with_extremes(under=RULE)
_RATE_KEY = "detections for each hour searched (grey: none; blank: not searched)"
_MOST_NAMED = 400  # Sites on an axis.
_MOST_SHAPES = 130 * 60  # A larger grid is drawn as an image.
_AROUND = 6  # Hours on each side of sunrise and of sunset.


def by_site(survey: Survey, label: str) -> list[dict[str, Any]]:
    """Each site's detections and hours, undated recordings included, and its days with and without."""
    own = survey.labels[label]
    counts, seconds = (_summed(each, lambda cell: cell.site) for each in (own.counts, own.seconds))
    return [
        {"site": site, "detections": counts[site], "hours": seconds[site] / 3600}
        | {"present": int(np.nansum(days)), "searched": int(np.isfinite(days).sum())}
        for site, days in zip(survey.sites, survey.history(label))
    ]


@styled()
def plot_precision(survey: Survey, label: str) -> Figure | None:
    """The precision of the hits that reach each threshold, with its interval."""
    found = survey.labels[label].precision
    if not found.is_measured:
        return None
    thresholds, _, _, _, estimates, lows, highs = np.transpose(found.levels)
    axes = (figure := new_figure(4.6, 3)).subplots()
    axes.fill_between(thresholds, lows, highs, color=BLUE, alpha=0.12, linewidth=0)
    axes.vlines(thresholds, lows, highs, color=BLUE, alpha=0.4, linewidth=1, label="95% interval")
    axes.plot(thresholds, estimates, "o-", color=BLUE, markersize=4, label="estimate")
    axes.axhline(found.wanted, color=MUTED, linestyle="--", linewidth=0.8, label="wanted")
    if found.level:
        axes.plot(
            found.level.threshold, found.level.precision, "o", color=ORANGE, markersize=8, label="threshold"
        )
    axes.set(ylim=(0, 1.03), xlabel="threshold", ylabel="precision of hits at or above it")
    axes.legend(loc="lower right")
    return figure


@styled()
def plot_sites(survey: Survey, label: str) -> Figure:
    """Detections for each hour searched, by site."""
    rows = by_site(survey, label)
    axes = (figure := new_figure(4.6, _height_for(len(rows), 3))).subplots()
    axes.barh(
        range(len(rows)), [row["detections"] / row["hours"] if row["hours"] else 0 for row in rows], 0.7
    )
    for at in (at for at, row in enumerate(rows) if not row["hours"] and len(rows) <= _MOST_NAMED):
        axes.text(0, at, " not searched", color=MUTED, va="center", fontsize=8)
    axes.set_xlabel("detections for each hour searched")
    axes.set_xlim(left=0)
    _name_sites(axes, survey.sites)
    return figure


@styled()
def plot_history(survey: Survey, label: str) -> Figure | None:
    """The detection history, as it is in its table."""
    if not survey.days:
        return None
    axes = (figure := new_figure(9.4, _height_for(len(survey.sites), 1.6))).subplots()
    grid = 2 * survey.history(label) - survey.unconfirmed(label)
    _cells(axes, grid, cmap=ListedColormap([RULE, RAMP[2], BLUE]), vmin=0, vmax=2)
    _name_days(axes, survey)
    _name_sites(axes, survey.sites)
    keys = {
        "confirmed": BLUE,
        "detected, not confirmed": RAMP[2],
        "not detected": RULE,
        "missing (NA)": "white",
    }
    handles = [
        Patch(facecolor=colour, edgecolor=MUTED, linewidth=0.5, label=name) for name, colour in keys.items()
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=4)
    return figure


@styled()
def plot_activity(survey: Survey, label: str) -> Figure | None:
    """Detections for each hour searched: by date and hour of the day, and beside that by hour alone."""
    if not survey.days:
        return None
    own, first = survey.labels[label], 12 * survey.night
    columns = {day: at for at, day in enumerate(survey.days)}
    counts, seconds = np.zeros((2, 24, len(columns)))
    for grid, values in ((counts, own.counts), (seconds, own.seconds)):
        for (day, hour), value in _summed(values, lambda cell: (cell.day, cell.hour)).items():
            if day in columns:
                grid[(hour - first) % 24, columns[day]] += value
    figure = new_figure(9.4, 3.6)
    dates, hours = figure.subplots(1, 2, sharey=True, width_ratios=[4, 1])
    rates = _rates(counts, seconds)
    top = np.nanmax(rates, initial=1)
    mesh = _cells(dates, rates, cmap=_RATES, norm=Normalize(top * 1e-9, top))
    figure.colorbar(mesh, ax=dates, location="top", shrink=0.5, aspect=40, label=_RATE_KEY)
    hours.barh(
        np.arange(24), np.nan_to_num(_rates(counts.sum(axis=1), seconds.sum(axis=1))), 0.85, color=BLUE
    )
    hours.set_xlabel("on all dates")
    hours.set_xlim(left=0)
    dates.set_yticks(np.arange(0, 25, 3) - 0.5, [f"{(hour + first) % 24:02d}:00" for hour in range(0, 25, 3)])
    dates.set(ylim=(23.5, -0.5), ylabel=f"time of day{f' ({survey.zone})' * bool(survey.zone)}")
    _name_days(dates, survey)
    return figure


@styled()
def plot_sun(survey: Survey, label: str) -> Figure | None:
    """Detections for each hour searched, by site and by the time from sunrise and from sunset."""
    own, hours = survey.labels[label].daylight, np.arange(-_AROUND, _AROUND, STEP).tolist()
    timed = {slot.site for slot in own.seconds}
    if not (sites := [site for site in survey.sites if site in timed]):
        return None
    slots = [[[Slot(site, event, hour) for hour in hours] for site in sites] for event in EVENTS]
    counts, seconds = (
        np.array([[[values.get(slot, 0) for slot in row] for row in grid] for grid in slots], float)
        for values in (own.counts, own.seconds)
    )
    rates, height = _rates(counts, seconds), _height_for(len(sites), 1.3)
    figure, top = new_figure(9.4, height + 2), np.nanmax(rates, initial=1)
    panels = figure.subplots(2, 2, sharex="col", sharey="row", height_ratios=[1.1, height - 0.7])
    for at, (event, (totals, by_site)) in enumerate(zip(EVENTS, panels.T)):
        pooled = np.nan_to_num(_rates(counts[at].sum(axis=0), seconds[at].sum(axis=0)))
        totals.bar(range(len(hours)), pooled, 0.85, color=BLUE)
        mesh = _cells(by_site, rates[at], cmap=_RATES, norm=Normalize(top * 1e-9, top))
        marked = np.arange(-_AROUND, _AROUND + 1, 2)
        by_site.set_xticks(
            (marked + _AROUND) / STEP - 0.5, [f"{hour:+d}" if hour else event for hour in marked]
        )
        by_site.set(xlim=(-0.5, len(hours) - 0.5), xlabel=f"hours after {event}")
        for axes in totals, by_site:
            axes.axvline(_AROUND / STEP - 0.5, color=ORANGE, linewidth=1.2)
    panels[0, 0].set(ylabel="at all sites", ylim=(0, None))
    _name_sites(panels[1, 0], sites)
    figure.colorbar(mesh, ax=panels, location="top", shrink=0.5, aspect=40, label=_RATE_KEY)
    return figure


FIGURES = {
    "precision": plot_precision,
    "sites": plot_sites,
    "history": plot_history,
    "activity": plot_activity,
    "sun": plot_sun,
}


def _summed(values: Mapping[Cell, float], key: Callable[[Cell], Any]) -> dict[Any, Any]:
    sums: dict[Any, Any] = defaultdict(int)
    for cell, value in values.items():
        sums[key(cell)] += value
    return sums


def _rates(counts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    return 3600 * counts / np.where(seconds > 0, seconds, np.nan)


def _height_for(n_sites: int, least: float) -> float:
    return max(least, 0.9 + 0.2 * min(n_sites, _MOST_NAMED))


def _cells(axes: Axes, grid: np.ndarray, **colours: Any) -> Any:
    """A small grid is drawn as shapes, with gaps, and a large one as an image."""
    rows, columns = grid.shape
    if columns > 130 or grid.size > _MOST_SHAPES:
        return axes.imshow(grid, aspect="auto", interpolation="none", **colours)
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    return axes.pcolor(*edges, np.ma.masked_invalid(grid), edgecolors="white", linewidth=0.6, **colours)


def _name_sites(axes: Axes, sites: list[str]) -> None:
    step = -(-len(sites) // _MOST_NAMED)
    axes.set_yticks(range(0, len(sites), step), [tail(site, 24) for site in sites[::step]])
    axes.set_ylim(len(sites) - 0.5, -0.5)


def _name_days(axes: Axes, survey: Survey) -> None:
    days = survey.days
    form = "%d %b" if days[-1] - days[0] < timedelta(300) else "%d %b %Y"
    axes.xaxis.set_major_locator(MaxNLocator(9, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda at, _: days[int(at)].strftime(form).lstrip("0") if 0 <= at < len(days) else "")
    )
    years = "\N{EN DASH}".join(dict.fromkeys(str(day.year) for day in (days[0], days[-1])))
    axes.set(
        xlim=(-0.5, len(days) - 0.5), xlabel=f"{'night beginning' if survey.night else 'date'} ({years})"
    )
