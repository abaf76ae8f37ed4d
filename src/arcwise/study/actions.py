"""The log of all that was said about each call, and what that amounts to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from arcwise.files import FilePath
from arcwise.signals.event import Event

# Where an action came from: the app or Python; an edit to verdicts.csv; a search that tidied up;
APP, SHEET, SEARCH = DIRECT = "app", "sheet", "search"
TABLE, SENT = "table", "sent"  # the table of hits or of marks itself; or another listener's table.


class Judgement(NamedTuple):
    """All about one call, as someone left it. With no verdict, it has been cleared."""

    call: int
    recording: int
    start: float
    end: float
    label: str
    low: float | None = None
    high: float | None = None
    score: float | None = None  # None for a mark, as against a hit.
    channel: int | None = None
    verdict: str | None = None
    found_start: float | None = None  # Where its hit lay, if its bounds were moved.
    found_end: float | None = None
    instead: int | None = None  # The call that says what a rejected one really is.
    notes: str | None = None  # The cells of columns that someone added, as JSON.

    @classmethod
    def of(cls, event: Event, recording: int, call: int = 0) -> "Judgement":
        box = event.start, event.end, event.label, event.low, event.high
        return cls(call, recording, *box, event.score, event.channel, event.verdict)

    def event(self, path: FilePath, **fields: Any) -> Event:
        return Event(path, *self[2:9], verdict=self.verdict, **fields)

    @property
    def found(self) -> tuple[float, float] | None:
        return (
            None if self.found_start is None or self.found_end is None else (self.found_start, self.found_end)
        )

    def moved(self, start: float, end: float, low: float | None, high: float | None) -> "Judgement":
        """With new bounds. It remembers its first, by which it finds its hit."""
        first, last = self.found or (self.start, self.end)
        return self._replace(start=start, end=end, low=low, high=high, found_start=first, found_end=last)


class Action(NamedTuple):
    """A judgement; or an undo; or the renaming of ``old_label``. Those of one ``change`` go together."""

    id: int
    change: int
    time: str
    listener: str
    kind: str
    source: str | None
    undoes: int | None
    old_label: str | None
    said: Judgement

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> "Action":
        return cls._make((*row[:8], Judgement._make(row[8:])))


def outcome(actions: Sequence[Action]) -> Action:
    """What one call's actions amount to. Every view of a study reads this, and nothing else decides.

    What was done in the review settles all that came before it. Verdicts that were sent later stand beside
    it, and if some accept and some reject, the call is unsure. A table's own verdict counts if it is alone.
    """
    if len(actions) == 1:
        return actions[0]
    settled = max((at for at, action in enumerate(actions) if action.kind in DIRECT), default=None)
    voices = {action.listener: action for action in actions[settled:] if action.kind != TABLE}
    if settled is None and not any(action.said.verdict for action in voices.values()):
        tables = {action.source: action for action in actions if action.kind == TABLE}
        return max(tables.values() or actions, key=lambda action: (bool(action.said.verdict), action.id))
    heard = [action for action in voices.values() if action.said.verdict] or list(voices.values())
    first = min(heard, key=lambda action: (action.said.verdict == "UNK", action.listener))
    if {"POS", "NEG"} <= {action.said.verdict for action in heard}:
        return first._replace(said=first.said._replace(verdict="UNK", instead=None))
    return first


class ActionLog:
    """Actions in order, with ids that count from 1.

    Attributes
    ----------
    standing : dict
        The judgement of each call that has a verdict, in the order in which they last changed.
    """

    def __init__(self, actions: Iterable[Action] = ()) -> None:
        self.actions: list[Action] = []
        self.standing: dict[int, Judgement] = {}
        self.changes: dict[int, list[Action]] = defaultdict(list)
        self.n_calls = 0
        self._by_call: dict[int, list[Action]] = defaultdict(list)
        self._renamings: list[Action] = []
        self._undone: set[int] = set()
        self.extend(actions)

    @property
    def last_change(self) -> int:
        return self.actions[-1].change if self.actions else 0

    def extend(self, actions: Iterable[Action]) -> None:
        for action in actions:
            self.actions.append(action)
            self.changes[action.change].append(action)
            if action.undoes:
                self._undone ^= set(self._chain(action.undoes))
            elif action.old_label is not None:
                self._renamings.append(action)
            else:
                self._by_call[action.said.call].append(action)
                self.n_calls = max(self.n_calls, action.said.call)
            for call in self.touched(action):
                self._settle(call)

    def touched(self, action: Action) -> list[int]:
        """The calls that an action may change."""
        if action.undoes:
            return [call for each in self.changes[action.undoes] for call in self.touched(each)]
        if action.old_label is None:
            return [action.said.call]
        return [
            call
            for call, said in self.standing.items()
            if said.label in (action.old_label, action.said.label)
        ]

    def history(self, call: int) -> list[Action]:
        """A call's actions, less those that were undone."""
        return [action for action in self._by_call[call] if action.change not in self._undone]

    def label_now(self, label: str, change: int) -> str:
        """What a label that was given in some change is called today."""
        for action in self._renamings:
            if action.old_label == label and action.change > change and action.change not in self._undone:
                label = action.said.label
        return label

    def said_by(self, source: str) -> dict[int, Judgement]:
        """What a table said when it was last read."""
        said = {action.said.call: action.said for action in self.actions if action.source == source}
        return {call: each for call, each in said.items() if each.verdict}

    def can_undo(self, change: int) -> bool:
        """Whether a change stands, and nothing has been done to its calls since."""
        if change not in self.changes or change in self._undone:
            return False
        calls = [each.said.call for each in self.changes[self._chain(change)[-1]] if each.old_label is None]
        later = [action for call in calls for action in self.history(call) if action.change > change]
        return not any(action.kind in DIRECT for action in later)

    def last_undoable(self, listener: str) -> int | None:
        own = (
            each for each in reversed(self.actions) if each.kind in (APP, SHEET) and each.listener == listener
        )
        return next(
            (each.change for each in own if not each.undoes and each.change not in self._undone), None
        )

    def _chain(self, change: int) -> list[int]:
        """A change and, if it is an undo, all that it takes back or restores."""
        undone = self.changes[change][0].undoes
        return [change, *(self._chain(undone) if undone else ())]

    def _settle(self, call: int) -> None:
        self.standing.pop(call, None)
        if (history := self.history(call)) and (action := outcome(history)).said.verdict:
            label = self.label_now(action.said.label, action.change)
            self.standing[call] = (
                action.said if label == action.said.label else action.said._replace(label=label)
            )
