"""Tables with a column for each class, as DCASE and OpenSoundscape write them."""

from dataclasses import replace

import numpy as np

from arcwise.errors import InputError, notify
from arcwise.io.sheets import Sheet
from arcwise.io.tables._formats import OPENSOUNDSCAPE, format_of
from arcwise.io.tables._verdicts import usual_words, verdicts
from arcwise.signals.event import VERDICTS

_BINARY = {"", "1", "1.0", "true", "0", "0.0", "false"}
# Headings that only describe a call.
_FLAGS = "clipped clipping saturated overlap overlapped overlapping noisy faint truncated checked reviewed"


def with_classes(sheet: Sheet) -> Sheet:
    """Give a row to each class that is present, with its label and verdict."""
    if scored := scores_by_class(sheet):
        # Most rows of such a table are no call at all, and only its maker knows the threshold.
        raise InputError(
            f"{sheet.path}: {sheet.titles(scored)} may be scores for each class, in which most rows are no "
            f'call. Take one class, with --column "score={sheet.title(scored[0])}" and a threshold, or make '
            "the scores ones and zeros. If they are not scores, give --column label="
        )
    if "verdict" in sheet.settled or any(sheet.text(sheet.find("verdict"))):
        return sheet
    marked = [at for at in sheet.unused() if _holds_verdicts(sheet, at)]
    if "label" in sheet.settled or sheet.columns("label") or sheet.columns("weak label"):
        if marked[1:]:
            raise sheet.ambiguity("verdict", *marked[:2])
        return replace(sheet, settled={**sheet.settled, "verdict": marked}) if marked else sheet
    if not (columns := marked or _presence_columns(sheet)):
        return sheet
    names = [sheet.header[at] for at in columns]
    said = [verdicts([""] * len(sheet), usual_words(sheet, at), sheet) for at in columns]
    marks: list[tuple[int, str, str]] = []
    for row, each in enumerate(zip(*said)):
        if "POS" in each:
            marks += [(row, name, verdict) for name, verdict in zip(names, each) if verdict == "POS"]
        else:
            overall = "NEG" if set(each) == {"NEG"} else "UNK"
            marks.append((row, overall if names[1:] else names[0], overall))
    rows, labels, words = map(list, zip(*marks))
    sheet = sheet.take(rows).with_column("label", labels).with_column("verdict", words)
    return replace(sheet, settled={**sheet.settled, "classes": columns})


def text_columns(sheet: Sheet) -> list[int]:
    """The columns of unknown meaning that could hold labels."""
    tests, flags = (Sheet.is_numeric, Sheet.is_note, _holds_verdicts, _is_binary), sheet.named(_FLAGS)
    return [at for at in sheet.unused() if at not in flags and not any(test(sheet, at) for test in tests)]


def scores_by_class(sheet: Sheet) -> list[int]:
    """The unknown columns of fractions, in a table with no label whose rows are windows of one length.

    The heading start_s is arcwise's own, whose tables of windows hold features.
    """
    is_named = "label" in sheet.settled or sheet.columns("label") or sheet.columns("score")
    if is_named or "start_s" in sheet.header:
        return []
    if not all(map(sheet.is_numeric, weak := sheet.columns("weak label"))):
        return []
    numeric = [at for at in sheet.unused() + weak if sheet.is_numeric(at) and not sheet.unit(at)]
    scored = [at for at in numeric if not (_is_binary(sheet, at) or "".join(sheet.cells[at]).isdecimal())]
    start, end = sheet.find("start"), sheet.find("end")
    if not scored or start is None or end is None:
        return []
    starts = sheet.seconds(start)
    lengths = sheet.seconds(end) - starts
    is_whole = np.isclose(lengths, lengths.max())  # A file's last window may be shorter.
    return scored if starts.min() == 0 and is_whole.mean() >= 0.5 else []


def _presence_columns(sheet: Sheet) -> list[int]:
    """Ones and zeros for each class. Outside OpenSoundscape's tables they may only describe the calls."""
    flags = sheet.named(_FLAGS)
    columns = [at for at in sheet.unused() if at not in flags and _is_binary(sheet, at)]
    if not columns or text_columns(sheet):
        return []
    has_class = ["POS" in row for row in zip(*(usual_words(sheet, at) for at in columns))]
    if format_of(sheet) is not OPENSOUNDSCAPE and not all(has_class):
        if not any(has_class):
            return []
        raise InputError(
            f"{sheet.path}: {sheet.titles(columns)} could say which class is present, or only describe the "
            "calls. For classes, head the other columns file, start_time and end_time, as OpenSoundscape "
            "does. If not, give --column label="
        )
    notify(sheet.path, f"has a column for each class: {sheet.titles(columns)}; --column label= ignores them")
    return columns


def _holds_verdicts(sheet: Sheet, column: int) -> bool:
    sample = [cell.upper() for cell in sheet.cells[column][:50] if cell]
    is_kept = sheet.names[column].startswith("original")  # From the input of an earlier command.
    return not is_kept and 0 < len(sample) <= 2 * sum(cell in VERDICTS for cell in sample)


def _is_binary(sheet: Sheet, column: int) -> bool:
    return all(cell.casefold() in _BINARY for cell in sheet.cells[column])
