"""A network that was exported to ONNX or LiteRT, and takes a waveform."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arcwise.errors import InputError, notify
from arcwise.views.encoder._encoder import EMBEDDING, LOGITS
from arcwise.views.encoder._graph import Graph
from arcwise.views.encoder._memory import Layers

SUFFIXES = ".onnx", ".tflite"
_PIECE, _SHORTEST = 30, 0.1  # The seconds that a network with no fixed window is given at once.
_SPARE = 0.05  # Of a window. A clip that is longer by so little gets no further window.
_BAND = 1 / 320, 1 / 3.2  # Of the rate.


@dataclass(frozen=True)
class Published:
    """A network that is known by the size of its window and the width of its embedding or its logits."""

    title: str
    rate: int
    samples: int
    peak: float
    dimensions: int
    classes: int
    licence: str
    repository: str
    file: str
    original: str  # How to get and use what its makers published.
    band: tuple[float, float] = 100, 10_000


PUBLISHED = {
    "birdnet": Published(
        title="BirdNET 2.4",
        rate=48_000,
        samples=144_000,
        peak=1.0,
        dimensions=1024,
        classes=6522,
        licence="CC BY-NC-SA 4.0, which forbids commercial use",
        repository="justinchuby/BirdNET-onnx",
        file="birdnet.onnx",
        original="get BirdNET_v2.4_tflite.zip from https://zenodo.org/records/15050749, and give its audio "
        "model, a .tflite file, as the encoder",
    ),
    "perch": Published(
        title="Perch 2.0",
        rate=32_000,
        samples=160_000,
        peak=0.25,
        dimensions=1536,
        classes=14_795,
        licence="Apache 2.0",
        repository="justinchuby/Perch-onnx",
        file="perch_v2.onnx",
        original="get perch_v2 from https://www.kaggle.com/models/google/bird-vocalization-classifier, and "
        "convert it to .tflite or .onnx, or from Python wrap it in a function",
    ),
}


class Exported:
    """A `Network` that gives an embedding, and also its logits if it is a published classifier."""

    def __init__(self, path: Path, rate: float | None) -> None:
        self._graph = graph = _open_graph(path)
        self._shape, self._samples = _waveform_shape(graph.shape)
        fitting = (
            (name, each)
            for name, each in PUBLISHED.items()
            if each.samples == self._samples and rate in (None, each.rate)
        )
        family, known = next(fitting, (None, None))
        if known:
            graph.expose_embedding(known.dimensions)
        trial = np.random.default_rng(0).uniform(-0.5, 0.5, self._samples or round(rate or 16_000))
        outputs = self._outputs(trial)
        self._names = _published_outputs(outputs, known) if known else {}
        if known and self._names:
            self.family, self.rate, self.band, self._peak = family, float(known.rate), known.band, known.peak
        elif rate is None:
            raise InputError(f"it is not BirdNET or Perch, so give its rate in Hz, as in {path.name}@16000")
        else:
            self.family, self.rate, self._peak = None, rate, 0.5
            self.band, self._names = (_BAND[0] * rate, _BAND[1] * rate), {EMBEDDING: _widest(outputs, path)}
        self.layers, self.window = tuple(self._names), self._samples and self._samples / self.rate
        digest = hashlib.sha256(repr(self.rate).encode())
        for part in graph.files:
            with part.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.digest = digest.hexdigest()

    def __call__(self, clips: Sequence[np.ndarray]) -> list[Layers]:
        return [tuple(map(np.concatenate, zip(*map(self._hear, self._windows(clip))))) for clip in clips]

    def _windows(self, clip: np.ndarray) -> list[np.ndarray]:
        """Spread evenly over a long clip. A short one is repeated, since silence would dilute it."""
        least = self._samples or math.ceil(_SHORTEST * self.rate)
        clip = np.resize(clip, max(len(clip), least))
        if self._samples is None:
            return np.array_split(clip, math.ceil(len(clip) / (_PIECE * self.rate)))
        starts = np.linspace(0, len(clip) - least, math.ceil(len(clip) / least - _SPARE))
        return [clip[start : start + least] for start in starts.astype(int)]

    def _hear(self, window: np.ndarray) -> list[np.ndarray]:
        window = window - window.mean()
        outputs = self._outputs(window * (self._peak / (np.abs(window).max() or 1)))
        layers = [outputs[name] for name in self._names.values()]
        if not all(layer.size and np.isfinite(layer).all() for layer in layers):
            raise InputError("the encoder gave no frames, or NaN or infinity")
        return layers

    def _outputs(self, samples: np.ndarray) -> dict[str, np.ndarray]:
        outputs = self._graph(samples.astype(np.float32).reshape(self._shape))
        return {name: _frames(array) for name, array in outputs.items() if array.dtype.kind == "f"}


def _open_graph(path: Path) -> Graph:
    if path.suffix.lower() == ".onnx":
        from arcwise.views.encoder._onnx import OnnxGraph

        return OnnxGraph(path)
    from arcwise.views.encoder._litert import LiteRtGraph

    return LiteRtGraph(path)


def _waveform_shape(shape: list[int | None]) -> tuple[list[int], int | None]:
    """The shape of one waveform, and its number of samples if that is fixed."""
    sizes = [1 if at == 0 and size is None and len(shape) > 1 else size for at, size in enumerate(shape)]
    if len(long := [size for size in sizes if size != 1]) != 1:
        listed = ", ".join(str(size or "any") for size in shape)
        raise InputError(
            f"its input, of shape ({listed}), is not one waveform: from Python, wrap it in a function"
        )
    return [1 if size == 1 else -1 for size in sizes], long[0]


def _frames(output: np.ndarray) -> np.ndarray:
    """``(frames, dimensions)``. Of the axes that are longer than 1, the first of several is time."""
    sizes = [size for size in output.shape[:-1] if size != 1]
    return output.reshape(sizes[0] if sizes else 1, math.prod([*sizes[1:], *output.shape[-1:]])).astype(
        np.float32
    )


def _published_outputs(outputs: dict[str, np.ndarray], known: Published) -> dict[str, str]:
    widths = {frames.shape[1]: name for name, frames in reversed(outputs.items())}
    wanted = {EMBEDDING: known.dimensions, LOGITS: known.classes}
    return {layer: widths[width] for layer, width in wanted.items() if width in widths}


def _widest(outputs: dict[str, np.ndarray], path: Path) -> str:
    """The output that is named as an embedding, or else the widest."""
    if not outputs:
        raise InputError("it has no output of real numbers")
    named = sorted((name for name in outputs if "embed" in name.lower()), key=len)
    chosen = named[0] if named else max(outputs, key=lambda name: outputs[name].shape[1])
    if len(outputs) > 1 and not named:
        notify(path, f"the widest of its outputs, {chosen!r}, is taken as the embedding")
    return chosen
