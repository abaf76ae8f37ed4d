import csv
import struct
import sys
import tracemalloc
import warnings
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from arcwise import Event, InputError, InputWarning, Sound
from arcwise.audio import _sndfile
from arcwise.audio.formats import open_audio
from arcwise.audio.streams import Buffer, resample_stream
from arcwise.io.items import as_item, as_items, try_items
from arcwise.io.recordings import Recording
from arcwise.signals import synthesis
from tests.mutation import mutated

RATE = 16_000
pytestmark = pytest.mark.filterwarnings("error::arcwise.errors.InputWarning")


def stream(path, rate, block):
    recording = Recording.of(path)
    buffer = Buffer(resample_stream(recording.blocks(), recording.rate, rate or recording.rate))
    return takewhile(len, (buffer.read(at, at + block) for at in count(0, block)))


def exact_duration(path):
    with open_audio(path) as source:
        return source.exact_frames() / source.rate


@pytest.fixture(scope="module")
def samples():
    """Calls between quiet stretches, so that an encoder's bit rate really varies."""
    sound, _ = synthesis.recording(10, 10, snr=35)
    return np.round(sound.samples / np.abs(sound.samples).max() * 20_000) / np.float32(32768)


@pytest.fixture(scope="module")
def files(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    for name in ("a.wav", "a.flac", "a.ogg", "a.aiff"):
        soundfile.write(folder / name, samples, RATE)
    soundfile.write(folder / "a.mp3", samples, RATE, bitrate_mode="VARIABLE", compression_level=0.7)
    soundfile.write(folder / "stereo.wav", np.column_stack([samples, np.roll(samples, 999)]), RATE)
    return folder


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "stereo.wav"])
def test_whole_reads_spans_and_streams_agree_exactly(files, name):
    whole = Sound.read(files / name)
    assert np.abs(whole.samples - soundfile.read(files / name, always_2d=True)[0].mean(axis=1)).max() < 1e-6
    for start, end in [(0, 0.1), (3.3, 4.7), (8.9, 99)]:
        expected = whole.samples[round(start * RATE) : round(end * RATE)]
        assert np.array_equal(Sound.read(files / name, start, end).samples, expected)
    for rate, block in [(None, 4096), (11_025, 1000), (11_025, 70_000)]:
        blocks = list(stream(files / name, rate, block))
        assert {len(each) for each in blocks[:-1]} == {block}
        assert np.array_equal(np.concatenate(blocks).T, whole.resampled(rate or RATE).channels)


def test_real_birdsong_at_a_variable_bit_rate_streams_exactly(data, tmp_path):
    song = Sound.read(data / "field-recordings" / "recordings" / "spinetail.wav")
    soundfile.write(
        tmp_path / "a.mp3", song.samples, song.rate, bitrate_mode="VARIABLE", compression_level=0.5
    )
    whole = soundfile.read(tmp_path / "a.mp3", dtype="float32")[0]
    np.testing.assert_allclose(
        np.concatenate(list(stream(tmp_path / "a.mp3", None, 4096)))[:, 0], whole, atol=1e-6
    )
    np.testing.assert_allclose(Sound.read(tmp_path / "a.mp3", 7).samples, whole[7 * song.rate :], atol=1e-6)


