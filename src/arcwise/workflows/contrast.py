"""Whether groups of calls differ: all that ``arcwise contrast`` does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import MAX_ITEMS, within_limit
from arcwise.compute.threads import single_blas, thread_map
from arcwise.errors import InputError
from arcwise.io.items import try_items
from arcwise.io.listing import Inputs
from arcwise.learning.labels import coded, column
from arcwise.models.contrasting import Contrast, Design, contrasted, of_clicks, of_readings, of_sounds
from arcwise.signals.clicks import Clicks
from arcwise.signals.item import canonical_order
from arcwise.signals.sound import Sound
from arcwise.views.bands import in_band
from arcwise.views.noise import Surrounded, widened
from arcwise.workflows.examples import labelled_inputs, read_examples

_NO_INDIVIDUALS = (
    "No individuals are known, so each call was taken for another's. If any made several, the p-values are "
    "too small: give a column headed individual, or a subfolder for each."
)


def contrast(
    X: Inputs,
    y: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    n_jobs: int | None = None,
    **options: Any,
) -> Contrast:
    """Test whether groups of calls differ, and say by how much and how.

    The individual is the unit, and never the call. One that is under several labels is compared with itself.

    Parameters
    ----------
    X : sounds, events, strokes, clicks, series or arrays; or any source that `read_examples` takes
        Calls of one type.
    y : array of shape (n_calls,), optional
        The population or treatment of each. By default, their own labels.
    groups : array of shape (n_calls,), optional
        The individual that made each. By default, their own groups, or else their recordings.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **options
        As in `ReadOptions`.
    """
    source = X if y is None and groups is None else labelled_inputs(X, y, groups, options)
    data = read_examples(source, n_jobs=n_jobs, **options)
    within_limit("the examples", len(data), MAX_ITEMS, "calls", "give fewer of each individual")
    order = canonical_order(data.items)
    data = data.take(order)
    labels, codes = coded(column("y", data.labels, len(data)))
    if len(labels) < 2:
        raise InputError(
            f"every call is labelled {labels.tolist()[0]!r}, and there must be two labels or more"
        )
    individuals = (
        np.arange(len(data)) if data.groups is None else coded(column("groups", data.groups, len(data)))[1]
    )
    if not (design := Design.of(codes, individuals)).is_connected:
        raise InputError("some labels share their individuals, and another shares none: compare them apart")
    with single_blas():
        if isinstance(data.items[0], Sound):
            profile = of_sounds(_surrounded(data.items, n_jobs), design, n_jobs)
        else:
            profile = (of_clicks if isinstance(data.items[0], Clicks) else of_readings)(data.items)
        found = contrasted(profile, design, labels.tolist(), data.items)
    places, notes = np.argsort(order), found.notes + [_NO_INDIVIDUALS] * (data.groups is None)
    return replace(found, map=found.map[places], labels=[found.labels[at] for at in places], notes=notes)


def _surrounded(sounds: Sequence[Sound], n_jobs: int | None) -> list[Surrounded]:
    """Each with the sound around it, which shows its background, in the band that holds all the boxes."""
    marks = [each.source for each in sounds]
    wider = try_items([widened(mark) if mark else each for mark, each in zip(marks, sounds)], n_jobs=n_jobs)
    calls = list(map(_within, sounds, wider))
    low = min(mark.low if mark and mark.low else 0 for mark in marks)
    high = max(mark.high if mark and mark.high else np.inf for mark in marks)
    if not low and high == np.inf:
        return calls
    return thread_map(lambda each: each._replace(around=in_band(each.around, low, high)), calls, n_jobs)


def _within(sound: Sound, around: object) -> Surrounded:
    """By itself, if its recording is away or no longer holds these samples."""
    if sound.source and isinstance(around, Sound) and around.rate == sound.rate:
        found = Surrounded.of(sound.source, around)
        if np.array_equal(around.samples[found.first : found.stop], sound.samples):
            return found
    return Surrounded(sound, 0, len(sound.samples))
