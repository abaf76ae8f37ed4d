"""Random work on a study, held to a plain model after each step."""

import csv
import shutil
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from arcwise import Event, InputError, InputWarning, Review, Sound, write_table
from arcwise.workflows.record import Record, write_record
from arcwise.workflows.summary import Effort

# A slot is a recording and a second. Those under FOUND hold a hit, and the others can be marked.
FOUND, SLOTS = 2, st.tuples(st.sampled_from([0, 1]), st.sampled_from([0, 1, 2]))
TABS, VERDICTS = st.sampled_from([0, 1]), st.sampled_from(["POS", "NEG", "UNK", None])


class Model:
    """Each slot's verdicts, by label."""

    def __init__(self):
        self.slots = {}

    def judge(self, slot, verdict):
        self.slots[slot] = {"wren": verdict} if verdict else {}

    def relabel(self, slot, label):
        self.slots[slot] = {label: "POS"} | ({"wren": "NEG"} if slot[1] < FOUND and label != "wren" else {})

    def redraw(self, slot):
        if len(self.slots.get(slot, {})) < 2:
            self.slots[slot] = {"wren": "POS"}

    def verdicts(self):
        return sorted((*slot, *said) for slot, own in self.slots.items() for said in own.items())


class Work(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        self.project, self.moves = Path(self.scratch.name, "project").resolve(), 0
        self.names = [f"sites/{site}/20250501_053000.wav" for site in "ab"]
        for seed, name in enumerate(self.names):
            Sound(np.random.default_rng(seed).normal(0, 0.1, 3000), 1000).write(self.project / name)
        self.write_search(self.project / "hits.csv", [0, 1])
        self.model, self.done, self.opened = Model(), [], None
        self.restart()

    def teardown(self):
        self.tabs = []
        self.scratch.cleanup()

    def call(self, slot, label="wren"):
        score = 0.9 if slot[1] < FOUND and label == "wren" else None
        return Event(str(self.project / self.names[slot[0]]), slot[1], slot[1] + 0.5, label, score=score)

    def write_search(self, table, files):
        hits = [self.call((file, at)) for file in files for at in range(FOUND)]
        effort = [Effort(self.project / self.names[file], 0, 3, ("wren",)) for file in files]
        clocks = {str(self.project / name): None for name in self.names}
        time = f"2025-06-01T00:00:{len(list(self.project.glob('*/hits-*.csv'))) + (table.stem != 'hits'):02d}"
        fields = "0", time, ["wren"], 0.1, None, None, None, None, {"wren": 1}, [], [], [], {}, clocks, effort
        write_table(hits, table)
        write_record(table, record := Record(*fields, is_stopped=len(files) < 2), hits)
        return record

    def slot_of(self, event):
        return [str(self.project / name) for name in self.names].index(str(event.path)), int(event.start)

    def did(self, slot, change, update, *arguments):
        before = self.model.slots.get(slot, {})
        update(slot, *arguments)
        if change.number:
            self.done.append((change, slot, before))

    @rule(tab=TABS, slot=SLOTS, verdict=VERDICTS)
    def judge(self, tab, slot, verdict):
        if slot[1] < FOUND:
            self.did(slot, self.tabs[tab].judge(self.call(slot), verdict), self.model.judge, verdict)
        elif not self.model.slots.get(slot):
            self.did(slot, self.tabs[tab].mark(self.call(slot)), self.model.judge, "POS")
        else:
            (label,) = self.model.slots[slot]
            self.did(slot, self.tabs[tab].judge(self.call(slot, label), None), self.model.judge, None)

    @rule(tab=TABS, slot=SLOTS, label=st.sampled_from(["wren", "owl", "jay"]))
    def relabel(self, tab, slot, label):
        if own := "wren" if slot[1] < FOUND else next(iter(self.model.slots.get(slot, {})), None):
            self.did(slot, self.tabs[tab].relabel(self.call(slot, own), label), self.model.relabel, label)

    @rule(tab=TABS, slot=SLOTS, length=st.sampled_from([0.05, 0.4, 0.9]))
    def redraw(self, tab, slot, length):
        if slot[1] < FOUND and (length > 0.3 or len(self.model.slots.get(slot, {})) < 2):
            change = self.tabs[tab].redraw(self.call(slot), slot[1], slot[1] + length, 100, 400)
            self.did(slot, change, self.model.redraw)

    @precondition(lambda self: self.done)
    @rule(tab=TABS, back=st.integers(1, 3))
    def undo(self, tab, back):
        """The last change to a slot can be undone. An earlier one is refused, or can be redone."""
        at = max(len(self.done) - back, 0)
        change, slot, before = self.done[at]
        if all(other != slot for _, other, _ in self.done[at + 1 :]):
            self.tabs[tab].undo(change)
            self.model.slots[slot] = before
            del self.done[at]
        elif self.model.slots[slot]:
            with suppress(InputError):
                self.tabs[tab].undo(self.tabs[tab].undo(change))

    @rule(tab=TABS, is_stopped=st.booleans())
    def search(self, tab, is_stopped):
        def search(*_, output, **__):
            return type("Search", (), {"record": self.write_search(output, [0] if is_stopped else [0, 1])})

        with patch("arcwise.study.searching.search", search), patch("arcwise.study.searching.prepared"):
            self.tabs[tab].search()

    @rule()
    def open_the_spreadsheet(self):
        if (table := self.project / "hits.review/verdicts.csv").exists():
            slots = [self.slot_of(event) for event in self.tabs[0].verdicts()]
            self.opened = list(csv.reader(table.read_text().splitlines())), slots, len(self.log()), self.moves

    @precondition(lambda self: self.opened and self.opened[3] == self.moves)
    @rule(row=st.integers(0, 5), verdict=VERDICTS, is_sorted=st.booleans())
    def save_the_spreadsheet(self, row, verdict, is_sorted):
        """With its headings retyped, and one row changed or deleted that nobody has touched meanwhile."""
        ((header, *rows), slots, version, _), self.opened = self.opened, None
        touched = {(a.said.recording, int(a.said.start)) for a in self.log()[version:]}
        is_quiet = not any(action.undoes for action in self.log()[version:])
        if row < len(rows) and is_quiet and slots[row] not in touched and slots.count(slots[row]) == 1:
            slot, said = slots[row], rows[row]
            if said[8] != verdict:
                self.model.slots[slot] = {said[3]: verdict} if verdict else {}
                self.done = [each for each in self.done if each[1] != slot]
            rows[row : row + 1] = [[*said[:8], verdict.lower(), *said[9:]]] if verdict else []
        with (self.project / "hits.review/verdicts.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                [[name.title() for name in header], *(rows[::-1] if is_sorted else rows)]
            )

    @rule(file=st.sampled_from([0, 1, None]))
    def move(self, file):
        """A recording to another site and name, or the whole project."""
        self.tabs, self.moves = [], self.moves + 1
        if file is None:
            self.project = Path(shutil.copytree(self.project, self.project.with_name(f"copy{self.moves}")))
        else:
            (new := self.project / f"sites/{self.moves}/take {self.moves}.wav").parent.mkdir()
            (self.project / self.names[file]).rename(new)
            self.names[file] = new.relative_to(self.project).as_posix()
        self.restart()

    @rule()
    def restart(self):
        with warnings.catch_warnings(action="error", category=InputWarning):
            self.tabs = [Review(self.project / "hits.csv") for _ in range(2)]

    def log(self):
        return self.tabs[0].study.store.log.actions

    @invariant()
    def every_tab_agrees_with_the_model(self):
        for review in self.tabs:
            shown = [(*self.slot_of(call), call.label, call.verdict) for call in review.select()]
            assert sorted(call for call in shown if call[-1]) == self.model.verdicts()
            hits = sorted(call[:2] for call in shown if call[1] < FOUND and call[2] == "wren")
            assert hits == [(file, at) for file in (0, 1) for at in range(FOUND)]
        if (table := self.project / "hits.review/verdicts.csv").exists():
            rows = [
                (int(float(row[1])), row[3], row[8]) for row in csv.reader(table.read_text().splitlines()[1:])
            ]
            assert sorted(rows) == sorted(said[1:] for said in self.model.verdicts())


TestWork = Work.TestCase
TestWork.settings = settings(
    max_examples=25,
    stateful_step_count=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
