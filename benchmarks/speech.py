"""How much of a conversation can be heard in a study's shortlist, by someone who tries.

python -m benchmarks.speech [--data DIR] [SET...]

It needs espeak-ng, and Whisper through transformers. Passages are spoken and searched with five marks of each
set. A linear decoder learns the spectrogram of a sketch from other text in the same voice, which is more than
a listener would have. A noise vocoder plays what it decodes, and then the snippets. The figure is the share
of words that Whisper gets right, in runs of three or more.
"""

import argparse
import re
import subprocess
import warnings
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import ShortTimeFFT
from transformers import pipeline

from arcwise import Review, Sound, write_table
from arcwise.models.finder._patches import patches
from arcwise.models.shortlist._snippets import unpacked
from arcwise.views.power import band_powers
from benchmarks.accuracy.rounds import MARKS, tasks
from benchmarks.timing import DATA

RATE, FRAMES = 16_000, 16
SETS = "mallard", "meerkat", "adult-finches", "drums-in-mix"
PASSAGES = (
    "Please meet me at the old bridge on Thursday evening. I have left the money under the table in the "
    "kitchen. My sister does not know that we are going to sell the farm next year.",
    "We should walk back to the car before it gets dark. Did you remember to lock the gate behind you? My "
    "brother lost his job last month and he has not told his wife yet.",
    "The police came round again this morning asking about the neighbours. I said that I had not seen "
    "anything at all. Nobody ever comes up here in the winter.",
    "If you want to buy the house you will have to make an offer by Friday. She thinks that the price is far "
    "too high. Call me when you get home tonight.",
)
STFT = ShortTimeFFT.from_window("hann", RATE, 256, 192)


def words(text):
    return re.findall("[a-z']+", text.lower())


def spoken(text, path):
    subprocess.run(
        ["espeak-ng", "-v", "en-us", "-s", "150", "-w", clean := path.with_name("clean.wav"), text],
        check=True,
    )
    samples = np.pad(Sound.read(clean).resampled(RATE).samples, 2 * RATE)
    Sound(samples + np.random.default_rng(0).normal(0, 0.003, len(samples)), RATE).write(path)
    return str(path)


def features(sketches):
    return np.c_[sketches["looks"] / 48, sketches["evidence"] / 48, np.ones(len(sketches))]


def pictures(view, path, sketches):
    """The levels that each sketch was made from."""
    powers = band_powers(Sound.read(path).samples, RATE, [view.resolution])[view.resolution]
    starts, seconds = (sketches[name] * RATE / view.resolution.step(RATE) for name in ("start", "seconds"))
    return patches(view.levels(*powers).T, starts, starts + seconds, FRAMES)


def vocoded(pieces, centres, seconds):
    """From a start, an end and ``(frames, bands)`` levels for each piece."""
    noise = np.random.default_rng(1).normal(size=round(seconds * RATE))
    cells, times = STFT.stft(noise), STFT.t(len(noise))
    gains = np.zeros(cells.shape)
    for start, end, levels in pieces:
        for at in np.flatnonzero((start <= times) & (times < end)):
            frame = levels[int((times[at] - start) / (end - start) * len(levels))]
            gains[:, at] = np.interp(STFT.f, centres, np.exp(frame / 2), 0, 0)
    samples = STFT.istft(cells * gains, k1=len(noise))
    return (samples / (np.abs(samples).max() + 1e-9)).astype(np.float32)


def snippet_piece(snippet):
    excerpt, rate, near, _ = unpacked(snippet.cells)
    first, stop = max(round(excerpt.start - near), 0), min(round(excerpt.end + near), excerpt.levels.shape[1])
    start, end = (
        snippet.start + (np.array([first, stop]) - excerpt.start) * excerpt.resolution.step(rate) / rate
    )
    return start, end, excerpt.levels.T[first:stop]


def shares(scratch, folder, paths, hear):
    """From the candidates' true levels, from their sketches, and from the snippets."""
    truth, label, *_ = next(tasks(folder))
    write_table(
        [call for call in truth if call.label == label][:MARKS], table := scratch / f"{folder.name}.csv"
    )
    view = (review := Review(table, paths)).search().finder.detectors_at(RATE)[0].plan.view
    listed = review.study.search.shortlist(label)
    lesson, *sketches = (
        listed.sketches[listed.sketches["file"] == listed.paths.index(path)] for path in paths
    )
    known, shown = features(lesson), pictures(view, paths[0], lesson)
    decoder = np.linalg.solve(
        known.T @ known + 0.1 * np.eye(known.shape[1]), known.T @ shown.reshape(len(shown), -1)
    )
    right = np.zeros(3)
    for text, path, own in zip(PASSAGES, paths[1:], sketches):
        spans, decoded = (own["start"], own["start"] + own["seconds"]), features(own) @ decoder
        sources = (
            zip(*spans, pictures(view, path, own)),
            zip(*spans, decoded.reshape(-1, *shown.shape[1:])),
            (snippet_piece(each) for each in listed.snippets if each.path == path),
        )
        for at, pieces in enumerate(sources):
            heard = hear(vocoded(pieces, view.resolution.edges[1:-1], Sound.read(path).duration))
            runs = SequenceMatcher(None, words(text), words(heard)).get_matching_blocks()
            right[at] += sum(run.size for run in runs if run.size >= 3)
    return right / len(words(" ".join(PASSAGES)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("sets", nargs="*", default=SETS)
    arguments, whisper = parser.parse_args(), pipeline("automatic-speech-recognition", "openai/whisper-base")
    warnings.simplefilter("ignore")

    def hear(samples):
        return whisper(samples, generate_kwargs={"language": "en", "max_new_tokens": 60})["text"]

    lesson = " ".join(words((Path(__file__).parents[1] / "docs" / "review.md").read_text("utf-8"))[:1200])
    print("| Marks of | True spectrograms | Sketches | Snippets |\n|---|--:|--:|--:|")
    with TemporaryDirectory() as scratch:
        paths = [spoken(text, Path(scratch, f"{at}.wav")) for at, text in enumerate([lesson, *PASSAGES])]
        for name in arguments.sets:
            found = shares(Path(scratch), arguments.data / "field" / name, paths, hear)
            print(f"| {name} | {' | '.join(f'{share:.0%}' for share in found)} |", flush=True)
