"""Encoders for tests: real ones from the hub, tiny untrained ones in folders, and a function."""

import numpy as np
import pytest

from arcwise import InputError
from arcwise.views.encoder import open_encoder

WHISPER, WAV2VEC = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
_SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2, "num_hidden_layers": 6}
_FRONT = {"conv_dim": [16] * 7, "num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}


def from_hub(name):
    try:
        return open_encoder(name)
    except InputError as error:
        if "could not be downloaded" in str(error):
            pytest.skip(f"the hub cannot be reached: {error}")
        raise


def untrained(folder, kind="HubertModel", seed=0, **options):
    """Save a network of the wav2vec 2.0 kind with random weights, and return it."""
    import torch
    import transformers

    torch.manual_seed(seed)
    model_class = getattr(transformers, kind)
    model = model_class(model_class.config_class(**_SIZES, **_FRONT, **options)).eval()
    model.save_pretrained(folder)
    return model


def bands(sound):
    """A plain spectrogram, which stands for a user's own network."""
    frames = np.pad(sound.samples, (0, -len(sound.samples) % 128)).reshape(-1, 128)
    return np.sqrt(np.abs(np.fft.rfft(frames * np.hanning(128))) / np.abs(frames).max())
