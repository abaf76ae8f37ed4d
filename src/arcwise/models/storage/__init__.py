"""The model file: one zip of JSON and ``.npy`` arrays, which loads without running any code.

A model's ``save`` passes `save_model` its state as a tree of plain values, arrays and items. `load` hands
the same tree to the class's ``_restore``, which must trust none of it.
"""

from arcwise.models.storage._archive import (
    FORMAT_VERSION,
    LARGEST_MODEL,
    is_model_file,
    load,
    read_model,
    save_model,
    stored_array,
)

__all__ = [
    "FORMAT_VERSION",
    "LARGEST_MODEL",
    "is_model_file",
    "load",
    "read_model",
    "save_model",
    "stored_array",
]
