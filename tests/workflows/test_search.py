from types import SimpleNamespace

import pandas
import pytest

import arcwise
from arcwise import Event, InputWarning
from arcwise.detection.loop import run
from arcwise.detection.workers import threads
from arcwise.io.recordings import Recording
from arcwise.workflows.finding import select
from tests.field import write_survey


class Scripted:
    """A job with one event in each of 100 sections, but for the fourth, where it breaks."""

    labels, drawn = [7], 0

    def sections(self, recording):
        for self.drawn in range(100):
            section = SimpleNamespace(
                path=recording.path, index=self.drawn, start=self.drawn, end=self.drawn + 1
            )
            section.loaded = lambda section=section: section
            yield section

    def __call__(self, section):
        return [Event(section.path, section.start, section.end, 7, score=1 / abs(section.index - 3))]


def test_sections_come_in_order_a_few_at_a_time_and_a_fault_costs_only_its_own():
    job = Scripted()
    with threads(3) as workers, pytest.warns(InputWarning, match="failed from 3 s to 4 s") as heard:
        done = [(one, job.drawn) for one in run(job, [Recording("a.wav", 1, 100)], workers, None)]
    assert len(heard) == 1
    assert [(one.events[0].start, one.events[0].label) for one, _ in done] == [
        (i, 7) for i in range(100) if i != 3
    ]
    assert max(drawn - one.start for one, drawn in done) <= 2 * 3


def test_the_best_hits_keep_their_order_and_ties_go_to_the_earlier():
    hits = [Event("a.wav", i, i + 1, score=s) for i, s in enumerate([0.6, 0.6, 1.0, 0.9, 0.6, 0.1])]
    assert select(hits, 0, 4) == hits[:4]
    assert select(hits, 0.9, None) == hits[2:4]


def test_a_search_from_python_does_all_that_the_command_does(tmp_path):
    truth = write_survey(tmp_path)
    (tmp_path / "recordings" / "broken.wav").write_text("not sound")
    marks = arcwise.to_frame(arcwise.read_table(tmp_path / "marks.txt"))
    with pytest.warns(InputWarning, match="broken.wav"):
        found = arcwise.search(marks, tmp_path / "recordings", truth=truth, output=tmp_path / "hits.csv")
    assert (len(found.problems), round(3600 * found.hours), found.scores.false) == (1, 40, 0)
    frame = arcwise.to_frame(found)
    assert frame["clock"].min() < pandas.Timestamp("2025-05-01 06:00")
    assert frame["start_s"].tolist() == pytest.approx(
        pandas.read_csv(tmp_path / "hits.csv")["start_s"], abs=1e-6
    )
    assert arcwise.score_hits(frame, tmp_path / "truth.csv").recall > 0.9
    assert arcwise.to_frame(found.summary()).query("by == 'day'")["hits"].sum() == len(found)
    assert arcwise.to_frame(found.scores)["label"].tolist() == ["chirrup", "trill"]
