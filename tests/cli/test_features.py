import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from arcwise import FeatureExtractor, Sound, features


@pytest.fixture
def sound(run, rng):
    sound = Sound(rng.normal(size=20000) / 9, 8000)
    sound.write("clips/a.wav")
    return sound


def table(text):
    return list(csv.reader(io.StringIO(text)))


def test_a_row_for_each_clip_equals_the_extractor(run, sound):
    Sound(sound.samples[:4000], 16000).write("clips/b.wav")
    result = run("features", "clips", "-o", "out.csv")
    header, *rows = table(Path("out.csv").read_text())
    extractor = FeatureExtractor().fit(paths := [row[0] for row in rows])
    assert header == ["path", *extractor.get_feature_names_out()]
    np.testing.assert_array_equal(np.array(rows)[:, 1:].astype(float), extractor.transform(paths))
    assert "2 rows of 156 features at 8000 Hz" in result.stderr


def test_windows_cover_the_recording(run, sound):
    rows = np.array(table(run("features", "clips/a.wav", "--window", 1).stdout)[1:])[:, 1:].astype(float)
    assert rows[:, :2].tolist() == [[0, 1], [1, 2], [1.5, 2.5]]
    windows = [Sound(sound.samples[start : start + 8000], 8000) for start in (0, 8000, 12000)]
    np.testing.assert_array_equal(rows[:, 2:], features(windows))


def test_windows_of_an_event_keep_its_label_and_the_recording_s_clock(run, sound):
    Path("marks.csv").write_text("path,start_s,end_s,label\nclips/a.wav,0.5,2,hiss\n")
    found = json.loads(
        run("features", "marks.csv", "--window", 1, "--step", 0.5, "--blocks", "Trajectory", "--json").stdout
    )
    assert found["columns"][:5] == ["path", "start_s", "end_s", "label", "traj_path_length"]
    assert [row[1:4] for row in found["rows"]] == [[0.5, 1.5, "hiss"], [1, 2, "hiss"]]


def test_a_bad_file_costs_only_its_own_row(run, sound):
    Path("clips/broken.wav").write_text("not audio")
    result = run("features", "clips", status=1)
    assert len(table(result.stdout)) == 2
    assert "broken.wav" in result.stderr


def test_an_item_that_is_no_sound_does_not_sway_the_settings(run, rng):
    Sound(rng.normal(size=48000) / 9, 48000).write("hiss.wav")
    Path("pen.csv").write_text("x,y\n0,0\n1,2\n3,1\n")
    result = run("features", "hiss.wav", "pen.csv", status=1)
    assert "1 row of 156 features at 48000 Hz" in result.stderr
    assert "need a sound" in result.stderr


def test_a_long_recording_needs_windows(run, rng):
    Sound(rng.normal(size=700 * 100) / 9, 100).write("long.wav")
    assert "--window" in run("features", "long.wav", "-o", "out.csv", status=2).stderr
    assert not Path("out.csv").exists()
    assert len(table(run("features", "long.wav", "--window", 350).stdout)) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--step", 1], "--window"),
        (["--window", 1e-9], "one sample"),
        (["--window", 601], "at most 600"),
        (["--blocks", "mfcc"], "blocks must be"),
        (["-o", "clips/a.wav"], "would be overwritten"),
    ],
)
def test_bad_options_are_named(run, sound, words, message):
    assert message in run("features", "clips", *words, status=2).stderr
