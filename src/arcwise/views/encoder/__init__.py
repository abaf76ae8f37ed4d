"""A pretrained network's layers as views. Torch is imported only when a network is opened."""

from arcwise.views.encoder._encoder import Encoder, EncoderChoice, Layers, open_encoder, reopen_encoder

__all__ = ["Encoder", "EncoderChoice", "Layers", "open_encoder", "reopen_encoder"]
