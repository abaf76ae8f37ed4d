from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from arcwise import Clicks, Curve, InputError, InputWarning, Sound, Stroke
from arcwise.errors import attempt, collecting_problems
from arcwise.io import examples, listing
from arcwise.io.dataset import Dataset
from arcwise.signals.item import Item
from tests.mutation import mutated


def list_inputs(inputs, **options):
    return listing.list_inputs(inputs, **options).entries


def list_recordings(inputs):
    return listing.list_recordings(inputs, apart=True).entries


def list_examples(source, **options):
    examples.check_located(data := examples.list_examples(source, **options))
    return data.entries


def load_entries(entries, **options):
    results = (attempt(Dataset([entry]).loaded, **options) for entry in entries)
    return [each if isinstance(each, InputError) else each.items[0] for each in results]


def described(entries):
    return [(Path(entry.name).as_posix(), entry.label, entry.group) for entry in entries]


def numbers(item):
    return next(value for value in vars(item).values() if isinstance(value, np.ndarray)).tolist()


def test_folders_are_sorted_and_hidden_files_skipped(write):
    for name in ("in/b/1.WAV", "in/a/1.wav", "in/a/._1.wav", "in/.trash/2.wav"):
        write(name)
    write("in/notes.csv", "x")
    assert described(list_inputs(["in"])) == [("in/a/1.wav", None, None), ("in/b/1.WAV", None, None)]
    assert len(list_recordings(["in", "in/a/../a/1.wav"])) == 2


def test_a_bad_argument_costs_no_other(write):
    Path("hollow").mkdir()
    arguments = [write("a.wav"), "gone.wav", "hollow", write("b.csv", "start,end\n2,1\n"), write("c.wav")]
    entries = list_inputs(arguments)
    results = list(load_entries(entries * 20))
    assert [type(result) for result in results] == [Sound, InputError, InputError, InputError, Sound] * 20
    assert all(entry.name in str(result) for entry, result in zip(entries, results))
    with collecting_problems(quiet=True):
        data = Dataset(entries * 20).loaded()
    assert (len(data), data.problems) == (40, list(map(str, results[1:4])))


def test_subfolders_give_labels_and_groups(write):
    for name in ("ex/007/1.wav", "ex/me\u0301sange/site A/1.wav", "ex/stray.wav"):
        write(name)
    with pytest.warns(InputWarning, match="stray.wav: has no label"):
        entries = list_examples("ex")
    assert [(entry.label, entry.group) for entry in entries] == [("007", None), ("mésange", "site A")]


def test_a_list_mixes_whole_files_and_spans(write):
    write("t/a.wav")
    write("t/b.wav")
    table = write(
        "t/list.csv", "path,label,group,start_s,end_s\na.wav,x,g,0,0.5\na.wav,y,,0.5,0.75\nb.wav,z,,,\n"
    )
    entries = list_examples(table)
    a, b = str(Path("t/a.wav")), str(Path("t/b.wav"))
    assert described(entries) == [
        ("t/a.wav@0-0.5s", "x", "g"),
        ("t/a.wav@0.5-0.75s", "y", a),
        ("t/b.wav", "z", b),
    ]
    assert [sound.duration for sound in load_entries(entries)] == [0.5, 0.25, 1]


def test_a_start_without_an_end_is_where_a_clip_came_from(write):
    write("a.wav")
    (sound,) = load_entries(list_examples(write("list.csv", "path,label,start_s\na.wav,x,61.5\n")))
    assert sound.duration == 1


def test_audio_gives_its_clicks_when_clicks_are_asked_for(write):
    samples = np.zeros(16_000)
    samples[[800, 4000, 12_000]] = 0.5
    Sound(samples, 8000).write("a.wav")
    marks = write("a.txt", "0\t1\tpair\n1.75\t2\tnothing\n")
    (whole,) = load_entries(list_inputs(["a.wav"], kind="clicks"))
    pair, nothing = load_entries(list_examples(marks, kind="clicks"))
    assert (numbers(whole), numbers(pair)) == ([0.1, 0.5, 1.5], [0.1, 0.5])
    assert "no click" in str(nothing)


