"""How far listeners agree, and every verdict that does not count as it was given."""

from collections import Counter, defaultdict
from itertools import combinations
from typing import NamedTuple

from arcwise.errors import warn
from arcwise.progress import counted, first_of
from arcwise.study.actions import DIRECT, SEARCH, SENT, TABLE, ActionLog, outcome
from arcwise.study.calls import Calls


class Agreement(NamedTuple):
    """Of the calls that two listeners both accepted or rejected. Cohen's kappa is None if neither varies."""

    one: str
    other: str
    calls: int
    agreed: int
    kappa: float | None

    def __str__(self) -> str:
        kappa = "" if self.kappa is None else f" (Cohen's kappa {self.kappa:.2f})"
        return f"{self.one} and {self.other} agree on {self.agreed:,} of {counted(self.calls, 'call')}{kappa}"


def agreements(log: ActionLog) -> list[Agreement]:
    """For each two listeners who judged the same calls, by the last verdict of each."""
    tables: dict[tuple[str, str], Counter[tuple[bool, bool]]] = defaultdict(Counter)
    for call in range(1, log.n_calls + 1):
        last = {
            each.listener: each.said.verdict for each in log.history(call) if each.kind not in (TABLE, SEARCH)
        }
        sure = sorted(listener for listener, verdict in last.items() if verdict in ("POS", "NEG"))
        for one, other in combinations(sure, 2):
            tables[one, other][last[one] == "POS", last[other] == "POS"] += 1
    return [_agreement(*pair, table) for pair, table in sorted(tables.items())]


def report_verdicts(log: ActionLog, calls: Calls) -> None:
    """Those that conflict, that were sent about no hit, or whose recording has gone from the study."""
    found, given = defaultdict(list), set(calls.places.given)
    for call, at in calls.positions.items():
        history, said = log.history(call), calls.judgements[at]
        deciding, kinds = outcome(history), {action.kind for action in history}
        is_outside, is_hit = said.recording not in given, said.score is not None
        overruled = [
            action
            for action in history
            if action.kind == TABLE and action.said.score is not None
            if action.said.verdict not in (None, said.verdict)
            and (action.id > deciding.id or deciding.kind == SENT)
        ]
        if deciding.said.verdict != log.actions[deciding.id - 1].said.verdict:
            problem = "listeners disagree, so it is unsure until you judge it in the review"
        elif overruled:
            problem = f"the verdict in {overruled[0].listener} differs from a listener's, which stands"
        elif (
            is_outside
            and is_hit
            and kinds - {TABLE}
            and not calls.places.recordings.is_present(said.recording)
        ):
            problem = "its recording is not in the survey or cannot be found, so its verdict does not count"
        elif is_hit and at >= calls.n_hits and SENT in kinds and not kinds & {TABLE, *DIRECT}:
            problem = "its verdict matches no hit"
        else:
            continue
        found[problem].append(calls.event(at).name)
    for problem, names in found.items():
        warn(f"{first_of(sorted(names))}: {problem}")


def _agreement(one: str, other: str, table: Counter[tuple[bool, bool]]) -> Agreement:
    total, agreed = table.total(), table[True, True] + table[False, False]
    first, second = ((table[True, True] + table[pair]) / total for pair in ((True, False), (False, True)))
    chance = first * second + (1 - first) * (1 - second)
    return Agreement(
        one, other, total, agreed, (agreed / total - chance) / (1 - chance) if chance < 1 else None
    )
