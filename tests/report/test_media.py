import base64
import io

import numpy as np
import pytest
import soundfile
from PIL import Image

from arcwise import Sound
from arcwise.report import media


def content(uri):
    return io.BytesIO(base64.b64decode(uri.split(",")[1]))


def tone(hertz, rate, cycles=600):
    return Sound(3 * np.sin(2 * np.pi * hertz / rate * np.arange(round(cycles / hertz * rate))), rate)


@pytest.mark.parametrize(
    ("hertz", "rate", "slower"), [(20, 200, -1), (220, 2000, -1), (3000, 44_100, 0), (60_000, 250_000, 1)]
)
def test_every_sound_is_brought_into_hearing_and_says_how(hertz, rate, slower):
    heard = media.audio(tone(hertz, rate))
    samples, played_rate = soundfile.read(content(heard.uri))
    pitch = np.abs(np.fft.rfft(samples)).argmax() * played_rate / len(samples)
    assert np.sign(1 - heard.speed) == slower
    assert pitch == pytest.approx(hertz * heard.speed, rel=0.02)
    assert 200 < pitch < 12_000
    assert 0.5 < np.abs(samples).max() < 1


def test_a_thumbnail_puts_time_across_and_frequency_up():
    samples = np.concatenate([tone(1000, 8000, 200).samples, tone(3000, 8000, 600).samples])
    grey = np.asarray(
        Image.open(content(media.spectrogram_uri(Sound(samples, 8000), (0, 4000)))).convert("L")
    )
    darkest = grey[:, [media.WIDTH // 4, 3 * media.WIDTH // 4]].argmin(axis=0) / media.HEIGHT
    assert darkest == pytest.approx([0.75, 0.25], abs=0.03)


@pytest.mark.parametrize("samples", [[0.5], np.zeros(1000)])
def test_silence_is_blank_and_mute(samples):
    sound = Sound(samples, 8000)
    assert np.asarray(Image.open(content(media.spectrogram_uri(sound)))).min() > 250
    assert not soundfile.read(content(media.audio(sound).uri))[0].any()


def test_a_scene_shows_a_faint_high_call_over_loud_wind_and_nothing_beyond_the_rate(rng):
    samples = np.cumsum(rng.normal(size=32_000)) + rng.normal(size=32_000)
    samples[14_000:18_000] += tone(6000, 16_000, 1500).samples / 2
    picture = media.scene(Sound(samples, 16_000), (0, 16_000), (200, 160))
    grey = np.asarray(Image.open(io.BytesIO(picture)).convert("L"))
    assert grey[99:101, 92:108].mean() < 110 < 200 < grey[140:150].mean()
    assert grey[:70].min() > 245


def test_channels_that_would_cancel_are_both_drawn():
    time = np.arange(8000)[:, None] / 8000
    pair = np.sin(2 * np.pi * 1000 * time) + [0.5, -0.5] * np.sin(2 * np.pi * 3000 * time)
    grey = np.asarray(Image.open(content(media.spectrogram_uri(Sound(pair, 8000), (0, 4000)))).convert("L"))
    assert grey[media.HEIGHT // 4, media.WIDTH // 2] < 80


def test_filtering_lets_a_call_be_heard_over_a_rumble():
    sound = Sound(tone(50, 16_000, 50).samples + tone(3000, 16_000, 3000).samples / 100, 16_000)
    samples, rate = soundfile.read(content(media.audio(sound, (2000, 4000), filtered=True).uri))
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(3000, rel=0.02)
