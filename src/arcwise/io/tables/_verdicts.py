"""The column that says whether each row is right, under whatever heading and in whatever words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from arcwise.errors import InputError, notify
from arcwise.io.sheets import Sheet
from arcwise.signals.event import VERDICTS

_YES, _NO = {"1", "1.0", "true", "t", "yes", "y", "x"}, {"0", "0.0", "false", "f", "no", "n"}
_REJECTIONS = {"rejected", "reject", "incorrect", "wrong", "invalid", "discard", "fp", "false positive"}
_ACCEPTANCES = {"accepted", "accept", "correct", "right", "valid", "keep", "tp", "true positive", "confirmed"}
_WORDS = {
    **dict.fromkeys(["pos", *_ACCEPTANCES], "POS"),
    **dict.fromkeys(["neg", *_REJECTIONS], "NEG"),
    **dict.fromkeys(["unk", "unsure", "uncertain", "?"], "UNK"),
    **dict.fromkeys(["", "na", "pending", "unreviewed"], ""),
}
# Headings under which "yes" means that a row is right, or that it is wrong,
_IF_RIGHT = re.compile(r"(is)?(accept(ed)?|correct(id)?|valid|presen(t|ce)|keep|include|truepositive|tp)")
_IF_WRONG = re.compile(
    r"(is)?(reject(ed)?|incorrect|wrong|invalid|falsepositive|fp|excluded?|discard|ignore)"
)
# and those under which "no" may also mean not yet heard, or only poor.
_IF_CHECKED = re.compile(r"(is)?(verif(ied|ication)|confirmed|validat(ed|ion)|ok|good)")


def verdicts(labels: Sequence[Any], said: Iterable[str] = (), sheet: Sheet | None = None) -> list[str | None]:
    """Each row's verdict: what its own column says, or else its label if that is one."""
    known: dict[Any, str] = {verdict: verdict for verdict in VERDICTS}
    found = list(map(known.get, labels))
    for row, text in enumerate(said):
        if text and text.upper() not in known and sheet:
            raise InputError(f"{sheet.where(row)}: a verdict is POS, NEG or UNK, not {text[:40]!r}")
        found[row] = text.upper() or found[row]
    return found


def with_verdicts(sheet: Sheet) -> Sheet:
    """With a column of verdicts in the usual words, if the user chose one or another judges the rows."""
    if "verdict" in sheet.settled:
        chosen = sheet.settled["verdict"]
        return _with_words(sheet, chosen[0]) if chosen else sheet
    spare = sheet.columns("weak label") if sheet.columns("label") else []
    judging = [at for at in sheet.unused() + spare if _judges(sheet, at)]
    said = {at: usual_words(sheet, at) for at in judging}
    if (own := sheet.find("verdict")) is not None and any(sheet.cells[own]):
        for at in judging:
            if ("", "NEG") in zip(sheet.cells[own], said[at]):
                raise sheet.ambiguity("verdict", own, at)
        return sheet
    if not (judging := [at for at in judging if any(said[at])]):
        return sheet
    column, title = judging[0], sheet.title(judging[0])
    is_unclear = _IF_CHECKED.fullmatch(sheet.names[column]) and _NO & _counts(sheet, column).keys()
    if is_unclear or any(said[at] != said[column] for at in judging):
        raise InputError(
            f"{sheet.path}: {sheet.titles(judging)} may say which rows are wrong: "
            f'if so, give --column "verdict={title}", and if not, --column verdict='
        )
    for row, word in enumerate(said[column]):
        if word and word not in VERDICTS:
            raise InputError(
                f"{sheet.where(row)}: {title} says which rows are right, but {word[:40]!r} is neither "
                "yes nor no: change it, or give --column verdict= to ignore that column"
            )
    notify(sheet.path, f"the verdict is {title}; --column verdict= ignores it")
    return _with_words(sheet, column)


def usual_words(sheet: Sheet, column: int) -> list[str]:
    """POS, NEG, UNK or nothing. A cell that is not understood stays as it is, to be refused with its line."""
    # A row that nobody struck out has not been accepted.
    yes, no = ("NEG", "") if _IF_WRONG.fullmatch(sheet.names[column]) else ("POS", "NEG")
    words = _WORDS | dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, no)
    return [words.get(cell.casefold(), cell) for cell in sheet.cells[column]]


def _with_words(sheet: Sheet, column: int) -> Sheet:
    """The column itself stays, to be kept with the events, but can play no other role."""
    sheet = replace(sheet, settled={**sheet.settled, "judgement": [column]})
    return sheet.with_column("verdict", usual_words(sheet, column))


def _judges(sheet: Sheet, column: int) -> bool:
    """By its heading or by its words, whether most of a column says that rows are right or wrong."""
    name = sheet.names[column]
    is_headed = _IF_RIGHT.fullmatch(name) or _IF_WRONG.fullmatch(name) or _IF_CHECKED.fullmatch(name)
    if name.startswith("original") or (not is_headed and sheet.is_numeric(column)):
        return False
    counts = _counts(sheet, column)
    if not (is_headed or _REJECTIONS & counts.keys()):
        return False
    known = _WORDS.keys() | _YES | _NO
    return 2 * sum(count for word, count in counts.items() if word in known) >= counts.total()


def _counts(sheet: Sheet, column: int) -> Counter[str]:
    return Counter(map(str.casefold, filter(None, sheet.cells[column])))
