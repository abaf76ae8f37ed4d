"""Results and models at a prompt and in a notebook."""

import io
import re
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import arcwise
from arcwise import InputError, Sound
from arcwise.display import PlottedResult, as_html
from arcwise.report.plots import _FIGURES
from arcwise.report.watch import write_report
from arcwise.signals.synthesis import calls, recording
from tests.machines import Machine, with_tone

ODD = "<b>$rise$</b>"  # A label that is neither markup nor mathematics.
RATE = 4000


def machine_files():
    rng, pump = np.random.default_rng(0), Machine(3, rate=RATE)
    Sound(pump.run(30, rng), RATE).write("normal.wav")
    whining = with_tone(pump.run(20, rng), RATE, 1500, -3)
    Sound(np.r_[pump.run(70, rng), whining], RATE).write("today/20240501_040000.wav")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("display")):
        sounds, labels = calls(8, kinds=["rise", "trill"])
        labels = [ODD if label == "rise" else label for label in labels]
        _, events = recording(40, 30, kinds=["rise", "trill"], snr=20, path="wood/20240501_040000.wav")
        events = [replace(event, label=ODD) if event.label == "rise" else event for event in events]
        machine_files()
        recognizer = arcwise.Recognizer().fit(sounds, labels)
        search = arcwise.search(events[:10], "wood", output="hits.csv")
        survey, log = arcwise.survey(search), arcwise.watch("normal.wav", "today")
        tally, watch = survey.labels["trill"], arcwise.Monitor().fit("normal.wav").follow("normal.wav")
        found = [
            *(recognizer, recognizer.judge(sounds), recognizer.explain(sounds[0])),
            *(arcwise.evaluate(events), arcwise.cluster(sounds), arcwise.compare(*sounds[:2])),
            *(arcwise.compare_all(sounds), arcwise.contrast(sounds, labels, list(range(16)))),
            *(arcwise.discover(events), arcwise.transitions(events), arcwise.copying(events, events)),
            *(search, search.finder, search.record, arcwise.score_hits(search.hits, events)),
            *(survey, tally, tally.precision, tally.bouts, tally.daylight, arcwise.Review("hits.csv")),
            *(log, log.monitor, log.alarms[0][1], log.trend, log.trend.scores[0], watch),
            *(arcwise.read_examples(events), arcwise.feature_table("wood")),
        ]
        yield {type(result).__name__: result for result in found}


def test_every_repr_is_one_short_line(results):
    for name, result in results.items():
        assert re.fullmatch(rf"<{name}: .{{5,200}}>", repr(result)), repr(result)
    assert repr(results["Recognizer"]) == f"<Recognizer: 16 examples of {ODD}, trill>"
    assert repr(results["Matrix"]) == "<Matrix: The distances from 16 items to 16>"


def test_a_model_that_is_not_fitted_shows_its_settings(results):
    assert repr(clone(results["Monitor"]).set_params(min_duration=3)) == "Monitor(min_duration=3)"


def test_tables_show_their_first_rows_as_text(results):
    pages = {name: own._repr_html_() for name, own in results.items() if "_repr_html_" in dir(type(own))}
    for name in "Dataset", "Evaluation", "Search", "Survey", "Transitions", "Verdicts":
        assert "&lt;b&gt;$rise$" in pages[name]
        assert 2 <= pages[name].count("<tr>") <= 11
    assert not [name for name, page in pages.items() if ODD in page]
    assert "all 16 rows of 17 columns" in pages["Matrix"]
    assert "<table>" not in as_html(results["Search"], [])


@pytest.mark.parametrize("kind", _FIGURES, ids=lambda kind: kind.__name__)
def test_results_draw_themselves(results, kind):
    figure = results[kind.__name__].plot()
    assert any(axes.has_data() for axes in figure.axes)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_every_result_that_offers_a_plot_has_one():
    assert set(PlottedResult.__subclasses__()) == set(_FIGURES)


@pytest.mark.parametrize("ask", ["alarms", "table", "page", "trend"])
def test_a_watch_is_no_all_clear_before_it_has_listened(run, ask):
    machine_files()
    log = arcwise.watch("normal.wav", "today")
    assert "has not listened yet" in repr(log)
    if ask == "table":
        log.write("a.csv")
        assert len(arcwise.read_table("a.csv")) == 1
    elif ask == "page":
        write_report("a.html", log)
        assert "tone at" in Path("a.html").read_text(encoding="utf-8")
    else:
        assert len(log.trend.alarms if ask == "trend" else log.alarms) == 1
    assert [alarm.ongoing for _, alarm in log] == [True, False]
    assert repr(log) == "<Log: 1 alarm in 1.5 min of sound>"


def test_a_stream_is_heard_only_when_asked_for(run):
    machine_files()
    stream = io.BytesIO(Path("today/20240501_040000.wav").read_bytes())
    log = arcwise.watch("normal.wav", stream=stream)
    with pytest.raises(InputError, match="no sound has been watched"):
        log.plot()
    assert (stream.tell(), "has not listened yet" in repr(log)) == (0, True)
    next(iter(log))
    assert "1 alarm" in repr(log)
    assert repr(log).endswith("so far>")
