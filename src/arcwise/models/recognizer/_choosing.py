"""Turn a recogniser's ``views`` and ``encoder`` into the views of some examples."""

from collections.abc import Sequence
from typing import Any

from arcwise.compute.checks import choice, number
from arcwise.errors import InputError
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis
from arcwise.views.defaults import default_views
from arcwise.views.encoder import Encoder
from arcwise.views.encoder.views import encoder_views
from arcwise.views.view import View

ViewChoice = Sequence[View | str] | None


def choose_views(
    examples: Sequence[Any], wanted: ViewChoice, encoder: Encoder | None
) -> tuple[Analysis | None, list[View]]:
    analysis = Analysis.choose(examples) if isinstance(examples[0], Sound) else None
    built_in = default_views(examples, analysis)
    heard = []
    if encoder is not None:
        if analysis is None:
            kind = type(examples[0]).__name__
            raise InputError(
                f"an encoder hears only sounds, but the examples are of kind {kind}: leave it out"
            )
        heard = encoder_views(encoder, examples, analysis)
    named = {"default": built_in} | {view.name: [view] for view in built_in + heard}
    if wanted is not None and (not isinstance(wanted, list | tuple) or not wanted):
        raise InputError("views must be a list of Views, or of the names of built-in ones")
    views: list[View] = []
    for each in wanted or ["default"]:
        views += [each] if isinstance(each, View) else named[choice("views", each, tuple(named))]
    if not any(view in heard for view in views):
        views += heard
    for view in views:
        number(f"the weight of view {view.name!r}", view.weight, above=0)
        if sum(other.name == view.name for other in views) > 1:
            raise InputError(f"views holds {view.name!r} twice")
    return analysis, views
