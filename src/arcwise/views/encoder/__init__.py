"""A pretrained network's layers as views. A runtime is imported only when a network of its kind is opened."""

from arcwise.views.encoder._encoder import BATCH, EMBEDDING, LOGITS, Encoder, EncoderChoice, Layers
from arcwise.views.encoder._opening import encoder_at_hand, open_encoder, reopen_encoder

__all__ = [
    "BATCH",
    "EMBEDDING",
    "LOGITS",
    "Encoder",
    "EncoderChoice",
    "Layers",
    "encoder_at_hand",
    "open_encoder",
    "reopen_encoder",
]
