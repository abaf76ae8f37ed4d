"""Which candidates a search keeps for each label: sketches of very many, and snippets of a sample."""

import sys
from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from arcwise.detection.sections import Section
from arcwise.files import FilePath
from arcwise.models.finder import Detector, hits
from arcwise.models.shortlist._runners_up import runners_up
from arcwise.models.shortlist._sketches import SKETCH, sketched
from arcwise.models.shortlist._snippets import Snippet, packed, resolution_of
from arcwise.signals.event import Event
from arcwise.views.resolution import Resolution

SKETCHES, SNIPPETS = 2_000_000, 8000  # Of each label. So many are scored again in a few seconds.
LEAST_SCORE = 0.001
_SPARE = 1.25  # How many times its size a list may grow before it is pruned.
_COMPANY = 1 / 8  # Of a bout's reach.
_LEANING = 0.75  # With more, too few of the unlikely candidates are in the sample to be learnt from.
_LIKE_THE_CALL, _OPEN, _PERIOD = 0.3, 0.3, 4.0  # A score, and seconds.
_SPEECH = 300, 2500  # Hz. Coarse levels that lie outside this band give no words.
_GOLDEN = (5**0.5 - 1) / 2


def certainty(scores: ArrayLike) -> np.ndarray:
    """Those with the least are sketched: the doubtful first, and the best well before the worst."""
    log_odds = logit(np.asarray(scores, np.float32).clip(1e-6, 1 - 1e-6))
    return np.maximum(-log_odds, log_odds / 3)


def certainty_in_company(starts: np.ndarray, scores: np.ndarray, reach: float) -> np.ndarray:
    """A poor candidate beside a better one is in more doubt, since it may be an unmarked note of a song."""
    order = starts.argsort(kind="stable")
    firsts = np.searchsorted(starts[order], starts - reach)
    stops = np.searchsorted(starts[order], starts + reach, "right")
    best = np.maximum.reduceat(np.r_[scores[order], 0], np.c_[firsts, stops].ravel())[::2]
    own = certainty(scores)
    return np.where(scores < 0.5, (own + certainty(best.clip(max=0.5))) / 2, own)


def priority(start: float, score: float, resolution: Resolution) -> float:
    """Those with the least get snippets: a random sample that leans the same way (priority sampling).

    A vocoder can make speech of an unbroken run of snippets. So in the band of speech, a sound unlike the
    call may have one only if it starts in a small part of each period, the same for every label and search.
    """
    could_be_speech = resolution.low < _SPEECH[1] and resolution.high > _SPEECH[0]
    share = _OPEN / _PERIOD if could_be_speech and score < _LIKE_THE_CALL else 1
    if score < LEAST_SCORE or start % _PERIOD > share * _PERIOD:
        return np.inf
    odds = score / (1 - score + 1e-6)
    return round(1000 * start) * _GOLDEN % 1 * share * max(1 / odds, odds ** (1 / 3)) ** _LEANING


def priority_of(snippet: Snippet) -> float:
    return priority(snippet.start, snippet.score, resolution_of(snippet.cells))


class Limit(NamedTuple):
    """The most of each that a candidate may have, and yet be kept."""

    certainty: float = np.inf
    priority: float = sys.float_info.max


Limits = dict[Any, Limit]  # By label.


class Listed(NamedTuple):
    """One label's shortlist. Its sketches are by recording and time, and their files are among the paths."""

    paths: Sequence[FilePath]
    sketches: np.ndarray
    snippets: list[Snippet]

    def holds(self, scores: np.ndarray) -> np.ndarray:
        """Which of its search's hits are sure to have a sketch, from their scores."""
        return certainty(scores) <= self.sketches["certainty"].max(initial=-1)


def resolutions_in(shortlists: Iterable[Listed]) -> list[Resolution]:
    """Those of their snippets, the commonest first."""
    counts = Counter(resolution_of(each.cells) for own in shortlists for each in own.snippets)
    return [resolution for resolution, _ in counts.most_common()]