def test_verdicts_choose_the_examples(write):
    write("a.wav")
    table = write("a.csv", "start,end,verdict\n0,0.1,POS\n0.2,0.3,UNK\n0.4,0.5,NEG\n")
    assert [(entry.label, entry.item.label) for entry in list_examples(table)] == [("event", "event")]
    assert [entry.item.verdict for entry in list_examples(table, judged=True)] == ["POS", "UNK", "NEG"]


def test_a_folder_of_tables_and_a_list_of_signals(write):
    for name in "ab":
        write(f"marked/{name}.wav")
        write(f"marked/{name}.txt", f"0\t0.5\t{name}\n")
        write(f"pen/{name}/1.csv", "x,y\n0,0\n1,-1\n")
    assert [entry.label for entry in list_examples("marked")] == ["a", "b"]
    for argument in ("pen", write("pens.csv", "path,label\npen/a/1.csv,a\npen/b/1.csv,b\n")):
        assert [(entry.label, type(entry.item)) for entry in list_examples(argument)] == [
            ("a", Stroke),
            ("b", Stroke),
        ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.wav", None, "examples need labels"),
        ("a.txt", "0\t1\tx\n", "a.wav was not found: .* --audio"),
        ("a.csv", "path\nb.wav\n", "no column of labels"),
        ("a.csv", "path,label\n", "no rows"),
        ("a.csv", "path,label,start_sample,end_sample\nb.wav,x,0,800\n", "start_s and end_s"),
        ("a.csv", "path,label,offset,duration\nb.wav,x,0,1\n", "start_s and end_s"),
        ("a.csv", "path,label,start_s\nb.wav,x,0\nb.wav,y,1\n", "start_s and end_s"),
    ],
)
def test_unusable_examples(write, name, text, cause):
    with pytest.raises(InputError, match=cause):
        list_examples(write(name, text))


SIGNALS = {
    "positions": ("y,t,x\n1,0,5\n-2,1,6\n", {}, Stroke, [[[5, 1], [6, -2]]]),
    "velocities": (
        "id,label,step,vx,vy,force\n0,x,1,2,0,9\n1,y,0,5,5,9\n0,x,0,1,1,9\n1,y,1,1,1,9\n",
        {},
        Stroke,
        [[[1, 1], [3, 1]], [[5, 5], [6, 6]]],
    ),
    "ids on first rows": (
        "id,label,x,y\n1,a,0,0\n,,1,1\n2,a,2,2\n,,3,3\n",
        {},
        Stroke,
        [[[0, 0], [1, 1]], [[2, 2], [3, 3]]],
    ),
    "steps that restart": (
        "step,x,y\n0,0,0\n1,1,1\n0,2,2\n1,3,3\n",
        {},
        Stroke,
        [[[0, 0], [1, 1]], [[2, 2], [3, 3]]],
    ),
    "bare stroke": ("0.5,1.5\n-1.5,2.5\n", {"kind": "stroke"}, Stroke, [[[0.5, 1.5], [-1.5, 2.5]]]),
    "intervals": ("Duration,ICI2,ICI1,ICI3\n1,0.25,0.5,0\n1,,1.5,\n", {}, Clicks, [[0, 0.5, 0.75], [0, 1.5]]),
    "times in rows": ("t1,t2,t3\n0,0.5,0\n1,2,3\n", {}, Clicks, [[0, 0.5], [1, 2, 3]]),
    "times in a column": ("coda,time_ms\na,0\na,500\nb,750\nb,1000\n", {}, Clicks, [[0, 0.5], [0.75, 1]]),
    "curve": ("bin2,bin1\n1,2\n3,4\n", {}, Curve, [[[2, 1], [4, 3]]]),
    "wavelengths": ("time,450nm,500nm\n0,1,2\n1,3,4\n", {}, Curve, [[[1, 2], [3, 4]]]),
    "waveform": (",time,accel\n0,0,5\n1,0.5,-70\n2,1,5\n", {}, Sound, [[5, -70, 5]]),
    "bare waveform": ("5\n-70\n", {"rate": 100}, Sound, [[5, -70]]),
    "numbered rows": ("id,sample\n1,5\n2,70\n", {"rate": 100}, Sound, [[5, 70]]),
    "interleaved": ("t (s),channel,value\n0,1,5\n0,2,6\n1,1,7\n1,2,8\n", {}, Sound, [[5, 7], [6, 8]]),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_signals_as_numbers(write, name):
    text, options, kind, expected = SIGNALS[name]
    entries = list_inputs([write("a.csv", text)], **options)
    assert [type(entry.item) for entry in entries] == [kind] * len(expected)
    assert [numbers(entry.item) for entry in entries] == expected
    assert len({entry.name for entry in entries}) == len(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,x,y,z\n0,1,2,3\n0.5,1,2,3\n", "--kind stroke or --kind sound"),
        ("a,b\n1,2\n3,4\n", "give --kind"),
        ("accel\n0.5\n-1\n", "--rate"),
        ("time,accel\n0,1\n10,-1\n", "no stated unit"),
        ("time,accel\n0.5,1\n0.25,-1\n", "backwards on line 3"),
        ("time,accel\n0,1\n0.1,1\n0.2,1\n9.5,-1\n", "jumps by 9.3 s on line 5"),
        ("id,label,x,y\n1,A,0,0\n1,a,1,1\n1,a,2,2\n", "line 2: one row is no signal"),
    ],
)
def test_numbers_that_are_not_surely_one_signal(write, text, cause):
    with pytest.raises(InputError, match=f"^a.csv.*{cause}"):
        raise list_inputs([write("a.csv", text)])[0].item


