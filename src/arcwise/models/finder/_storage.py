"""A finder's examples as a model file's state, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from arcwise.compute.checks import number, whole_number
from arcwise.errors import error_context
from arcwise.files import FilePath
from arcwise.io.storage import DAMAGE, Place, damaged, read_model, stored_array
from arcwise.models.finder._examples import Example, Excerpt
from arcwise.models.finder._marks import LONGEST_CALL, Mark, make_mark, saved_mark
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound
from arcwise.views.resolution import Resolution

_MOST_BANDS = 64


def state_of(examples: Sequence[Example]) -> list[dict[str, Any]]:
    return [
        {
            **vars(example),
            "name": Place(example.name),
            **{part: list(map(_flattened, getattr(example, part))) for part in ("excerpts", "unmarked")},
        }
        for example in examples
    ]


def marks_of(state: Mapping[str, Any]) -> list[Mark]:
    """Format 1 kept the sound around each example, which is then learnt from as if it had just been read."""
    if "scenes" not in state:
        return [saved_mark(_example(**each)) for each in state["examples"]]
    return [_format_1(state["scenes"], **each) for each in state["marks"]]


def saved_examples(path: FilePath) -> list[Example]:
    """The calls and counter-examples in a finder's file, without fitting it or opening its encoder."""
    state = read_model(path)[1]
    with error_context(path):
        try:
            return [mark.example for mark in marks_of(state)]
        except DAMAGE as error:
            raise damaged(error) from error


def _format_1(scenes: Sequence[Sound], scene: int, start: float, end: float, **fields: Any) -> Mark:
    sound = scenes[scene]
    is_clip = sound.duration < 3 * (end - start)
    return make_mark(scene=Sound(sound.samples, sound.rate), start=start, end=end, is_clip=is_clip, **fields)


def _flattened(excerpt: Excerpt) -> list[Any]:
    """The last item says that a sound came before a mark. 0.2.0 kept others too, which teach nothing."""
    return [excerpt.levels, astuple(excerpt.resolution), excerpt.start, excerpt.end, True]


def _example(excerpts: list[Any], unmarked: list[Any], **fields: Any) -> Example:
    example = Example(
        **fields,
        excerpts=tuple(_excerpt(*each) for *each, _ in excerpts),
        unmarked=tuple(_excerpt(*each) for *each, was_heard in unmarked if was_heard),
    )
    number("an example's duration", example.duration, minimum=1 / example.rate, maximum=LONGEST_CALL)
    for limit in (example.rate, example.low, example.high, *(example.occupied or ())):
        number("a frequency", limit or 0, minimum=0, maximum=1e8)
    if example.scene_classes is not None:
        stored_array(example.scene_classes, np.float32, (None,))
    is_whole = isinstance(example.sound, Sound) or not example.positive
    if not (is_whole and isinstance(example.name, str) and isinstance(example.event, Event | None)):
        raise ValueError("an example is incomplete")
    return example


def _excerpt(levels: Any, settings: tuple[Any, ...], start: float, end: float) -> Excerpt:
    resolution = Resolution(*settings)
    bands = whole_number("bands", resolution.bands, minimum=1, maximum=_MOST_BANDS)
    levels = stored_array(levels, np.float16, (bands, None))
    if not (
        0 < resolution.hop * levels.shape[1] < 100 * LONGEST_CALL and -2 <= start < end <= levels.shape[1] + 2
    ):
        raise ValueError("an excerpt does not hold its span")
    return Excerpt(levels, resolution, start, end)
