"""An encoder's second opinion on the likelier candidates."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from arcwise.compute.sampling import evenly
from arcwise.compute.threads import chunks
from arcwise.models.finder import _settings as tuned
from arcwise.models.finder._examples import Example
from arcwise.models.finder._marks import Mark
from arcwise.models.finder._patches import patches, scaled
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis
from arcwise.views.encoder import LOGITS, Encoder

WEIGHTS = Path(__file__).with_name("_opinions.json")
_OF_SCENES = ["log odds", "mean likeness", "best likeness", "calls' likeness", "constant"]
_OF_CALLS = [*_OF_SCENES[:3], "decoys' likeness", *_OF_SCENES[3:]]
INPUTS = {"scenes": _OF_SCENES, "clips": _OF_SCENES, "whisper": _OF_CALLS, "other": _OF_CALLS}
_BATCH = 64  # Sounds whose frames are held at once.


class EncoderRegression:
    """A logistic regression on a candidate's log odds, and on how like the calls a network finds it."""

    def __init__(self, encoder: Encoder, calls: Sequence[Example]) -> None:
        self.encoder = encoder
        self.likeness = (
            SceneLikeness(encoder, calls)
            if is_classifier(encoder)
            else CallLikeness(encoder, [call.sound for call in calls])
        )

    def revised(self, log_odds: np.ndarray, spans: np.ndarray, sound: Sound, first: int) -> np.ndarray:
        """Spans are in a recording's samples, of which the sound begins with the ``first``.

        Candidates that are too unlikely to be worth the network's time fall as a typical rejected one does.
        """
        rows = np.flatnonzero(log_odds > tuned.WORTH_HEARING)
        revised = np.minimum(log_odds, tuned.WORTH_HEARING) - tuned.UNHEARD
        evidence = self.likeness(spans[rows], sound, first)
        revised[rows] = np.c_[log_odds[rows], evidence, np.ones(len(rows))] @ weights()[self.likeness.kind]
        return revised


def is_classifier(encoder: Encoder) -> bool:
    return LOGITS in encoder.layers


@cache
def weights() -> dict[str, list[float]]:
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))["weights"]


class Classifier:
    """Turns a window of sound into softened class probabilities, with a norm of 1."""

    def __init__(self, encoder: Encoder, calls: Sequence[Example]) -> None:
        self._encoder = encoder
        self._slowing = encoder.slowing(Analysis.choose([call.sound for call in calls]))
        self.window = (encoder.window or 0) / self._slowing  # Seconds.

    def __call__(self, sound: Sound) -> np.ndarray:
        (layers,) = self._encoder([sound], self._slowing)
        logits = layers[self._encoder.layers.index(LOGITS)].mean(axis=0, keepdims=True)
        return scaled(softmax(logits / np.float32(tuned.TEMPERATURE)))[0]