class Shortlist:
    """The same whatever the order of the sections. Its limits only narrow, so workers may lag behind them."""

    def __init__(self, earlier: Mapping[str, Listed] | None = None) -> None:
        self.limits: Limits = {}
        self._files: dict[FilePath, int] = {}
        self._sketches: dict[Any, list[np.ndarray]] = defaultdict(list)
        self._counts: dict[Any, int] = defaultdict(int)
        self._snippets: dict[Any, list[Snippet]] = defaultdict(list)
        self._earlier: dict[tuple[str, str], Listed] = {}
        for label, (paths, sketches, snippets) in (earlier or {}).items():
            files, firsts = np.unique(sketches["file"], return_index=True)
            for file, part in zip(files, np.split(sketches, firsts[1:])):
                self._earlier[str(paths[file]), label] = Listed(paths, part, [])
            for each in snippets:
                own = self._earlier.setdefault((str(each.path), label), Listed(paths, sketches[:0], []))
                own.snippets.append(each)

    def take_up(self, path: FilePath, span: tuple[float, float], then: str, label: Any) -> None:
        """Keep what an earlier search had of a stretch that is not searched again. Its label was ``then``."""
        if (str(path), then) in self._earlier:
            _, sketches, snippets = self._earlier[str(path), then]
            is_inside = (span[0] <= sketches["start"]) & (sketches["start"] < span[1])
            self._add_sketches(path, label, sketches[is_inside])
            for each in (each for each in snippets if span[0] <= each.start < span[1]):
                self._add_snippet(each._replace(label=label))

    def take_up_others(self, searched: Collection[str], labels: Mapping[str, Any]) -> None:
        """Keep all that an earlier search had of other recordings, for the labels that it called these."""
        for path, then in self._earlier:
            if path not in searched and then in labels:
                self.take_up(path, (0, np.inf), then, labels[then])

    def take_from(self, found: Iterable[Event]) -> list[Event]:
        """Keep what came with the events of `shortlisted`, and return them bare."""
        bare = []
        for hit in found:
            bare.append(replace(hit, extra=None) if hit.extra else hit)
            cells = {name: b64decode(text) for name, text in (hit.extra or {}).items()}
            if "sketches" in cells:
                self._add_sketches(hit.path, hit.label, np.frombuffer(cells["sketches"], SKETCH).copy())
            if "snippet" in cells:
                place = hit.path, hit.start, hit.end
                self._add_snippet(Snippet(*place, hit.label, hit.score or 0, hit.channel, cells["snippet"]))
        return bare

    def listed(self) -> dict[Any, Listed]:
        found = {}
        for label in self._sketches:
            sketches = self._pruned_sketches(label)
            order = np.lexsort((sketches["start"], sketches["file"]))
            found[label] = Listed(list(self._files), sketches[order], self._pruned_snippets(label))
        return found

    def _add_sketches(self, path: FilePath, label: Any, sketches: np.ndarray) -> None:
        sketches["file"] = self._files.setdefault(path, len(self._files))
        self._sketches[label].append(sketches)
        self._counts[label] += len(sketches)
        if self._counts[label] > _SPARE * SKETCHES:
            self._pruned_sketches(label)

    def _add_snippet(self, snippet: Snippet) -> None:
        (own := self._snippets[snippet.label]).append(snippet)
        if len(own) > _SPARE * SNIPPETS:
            self._pruned_snippets(snippet.label)

    def _pruned_sketches(self, label: Any) -> np.ndarray:
        """Those that tie are all kept, so that their order plays no part."""
        if len(own := np.concatenate(self._sketches[label])) > SKETCHES:
            most = np.partition(keys := own["certainty"], SKETCHES - 1)[SKETCHES - 1]
            own = own[keys <= most]
            self.limits[label] = self.limits.get(label, Limit())._replace(certainty=most)
        self._sketches[label], self._counts[label] = [own], min(len(own), SKETCHES)
        return own

    def _pruned_snippets(self, label: Any) -> list[Snippet]:
        own = self._snippets[label]
        own.sort(key=lambda each: (priority_of(each), str(each.path), each.start))
        if len(own) > SNIPPETS:
            del own[SNIPPETS:]
            most = priority_of(own[-1])
            self.limits[label] = self.limits.get(label, Limit())._replace(priority=most)
        return own


def shortlisted(
    detectors: Sequence[Detector], section: Section, threshold: float, limits: Limits
) -> list[Event]:
    """The `hits` of each label apart, and among their other cells what a shortlist may keep.

    That is as text, since it may have to cross a network or lie in a journal. The sketches go with the best.
    """
    found, events = hits(detectors, section, min(threshold, LEAST_SCORE), best=True, apart=True), []
    for _, group in groupby(sorted(found, key=lambda hit: id(hit.heard)), lambda hit: id(hit.heard)):
        own = sorted(group, key=lambda hit: -hit.score)
        plan = (detector := own[0].heard.detector).plan
        limit = limits.get(plan.label, Limit())
        sketches = sketched([*own, *runners_up(own, section)])
        reach = _COMPANY * detector.bout * plan.view.resolution.hop
        sketches["certainty"] = certainty_in_company(sketches["start"], sketches["score"], reach)
        sketches = sketches[(sketches["certainty"] <= limit.certainty) & (sketches["score"] >= LEAST_SCORE)]
        for at, hit in enumerate(own):
            cells = {} if at else {"sketches": sketches.tobytes()}
            if priority(hit.start, hit.score, plan.view.resolution) <= limit.priority:
                cells["snippet"] = packed(hit, section)
            if cells or own[at - 1].score >= threshold:  # The hits, and the best of the rest.
                extra = {name: b64encode(each).decode() for name, each in cells.items()}
                events.append(replace(hit.event(section), extra=extra or None))
    return events
