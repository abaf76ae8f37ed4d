"""Each script of `tuning`, from start to end. The sets are so small that the fitted numbers mean little."""

import json
import math
import multiprocessing
import re
import runpy
from ast import literal_eval
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import tuning
from arcwise.models.contrasting._sounds import _LEAKS, _LEAST
from arcwise.models.finder._encoder import WEIGHTS as OPINIONS_FILE
from arcwise.models.finder._odds import FITTED as FINDER_FILE
from arcwise.models.monitor import _fitted as monitor_fitted
from arcwise.models.recognizer._settings import FITTED as RECOGNIZER_NUMBERS
from arcwise.models.recognizer._settings import FITTED_FILE as RECOGNIZER_FILE
from arcwise.models.recognizer._settings import SERIES_FILE
from arcwise.models.segmenter._segmenter import FITTED as SEGMENTER_FILE
from arcwise.signals.synthesis import calls
from arcwise.views.encoder import Encoder
from arcwise.views.encoder._memory import MEMORY
from benchmarks.accuracy import individuals
from benchmarks.accuracy.machines import VARIANTS
from tests.encoders import bands
from tests.tuning import data_sets
from tuning import (
    contrast,
    finder,
    finder_opinion,
    monitor,
    recognizer,
    recognizer_tasks,
    repertoire,
    segmenter,
    series,
)
from tuning.recognizer_tasks import Design