@pytest.mark.parametrize(
    ("rate", "decimals"), [(12_000, 9), (12_000, 4), (25_600, 3), (44_100, 6), (12.5, 2)]
)
def test_rounded_times_give_the_true_rate_and_each_channel_untouched(write, rng, rate, decimals):
    values = rng.normal(0, 30, (3000, 2)).astype(np.float32)
    rows = (f"{100 + n / rate:.{decimals}f},{x},{y}\n" for n, (x, y) in enumerate(values.tolist()))
    entries = list_recordings([write("a.csv", "Time (s),x,y\n" + "".join(rows))])
    assert [(entry.name, entry.sensor) for entry in entries] == [("a.csv [x]", "x"), ("a.csv [y]", "y")]
    assert entries[0].item.rate == (rate if decimals > 3 else pytest.approx(rate, rel=0.02))
    assert np.array_equal(entries[1].item.samples, values[:, 1])


def test_wandering_and_dated_times_are_evened_out(write, rng):
    times = np.delete(np.arange(1000) / 100 + rng.uniform(0, 0.002, 1000), np.s_[300:304])
    stamps = np.datetime64("2024-05-01T23:59:55") + (times * 1e6).astype("timedelta64[us]")
    rows = (f"{stamp},{np.sin(3 * time)}\n" for stamp, time in zip(stamps, times))
    (entry,) = list_recordings([write("a.csv", "timestamp,accel\n" + "".join(rows))])
    assert entry.item.rate == 100
    assert entry.item.samples == pytest.approx(np.sin(3 * np.arange(len(entry.item.samples)) / 100), abs=0.02)


@pytest.mark.parametrize("name", SIGNALS)
def test_damaged_numbers_end_in_items_or_input_errors(write, rng, name):
    text, options, _, _ = SIGNALS[name]
    for _ in range(50):
        Path("a.csv").write_bytes(mutated(text.encode(), rng))
        results = load_entries(list_inputs(["a.csv"], **options) + list_recordings(["a.csv"]), n_jobs=1)
        assert all(isinstance(result, Item | InputError) for result in results)
        with suppress(InputError):
            list_examples("a.csv", **options)


def test_real_lists_and_codas(data):
    for table, counts in {
        "british-birds/labels.csv": (666, 56, 168),
        "whale-codas/DominicaCodas.csv": (8719, 35, 13),
    }.items():
        entries = list_examples(data / table)
        assert (len(entries), len({e.label for e in entries}), len({e.group for e in entries})) == counts
        assert not any(isinstance(entry.item, InputError) for entry in entries)
