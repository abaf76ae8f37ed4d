"""Scoring clips and streams against normal sound."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from arcwise.compute.threads import chunks, thread_imap
from arcwise.errors import InputError
from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._faults import CLIPPING, DEAD, channel_powers, dead_channels, flat_and_clipped
from arcwise.models.monitor._features import WindowFeatures, resized
from arcwise.models.monitor._normal import Normal
from arcwise.models.monitor._stretches import surprise
from arcwise.signals.sound import Sound
from arcwise.views.background import without_padding
from arcwise.views.windows import Windows, windows

_SAMPLES = 1 << 18  # Samples that are measured together, and still fit in the cache.

_Batch = tuple[Any, ...]  # For each window: its start, samples, features and fault.


class ScoredWindow(NamedTuple):
    """What was found in one window of a recording."""

    start: float
    end: float
    samples: np.ndarray  # (channels, size), as recorded.
    residual: np.ndarray
    state: int
    fault: str  # Of the sensor, or "".
    alone: float  # The window's own surprise.
    lasting: float  # That of the longest stretch, which ends with it; 0 until there is one.

    @property
    def is_dead(self) -> bool:
        return self.fault == DEAD


class WindowScorer:
    """Scores windows of one rate and band against normal sound. ``recordings`` numbers each one's file."""

    def __init__(self, sounds: list[Sound], recordings: np.ndarray, features: WindowFeatures) -> None:
        self.features, self._sounds = features, sounds
        self._least_powers: dict[int, np.ndarray] = {}  # Of each channel, for each count of channels.
        parts = [
            (*self._learn(batch.samples, sounds[at].rate), np.full(len(batch.starts), at), batch.starts)
            for at in np.argsort(recordings, kind="stable")
            for batch in self._windows([sounds[at].channels.T], sounds[at].rate)
            if batch.regular
        ]
        rows, flat, clipped, owners, starts = [*map(np.concatenate, zip(*parts))] or np.ones((5, 0), int)
        # Digital silence is an absence of sound. Only if most windows hold some is it part of the signal.
        is_gated = np.count_nonzero(flat % 1) > np.count_nonzero(flat == 0)
        kept = np.flatnonzero(flat < 1 if is_gated else flat == 0)
        if len(kept) < settings.TAKE:
            raise InputError(
                f"too little normal sound: {len(kept) * features.seconds:.3g} s can be used, and at least "
                f"{settings.TAKE * features.seconds:.3g} s is needed; a minute or more is better"
            )
        self.rows, self._owners, self._starts = rows[kept], owners[kept], starts[kept]
        self.recordings = recordings[self._owners]
        follows = np.r_[False, (np.diff(kept) == 1) & (np.diff(self._owners) == 0)]
        self.normal = Normal(self.rows, follows, self.recordings, features.views)
        self.seconds = features.seconds * (len(kept) - (1 - settings.HOP) * np.count_nonzero(follows))
        self.clips_when_normal = np.median(clipped[kept]) > 0
        self._most_flat = max(settings.DEAD_SHARE, settings.FLAT_MARGIN * flat[kept].max())
        self._most_clipped = settings.CLIPPED_MARGIN * clipped[kept].max()
        self._least_level = self.rows[:, 0].min() - settings.ABSENT

    def size_at(self, rate: float) -> int:
        return round(self.features.seconds * rate)

    def normal_windows(self, places: Iterable[int]) -> list[np.ndarray]:
        """The ``(channels, size)`` samples of some of ``rows``, at the scorer's rate."""
        cuts = ((self._sounds[self._owners[at]], self._starts[at]) for at in places)
        return [
            resized(sound.channels[:, start : start + self.size_at(sound.rate)], self.features.size)
            for sound, start in cuts
        ]

    def typical(self, state: int, count: int) -> Sound:
        """Up to ``count`` windows in a row of a normal state, from where it is nearest its centre."""
        members = np.flatnonzero(self.normal.states == state)
        oddness = np.abs(self.rows[members] - self.rows[members].mean(axis=0)).mean(axis=1)
        breaks = np.r_[0, (np.diff(members) != 1) | (np.diff(self._owners[members]) != 0)]
        run = np.ones(min(count, len(members)))
        first = np.convolve(oddness + breaks * oddness.max() * count, run, "valid").argmin()
        chosen = members[first : first + len(run)]
        pieces, fresh = self.normal_windows(chosen), round(settings.HOP * self.features.size)
        channels = min(map(len, pieces))
        return Sound(np.hstack([piece[:channels, :fresh] for piece in pieces]).T, self.features.rate)

    def check_length(self, sound: Sound) -> None:
        if sound.duration < (least := self.features.shortest / self.features.rate):
            needed = f"at least {math.ceil(least * 100) / 100:g} s is needed"
            raise InputError(f"{sound.duration:.3g} s is too short to judge: {needed}")

    def score_clips(self, sounds: Sequence[Sound]) -> np.ndarray:
        """The surprise of each of some clips that are alike in rate and channels, allowing for its length."""
        sounds = [self._unpadded(sound) for sound in sounds]
        is_whole = np.array([len(sound.samples) for sound in sounds]) >= self.size_at(sounds[0].rate)
        surprises = np.empty(len(sounds))
        if is_whole.any():
            surprises[is_whole] = self._score_windows(list(compress(sounds, is_whole)))
        surprises[~is_whole] = list(map(self._score_part_of_a_window, compress(sounds, ~is_whole)))
        return surprises

    def steps(
        self, blocks: Iterable[np.ndarray], rate: float, n_jobs: int | None = 1
    ) -> Iterator[ScoredWindow]:
        """Score a recording as it arrives. Threads read ahead, so a live stream must have one."""
        normal, size = self.normal, self.size_at(rate)
        context = recent = np.empty((0, self.rows.shape[1]), np.float32)
        cuts = self._windows(blocks, rate)
        if (first := next(cuts, None)) is None:
            return
        least = self._least_powers.get(first.samples.shape[1], channel_powers(first.samples[:1])[0])
        batches = thread_imap(
            lambda batch: (batch.starts, [*batch.samples], *self._judge(batch.samples, rate, least)),
            chain([first], cuts),
            n_jobs,
        )
        # Whether a window is at a switch of state shows only in the next.
        for batch, ahead in _with_next(batches, bool(normal.are_apart.any())):
            starts, samples, rows, faults = batch
            own, known = slice(len(context), len(context) + len(rows)), np.concatenate([context, rows])
            residuals, states = (each[own] for each in normal.residuals(np.concatenate([known, ahead]), True))
            # Silence would linger in the stretches after it.
            held = np.concatenate([recent, residuals * (faults != DEAD)[:, None]])
            alone, lasting = np.zeros((2, len(rows)))
            alone[:] = surprise(normal.models[0].evidence(residuals, np.arange(len(rows))))
            alone[faults != ""] = settings.FAULT_SURPRISE
            if len(firsts := np.arange(len(held) - len(normal.models) + 1)):
                lasting[-len(firsts) :] = surprise(normal.models[-1].evidence(held, firsts))
            context, recent = (
                known[-settings.SMALLEST_STATE :],
                held[max(len(held) - len(normal.models) + 1, 0) :],
            )
            times = (each.tolist() for each in (starts / rate, (starts + size) / rate))
            numbers = (each.tolist() for each in (states, faults, alone, lasting))
            yield from map(ScoredWindow, *times, samples, residuals, *numbers)

    def _windows(self, blocks: Iterable[np.ndarray], rate: float) -> Iterator[Windows]:
        size = self.size_at(rate)
        batches = windows(blocks, size, round(settings.HOP * size))
        return (batch for batch in batches if batch.samples.shape[2] == size)

    def _measure(self, samples: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        length = round(samples.shape[2] * self.features.size / self.size_at(rate))
        return self.features(resized(samples, length)), *flat_and_clipped(samples)

    def _learn(self, samples: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows, flat, clipped = self._measure(samples, rate)
        least = channel_powers(samples)[flat < 1].min(axis=0, initial=np.inf)
        self._least_powers[len(least)] = np.minimum(least, self._least_powers.get(len(least), least))
        return rows, flat, clipped

    def _judge(
        self, samples: np.ndarray, rate: float, least: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each window's features and fault. ``least`` is each channel's power, if not as in normal sound."""
        rows, flat, clipped = self._measure(samples, rate)
        least = self._least_powers.get(samples.shape[1], np.zeros(1)) if least is None else least
        faults = dead_channels(channel_powers(samples), least)
        faults[clipped > self._most_clipped] = CLIPPING
        faults[(flat == 1) | (flat > self._most_flat) | (rows[:, 0] < self._least_level)] = DEAD
        return rows, faults

    def _unpadded(self, sound: Sound) -> Sound:
        """Unless too little would be left to judge, which is a dead sensor."""
        if sound.channels[0, 0] != sound.channels[0, 1] and sound.channels[0, -1] != sound.channels[0, -2]:
            return sound
        inner = without_padding(sound)
        is_enough = inner.duration * self.features.rate >= self.features.shortest
        return inner if is_enough and len(inner.channels) == len(sound.channels) else sound

    def _score_windows(self, sounds: list[Sound]) -> np.ndarray:
        rate = sounds[0].rate
        size = self.size_at(rate)
        # Evenly spread, so that a clip's first and last samples are both heard.
        counts = np.array([math.ceil(len(sound.samples) / size - (1 - settings.HOP)) for sound in sounds])
        cuts = [
            sound.channels[:, (start := at * (len(sound.samples) - size) // max(count - 1, 1)) : start + size]
            for sound, count in zip(sounds, counts.tolist())
            for at in range(count)
        ]
        parts = (self._judge(np.array(batch), rate) for batch in chunks(cuts, max(_SAMPLES // size, 1)))
        rows, faults = map(np.concatenate, zip(*parts))
        firsts, independent = np.cumsum(counts) - counts, settings.INDEPENDENT / self.features.seconds
        residuals = self.normal.residuals(rows, np.arange(len(rows)) > np.repeat(firsts, counts))[0]
        surprises = surprise(self.normal.evidence(residuals, counts, math.ceil(independent)))
        is_faulty = np.add.reduceat((faults == DEAD) * counts.max() + 2 * (faults != ""), firsts) >= counts
        surprises = np.where(is_faulty, np.maximum(surprises, settings.FAULT_SURPRISE), surprises)
        return surprises - np.log(np.maximum(counts / independent, 1))

    def _score_part_of_a_window(self, sound: Sound) -> float:
        """Fewer frames give noisier features, so the residuals shrink to match, and nothing is refitted."""
        share = len(sound.samples) / self.size_at(sound.rate)
        rows, faults = self._judge(sound.channels[None], sound.rate)
        residuals = self.normal.residuals(rows, False)[0] * np.float32(share**0.5)
        residuals[:, self.features.views["modulation"]] *= share >= settings.HOP
        surprises = surprise(self.normal.models[0].evidence(residuals, np.zeros(1, int)))
        return max(surprises[0], settings.FAULT_SURPRISE * bool(faults[0]))


def _with_next(batches: Iterable[_Batch], is_wanted: bool) -> Iterator[tuple[_Batch, np.ndarray]]:
    """Each batch, with the features of the window after it if they are wanted. So its last has to wait."""
    last = None
    for batch in batches:
        rows = batch[2]
        if not is_wanted:
            yield batch, rows[:0]
            continue
        if last:
            yield last, rows[:1]
        if len(rows) > 1:
            yield tuple(column[:-1] for column in batch), rows[-1:]
        last = tuple(column[-1:] for column in batch)
    if last:
        yield last, rows[:0]
