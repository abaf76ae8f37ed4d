"""What each detector looks at and learns from: a type of call, its band, and its counter-examples."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arcwise.detection.foreground import Foreground
from arcwise.errors import InputError
from arcwise.models.finder._band import Band, box_of, choose_bands
from arcwise.models.finder._examples import Example, canonical
from arcwise.models.finder._marks import check_counts
from arcwise.models.finder._settings import LENGTH_GAP, LENGTH_RATIO
from arcwise.views.resolution import Resolution, for_calls

Resolutions = Mapping[Any, Sequence[Resolution]]  # By label.


@dataclass(frozen=True)
class Plan:
    """Its examples are in canonical order."""

    calls: list[Example]
    denied: list[Example]
    band: Band
    view: Foreground

    @classmethod
    def of(
        cls,
        calls: list[Example],
        examples: Sequence[Example],
        ceiling: float = np.inf,
        earlier: Sequence[Resolution] = (),
    ) -> "Plan":
        """For one of the `call_types` among all the examples, at frequencies under ``ceiling``.

        It keeps to the first ``earlier`` resolution that can show the calls.
        """
        band, searched = choose_bands(calls, ceiling)
        durations = [call.duration for call in calls]
        length = float(np.median(durations))
        best, highest = for_calls(*searched, length, band[0]), min(call.rate for call in calls) / 2
        usable = (
            own
            for own in earlier
            if own.low < np.mean(band) < own.high <= highest and 1 / 3 < own.hop / best.hop < 3
        )
        view = Foreground(next(usable, best), length, max(durations))
        return cls(calls, _counter_examples(calls[0].label, examples, view), band, view)

    def refined(self) -> "Plan":
        """At its calls' own hop, if it kept to a longer one. A brief call is then matched in more frames."""
        kept, own = self.view.resolution, Plan.of(self.calls, ()).view.resolution
        return replace(self, view=replace(self.view, resolution=replace(kept, hop=min(kept.hop, own.hop))))

    @property
    def label(self) -> Any:
        return self.calls[0].label


def call_types(examples: Sequence[Example]) -> list[list[Example]]:
    """Each label's calls, in canonical order, in groups that one detector can serve."""
    calls: dict[Any, list[Example]] = defaultdict(list)
    for example in examples:
        calls[example.label] += [example] * example.positive
    check_counts({label: len(own) for label, own in calls.items()})
    if not any(calls.values()):
        raise InputError("there is no example to search for: mark at least one call")
    return [group for own in calls.values() if own for group in _split(sorted(own, key=canonical))]


def _split(calls: list[Example]) -> Iterator[list[Example]]:
    """From the shortest. They are split until one hop and one band can serve each group."""
    gaps = np.diff(np.log([call.duration for call in calls]))
    has_gap = gaps.max(initial=0) > np.log(LENGTH_GAP)
    if has_gap or calls[-1].duration > LENGTH_RATIO * calls[0].duration:
        middle = sum(call.duration**2 < calls[0].duration * calls[-1].duration for call in calls)
        cut = int(gaps.argmax()) + 1 if has_gap else middle
        yield from _split(calls[:cut])
        yield from _split(calls[cut:])
        return
    boxes = [box_of(call) or (0, np.inf) for call in calls]
    for _, high in sorted(boxes, key=lambda box: box[1]):
        above = [call for call, box in zip(calls, boxes) if box[0] > 2 * high]
        if above and len(above) + sum(box[1] <= high for box in boxes) == len(calls):
            yield from _split([call for call in calls if call not in above])
            yield from _split(above)
            return
    yield calls


def _counter_examples(label: Any, examples: Sequence[Example], view: Foreground) -> list[Example]:
    """Those of this label or of none. Other labels' calls gain nothing, and would tie labels together."""
    others = {each.label for each in examples if each.positive} - {label}
    denied = (each for each in examples if not each.positive and each.label not in others)
    return sorted((each for each in denied if each.rate >= 2 * view.resolution.high), key=canonical)
