"""Which candidates a search keeps: for each label, the most doubtful and the best."""

import heapq
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from arcwise.detection.sections import Section
from arcwise.files import FilePath
from arcwise.models.finder import Detector, hits
from arcwise.models.shortlist._snippets import Snippet, packed
from arcwise.signals.event import Event

DOUBTFUL, BEST = 14_000, 2000  # Of each label. So many are scored again in a few seconds.
LEAST_SCORE = 0.001
_SPARE = 1.25  # How many times its size a list may grow before it is pruned.


class Limit(NamedTuple):
    """A candidate may yet be kept if its score is within ``doubt`` of a half, or reaches ``best``."""

    doubt: float = 0.5 - LEAST_SCORE
    best: float = 0.5


Limits = dict[Any, Limit]  # By label.


class Shortlist:
    """The same whatever the order of the sections. Its limits only narrow, so workers may lag behind them."""

    def __init__(self, earlier: Iterable[Snippet] = ()) -> None:
        self.limits: Limits = {}
        self._kept: dict[Any, list[Snippet]] = defaultdict(list)
        self._earlier: dict[tuple[str, str], list[Snippet]] = defaultdict(list)
        for each in earlier:
            self._earlier[str(each.path), each.label].append(each)

    def take_up(self, path: FilePath, span: tuple[float, float], then: str, label: Any) -> None:
        """Keep the earlier snippets of a stretch that is not searched again, whose label was ``then``."""
        for each in self._earlier[str(path), then]:
            if span[0] <= each.start < span[1]:
                self._add(each._replace(label=label))

    def take_from(self, found: Iterable[Event]) -> list[Event]:
        """Keep the snippets of what `with_snippets` gave, and return the bare events."""
        bare = []
        for hit in found:
            bare.append(replace(hit, extra=None) if hit.extra else hit)
            if hit.extra:
                cells = b64decode(hit.extra["snippet"])
                self._add(
                    Snippet(hit.path, hit.start, hit.end, hit.label, hit.score or 0, hit.channel, cells)
                )
        return bare

    def snippets(self) -> list[Snippet]:
        for label in self._kept:
            self._prune(label)
        return [each for own in self._kept.values() for each in own]

    def _add(self, snippet: Snippet) -> None:
        (own := self._kept[snippet.label]).append(snippet)
        if len(own) > _SPARE * (DOUBTFUL + BEST):
            self._prune(snippet.label)

    def _prune(self, label: Any) -> None:
        own = sorted(self._kept[label], key=lambda each: (-each.score, str(each.path), each.start))
        best, rest = own[:BEST], own[BEST:]
        doubtful = heapq.nsmallest(DOUBTFUL, rest, key=lambda each: abs(each.score - 0.5))
        self._kept[label] = best + doubtful
        if len(doubtful) < len(rest):
            self.limits[label] = Limit(min(abs(doubtful[-1].score - 0.5), Limit().doubt), best[-1].score)


def with_snippets(
    detectors: Sequence[Detector], section: Section, threshold: float, limits: Limits
) -> list[Event]:
    """The `hits` of each label apart, and also the candidates within the limits, each with its snippet."""
    own = {each.plan.label: limits.get(each.plan.label, Limit()) for each in detectors}
    least = min(threshold, *(0.5 - limit.doubt - 1e-9 for limit in own.values()))
    found = []
    for hit in hits(detectors, section, least, best=True, apart=True):
        event, limit, score = hit.event, own[hit.event.label], hit.event.score or 0
        if abs(score - 0.5) <= limit.doubt or score >= limit.best:
            # As text, since it may have to cross a network or lie in a journal.
            event = replace(event, extra={"snippet": b64encode(packed(hit, section)).decode()})
        found.append(event)
    return found
