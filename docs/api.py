"""Write api.md from the docstrings: ``python docs/api.py``."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

GEOMETRIES = "simplex", "warp", "elastic", "spd", "topology", "poincare"
MODULES = "arcwise", *(f"arcwise.geometry.{name}" for name in GEOMETRIES)
# What the functions and models of `arcwise` hand back, by module. Users need not import these.
RESULTS = {
    "io.dataset": "Entry",
    "io.recordings": "Recording",
    "detection.sections": "Section",
    "models.comparing.clusters": "Clusters",
    "models.comparing.distances": "Comparison Matrix",
    "models.comparing.yardstick": "Yardstick",
    "models.finder": "Example",
    "models.monitor": "Alarm Score Sensitivity Watch",
    "models.recognizer": "Explanation Neighbour Verdicts",
    "models.repertoire": "Repertoire",
    "models.contrasting": "Contrast",
    "workflows.copying": "Copying",
    "views.analysis": "Analysis",
    "views.features": "Recipe",
    "study.calls": "Calls",
    "workflows.classify": "Answer",
    "study.effort": "Cell",
    "workflows.evaluate": "Evaluation",
    "workflows.features": "FeatureTable",
    "study.precision": "Level Precision",
    "workflows.record": "Record",
    "workflows.scoring": "HitScores",
    "workflows.search": "Search",
    "workflows.summary": "Count Effort",
    "study.survey": "Survey",
    "study.tally": "Tally",
    "study.bouts": "Bout Bouts",
    "study.daylight": "Daylight Slot",
    "study.guide": "Step",
    "study.recall": "Recall",
    "workflows.transitions": "Transitions",
    "study.review": "Change Verdict",
    "study.listeners": "Agreement",
    "workflows.monitoring": "Log Trend",
}
LISTS = "Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns"
PREFACE = """\
# API reference

`python docs/api.py` writes this page from the docstrings. `help()` shows them with their examples. An *item*
is a `Sound`, `Stroke`, `Clicks`, `Curve`, `Event` or the path of an audio file. [Results](#results) has
the types that functions and models hand back. [Features](features.md) covers contours and codas, and
[torch](geometry/torch.md) covers `arcwise.nn`.
"""


def sections():
    public, *geometries = (
        (module.__name__, {name: getattr(module, name) for name in module.__all__})
        for module in map(import_module, MODULES)
    )
    results = {
        name: getattr(import_module(f"arcwise.{home}"), name)
        for home, names in RESULTS.items()
        for name in names.split()
    }
    return dict([public, ("results", results), *geometries])


def reference():
    listed = sections()
    contents = " · ".join(f"[{title.split('.')[-1]}](#{title.replace('.', '')})" for title in listed)
    parts = [PREFACE.strip(), contents]
    for title, values in listed.items():
        parts.append(f"## {title}")
        for name, value in sorted(values.items()):
            if inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)):
                parts += entry(f"### {name}", name, value, is_result=title == "results")
            for method in methods(value) if inspect.isclass(value) else ():
                parts += entry(f"#### {name}.{method}", method, getattr(value, method))
    return "\n\n".join(parts) + "\n"


def methods(cls):
    """The documented methods and properties that arcwise itself defines."""
    own = {
        name: value
        for base in cls.__mro__[::-1]
        if base.__module__.startswith("arcwise")
        for name, value in vars(base).items()
    }
    kinds = property, cached_property, classmethod, type(methods)
    return [
        name for name, value in own.items() if name[0] != "_" and isinstance(value, kinds) and value.__doc__
    ]


def entry(heading, name, value, *, is_result=False):
    yield heading
    if is_result:  # Users read its fields, and never call its constructor.
        if fields := [f"`{each}`" for each in getattr(value, "__match_args__", ()) if each[0] != "_"]:
            yield f"Fields: {', '.join(fields)}."
    elif callable(value) and not (inspect.isclass(value) and issubclass(value, BaseException | dict)):
        parameters = [each for each in inspect.signature(value).parameters.values() if each.name != "self"]
        yield f"`{name}{inspect.Signature([each.replace(annotation=each.empty) for each in parameters])}`"
    summary, *sections = re.split(r"(?m)^(\w[\w ]+)\n-{3,}\n", inspect.getdoc(value).replace("``", "`"))
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2]):
        if title in LISTS:
            yield f"*{title}*\n\n" + "\n".join(map(bullet, re.split(r"\n(?=\S)", body.strip())))
        elif title != "Examples":
            yield f"*{title}.* {body.strip()}"


def bullet(text):
    head, _, meaning = text.partition("\n")
    name, _, kind = head.partition(" : ")
    return f"- `{name}`" + f" ({kind})" * bool(kind) + f": {' '.join(meaning.split())}" * bool(meaning)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8", newline="\n")
