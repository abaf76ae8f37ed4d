"""Examples from unmarked recordings: the sound that stands out in them, and recurs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from arcwise.compute.sampling import evenly
from arcwise.detection.spans import pauses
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

    def take(self, rows: np.ndarray) -> "Units":
        return Units([self.events[at] for at in rows], self.traits[rows], self.salience[rows])

    @property
    def spans(self) -> np.ndarray:
        return np.reshape([(each.start, each.end) for each in self.events], (-1, 2))

    @property
    def whole(self) -> Event:
        """Units at different pitches may overlap, so the last to start need not end last."""
        return replace(self.events[0], end=float(self.spans.max()))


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
    strongest = np.argsort(-salience, kind="stable")[: tuned.REFERENCE_UNITS]
    traits = np.transpose([columns[name] / within for name, within in _TOLERANCES.items()])
    return Units(events, traits, salience).take(np.sort(strongest))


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
    clear = units.take(np.flatnonzero(units.salience >= tuned.CLEAR * units.salience.max()))
    longest, pause = _longest_call([clear]), pauses(clear.spans).max(initial=0)
    is_filled = 2 * clear.whole.duration > seconds and pause < longest / 5
    if seconds <= longest or (is_filled and (seconds < 2 * longest or not pause)):
        return True
    song = _main_run(units)
    return 2 * song.whole.duration > seconds and _are_songs([song])


def _longest_call(runs: Sequence[Units]) -> float:
    return _longest_clip(float(np.median([note.low or 0 for run in runs for note in run.events])))


def _longest_clip(pitch: float) -> float:
    return float(np.interp(pitch, list(tuned.LONGEST_CLIP), list(tuned.LONGEST_CLIP.values())))


def recurring(references: Sequence[Units]) -> list[list[Event]]:
    """For each recording, the clearest calls of the kind that is strongest there and heard in the others.

    One whose kind hardly recurs, beside the best recording's, gives none.
    """
    runs = {at: _main_run(own) for at, own in enumerate(references) if own.events}
    if runs and _are_songs(list(runs.values())):
        return [[runs[at].whole] if at in runs else [] for at in range(len(references))]
    kinds = [_strongest_kind(own, references) for own in references]
    least = tuned.WEAKEST_KIND * max((support for _, support in kinds), default=0)
    chosen = [members if support >= least else members[:0] for members, support in kinds]
    phrases = [_phrases(own, members) for own, members in zip(references, chosen)]
    if _are_calls([notes for own in phrases for notes in own]):
        return [[notes.whole for notes in own] for own in phrases]
    return [own.take(members).events for own, members in zip(references, chosen)]


def _main_run(units: Units) -> Units:
    """The most salient run of units that has no long pause."""
    kept = np.flatnonzero(units.salience >= tuned.FAINTEST * np.quantile(units.salience, 0.9))
    breaks = pauses(units.spans[kept]) > tuned.SONG_PAUSE * _longest_call([units.take(kept)])
    return max(
        map(units.take, np.split(kept, np.flatnonzero(breaks) + 1)), key=lambda run: run.salience.sum()
    )


def _are_songs(runs: Sequence[Units]) -> bool:
    """Whether these are notes of several kinds in quick succession, as against series of calls."""
    if np.median([len(run.events) for run in runs]) < tuned.SONG_NOTES:
        return False
    gap = np.median(np.concatenate([pauses(run.spans) for run in runs]))
    alike = [
        np.average(_likeness(run.traits, run.traits), weights=np.outer(run.salience, run.salience))
        for run in runs
    ]
    is_brief = np.median([run.whole.duration for run in runs]) < tuned.LONGEST_SONG * _longest_call(runs)
    is_quick = gap < tuned.SONG_GAP * np.median([note.duration for run in runs for note in run.events])
    return bool(is_brief and is_quick and np.median(alike) < tuned.VARIED)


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


def _phrases(units: Units, members: np.ndarray) -> list[Units]:
    """Each run of clear units, with no long pause, that holds a member."""
    if not len(members):
        return []
    own = units.salience[members]
    clear = np.flatnonzero(units.salience >= min(tuned.CLEAR * np.median(own), own.min()))
    lengths = np.diff(spans := units.spans[clear])[:, 0]
    breaks = pauses(spans) > tuned.PAUSE * np.maximum(lengths[1:], lengths[:-1])
    runs = np.split(clear, np.flatnonzero(breaks) + 1)
    return [units.take(run) for run in runs if np.isin(run, members).any()]


def _are_calls(phrases: Sequence[Units]) -> bool:
    """Whether these are calls of several notes: alike in length, with few notes or with quick ones."""
    counts = np.array([len(notes.events) for notes in phrases])
    if len(phrases) < 2 or np.mean(counts > 1) < 0.5:
        return False
    lengths, longest = np.array([notes.whole.duration for notes in phrases]), _longest_call(phrases)
    is_regular = np.mean(np.abs(np.log(lengths / np.median(lengths))) < tuned.REGULAR) > 2 / 3
    # Notes that touch may have been cut as one, and then the phrases are more alike than the notes.
    is_even = np.log(lengths).std() < np.log([e.duration for notes in phrases for e in notes.events]).std()
    tally = np.bincount(counts)[: tuned.FEW_NOTES + 1]
    is_set = (tally.sum() if is_even else tally.max()) > max(2, 0.7 * len(counts))
    period = np.median(np.concatenate([np.diff(notes.spans[:, 0]) for notes in phrases]))
    return bool(
        is_regular and (is_set or period < tuned.QUICK * longest) and np.median(lengths) < 2 * longest
    )
