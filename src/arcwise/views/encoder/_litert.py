"""Run a LiteRT (TensorFlow Lite) file."""

from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from arcwise.errors import InputError, needing_extra
from arcwise.views.encoder._graph import runtime_errors

with needing_extra("litert", "a LiteRT encoder"):
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.interpreter import Interpreter
    from ai_edge_litert.tools import flatbuffer_utils


class LiteRtGraph:
    """A `Graph` on one core of LiteRT. Each thread that is running takes an interpreter of its own."""

    _model: Any  # The schema types each field as optional, even those that every runnable model has.

    def __init__(self, path: Path) -> None:
        self.files, self._idle = [path], SimpleQueue[Interpreter]()
        with runtime_errors():
            self._model = flatbuffer_utils.read_model_from_bytearray(path.read_bytes())
            graph = self._model.subgraphs[0]
            inputs = [graph.tensors[at] for at in graph.inputs]
        if len(inputs) != 1 or inputs[0].type != schema.TensorType.FLOAT32:
            raise InputError("it does not take one input of real numbers: from Python, wrap it in a function")
        sizes = inputs[0].shapeSignature or inputs[0].shape or []
        self.shape = [size if size > 0 else None for size in sizes]

    def expose_embedding(self, dimensions: int) -> None:
        graph, kinds = self._model.subgraphs[0], self._model.operatorCodes
        taken = [
            step.inputs[0]
            for step in graph.operators
            if flatbuffer_utils.get_builtin_code_from_operator_code(kinds[step.opcodeIndex])
            == schema.BuiltinOperator.FULLY_CONNECTED
            and graph.tensors[step.inputs[1]].shape[-1] == dimensions
        ]
        if taken and taken[-1] not in graph.outputs:
            graph.outputs = [*graph.outputs, taken[-1]]

    def __call__(self, samples: np.ndarray) -> dict[str, np.ndarray]:
        with runtime_errors():
            try:
                interpreter = self._idle.get_nowait()
            except Empty:
                interpreter = Interpreter(model_content=self._content, num_threads=1)
            (given,) = interpreter.get_input_details()
            interpreter.resize_tensor_input(given["index"], samples.shape)
            interpreter.allocate_tensors()  # Both do nothing if the shape is the same as before.
            interpreter.set_tensor(given["index"], samples)
            interpreter.invoke()
            outputs = {
                each["name"]: interpreter.get_tensor(each["index"])
                for each in interpreter.get_output_details()
            }
        self._idle.put(interpreter)
        return outputs

    @cached_property
    def _content(self) -> bytes:
        return bytes(flatbuffer_utils.convert_object_to_bytearray(vars(self).pop("_model")))
