"""Weeks of a monitor's scores on one clock, and the page of ``arcwise trend``."""

from collections.abc import Iterator, Sequence
from datetime import UTC

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from arcwise.audio.clock import timestamp_of
from arcwise.compute.threads import thread_imap
from arcwise.errors import InputError, attempt
from arcwise.files import FilePath
from arcwise.models.monitor import Score
from arcwise.report.figures import figure_uri, new_figure, styled
from arcwise.report.page import write_page
from arcwise.report.palette import BLUE, MUTED, ORANGE, RULE
from arcwise.report.thumbnails import Thumbnail, thumbnail
from arcwise.signals.sound import Sound
from arcwise.workflows.monitoring import Logged, Trend

_COLUMNS, _DAY = 720, 86_400
_LEAST_SURPRISE, _LEAST_RANGE = 0.01, 2.0  # That are drawn; the second in dB.
_MOST_PLAYED, _LONGEST_PLAYED = 500, 8.0  # Alarms, and seconds of each.
_CHANGES = LinearSegmentedColormap.from_list("changes", [BLUE, "white", ORANGE]).with_extremes(bad=RULE)


def write_trend(path: FilePath, trend: Trend, *, source: str) -> None:
    """The scores of each sensor, and every alarm from the latest."""
    alarms = trend.alarms[::-1]
    clips = [*thread_imap(_clip, alarms[:_MOST_PLAYED]), *[None] * (len(alarms) - _MOST_PLAYED)]
    facts = {"Alarms": f"{len(alarms):,}", "Sound watched": f"{trend.seconds / 3600:,.2f} h"}
    if trend.scores:
        facts["Last heard"] = f"{trend.scores[-1].clock:%Y-%m-%d %H:%M}"
    pictures = list(trend_pictures(trend))
    write_page(
        path,
        "trend.html",
        title=f"Trend of {source}",
        figures=facts,
        trends=pictures,
        alarms=[*zip(alarms, clips)],
    )


def trend_pictures(trend: Trend) -> Iterator[tuple[str, str]]:
    """Each sensor's name and figure, from the scores that have a clock."""
    for sensor in dict.fromkeys(score.sensor for score in trend.scores if score.clock):
        yield sensor, figure_uri(trend_figure(*trend.of_sensor(sensor)))


@styled()
def trend_figure(scores: Sequence[Score], alarms: Sequence[Logged]) -> Figure:
    """Surprise, and the change of level and of spectrum. Where nothing was heard, nothing is drawn."""
    times, seconds = np.array([(timestamp_of(each.clock), each.seconds) for each in scores if each.clock]).T
    first, last = times.min(), (times + seconds).max()
    # No column is so narrow that it could fall between two minutes.
    edges = np.linspace(first, last, int(np.clip((last - first) / seconds.max(), 1, _COLUMNS)) + 1)
    columns, days = np.searchsorted(edges[1:-1], times + seconds / 2), edges / _DAY

    def means(values: np.ndarray) -> np.ndarray:
        weights = seconds[:, None] * np.isfinite(values)
        totals, shares = np.zeros((2, len(edges) - 1, values.shape[1]))
        np.add.at(totals, columns, weights * np.nan_to_num(values))
        np.add.at(shares, columns, weights)
        return totals / np.where(shares > 0, shares, np.nan)

    figure, hertz = new_figure(10, 6), scores[-1].frequencies
    above, between, below = figure.subplots(3, sharex=True, height_ratios=[3, 2, 4])
    surprise, threshold, level = means(np.array([(s.surprise, s.threshold, s.level) for s in scores])).T
    for axes, values in (above, surprise.clip(_LEAST_SURPRISE)), (between, level):
        axes.stairs(values, days, color=BLUE, baseline=None)
    above.stairs(threshold, days, color=MUTED, linestyle="--", baseline=None)
    for alarm in alarms:
        if alarm.event.clock:
            began, colour = timestamp_of(alarm.event.clock), MUTED if alarm.state == "dismissed" else ORANGE
            above.axvspan(began / _DAY, (began + alarm.seconds) / _DAY, color=colour, alpha=0.4, zorder=0)
    above.set(
        yscale="log", ylabel="Surprise", ylim=(None, 3 * max(np.nanmax(threshold), np.nanmax(surprise)))
    )
    above.yaxis.set_major_formatter("{x:g}")
    above.minorticks_off()
    between.axhline(0, color=MUTED, linewidth=0.5)
    reach = 1.1 * np.nanmax(np.r_[np.abs(level), _LEAST_RANGE])
    between.set(ylabel="Level (dB)", ylim=(-reach, reach))
    spectra = means(
        np.array(
            [
                s.spectrum if s.frequencies is hertz else np.interp(hertz, s.frequencies, s.spectrum)
                for s in scores
            ],
            np.float32,
        )
    )
    reach = max(np.quantile(np.nan_to_num(np.abs(spectra)), 0.999), _LEAST_RANGE)
    bands = np.r_[0, (hertz[1:] + hertz[:-1]) / 2, hertz[-1]]
    mesh = below.pcolormesh(days, bands, spectra.T, cmap=_CHANGES, vmin=-reach, vmax=reach, rasterized=True)
    figure.colorbar(mesh, ax=below, label="Change from normal (dB)", pad=0.01)
    zone = (scores[-1].clock and scores[-1].clock.tzinfo) or UTC
    below.xaxis.set_major_locator(ticks := AutoDateLocator(tz=zone))
    below.xaxis.set_major_formatter(ConciseDateFormatter(ticks, tz=zone))
    below.set(ylabel="Frequency (Hz)", xlim=(days[0], days[-1] + (days[-1] - days[0]) / 200))
    return figure


def _clip(alarm: Logged) -> Thumbnail | None:
    """From a little before it began."""
    start = max(alarm.event.start - _LONGEST_PLAYED / 4, 0)
    sound = attempt(Sound.read, alarm.event.path) if alarm.event.duration else None
    if sound is None or isinstance(sound, InputError):
        return None
    return thumbnail(
        sound.cut(round(start * sound.rate), round((start + _LONGEST_PLAYED) * sound.rate)),
        (0, sound.rate / 2),
    )
