from types import SimpleNamespace

import pytest

from arcwise import Event, InputWarning
from arcwise.jobs.search import Query, search
from arcwise.jobs.workers import threads


class Scripted:
    """A finder with one hit in each of 100 sections, but for the fourth, where it breaks."""

    digest_, classes_, drawn = "", [7], 0

    def sections(self, path, channel):
        for self.drawn in range(100):
            yield SimpleNamespace(path=path, index=self.drawn, start=self.drawn, end=self.drawn + 1)

    def search(self, section, threshold):
        return [Event(section.path, section.start, section.end, 7, score=1 / abs(section.index - 3))]


def test_sections_come_in_order_a_few_at_a_time_and_a_fault_costs_only_its_own():
    finder = Scripted()
    with threads(3) as workers, pytest.warns(InputWarning, match="failed from 3 s to 4 s") as heard:
        stretches = [(one, finder.drawn) for one in search(finder, [__file__], Query(0), workers)]
    assert len(heard) == 1
    assert [(one.hits[0].start, one.hits[0].label) for one, _ in stretches] == [
        (i, 7) for i in range(100) if i != 3
    ]
    assert max(drawn - one.start for one, drawn in stretches) <= 2 * 3


def test_the_best_hits_keep_their_order_and_ties_go_to_the_earlier():
    hits = [
        Event("a.wav", i, i + 1, "ab"[i == 2], score=s) for i, s in enumerate([0.6, 0.6, 1.0, 0.9, 0.6, 0.1])
    ]
    assert Query(0, top=3, labels=("a",)).select(hits) == [hits[0], hits[1], hits[3]]
    assert Query(0.9).select(hits) == hits[2:4]