class MockWhisper(Encoder):
    """Spectrograms in place of its layers, so that nothing is downloaded."""

    family = "whisper"
    layers = "layer 0", "layer 1", "layer 2"

    def __call__(self, sounds, slowing=1):
        return [tuple(np.float32(bands(sound) ** power) for power in (0.5, 1, 2)) for sound in sounds]


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """An empty folder for data sets, in a scratch working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "data"


@pytest.fixture
def run_script(tiny, monkeypatch, capsys):
    """Run a script on the tiny data sets, and return what it printed."""

    def run(script, *words):
        monkeypatch.setattr("sys.argv", [script.__file__, "--data", str(tiny), *map(str, words)])
        script.main()
        return capsys.readouterr().out

    return run


def read(file):
    return json.loads(Path(file).read_text(encoding="utf-8"))


def layout(value):
    """What two fits have in common: keys, names, lengths, and that each number is finite."""
    if isinstance(value, dict):
        return {key: layout(each) for key, each in value.items() if key != "data"}
    if isinstance(value, list):
        return [layout(each) for each in value]
    if isinstance(value, str):
        return value
    return "a finite number" if math.isfinite(value) else value


def figures(printed, title):
    """The first two figures of each line that starts with a title."""
    lines = [line.strip() for line in printed.splitlines()]
    rows = [line.removeprefix(title) for line in lines if line.startswith(f"{title} ")]
    assert rows, printed
    return np.array([re.findall(r"-?\d+\.\d+|\bnan\b", row)[:2] for row in rows], float)


def test_every_script_has_a_test():
    files = Path(tuning.__file__).parent.rglob("*.py")
    scripts = [file.stem for file in files if re.search(r"(?m)^def main\(", file.read_text(encoding="utf-8"))]
    assert scripts
    assert [name for name in scripts if f"test_{name}" not in globals()] == []


def test_finder(tiny, run_script, monkeypatch):
    data_sets.scenery(tiny)
    data_sets.searched_set(tiny / "field/boobook", "marks")
    data_sets.searched_set(tiny / "field/wren", "same clips")
    data_sets.distractors(tiny / "field/noise")
    data_sets.marked_set(tiny / "finch/annotations.csv", ["a"], n_calls=8)
    # One worker, however many cores there are. It is not forked, since other tests leave threads running.
    pool = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    monkeypatch.setattr(finder, "ProcessPoolExecutor", pool)

    printed = run_script(finder, "--scenes", 3, "--output", "fit.json", "--left-out", "fits", "--ablate")

    fitted = read("fit.json")
    assert layout(fitted) == layout(read(FINDER_FILE))
    for name in "boobook", "wren":
        assert name in fitted["data"]
        without = read(f"fits/{name}.json")
        assert layout(without) == layout(fitted["weights"])
        assert without != fitted["weights"]
        assert figures(printed, name)[:, 0].min() > 0.8  # Average precision.
    assert len(figures(printed, "marks")) == 1 + len(finder.ABLATIONS)


def test_finder_opinion(tiny, run_script, birdnet, monkeypatch):
    data_sets.scenery(tiny)
    data_sets.searched_set(tiny / "field/boobook", "marks clips")
    data_sets.searched_set(tiny / "field/wren", "marks clips")
    data_sets.distractors(tiny / "field/noise")
    monkeypatch.setattr(finder_opinion, "WHISPER", MockWhisper())
    monkeypatch.setattr(finder_opinion, "WORD_SEEDS", finder_opinion.WORD_SEEDS[:1])

    printed = run_script(finder_opinion, "--birdnet", birdnet, "--output", "fit.json")

    fitted = read("fit.json")
    assert layout(fitted) == layout(read(OPINIONS_FILE))
    assert fitted["data"] == ["boobook", "crowds", "wren"]
    precisions = figures(printed, "boobook")[:, 0]
    assert len(precisions) == 6  # For three kinds of opinion, without it and with it.
    assert precisions.min() > 0.8


def test_series(tiny, monkeypatch, rng):
    labels = np.arange(12) % 2
    levels, rhythms = (
        rng.normal(size=(12, 50)) + 3 * labels[:, None],
        np.sin(np.outer(1 + labels, np.arange(50))),
    )
    sets = {
        "Levels": levels,
        "Rhythms": rhythms + 3 * rng.normal(size=(12, 1)) + rng.normal(0, 0.3, (12, 50)),
    }
    monkeypatch.setattr(series.ucr, "splits", lambda name: [series.ucr.Split(*[[*sets[name]], labels] * 2)])
    monkeypatch.setattr(series.ucr, "third", list(sets).index)
    monkeypatch.setattr(series, "SHOTS", [3, 5])
    monkeypatch.setattr("sys.argv", ["series", *sets, "--output", "fit.json", "--left-out", "fits.json"])

    with patch.dict(series.SERIES, deepcopy(series.SERIES)):
        series.main()

    assert layout(read("fit.json")) == layout(read(SERIES_FILE))
    no_levels, no_rhythms, _ = (each["weights"]["level"] for each in read("fits.json"))
    assert no_rhythms > read("fit.json")["fitted"]["weights"]["level"] > no_levels


def constants(file):
    return {name: value for name, value in runpy.run_path(file).items() if name.isupper()}


def test_monitor(tiny, run_script):
    machines = ["mimii-fan-00", "mimii-pump-00"]
    for name in machines:
        data_sets.machine(tiny / "machines" / name)

    printed = run_script(monitor, "--output", "fit.py", "--machines", *machines)

    fitted, shipped = constants("fit.py"), constants(monitor_fitted.__file__)
    assert fitted.pop("DATA") == machines
    del shipped["DATA"]
    assert layout(fitted) == layout(shipped)
    assert runpy.run_path("fit.py")["__doc__"] == monitor_fitted.__doc__
    assert figures(printed, "none").tolist() == [[fitted["LOCATION"], fitted["SCALE"]]]
    for variant in VARIANTS:
        assert figures(printed, variant)[0, 0] > 0.8  # AUC.


@pytest.fixture
def _recognizer_restored(monkeypatch):
    """The script fits the library's own numbers in place, and enlarges the encoders' memory."""
    monkeypatch.setattr(MEMORY, "capacity", MEMORY.capacity)
    with patch.dict(RECOGNIZER_NUMBERS, deepcopy(RECOGNIZER_NUMBERS)):
        yield


@pytest.mark.usefixtures("_recognizer_restored")
def test_recognizer(tiny, run_script, birdnet, monkeypatch):
    # Three sets of sounds, so that each still has a foreign one when another is left out.
    sounds = ["british-birds", "cwru-bearing", "esc10"]
    sets = [*sounds, "whale-codas"]
    for name in sounds:
        data_sets.clip_set(tiny / name, "abcd", n_each=3)
    data_sets.codas(tiny / "whale-codas")
    monkeypatch.setattr(recognizer, "WHISPER", MockWhisper())
    monkeypatch.setattr(recognizer, "EVERY", sets)
    monkeypatch.setattr(recognizer, "WEIGHED", sounds[:2])
    monkeypatch.setattr(recognizer, "N_TASKS", dict.fromkeys(recognizer.N_TASKS, 1))
    monkeypatch.setattr(recognizer_tasks, "FOREIGN_SETS", sounds)
    # A task for each way to hold examples out: none, by groups and by clusters.
    designs = Design(1, 1), Design(1, 5), Design(1, 5, is_grouped=False)
    monkeypatch.setattr(recognizer_tasks, "DESIGNS", designs)
    options = "--birdnet", birdnet, "--cache", "cache"

    printed = run_script(recognizer, *options, "--output", "fit.json", "--left-out", "fits")

    fitted, shipped = read("fit.json"), read(RECOGNIZER_FILE)
    assert layout(fitted) == layout(shipped)
    assert fitted["data"] == sets
    # It starts from the shipped numbers, so a part that it skipped would still be written.
    for part in RECOGNIZER_NUMBERS:
        assert [name for name in fitted[part] if fitted[part][name] == shipped[part][name]] == []
    for name in sets:
        without = read(f"fits/{name}.json")
        assert layout(without) == layout(shipped)
        assert without["data"] == [other for other in sets if other != name]
    assert "Measuring" in printed
    assert "Measuring" not in run_script(recognizer, *options, "--output", "again.json")
    assert read("again.json") == fitted


def test_contrast(run_script, monkeypatch):
    sounds = list(map(individuals.clip, calls(30, kinds=["rise"])[0]))
    monkeypatch.setattr(contrast, "TUNED_ON", {"made up": lambda _: individuals._in_runs(sounds)})
    monkeypatch.setattr(contrast, "INDIVIDUALS", 6)
    monkeypatch.setattr(contrast, "SPEEDS", [1.1])

    least, leaks = (literal_eval(line.partition(" = ")[2]) for line in run_script(contrast).splitlines())

    assert (least.keys(), leaks.keys()) == (_LEAST.keys(), _LEAKS.keys())
    assert 0 < max(least.values()) < math.inf
    assert all(0 <= leak < math.inf for leak in leaks.values())


def test_repertoire(tiny, run_script, monkeypatch):
    # With fewer than seven recordings, none is transcribed.
    for table in "repertoires/canary/labels.csv", "finch/annotations.csv":
        data_sets.marked_set(tiny / table, "abc", n_recordings=7, n_calls=6)
    Path("networks").mkdir()
    Path("networks/canary.json").write_bytes(SEGMENTER_FILE.read_bytes())
    # One setting of each grid, since the whole of them takes a minute.
    every_setting = repertoire.settings_of
    monkeypatch.setattr(repertoire, "settings_of", lambda grid: every_setting(grid)[:1])

    printed = run_script(repertoire, "--networks", "networks")

    for name in repertoire.TYPES | repertoire.STRAYS | repertoire.NOISY | repertoire.MIXED | repertoire.ORDER:
        assert re.search(f"Best for .*'{name}': ", printed)
    for name in "canary", "finch":
        types, strays, *in_noise_and_mixed, errors, methods, stresses = figures(printed, name)
        assert len(in_noise_and_mixed) == 4  # Each of the two, as recorded and with hiss.
        assert np.min([types, strays, *in_noise_and_mixed, methods]) > 0.6
        assert np.max([errors, stresses]) < 0.3


def test_segmenter(tiny, run_script):
    data_sets.scenery(tiny)
    data_sets.marked_set(tiny / "repertoires/canary/labels.csv", "abc")
    data_sets.marked_set(tiny / "finch/annotations.csv", "abc")
    field_sets = "fruit-fly", "piha", "forest-warbler"
    for name in field_sets:
        data_sets.marked_set(tiny / "field" / name / "labels.csv", ["call"], n_recordings=1)

    printed = run_script(
        segmenter, "--scenes", 16, "--steps", 100, "--output", "fit.json", "--left-out", "fits"
    )

    fitted, without = read("fit.json"), read("fits/canary.json")
    assert layout(fitted) == layout(read(SEGMENTER_FILE))
    assert layout(without) == layout(fitted)
    assert without["networks"] != fitted["networks"]
    assert without["data"] == ["finch", *field_sets, "made up", "noise"]
    assert fitted["data"] == ["canary", *without["data"]]
    assert figures(printed, "canary").min() > 0.8  # The F-score with the set in the fit, and left out.
