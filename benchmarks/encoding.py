"""A pretrained encoder's frames, beside the usual transformers call on the same clips."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
import transformers

from arcwise import Recognizer, Sound
from arcwise.views.encoder import open_encoder
from arcwise.views.encoder._memory import MEMORY
from benchmarks.recognising import seconds
from benchmarks.timing import Row

WHISPER, WAV2VEC = "openai/whisper-base", "facebook/wav2vec2-base-960h"


def _cold(work: Callable[[], object]) -> Callable[[], object]:
    """Frames are remembered, which would make every run but the first free."""
    return lambda: (MEMORY.clear(), work())


def _usual(name: str, sounds: list[Sound]) -> Callable[[], object]:
    front, model = (
        transformers.AutoFeatureExtractor.from_pretrained(name),
        transformers.AutoModel.from_pretrained(name),
    )
    network = model.encoder if name == WHISPER else model

    @torch.inference_mode()
    def encode() -> object:
        torch.set_num_threads(1)
        inputs = front([sound.samples for sound in sounds], sampling_rate=16000, return_tensors="pt")
        return network(**inputs, output_hidden_states=True)

    return encode


def _encoding(name: str, count: int, length: int, target: float | None) -> Row:
    sounds = [Sound(np.tile(sound.samples, length), 16000) for sound in seconds(count, 0)[0]]
    encoder = open_encoder(name)
    work = f"`{name}` frames, {count} clips of {length} s"
    return Row(work, _cold(lambda: encoder(sounds)), "transformers", _usual(name, sounds), target=target)


def rows() -> Iterator[Row]:
    yield _encoding(WHISPER, 4, 1, target=10)
    yield _encoding(WHISPER, 2, 10, target=None)
    yield _encoding(WAV2VEC, 8, 1, target=None)
    model, new = Recognizer(encoder=WHISPER).fit(*seconds(30, 1)), seconds(128, 2)[0]
    work = f"`Recognizer.predict` with `{WHISPER}`, 128 one-second clips against 30"
    yield Row(work, _cold(lambda: model.predict(new)), cores=2)
