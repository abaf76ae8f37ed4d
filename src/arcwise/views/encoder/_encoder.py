"""What every encoder offers, and the encoder that is a user's function."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arcwise.compute.checks import finite_array
from arcwise.errors import InputError, error_context
from arcwise.files import FilePath
from arcwise.signals.sound import Sound
from arcwise.views.analysis import Analysis
from arcwise.views.encoder._memory import MEMORY, Layers

BATCH = 20  # Seconds of sound: enough for the products to run at full speed.
EMBEDDING, LOGITS = "embedding", "logits"  # The layers of an ONNX or LiteRT network.


class Encoder:
    """Turns sounds into frames. ``layers`` names what each sound gets, from the shallowest to the deepest.

    A network that takes windows of one length has a ``rate`` in Hz and a ``window`` in seconds. It costs as
    much for a moment as for a whole window.
    """

    layers: tuple[str, ...]
    name = ""  # On the hub, or an absolute path. A function has none.
    rate: float | None = None
    window: float | None = None
    family: str | None = None  # Such as "whisper" or "birdnet". None if nothing is known of its training.

    def __call__(self, sounds: Sequence[Sound], slowing: float = 1) -> list[Layers]:
        """By sound and layer, float32 ``(frames, dimensions)``. Uses one core; threads may share it."""
        raise NotImplementedError

    def slowing(self, analysis: Analysis) -> float:
        """How many times slower to play such sounds, for them to fall in the band that it hears."""
        return 1

    def record(self, example: Sound) -> dict[str, Any]:
        """What a model file holds of it, for `reopen_encoder`."""
        raise NotImplementedError


EncoderChoice = FilePath | Callable[[Sound], ArrayLike] | Encoder


class Function(Encoder):
    """The user's own. It gets each sound as it is, one at a time, since few runtimes are safe in threads."""

    layers = ("encoder",)
    _turn = threading.RLock()

    def __init__(self, function: Callable[[Sound], ArrayLike]) -> None:
        self.function = function
        self._shape: tuple[int, ...] | None = None

    def __call__(self, sounds: Sequence[Sound], slowing: float = 1) -> list[Layers]:
        return [self._frames(sound) for sound in sounds]

    def record(self, example: Sound) -> dict[str, Any]:
        """Its weights are hidden, so what it makes of an example stands for them."""
        return {"answer": np.abs(self._frames(example)[0]).mean(axis=0)}

    def _frames(self, sound: Sound) -> Layers:
        key = self, sound.rate, samples_digest(sound)
        if layers := MEMORY.recall(key):
            return layers
        with self._turn, error_context(sound.name or "a sound"):
            answer = finite_array("the encoder's (frames, dimensions)", self.function(sound), ndim=(1, 2))
            frames = np.array(answer, np.float32, ndmin=2)
            self._shape = self._shape or frames.shape
            if frames.shape[1] != self._shape[1]:
                raise InputError(
                    f"the encoder must give (frames, dimensions) with the same dimensions for every sound, "
                    f"but gave {self._shape} and then {frames.shape}"
                )
        MEMORY.keep(key, layers := (frames,))
        return layers


def samples_digest(sound: Sound) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(sound.samples).data).digest()
