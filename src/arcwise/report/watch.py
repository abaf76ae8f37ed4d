"""The page of ``arcwise watch``: the score over time, and each alarm beside normal sound."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MultipleLocator

from arcwise.audio.clock import clock_at, timestamp_of
from arcwise.files import FilePath
from arcwise.models.monitor import Alarm, Watch
from arcwise.report.figures import figure_uri, new_figure, styled
from arcwise.report.page import write_page
from arcwise.report.pairs import clip_pair
from arcwise.report.palette import BLUE, MUTED, ORANGE
from arcwise.report.trend import trend_pictures
from arcwise.signals.event import Event
from arcwise.workflows.monitoring import Log

_MOST_TRACES = 24
_SHORTEST_TREND = 1800  # Seconds.
_MOST_TICKS = 10
_TICKS = 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400  # Seconds.


def write_report(path: FilePath, log: Log) -> None:
    """Recordings go by name throughout."""
    monitor, watches, seconds = log.monitor, log.watches, log.seconds
    alarms, trend = [(entry.name, alarm.event) for entry, alarm in log.alarms], log.trend
    dated = [timestamp_of(score.clock) for score in trend.scores if score.clock]
    shown = [(entry.name, alarm) for entry, alarm in log.alarms if alarm.sound]
    names = alarmed_first(log)[:_MOST_TRACES]
    write_page(
        path,
        "watch.html",
        title="Changes from normal sound",
        figures={
            "Alarms": f"{len(alarms):,}",
            "Sound watched": f"{seconds / 3600:.1f} h" if seconds > 7200 else f"{seconds / 60:.1f} min",
            "Normal states": monitor.n_states_,
            "False alarms allowed": f"{monitor.false_alarms_per_hour:g} an hour",
        },
        min_duration=monitor.min_duration,
        passing=log.n_passing,
        sensitivities={name: str(each).splitlines() for name, each in log.sensitivities.items()},
        trends=list(trend_pictures(trend)) if dated and max(dated) - min(dated) >= _SHORTEST_TREND else [],
        traces=(_trace(name, watches[name], watches[name].spans, log.clocks[name]) for name in names),
        hidden_traces=len(watches) - len(names),
        alarms=[(name, *_times(event), event.label) for name, event in alarms],
        shown=(_beside_normal(name, alarm) for name, alarm in shown),
        hidden_alarms=len(alarms) - len(shown),
    )


def alarmed_first(log: Log) -> list[str]:
    """The names of what was watched, beginning with those that raised an alarm."""
    return sorted(log.watches, key=lambda name: not log.watches[name].spans)


def draw_scores(axes: Axes, watch: Watch, events: Sequence[Event], clock: datetime | None = None) -> None:
    """Surprise over time, with the alarms shaded. ``clock`` is when the recording began, if that is known."""
    times, surprises = watch.trace
    end, top = times[0] + watch.seconds, 3 * watch.threshold
    axes.stairs(surprises.clip(0, top), np.r_[times, end], color=BLUE, baseline=None)
    axes.axhline(watch.threshold, color=MUTED, linestyle="--", linewidth=0.8)
    spans = [(event.start, event.duration) for event in events]
    axes.broken_barh(spans, (0, 1.05 * top), color=ORANGE, alpha=0.25)
    days = _TICKS[-1] * np.ceil(watch.seconds / _MOST_TICKS / _TICKS[-1])
    step = next((step for step in _TICKS if watch.seconds <= _MOST_TICKS * step), days)
    since_midnight = clock.hour * 3600 + clock.minute * 60 + clock.second if clock else 0
    axes.xaxis.set_major_locator(MultipleLocator(step, -since_midnight % step))
    form = "%d %b %H:%M" if watch.seconds > _TICKS[-1] else "%H:%M:%S"
    axes.xaxis.set_major_formatter(FuncFormatter(lambda at, _: _time(at, clock_at(clock, at), form)))
    label = f"from {clock_at(clock, times[0]):%Y-%m-%d %H:%M:%S %Z}" if clock else "time into the recording"
    axes.set(xlim=(times[0], end), ylim=(0, 1.05 * top), xlabel=label, ylabel="surprise")


def draw_spectra(axes: Axes, alarm: Alarm) -> None:
    """The spectrum during an alarm, over that of the nearest normal state."""
    axes.plot(alarm.frequencies, alarm.normal_spectrum, color=BLUE, linewidth=1, label="normal")
    floor = alarm.normal_spectrum.min() - 40  # A dead sensor would flatten the rest of the picture.
    axes.plot(alarm.frequencies, alarm.spectrum.clip(floor), color=ORANGE, linewidth=1, label="alarm")
    if alarm.event.low is not None and alarm.event.high is not None:
        axes.axvspan(alarm.event.low, alarm.event.high, color=ORANGE, alpha=0.12, linewidth=0)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda hertz, _: f"{hertz:,g}"))
    axes.set(xlim=(0, alarm.frequencies[-1]), xlabel="Hz", ylabel="dB")
    axes.legend(loc="upper right", ncols=2)


def _time(seconds: float, clock: datetime | None, form: str) -> str:
    """The time of day if it is known, and else the time into the recording, such as 0:12:05."""
    minutes, rest = divmod(int(seconds), 60)
    return format(clock, form) if clock else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _times(event: Event) -> tuple[str, str]:
    form = "%Y-%m-%d %H:%M:%S"
    return _time(event.start, event.clock, form), _time(
        event.end, clock_at(event.clock, event.duration), form
    )


@styled()
def _trace(name: str, watch: Watch, events: Sequence[Event], clock: datetime | None) -> dict[str, str]:
    figure = new_figure(10, 2)
    draw_scores(figure.subplots(), watch, events, clock)
    return {"name": name, "picture": figure_uri(figure)}


@styled()
def _beside_normal(name: str, alarm: Alarm) -> dict[str, object]:
    figure, event = new_figure(4.4, 2.4), alarm.event
    draw_spectra(figure.subplots(), alarm)
    assert alarm.normal_sound
    assert alarm.sound
    band = None if event.low is None or event.high is None else (event.low, event.high)
    clips = clip_pair(alarm.normal_sound, alarm.sound, band)
    return {
        "name": name,
        "reason": event.label,
        "times": _times(event),
        "spectra": figure_uri(figure),
        "clips": [(*clip, title) for clip, title in zip(clips, ("Normal", "Alarm"))],
    }
