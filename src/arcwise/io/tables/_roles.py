"""Which column is the label, a time or a band. None is taken by guess or passed over without saying so."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from arcwise.errors import InputError, notify
from arcwise.io.sheets import Sheet, is_number, split_name
from arcwise.io.tables._classes import scores_by_class, text_columns
from arcwise.io.tables._formats import HEADERLESS, format_of
from arcwise.io.tables._paths import with_named_recordings, written_paths

_OWN = {"label": "label", "start": "start_s", "end": "end_s", "low": "low_hz", "high": "high_hz"}
_LIKE_A_BAND = re.compile(r"freq|hz|band|^f(lo|hi|\d)")
_LIKE_A_START = re.compile(r"start|begin(?!file|path)|onset|offset|from$|t0$")
_LIKE_AN_END = re.compile(r"end|stop|duration|to$|t1$")


def with_header(sheet: Sheet, *, surely: bool) -> Sheet:
    """Give a table of labels that has no header the one that its program implies, and leave any other.

    Tabbed numbers whose second is never below their first are likely to be labels, but not ``surely``.
    """
    if any(sheet.header) or not len(sheet):
        return sheet
    shape = "".join("n" if sheet.is_numeric(at) else "t" for at in range(len(sheet.header)))
    if shape in HEADERLESS:
        notify(sheet.path, f"has no header, so its columns are taken as {', '.join(HEADERLESS[shape])}")
        return replace(sheet, header=HEADERLESS[shape])
    if len(shape) not in (2, 3):
        return sheet
    is_likely = sheet.separator == "\t" and "t" not in shape and "\\" not in sheet.cells[0]
    if (
        "t" in shape
        or "\\" in sheet.cells[0]
        or (not surely and is_likely and (sheet.numbers(0) <= sheet.numbers(1)).all())
    ):
        return _audacity(sheet)
    return sheet


def settled(sheet: Sheet, chosen: Mapping[str, str] | None) -> Sheet:
    """With the columns that its format declares, and those that the user has chosen."""
    roles = {role: sheet.named(names) for role, names in format_of(sheet).roles.items()}
    for role, heading in (chosen or {}).items():
        exact = [at for at, each in enumerate(sheet.header) if heading and each == heading]
        roles[role] = exact or sheet.named(split_name(heading)[0])[:1]
        if heading and not roles[role]:
            if sheet.header[0] == "start" or not has_spans(sheet) or sheet.named(_OWN.get(role, role)):
                del roles[role]  # One choice serves every table of a run, and this one needs none.
            else:
                raise InputError(f"{sheet.path}: has no column {heading!r}; it has {sheet.titles()}")
    if "duration" in roles:
        roles.setdefault("end", [])
    sheet = replace(sheet, settled=roles)
    if "path" not in roles and not sheet.columns("path") and has_spans(sheet):
        sheet = with_named_recordings(sheet)
    score = [] if "label" in roles else roles.get("score")
    if score and score[0] in scores_by_class(replace(sheet, settled={})):
        # One class's scores, under its name.
        return sheet.with_column("label", [sheet.title(score[0])] * len(sheet))
    return sheet


def has_spans(sheet: Sheet) -> bool:
    return bool(sheet.columns("start") and (sheet.columns("end") or sheet.columns("duration")))


def only_column(sheet: Sheet, role: str) -> int | None:
    """The column for a time or a limit of the band."""
    candidates = [at for at in sheet.columns(role) if any(sheet.cells[at])]
    if len(candidates) < 2:
        return sheet.find(role)
    own = [at for at in candidates if sheet.header[at] == _OWN.get(role)]
    numeric = own or [at for at in candidates if sheet.is_numeric(at)] or candidates
    if rivals := [at for at in numeric if sheet.cells[at] != sheet.cells[numeric[0]]]:
        raise sheet.ambiguity(role, numeric[0], rivals[0])
    return numeric[0]


def with_labels(sheet: Sheet) -> Sheet:
    """With the label settled, on no column if none could hold it."""
    if "label" in sheet.settled:
        if (columns := sheet.settled["label"])[1:]:
            notify(sheet.path, f"each label is the first that is filled of {sheet.titles(columns)}")
        return sheet
    return replace(sheet, settled={**sheet.settled, "label": _label_columns(sheet)})


def labels_of(sheet: Sheet) -> list[str]:
    """Each row's label, once `with_labels` has settled it."""
    if len(columns := sheet.settled["label"]) < 2:
        return sheet.text(columns[0] if columns else None)
    return [next(filter(None, cells), "") for cells in zip(*map(sheet.text, columns))]


