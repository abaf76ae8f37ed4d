"""Columns that say whether a row is right, or which classes it holds, under whatever heading."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from arcwise.errors import InputError, notify
from arcwise.io.sheets import Sheet
from arcwise.io.tables._formats import OPENSOUNDSCAPE, format_of
from arcwise.signals.event import VERDICTS

_YES_OR_NO = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y"], "POS"),
    **dict.fromkeys(["0", "0.0", "false", "no", "n"], "NEG"),
}
_JUDGEMENTS = {
    **dict.fromkeys(["pos", "accepted", "accept", "correct", "right", "valid", "present", "keep"], "POS"),
    **dict.fromkeys(["neg", "rejected", "reject", "incorrect", "wrong", "invalid", "absent"], "NEG"),
    "tp": "POS",
    "true positive": "POS",
    "fp": "NEG",
    "discard": "NEG",
    "false positive": "NEG",
    **dict.fromkeys(["unk", "unsure", "uncertain", "?"], "UNK"),
    **dict.fromkeys(["", "na"], ""),
}
# Headings under which "yes" means that a row is right, or that it is wrong,
_IF_RIGHT = "accepted accept correct iscorrect valid isvalid present presence keep include truepositive tp"
_IF_WRONG = "rejected reject incorrect wrong invalid falsepositive fp exclude excluded discard ignore delete"
# those under which "no" may mean either wrong or not yet heard,
_IF_CHECKED = "verified verification confirmed validated validation"
# and those that only describe a call.
_FLAGS = "clipped clipping saturated overlap overlapped overlapping noisy faint truncated checked reviewed"


def verdicts(labels: Sequence[Any], said: Iterable[str] = (), sheet: Sheet | None = None) -> list[str | None]:
    """Each row's verdict: what its own column says, or else its label if that is one."""
    known: dict[Any, str] = {verdict: verdict for verdict in VERDICTS}
    found = list(map(known.get, labels))
    for row, text in enumerate(said):
        if text and text.upper() not in known and sheet:
            raise InputError(f"{sheet.where(row)}: a verdict is POS, NEG or UNK, not {text[:40]!r}")
        found[row] = text.upper() or found[row]
    return found


def text_columns(sheet: Sheet) -> list[int]:
    """The columns of unknown meaning that could hold labels."""
    tests = Sheet.is_numeric, Sheet.is_note, _is_verdict_column, _is_yes_or_no
    return [at for at in sheet.unused() if not any(test(sheet, at) for test in tests)]


def with_verdicts(sheet: Sheet) -> Sheet:
    """Settle the verdicts on a column that rejects some rows, and put them in the usual words."""
    if "verdict" in sheet.settled:
        return _in_usual_words(sheet, sheet.settled["verdict"][0]) if sheet.settled["verdict"] else sheet
    if any(sheet.text(sheet.find("verdict"))):
        return sheet
    rejecting = [at for at in sheet.unused() if _rejects_some(sheet, at)]
    if not rejecting:
        return sheet
    title = sheet.title(rejecting[0])
    if rejecting[1:] or rejecting[0] in sheet.named(_IF_CHECKED):
        raise InputError(
            f"{sheet.path}: {sheet.titles(rejecting)} may say which rows are wrong: "
            f'if so, give --column "verdict={title}", and if not, --column verdict='
        )
    notify(sheet.path, f"the verdict is {title}; --column verdict= ignores it")
    return _in_usual_words(sheet, rejecting[0])


def with_classes(sheet: Sheet) -> Sheet:
    """Where each class has a column, give a row to each class that is present, with its label and verdict."""
    if any(sheet.text(sheet.find("verdict"))) or sheet.settled.get("verdict") == []:
        return sheet
    marked = [at for at in sheet.unused() if _is_verdict_column(sheet, at)]
    _refuse_scores_by_class(sheet)
    if "label" in sheet.settled or sheet.columns("label") or sheet.columns("weak label"):
        if marked[1:]:
            raise sheet.ambiguity("verdict", *marked[:2])
        return replace(sheet, settled={**sheet.settled, "verdict": marked}) if marked else sheet
    if not (columns := marked or _presence_columns(sheet)):
        return sheet
    names = [sheet.header[at] for at in columns]
    said = [verdicts([""] * len(sheet), _usual_words(sheet, at), sheet) for at in columns]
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


def _is_verdict_column(sheet: Sheet, column: int) -> bool:
    sample = [cell.upper() for cell in sheet.cells[column][:50] if cell]
    return 0 < len(sample) <= 2 * sum(cell in VERDICTS for cell in sample)


def _is_yes_or_no(sheet: Sheet, column: int) -> bool:
    return all(not cell or cell.casefold() in _YES_OR_NO for cell in sheet.cells[column])


def _rejects_some(sheet: Sheet, column: int) -> bool:
    if column in sheet.named(f"{_IF_RIGHT} {_IF_WRONG} {_IF_CHECKED}"):
        return not set(_usual_words(sheet, column)) <= {"POS", ""}
    if sheet.cells[column][0].casefold() not in _JUDGEMENTS or _is_verdict_column(sheet, column):
        return False
    words = {_JUDGEMENTS.get(cell.casefold()) for cell in set(sheet.cells[column])}
    return "NEG" in words and None not in words


def _usual_words(sheet: Sheet, column: int) -> list[str]:
    """A cell that is not understood stays as it is, to be refused with its line."""
    words = _JUDGEMENTS | _YES_OR_NO
    if column in sheet.named(_IF_WRONG):  # A row that nobody struck out has not been accepted.
        words |= {word: "NEG" if verdict == "POS" else "" for word, verdict in _YES_OR_NO.items()}
    return [words.get(cell.casefold(), cell) for cell in sheet.cells[column]]


def _in_usual_words(sheet: Sheet, column: int) -> Sheet:
    cells = list(sheet.cells)
    cells[column] = _usual_words(sheet, column)
    return replace(sheet, cells=cells, settled={**sheet.settled, "verdict": [column]})


def _presence_columns(sheet: Sheet) -> list[int]:
    """Ones and zeros for each class. Outside OpenSoundscape's tables they may only describe the calls."""
    columns = [at for at in sheet.unused() if _is_yes_or_no(sheet, at) and at not in sheet.named(_FLAGS)]
    if not columns or text_columns(sheet):
        return []
    has_class = ["POS" in row for row in zip(*(_usual_words(sheet, at) for at in columns))]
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


def _refuse_scores_by_class(sheet: Sheet) -> None:
    """Most rows of such a table are no call at all, and only its maker knows the threshold."""
    if format_of(sheet) is not OPENSOUNDSCAPE or {"label", "score"} & sheet.settled.keys():
        return
    columns = sheet.unused() + sheet.columns("weak label")
    if sheet.columns("label") or sheet.columns("score") or not all(map(sheet.is_numeric, columns)):
        return
    plain = [at for at in columns if not sheet.unit(at) and not _is_yes_or_no(sheet, at)]
    if scored := [at for at in plain if not all(cell.isdecimal() for cell in sheet.cells[at] if cell)]:
        raise InputError(
            f"{sheet.path}: {sheet.titles(scored)} may be scores for each class, in which most rows are no "
            f'call. Take one class, with --column "score={sheet.title(scored[0])}" and a threshold, or make '
            "the scores ones and zeros. If they are not scores, give --column label="
        )