def test_many_spans_of_an_mp3_decode_it_once(files, monkeypatch):
    whole, passes, chunks = Sound.read(files / "a.mp3").samples, [], _sndfile._chunks
    monkeypatch.setattr(_sndfile, "_chunks", lambda *args: passes.append(1) or chunks(*args))
    starts = [9, 2, 4, 2.25, 0]
    *sounds, late = try_items([Event(files / "a.mp3", start, start + 0.5) for start in [*starts, 60]])
    assert len(passes) == 1
    assert "ends before 60 s" in str(late)
    for start, sound in zip(starts, sounds):
        assert np.array_equal(sound.samples, whole[round(start * RATE) :][: RATE // 2])


def test_streaming_takes_flat_memory(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros(5_000_000, np.int16), 48_000)
    tracemalloc.start()
    total = sum(map(len, stream(tmp_path / "long.wav", 24_000, 65_536)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 2_500_000
    assert peak < 4_000_000


@pytest.mark.parametrize("gain", [0, 1, -1])
def test_a_dead_doubled_or_reversed_channel_changes_nothing(samples, tmp_path, gain):
    both = np.column_stack([samples, gain * samples])
    soundfile.write(tmp_path / "a.wav", both, RATE, "FLOAT")
    assert np.array_equal(Sound.read(tmp_path / "a.wav", 7, 8).samples, samples[7 * RATE : 8 * RATE])
    assert np.array_equal(Sound(both, RATE).samples, samples)
    assert np.array_equal(Sound.read(tmp_path / "a.wav", channel=2).samples, gain * samples)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.aiff"])
def test_a_cut_file_gives_what_decodes_and_warns(files, samples, tmp_path, name):
    data = (files / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 3 // 5])
    with pytest.warns(InputWarning, match=f"{name}: the file is cut short"):
        kept = Sound.read(tmp_path / name).samples
    assert len(kept) / len(samples) == pytest.approx(0.6, abs=0.06)
    assert np.array_equal(kept, samples[: len(kept)])


def test_an_mp3_that_states_no_length_is_read_to_its_end(tmp_path, rng):
    loud_start = np.concatenate([rng.normal(0, 0.2, 20_000), 0.01 * np.sin(np.arange(200_000) / 10)])
    soundfile.write(tmp_path / "a.mp3", loud_start, 44_100, bitrate_mode="VARIABLE", compression_level=0.3)
    data = (tmp_path / "a.mp3").read_bytes()
    (tmp_path / "a.mp3").write_bytes(data[data.index(data[:2], 100) :])
    assert len(Sound.read(tmp_path / "a.mp3").samples) == pytest.approx(len(loud_start), abs=2400)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_a_cut_lossy_file_is_measured_by_what_decodes(files, tmp_path, name, capfd):
    data = (files / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    with pytest.warns(InputWarning, match="cut short"):
        durations = exact_duration(tmp_path / name), Sound.read(tmp_path / name).duration
    assert durations[0] == durations[1] < 6
    assert not capfd.readouterr().err
    # FFmpeg also decodes the MP3 frame that the cut went through.
    assert durations[0] * RATE - len(soundfile.read(tmp_path / name, 10**7)[0]) == pytest.approx(
        576 * (name == "a.mp3")
    )


@pytest.mark.parametrize("stated", [0, 32_000])
@pytest.mark.parametrize("riff", [0, 36, None])
def test_a_header_that_was_never_finished_loses_nothing(files, samples, tmp_path, stated, riff):
    data = bytearray((files / "a.wav").read_bytes())
    data[40:44] = struct.pack("<I", stated)
    if riff is not None:
        data[4:8] = struct.pack("<I", riff + stated)
    (tmp_path / "a.wav").write_bytes(data)
    with pytest.warns(InputWarning, match="did not finish the header"):
        whole, end = Sound.read(tmp_path / "a.wav"), Sound.read(tmp_path / "a.wav", 9)
    assert np.array_equal(whole.samples, samples)
    assert np.array_equal(end.samples, samples[9 * RATE :])


@pytest.mark.parametrize("tail", [b"\0" * 9000, b"ID3\4" + b"\1" * 9000, b"guan\x28\x23\0\0" + b"x" * 9000])
def test_padding_and_tags_are_not_sound(files, samples, tmp_path, tail):
    (tmp_path / "a.wav").write_bytes((files / "a.wav").read_bytes() + tail)
    assert len(Sound.read(tmp_path / "a.wav").samples) == len(samples)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_in_an_old_encoding(write):
    assert Sound.read(write("a.wav").rename("m\udce9sange.wav")).duration == 1


def test_bad_files_are_named_with_the_cause(write):
    write("empty.wav", "")
    write("text.wav", "not sound at all")
    write("text.m4a", "not sound at all")
    write("a.raw", "no header")
    Path("folder.wav").mkdir()
    soundfile.write("none.wav", np.zeros((0, 2)), RATE)
    soundfile.write("nan.wav", [0, 0, np.nan], 2, "FLOAT")
    soundfile.write("long.wav", np.zeros(6010), 10)
    causes = {
        "empty.wav": "the file is empty",
        "text.wav": "cannot be read as audio",
        "text.m4a": "cannot be read as audio",
        "a.raw": "cannot be read as audio",
        "folder.wav": "(is a directory|permission denied)",
        "gone.wav": "no such file",
        "none.wav": "holds no samples",
        "nan.wav": "holds NaN or infinity, first at 1 s",
        "long.wav": "10.02 minutes is over the limit",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"^{name}: {cause}"):
            as_item(name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": 11}, "ends before 11 s"),
        ({"start": 2, "end": 1}, "cannot read from 2 s to 1 s"),
        ({"start": np.nan}, "cannot read from"),
        ({"start": 1, "end": 1}, "is a point"),
        ({"channel": 2}, "no channel 2"),
        ({"channel": 0}, "counted from 1"),
    ],
)
def test_bad_spans(files, options, cause):
    with pytest.raises(InputError, match=cause):
        Sound.read(files / "a.wav", **options)


def test_writing_keeps_values_beyond_one(tmp_path, samples):
    for values, subtype in [(samples, "PCM_16"), (samples * 50.3, "FLOAT")]:
        Sound(values, RATE).write(tmp_path / "a.wav")
        assert soundfile.info(tmp_path / "a.wav").subtype == subtype
        assert np.array_equal(Sound.read(tmp_path / "a.wav").samples, values)
    for name, gain, cause in [("a.flac", 50, "would clip"), ("a.xyz", 1, "cannot be written")]:
        with pytest.raises(InputError, match=cause):
            Sound(samples * gain, RATE).write(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["a.wav"]


@pytest.mark.parametrize("title", [b"cafe", b"caf\xe9"])
def test_m4a(samples, tmp_path, title):
    with av.open(str(path := tmp_path / "memo.M4A"), "w", format="mp4") as container:
        container.metadata["title"] = "cafe"
        stream = container.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    path.write_bytes(path.read_bytes().replace(b"cafe", title))
    (sound,) = as_items([Event(path, 4, 9)])
    assert np.corrcoef(sound.samples, samples[4 * RATE : 9 * RATE])[0, 1] > 0.98


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.aiff"])
def test_damaged_headers_end_in_a_sound_or_an_input_error(files, tmp_path, rng, name):
    data = (files / name).read_bytes()[:12_000]
    for _ in range(60):
        (tmp_path / name).write_bytes(mutated(data[:60], rng) + data[60:])
        with suppress(InputError), warnings.catch_warnings(action="ignore", category=InputWarning):
            assert np.isfinite(as_item(tmp_path / name).samples).all()


def test_files_that_real_recorders_wrote(data):
    with (data / "format-zoo" / "manifest.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if int(row["frames"] or 0)]
    for row in rows:
        sound = Sound.read(data / "format-zoo" / row["file"])
        # The first one's header is wrong, and the second is a triggered recording of ten seconds.
        frames = {"id3_tagged.mp3": 290_304, "audiomoth_guano.WAV": 2_500_000}.get(
            Path(row["file"]).name, int(row["frames"])
        )
        assert (sound.rate, len(sound.samples)) == (int(row["rate"]), frames), row["file"]
    assert Sound.read(data / "format-zoo" / "audio" / "mp4_audio.m4a").duration == pytest.approx(9.6, abs=0.1)