def is_one_to_one(one: Sequence[Any], other: Sequence[Any]) -> bool:
    """Whether two columns say the same, as a common name, a scientific name and a code do."""
    return len(set(zip(one, other))) == len(set(one)) == len(set(other))


def _label_columns(sheet: Sheet) -> list[int]:
    tiers = [
        sheet.named("label"),
        sheet.columns("label"),
        sheet.columns("weak label"),
        text_columns(sheet) + sheet.named("name"),
    ]
    tiers = [[at for at in tier if any(sheet.cells[at])] for tier in tiers]
    if not (best := next(filter(None, tiers), [])):
        if others := [at for at in sheet.unused() if not sheet.unit(at)]:
            notify(sheet.path, f"has no label, and {sheet.titles(others)} went unused: see --column")
        return []
    for one, other in combinations(best, 2):
        if not is_one_to_one(sheet.cells[one], sheet.cells[other]):
            raise sheet.ambiguity("label", one, other)
    if sheet.names[best[0]] not in ("label", "annotation") or len({*tiers[1], *tiers[2], best[0]}) > 1:
        notify(sheet.path, f"the label is {sheet.title(best[0])}; --column label=NAME chooses another")
    return best[:1]


def mention_unused_band(sheet: Sheet) -> None:
    if unused := [at for at in sheet.unused() if _LIKE_A_BAND.search(sheet.names[at] + sheet.unit(at))]:
        notify(sheet.path, f"has no band, and {sheet.titles(unused)} went unused: see --column")


def listing_whole_files(sheet: Sheet) -> Sheet:
    """Refuse what looks like marks whose times cannot be read, rather than take each row's whole file."""
    starts, ends = (any(map(pattern.match, sheet.names)) for pattern in (_LIKE_A_START, _LIKE_AN_END))
    numeric = [at for at in sheet.unused() + sheet.columns("time") if sheet.is_numeric(at)]
    repeats = len(set(written_paths(sheet))) < len(sheet)
    if (starts and ends) or (repeats and (starts or numeric)) or sheet.columns("selection"):
        raise InputError(
            f"{sheet.path}: seems to mark parts of files: head their times start_s and end_s, "
            "or name them with --column"
        )
    if numeric[1:]:
        notify(sheet.path, f"each row is a whole file; if {sheet.titles(numeric)} are times, see --column")
    return sheet


def _audacity(sheet: Sheet) -> Sheet:
    """``start, end, text``, each perhaps followed by a line of ``\\, low, high``, as a table of boxes."""
    rows: list[list[str]] = []
    lines = []
    for at, (first, second, third) in enumerate(
        zip(*sheet.cells[:2], (sheet.cells[2:] or [sheet.text(None)])[0])
    ):
        if first != "\\":
            is_point = not third and not is_number(second)  # It may leave out its end.
            rows.append([first, first, second] if is_point else [first, second, third])
            lines.append(sheet.lines[at])
        elif not rows:
            raise InputError(f"{sheet.where(0)}: a line of frequencies has no label above it")
        elif len(rows[-1]) == 3:
            rows[-1] += ["" if limit.startswith("-") else limit for limit in (second, third)]  # -1 is unset.
    cells = [list(column) for column in zip(*([*row, "", ""][:5] for row in rows))]
    header = ["start", "end", "label", "extent start", "extent end"]
    return replace(sheet, header=header, cells=cells, lines=lines)
