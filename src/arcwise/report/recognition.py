"""The pages of ``evaluate`` and ``classify``."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.io.dataset import Entry
from arcwise.io.items import try_items
from arcwise.models.recognizer import Recognizer
from arcwise.report import media
from arcwise.report.figures import figure_uri, new_figure, styled
from arcwise.report.names import without_folders
from arcwise.report.page import write_page
from arcwise.report.thumbnails import MOST_HEARD, thumbnail
from arcwise.signals.item import Item
from arcwise.signals.sound import Sound
from arcwise.workflows.classify import Answer
from arcwise.workflows.evaluate import Evaluation, accuracy, by_label, confusions

MOST_MISTAKES, MOST_DOUBTS = 300, 24
_MOST_SECONDS = 1800  # Of the sounds in one list, which keeps a page small enough to send.
_MOST_IN_GRID = 30  # Labels. Past this a list of confusions is easier to read.


def write_evaluation(path: FilePath, result: Evaluation, *, source: str) -> None:
    """Accuracy, for each label and by number of examples, with the confusions and each mistake."""
    answers, items, labels = result.answers, result.data.items, result.data.labels
    facts = {
        "Accuracy": f"{result.accuracy:.1%}",
        "Examples tested": f"{len(answers):,}",
        "Labels": len(set(labels)),
        "Called unknown": f"{result.known_rejected:.1%}",
    }
    if result.left_out_rejected is not None:
        facts["Called unknown if left out"] = f"{result.left_out_rejected:.1%}"
    curve = {str(size): score for size, score in result.by_examples.items()} | {"all": result.accuracy}
    write_page(
        path,
        "recognition.html",
        title=f"Evaluation of {source}",
        facts=facts,
        method=result.method,
        untested=result.untested,
        left_out=result.left_out,
        curve=_curve(curve),
        shares=result.shares,
        counts={},
        **_confusions(answers),
        mistakes=_pairs(((one, items[one.position]) for one in _mistakes(answers)), items, labels),
        doubts=[],
        strangers=[],
    )


def write_classification(
    path: FilePath, answered: Sequence[tuple[Entry, Answer]], recognizer: Recognizer, *, source: str
) -> None:
    """The labels given, the least sure and the unknown; and the mistakes, if the inputs came with labels."""

    def pairs(chosen: Iterable[Answer], most: int) -> list[dict[str, Any]]:
        chosen = list(islice(chosen, most))
        items = zip(chosen, try_items([answered[one.position][0].item for one in chosen]))
        usable = ((one, item) for one, item in items if not isinstance(item, InputError))
        return _pairs(usable, recognizer.examples_, recognizer.labels_.tolist())

    answers = [
        answer._replace(label=str(answer.label), truth=None if answer.truth is None else str(answer.truth))
        for _, answer in answered
    ]
    known = set(map(str, recognizer.classes_))
    marked = [answer for answer in answers if answer.truth in known]
    rejected = sorted((one for one in answers if one.rejected), key=lambda one: one.novelty)
    labelled = sorted((one for one in answers if not one.rejected), key=lambda one: one.confidence)
    facts = {
        "Items": f"{len(answers):,}",
        "Given a label": f"{len(labelled):,}",
        "Called unknown": f"{len(rejected):,}",
    }
    if marked:
        facts[f"Accuracy on {len(marked):,} with known labels"] = f"{accuracy(marked):.1%}"
    write_page(
        path,
        "recognition.html",
        title=f"Classified by {source}",
        facts=facts,
        method="",
        untested={},
        left_out={},
        curve=None,
        shares=recognizer.weights_,
        counts=Counter(answer.label for answer in answers),
        **_confusions(marked),
        mistakes=pairs(_mistakes(marked), MOST_MISTAKES),
        doubts=pairs(labelled, MOST_DOUBTS),
        strangers=pairs(rejected, MOST_DOUBTS),
    )


def _mistakes(answers: Sequence[Answer]) -> list[Answer]:
    wrong = [answer for answer in answers if answer.label != answer.truth]
    return sorted(wrong, key=lambda answer: (answer.rejected, -answer.confidence))[:MOST_MISTAKES]


def _confusions(answers: Sequence[Answer]) -> dict[str, Any]:
    rows, confused = by_label(answers), confusions(answers)
    columns = list(dict.fromkeys([*rows, *(answer.label for answer in answers)]))
    return {
        "rows": rows,
        "weakest": sorted(rows, key=lambda label: rows[label][0] / rows[label][1]),
        "taken_for": {truth: (label, count) for truth, label, count in reversed(confused)},
        "columns": columns if len(columns) <= _MOST_IN_GRID else [],
        "cells": Counter((answer.truth, answer.label) for answer in answers),
        "confusions": confused,
    }


def _pairs(
    answered: Iterable[tuple[Answer, Item]], examples: Sequence[Item], labels: Sequence[Any]
) -> list[dict[str, Any]]:
    """Each item beside the nearest example of its likeliest class, over one band if they are sounds."""
    pairs, seconds = [], 0.0
    for answer, item in answered:
        both, band = (item, examples[answer.nearest_in_class]), None
        if sounds := [one for one in both if isinstance(one, Sound)]:
            band = (
                0,
                min(max(media.occupied_band(one)[1] for one in sounds), *(one.rate / 2 for one in sounds)),
            )
        if (seconds := seconds + sum(min(one.duration, MOST_HEARD) for one in sounds)) > _MOST_SECONDS:
            break
        shown = [(thumbnail(one, band), without_folders(one.name or "")) for one in both]
        pairs.append(
            {
                "answer": answer,
                "item": shown[0],
                "example": shown[1],
                "label": labels[answer.nearest_in_class],
            }
        )
    return pairs


@styled()
def _curve(scores: dict[str, float]) -> str:
    figure = new_figure(5, 2.6)
    axes = figure.subplots()
    percents = [100 * score for score in scores.values()]
    axes.plot(list(scores), percents, "o-", clip_on=False)
    for place, percent in enumerate(percents):
        axes.annotate(f"{percent:.1f}", (place, percent), (0, 7), textcoords="offset points", ha="center")
    axes.set(xlabel="Examples of each label", ylabel="Accuracy (%)", ylim=(max(0, min(percents) - 15), 100))
    axes.margins(x=0.1)
    return figure_uri(figure)
