"""Run a network on LiteRT."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter

from facetrail.runtime.arrays import Floats

_loading, _announced = threading.Lock(), threading.Event()


class Network:
    """A TFLite model. Each calling thread gets an interpreter of its own, which uses that thread alone."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        self._local = threading.local()

    def __call__(self, *inputs: Floats) -> list[Floats]:
        """The outputs for float32 inputs, both in the model's order. An image may be of a new size at each call."""
        if not hasattr(self._local, "loaded"):
            self._local.loaded = self._load()
        interpreter, input_shapes, output_tensors = self._local.loaded
        for tensor, values in zip(input_shapes, inputs, strict=True):
            if values.shape != input_shapes[tensor]:
                interpreter.resize_tensor_input(tensor, values.shape)
                interpreter.allocate_tensors()
                input_shapes[tensor] = values.shape
            interpreter.set_tensor(tensor, values)
        interpreter.invoke()
        return [interpreter.get_tensor(tensor) for tensor in output_tensors]

    def twin(self) -> Network:
        """The same model with interpreters of its own."""
        return Network(self._model)

    def _load(self) -> tuple[Interpreter, dict[int, tuple[int, ...]], list[int]]:
        interpreter = Interpreter(model_content=self._model, num_threads=1)
        with _without_banner():
            interpreter.allocate_tensors()
        inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
        shapes = {tensor["index"]: tuple(tensor["shape"].tolist()) for tensor in inputs}
        return interpreter, shapes, [tensor["index"] for tensor in outputs]


@contextmanager
def _without_banner() -> Iterator[None]:
    """LiteRT announces its delegate on the process's stderr, once, and has no switch for that."""
    with _loading:
        if _announced.is_set():
            yield
            return
        _announced.set()
        stderr = os.dup(2)
        try:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
                yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
