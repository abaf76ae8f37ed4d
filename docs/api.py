"""Write api.md from the docstrings: ``python docs/api.py``."""

import inspect
import re
from importlib import import_module
from pathlib import Path

GEOMETRIES = "simplex", "warp", "elastic", "spd", "topology", "poincare"
MODULES = "arcwise", *(f"arcwise.geometry.{name}" for name in GEOMETRIES)
LISTS = "Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns"
PREFACE = """\
# API reference

`python docs/api.py` writes this page from the docstrings. `help()` shows them with their examples. An *item*
is a `Sound`, `Stroke`, `Clicks`, `Curve`, `Event` or the path of an audio file. [Features](features.md)
covers contours and codas, and [torch](geometry/torch.md) covers `arcwise.nn`.
"""


def reference():
    contents = " · ".join(f"[{name.split('.')[-1]}](#{name.replace('.', '')})" for name in MODULES)
    parts = [PREFACE.strip(), contents]
    for module in map(import_module, MODULES):
        parts.append(f"## {module.__name__}")
        for name in sorted(module.__all__):
            value = getattr(module, name)
            if inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)):
                parts += entry(f"### {name}", name, value)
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
    kinds = property, classmethod, type(methods)
    return [
        name for name, value in own.items() if name[0] != "_" and isinstance(value, kinds) and value.__doc__
    ]


def entry(heading, name, value):
    yield heading
    if callable(value) and not (inspect.isclass(value) and issubclass(value, BaseException | dict)):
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
