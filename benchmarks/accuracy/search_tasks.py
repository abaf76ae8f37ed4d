"""Searches over real recordings: the scoreboard's own, and others mixed after the defaults were chosen."""

import sys
from collections import defaultdict

import numpy as np
from scipy.ndimage import find_objects, label, uniform_filter1d
from scipy.signal import butter, sosfilt

from arcwise import Sound
from benchmarks.timing import DATA

sys.path.append(str(DATA.parent / "scoreboard"))
import search_peers
import searches
import sets

__all__ = ["further_tasks", "lacking", "search_peers", "searches"]


def clips(name, keep=lambda row: True):
    rows = [row for row in sets.read_rows(DATA / name / "labels.csv") if keep(row)]
    return [(row, Sound.read(DATA / name / row["path"])) for row in rows]


def joined(sounds, rate, seconds, rng):
    """Some of the sounds, shuffled and end to end, each at unit level."""
    pieces, count = [], 0
    for index in rng.permutation(len(sounds)):
        pieces.append(sounds[index].resampled(rate).samples / sounds[index].samples.std())
        if (count := count + len(pieces[-1])) >= seconds * rate:
            break
    return np.concatenate(pieces)


def lacking(rate, seconds, rng):
    """Recordings that hold no finch, hermit, spinetail or digit."""
    white = rng.normal(size=seconds * rate)
    brown = sosfilt(butter(1, 100, fs=rate, output="sos"), white)
    yield "noise", Sound(np.r_[white[: len(white) // 2], 10 * brown[len(white) // 2 :]], rate)
    for name in ("esc10", "british-birds"):
        yield name, Sound(joined([sound for _, sound in clips(name)], rate, seconds, rng), rate)


def syllables(sound):
    """Loud bursts of 50 to 600 ms."""
    high = sosfilt(butter(4, 700, "highpass", fs=sound.rate, output="sos"), sound.samples)
    power = uniform_filter1d(high**2, width := round(0.015 * sound.rate))
    loud = power > max(power.max() / 30, 4 * np.quantile(power, 0.2))
    for (span,) in find_objects(label(uniform_filter1d(1.0 * loud, width) > 1e-3)[0]):
        whole = span.start > 0 and span.stop < len(high)
        if (
            whole
            and 0.05 < (span.stop - span.start) / sound.rate < 0.6
            and power[span].max() > power.max() / 7
        ):
            yield high[span]


def bird_calls(rng):
    """Model-labelled: bursts of about one length from one recording count as one call."""
    bursts, calls = defaultdict(list), {}
    for row, sound in clips("british-birds"):
        bursts[row["label"], row["group"]] += syllables(sound)
    for (species, _), found in bursts.items():
        usual = np.median([len(burst) for burst in found] or [1])
        alike = [
            found[index] for index in rng.permutation(len(found)) if 0.7 < len(found[index]) / usual < 1.4
        ]
        if len(alike) >= max(10, len(calls.get(species, []))):
            calls[species] = alike
    return [calls[species] for species in sorted(calls)]


def stream(path, taught, hidden, rate, decibels, rng):
    """Five of each call in one recording and the rest in another, over helicopters and chainsaws."""
    engines = [sound for _, sound in clips("esc10", lambda row: row["label"] in ("helicopter", "chainsaw"))]
    paths, spans = [path.with_suffix(f".{part}.wav") for part in range(2)], defaultdict(list)
    for path, calls in zip(paths, (taught, hidden)):
        items = [(kind, call) for kind, own in enumerate(calls) for call in own]
        pieces, clock = [], 0
        for kind, call in (items[index] for index in rng.permutation(len(items))):
            gap = round(rng.uniform(0.5, 3) * len(call))
            pieces += [np.zeros(gap), call / call.std() * 10 ** (rng.uniform(-3, 3) / 20)]
            spans[kind].append(searches.Span(path, (clock + gap) / rate, (clock + gap + len(call)) / rate))
            clock += gap + len(call)
        noise = np.resize(joined(engines, rate, clock / rate, rng), clock)
        Sound(np.concatenate(pieces) + 10 ** (-decibels / 20) * noise, rate).write(path)
    return [searches.Search(str(kind), own[:5], paths[1:], own[5:]) for kind, own in sorted(spans.items())]


def further_tasks(scratch):
    rng = np.random.default_rng(2)
    birds = bird_calls(rng)[1::2]
    yield (
        "other-birds",
        stream(scratch / "birds", [b[:5] for b in birds], [b[5:20] for b in birds], 22050, 0, rng),
    )

    words = defaultdict(list)
    for row, sound in clips("spoken-digits"):
        power = uniform_filter1d(sound.samples**2, sound.rate // 50)
        first, last = np.flatnonzero(power > power.max() / 1000)[[0, -1]]
        words[row["group"] >= "n", row["label"]].append(sound.samples[first:last])
    taught, hidden = (
        [
            [own[i] for i in rng.permutation(len(own))[:count]]
            for (side, _), own in sorted(words.items())
            if side == late
        ]
        for late, count in [(True, 5), (False, 20)]
    )
    yield "other-speakers", stream(scratch / "words", taught, hidden, 8000, 12, rng)

    song = defaultdict(list)
    for row, sound in clips("finch"):
        song[row["label"]].append(sound.samples)
    taught, hidden = ([own[part] for own in song.values()] for part in (slice(-5, None), slice(25)))
    yield "finch-out-of-order", stream(scratch / "finch", taught, hidden, 32000, -6, rng)
