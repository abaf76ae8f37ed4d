"""Examples from unmarked recordings: the sound that stands out in them, and recurs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from arcwise.compute.sampling import evenly
from arcwise.errors import InputError
from arcwise.io.recordings import Recording
from arcwise.models.finder import _settings as tuned
from arcwise.models.segmenter import EVIDENCE, Segmenter
from arcwise.signals.event import Event

# Within how much two units are alike in each measure.
_TOLERANCES = {
    "seconds": 0.4,
    "pitch": 0.15,
    "width": 0.25,
    "purity": 0.6,
    "change": 0.3,
    "energy skew": 0.1,
    "slope": 0.1,
}


class Units(NamedTuple):
    events: list[Event]
    traits: np.ndarray
    salience: np.ndarray


def units_of(recording: Recording) -> Units:
    """The most salient, from sections spread evenly through a long recording."""
    events, rows = [], [np.empty((0, len(EVIDENCE)))]
    segmenter = Segmenter()
    sections = segmenter.sections(recording)
    for section in evenly(list(sections), tuned.REFERENCE_SECTIONS) if recording.seekable else sections:
        found, evidence = segmenter.units(section, tuned.LEAST_UNIT)
        events += found
        rows.append(evidence)
    columns = dict(zip(EVIDENCE, np.vstack(rows).T))
    salience = np.array([event.score for event in events]) * columns["whitened peak"] ** tuned.SALIENCE
    salience *= np.minimum(np.exp(columns["cycles"]) / tuned.CYCLES, 1)
    kept = np.sort(np.argsort(-salience, kind="stable")[: tuned.REFERENCE_UNITS])
    traits = np.transpose([columns[name] / within for name, within in _TOLERANCES.items()])
    return Units([events[at] for at in kept], traits[kept], salience[kept])


def as_references(recordings: Sequence[Recording]) -> list[Units | None]:
    """For each of a label's sounds, its units, or None if it is a clip of one call.

    People give one or the other, so a sound that could be either goes with the majority.
    """
    heard = list(map(_units_if_long, recordings))
    seconds = np.array([each.duration for each in recordings])
    is_clip = np.array([not units or _is_one_call(units, length) for units, length in zip(heard, seconds)])
    if 2 * is_clip.sum() >= len(recordings):
        is_clip |= seconds < 2 * seconds[is_clip].max()
    if 2 * is_clip.sum() <= len(recordings):
        is_clip &= [not (units and units.events) for units in heard]
    return [None if clip else units for clip, units in zip(is_clip, heard)]


def _units_if_long(recording: Recording) -> Units | None:
    """One that cannot be read is left to fail as a clip."""
    with suppress(InputError):
        return units_of(recording) if recording.duration > _longest_clip(recording.rate / 4) else None
    return None


def _is_one_call(units: Units, seconds: float) -> bool:
    """It may have many notes."""
    if not units.events:
        return seconds <= tuned.LONGEST_BARE_CLIP
    is_clear = units.salience >= tuned.CLEAR * units.salience.max()
    starts, ends, lows = np.array([(each.start, each.end, each.low) for each in units.events])[is_clear].T
    longest, pause = _longest_clip(np.median(lows)), (starts[1:] - ends[:-1]).max(initial=0)
    is_filled = 2 * (ends[-1] - starts[0]) > seconds and pause < longest / 5
    if seconds <= longest or (is_filled and (seconds < 2 * longest or not pause)):
        return True
    song = _main_run(units)
    return 2 * _as_one(units, song).duration > seconds and _are_songs([units], [song])


def _longest_clip(pitch: float) -> float:
    return float(np.interp(pitch, list(tuned.LONGEST_CLIP), list(tuned.LONGEST_CLIP.values())))


def recurring(references: Sequence[Units]) -> list[list[Event]]:
    """For each recording, the clearest calls of the kind that is strongest there and heard in the others.

    One whose kind hardly recurs, beside the best recording's, gives none.
    """
    heard = {at: own for at, own in enumerate(references) if own.events}
    runs = {at: _main_run(own) for at, own in heard.items()}
    if heard and _are_songs(list(heard.values()), list(runs.values())):
        return [[_as_one(own, runs[at])] if own.events else [] for at, own in enumerate(references)]
    kinds = [_strongest_kind(own, references) for own in references]
    least = tuned.WEAKEST_KIND * max((support for _, support in kinds), default=0)
    chosen = [members if support >= least else members[:0] for members, support in kinds]
    phrases = [_phrases(own, members) for own, members in zip(references, chosen)]
    if _are_calls([notes for own in phrases for notes in own]):
        return [[replace(notes[0], end=notes[-1].end) for notes in own] for own in phrases]
    return [[own.events[at] for at in members] for own, members in zip(references, chosen)]


def _main_run(units: Units) -> np.ndarray:
    """The positions of the most salient run of units that has no long pause."""
    kept = np.flatnonzero(units.salience >= tuned.FAINTEST * np.quantile(units.salience, 0.9))
    starts, ends, lows = np.array([(each.start, each.end, each.low) for each in units.events])[kept].T
    breaks = starts[1:] - ends[:-1] > tuned.SONG_PAUSE * _longest_clip(np.median(lows))
    return max(np.split(kept, np.flatnonzero(breaks) + 1), key=lambda run: units.salience[run].sum())


def _are_songs(references: Sequence[Units], runs: Sequence[np.ndarray]) -> bool:
    """Whether these are notes of several kinds in quick succession, as against series of calls."""
    notes = [[own.events[at] for at in run] for own, run in zip(references, runs)]
    if np.median(list(map(len, notes))) < tuned.SONG_NOTES:
        return False
    longest = _longest_clip(np.median([note.low or 0 for own in notes for note in own]))
    gap = np.median([late.start - early.end for own in notes for early, late in pairwise(own)])
    alike = [
        np.average(_likeness(own.traits[run], own.traits[run]), weights=np.outer(*[own.salience[run]] * 2))
        for own, run in zip(references, runs)
    ]
    is_brief = np.median([own[-1].end - own[0].start for own in notes]) < tuned.LONGEST_SONG * longest
    is_quick = gap < tuned.SONG_GAP * np.median([note.duration for own in notes for note in own])
    return bool(is_brief and is_quick and np.median(alike) < tuned.VARIED)


def _as_one(units: Units, run: np.ndarray) -> Event:
    return replace(units.events[run[0]], end=units.events[run[-1]].end)


def _likeness(traits: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp(-cdist(traits, others, "sqeuclidean") / 4)


def _strongest_kind(own: Units, references: Sequence[Units]) -> tuple[np.ndarray, float]:
    """The positions of its members, and its support: the salience of its like, in every recording."""
    if not own.events:
        return np.empty(0, int), 0.0
    alike = [_likeness(own.traits, each.traits) for each in references]
    supports = [
        np.sort(each * other.salience)[:, -tuned.RECURRENCES :].sum(axis=1)
        for each, other in zip(alike, references)
    ]
    place = next(at for at, each in enumerate(references) if each is own)
    total = supports[place] + tuned.SHARED_KIND * (np.sum(supports, axis=0) - supports[place]) / max(
        len(references) - 1, 1
    )
    centre = (total * np.sqrt(own.salience)).argmax()
    merit = alike[place][centre] * np.sqrt(own.salience)
    best = np.argsort(-merit, kind="stable")[: max(tuned.TAKEN // len(references), 2)]
    return np.sort(best[merit[best] > tuned.KINDRED * merit[centre]]), float(total[centre])


def _phrases(units: Units, members: np.ndarray) -> list[list[Event]]:
    """Each run of clear units, with no long pause, that holds a member."""
    if not len(members):
        return []
    is_clear = units.salience >= min(
        tuned.CLEAR * np.median(units.salience[members]), units.salience[members].min()
    )
    starts, ends = np.array([(each.start, each.end) for each in units.events])[is_clear].T
    lengths = ends - starts
    breaks = starts[1:] - ends[:-1] > tuned.PAUSE * np.maximum(lengths[1:], lengths[:-1])
    runs = np.split(np.flatnonzero(is_clear), np.flatnonzero(breaks) + 1)
    return [[units.events[at] for at in run] for run in runs if np.isin(run, members).any()]


def _are_calls(phrases: Sequence[Sequence[Event]]) -> bool:
    """Whether these are calls of several notes: alike in length, with few notes or with quick ones."""
    periods = [late.start - early.start for notes in phrases for early, late in pairwise(notes)]
    counts = np.array([len(notes) for notes in phrases])
    if len(phrases) < 2 or np.mean(counts > 1) < 0.5:
        return False
    lengths = np.array([notes[-1].end - notes[0].start for notes in phrases])
    longest = _longest_clip(np.median([notes[0].low or 0 for notes in phrases]))
    is_regular = np.mean(np.abs(np.log(lengths / np.median(lengths))) < tuned.REGULAR) > 2 / 3
    # Notes that touch may have been cut as one, and then the phrases are more alike than the notes.
    is_even = np.log(lengths).std() < np.log([note.duration for notes in phrases for note in notes]).std()
    tally = np.bincount(counts)[: tuned.FEW_NOTES + 1]
    is_set = (tally.sum() if is_even else tally.max()) > max(2, 0.7 * len(counts))
    is_quick = np.median(periods) < tuned.QUICK * longest
    return bool(is_regular and (is_set or is_quick) and np.median(lengths) < 2 * longest)