def scene_classes(encoder: Encoder | None, marks: Sequence[Mark]) -> dict[Mark, np.ndarray]:
    """For those of one detector's calls that are listened to, if they came with a window of sound."""
    if not (encoder and is_classifier(encoder)):
        return {}
    classify, found = Classifier(encoder, [mark.example for mark in marks]), {}
    for mark in evenly(marks, tuned.HEARD_CALLS):
        if (scene := mark.scene) and len(scene.samples) >= (size := round(classify.window * scene.rate)):
            middle = round((mark.start + mark.end) / 2 * scene.rate)
            start = np.clip(middle - size // 2, 0, len(scene.samples) - size)
            found[mark] = classify(scene.cut(start, start + size))
    return found


class SceneLikeness:
    """Whether a classifier such as BirdNET hears the same species around a candidate as around the calls.

    It was trained on whole windows of a soundscape, and says far more of those than of one call cut out.
    Windows overlap by half, on a grid that starts with the recording, and serve all their candidates.
    """

    def __init__(self, encoder: Encoder, calls: Sequence[Example]) -> None:
        self._classify = Classifier(encoder, calls)
        self.reach = self._classify.window  # Seconds that it hears beyond a candidate.
        calls = evenly(calls, tuned.HEARD_CALLS)
        shape = self._classify(calls[0].sound).shape
        has_scene = [np.shape(call.scene_classes) == shape for call in calls]  # And from this network.
        self._calls = np.array(
            [call.scene_classes if has else self._classify(call.sound) for call, has in zip(calls, has_scene)]
        )
        self._alike = mean_similarity(self._calls @ self._calls.T)
        self.kind = "scenes" if 2 * sum(has_scene) > len(calls) else "clips"

    def __call__(self, spans: np.ndarray, sound: Sound, first: int) -> np.ndarray:
        """Mean and greatest similarity to the calls, and the calls' to each other."""
        hop, last = round(self.reach * sound.rate / 2), first + len(sound.samples)
        steps = (spans.mean(axis=1) / hop).round().astype(int) - 1
        starts, places = np.unique((steps * hop).clip(0, max(last - 2 * hop, 0)) - first, return_inverse=True)
        rows = [self._calls @ self._classify(sound.cut(start, start + 2 * hop)) for start in starts]
        alike = np.reshape(rows, (-1, len(self._calls)))[places]
        return np.c_[alike.mean(axis=1), alike.max(axis=1), np.full(len(alike), self._alike)]


class CallLikeness:
    """Cosines between a network's frames, standardised by those of the calls and of their decoys."""

    reach = 0.0  # Seconds that it hears beyond a candidate.

    def __init__(self, encoder: Encoder, calls: Sequence[Sound]) -> None:
        self._encoder, self._slowing = encoder, encoder.slowing(Analysis.choose(calls))
        self.kind = "whisper" if encoder.family == "whisper" else "other"
        calls = evenly(calls, tuned.HEARD_CALLS)
        layers, count = self._heard([*calls, *_decoys(calls)]), len(calls)
        self._usual = [
            (
                (each[:count].mean(axis=(0, 1)) + 2 * each[count:].mean(axis=(0, 1))) / 3,
                spread + spread.mean() + 1e-9,
            )
            for each in layers
            for spread in [each.std(axis=(0, 1))]
        ]
        self._calls, self._decoys = np.split(self._vectors(layers), [count])
        self._alike = mean_similarity(self._calls @ self._calls.T)

    def __call__(self, spans: np.ndarray, sound: Sound, first: int) -> np.ndarray:
        """Mean and greatest similarity to the calls, greatest to a decoy, and the calls' to each other."""
        sounds = [sound.cut(start, max(end, start + 1)) for start, end in (spans - first).astype(int)]
        rows = [np.empty((0, 4))]
        for batch in chunks(sounds, _BATCH):
            vectors = self._vectors(self._heard(batch))
            calls, decoys = (np.einsum("ik,jk->ij", vectors, each) for each in (self._calls, self._decoys))
            rows.append(
                np.c_[calls.mean(axis=1), calls.max(axis=1), decoys.max(axis=1), [self._alike] * len(batch)]
            )
        return np.vstack(rows)

    def _heard(self, sounds: Sequence[Sound]) -> list[np.ndarray]:
        """By layer, ``(sounds, frames, dimensions)``."""
        frames = 2 if self._encoder.window else tuned.HEARD_FRAMES
        layers = zip(*self._encoder(sounds, self._slowing))
        return [np.array([_stretched(each, frames) for each in layer]) for layer in layers]

    def _vectors(self, layers: Sequence[np.ndarray]) -> np.ndarray:
        parts = []
        for layer, (mean, spread) in zip(layers, self._usual):
            standard = ((layer - mean) / spread).astype(np.float32)
            parts.append(scaled(standard.mean(axis=1), tuned.POOLED / len(layers)))
            parts.append(scaled(standard.reshape(len(layer), -1), (1 - tuned.POOLED) / len(layers)))
        return np.hstack(parts)


def _decoys(calls: Sequence[Sound]) -> Iterator[Sound]:
    """Noise, and some calls backwards, and much faster and slower."""
    yield Sound(
        np.random.default_rng(0).normal(0, calls[0].samples.std(), len(calls[0].samples)), calls[0].rate
    )
    for call, speed in zip(evenly(calls, 4), (1.6, 0.6, 2.2, 0.45)):
        yield Sound(call.samples[::-1], call.rate)
        yield Sound(call.samples, call.rate * speed).resampled(call.rate)


def _stretched(frames: np.ndarray, count: int) -> np.ndarray:
    """So many frames from any number. A column of ones tells how much of each fell past an end."""
    padded = np.c_[frames, np.ones(len(frames), np.float32)]
    (even,) = patches(padded, np.zeros(1), np.array([len(frames) - 1]), count)
    return even[:, :-1] / even[:, -1:]


def mean_similarity(among: np.ndarray) -> float:
    """Between two different calls, with half a pair's worth of prior for when there is only one."""
    return (among.sum() - among.trace() + tuned.LONE_SIMILARITY / 2) / (among.size - len(among) + 1 / 2)
