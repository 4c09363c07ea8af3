"""The layers from which our own networks are described, once, for both training and inference.

A network is a function of a `Layers` object and its input tensors. `training/torch_layers.py` runs
that function with PyTorch; `build_network` runs it here to write a TFLite model around the trained weights.
Images are (batch, height, width, channels).
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from facetrail.networks.engine import Network
from facetrail.networks.tflite import serialise
from facetrail.networks.weights import WEIGHTS_FOLDER, load_weights
from facetrail.runtime.arrays import Floats
from facetrail.runtime.code_cache import remembered

Tensor = Any
Description = Callable[..., Sequence[Tensor]]
Weights = Mapping[str, Floats] | str
"""The arrays, or the name of a shipped file. The model of such a file is written once, and then kept."""
_FEWEST_ROUNDED = 16  # a layer with fewer outputs gives an answer, and one with fewer inputs gains nothing from 8 bits


class Layers(Protocol):
    def conv(self, name: str, x: Tensor, channels: int, kernel: int, stride: int = 1, relu: bool = True) -> Tensor:
        """A convolution without padding."""

    def padded_conv(
        self, name: str, x: Tensor, channels: int | None, kernel: int, stride: int = 1, relu: bool = True
    ) -> Tensor:
        """A convolution that divides the size by its stride. With no `channels`, it filters each channel alone."""

    def unfold(self, x: Tensor) -> Tensor:
        """Double an image's size by spreading each pixel's channels over four pixels."""

    def softmax(self, x: Tensor) -> Tensor:
        """Along the last axis."""

    def multiply(self, x: Tensor, y: Tensor) -> Tensor:
        """The products of two batches of matrices."""

    def dense(self, name: str, x: Tensor, channels: int, relu: bool = False) -> Tensor:
        """A linear layer on the last axis."""

    def modulate(self, name: str, x: Tensor) -> Tensor:
        """A learnt gain and offset for each entry of the last two axes."""

    def add(self, x: Tensor, y: Tensor) -> Tensor: ...

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        """One length may be -1."""

    def swap(self, x: Tensor) -> Tensor:
        """Exchange the last two of three axes."""


def build_network(describe: Description, weights: Weights, *input_shapes: Sequence[int]) -> Network:
    """The network `describe(layers, *inputs)`, with trained weights, for inputs of fixed shapes."""
    if not isinstance(weights, str):
        return Network(_written(describe, weights, input_shapes))
    file = (WEIGHTS_FOLDER / f"{weights}.npz").stat()
    version = file.st_size, file.st_mtime_ns, input_shapes
    return Network(remembered(_written, weights, version, describe, weights, input_shapes))


def _written(describe: Description, weights: Weights, input_shapes: Sequence[Sequence[int]]) -> bytes:
    writer = _ModelWriter(load_weights(weights) if isinstance(weights, str) else weights)
    writer.graph.inputs = [writer.tensor(shape) for shape in input_shapes]
    writer.graph.outputs = list(describe(writer, *writer.graph.inputs))
    return serialise(writer.model)


class _ModelWriter:
    """`Layers` whose tensors are indices into a growing TFLite graph."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights, self._codes = weights, list[int]()
        self.graph = schema.SubGraphT(tensors=[], operators=[])
        self.model = schema.ModelT(version=3, subgraphs=[self.graph], operatorCodes=[], buffers=[schema.BufferT()])

    def conv(self, name: str, x: int, channels: int, kernel: int, stride: int = 1, relu: bool = True) -> int:
        batch, *sides, _ = self._shape(x)
        shape = [batch, *((side - kernel) // stride + 1 for side in sides), channels]
        options = schema.Conv2DOptionsT(schema.Padding.VALID, stride, stride, _activation(relu))
        return self._operate("CONV_2D", [x, *self._matrix(name)], shape, options)

    def padded_conv(
        self, name: str, x: int, channels: int | None, kernel: int, stride: int = 1, relu: bool = True
    ) -> int:
        padding = schema.Padding.SAME if (kernel - stride) % 2 == 0 else schema.Padding.VALID
        shape = [self._shape(x)[0], *(side // stride for side in self._shape(x)[1:3]), channels or self._shape(x)[-1]]
        if padding == schema.Padding.VALID:  # the engine would put the odd pixel of the margin on the other side
            margin = (kernel - stride + 1) // 2
            margins = np.array([[0, 0], [margin, margin], [margin, margin], [0, 0]], np.int32)
            x = self._operate(
                "PAD", [x, self._constant(margins)], (margins.sum(1) + self._shape(x)).tolist(), schema.PadOptionsT()
            )
        if channels:
            options = schema.Conv2DOptionsT(padding, stride, stride, _activation(relu))
            return self._operate("CONV_2D", [x, *self._matrix(name)], shape, options)
        options = schema.DepthwiseConv2DOptionsT(padding, stride, stride, 1, _activation(relu))
        weight, bias = self._weights[f"{name}.weight"].swapaxes(0, 3), self._weights[f"{name}.bias"]
        return self._operate("DEPTHWISE_CONV_2D", [x, self._constant(weight), self._constant(bias)], shape, options)

    def unfold(self, x: int) -> int:
        batch, rows, columns, depth = self._shape(x)
        shape = [batch, 2 * rows, 2 * columns, depth // 4]
        return self._operate("DEPTH_TO_SPACE", [x], shape, schema.DepthToSpaceOptionsT(2))

    def softmax(self, x: int) -> int:
        return self._operate("SOFTMAX", [x], self._shape(x), schema.SoftmaxOptionsT(1.0))

    def multiply(self, x: int, y: int) -> int:
        shape = [*self._shape(x)[:-1], self._shape(y)[-1]]
        return self._operate("BATCH_MATMUL", [x, y], shape, schema.BatchMatMulOptionsT())

    def dense(self, name: str, x: int, channels: int, relu: bool = False) -> int:
        options = schema.FullyConnectedOptionsT(fusedActivationFunction=_activation(relu), keepNumDims=True)
        return self._operate("FULLY_CONNECTED", [x, *self._matrix(name)], [*self._shape(x)[:-1], channels], options)

    def modulate(self, name: str, x: int) -> int:
        gain, offset = self._parameters(name)
        return self.add(self._operate("MUL", [x, gain], self._shape(x), schema.MulOptionsT()), offset)

    def add(self, x: int, y: int) -> int:
        return self._operate("ADD", [x, y], np.broadcast_shapes(self._shape(x), self._shape(y)), schema.AddOptionsT())

    def reshape(self, x: int, shape: Sequence[int]) -> int:
        full = np.broadcast_to(0, self._shape(x)).reshape(shape).shape
        return self._operate("RESHAPE", [x, self._constant(np.array(full, np.int32))], full, schema.ReshapeOptionsT())

    def swap(self, x: int) -> int:
        batch, rows, columns = self._shape(x)
        order = self._constant(np.array([0, 2, 1], np.int32))
        return self._operate("TRANSPOSE", [x, order], [batch, columns, rows], schema.TransposeOptionsT())

    def tensor(self, shape: Sequence[int], kind: int = schema.TensorType.FLOAT32, buffer: int = 0) -> int:
        self.graph.tensors.append(schema.TensorT(shape=list(map(int, shape)), type=kind, buffer=buffer))
        return len(self.graph.tensors) - 1

    def _shape(self, x: int) -> tuple[int, ...]:
        return tuple(self.graph.tensors[x].shape)

    def _parameters(self, name: str) -> list[int]:
        return [self._constant(self._weights[f"{name}.{part}"].astype(np.float32)) for part in ("weight", "bias")]

    def _matrix(self, name: str) -> list[int]:
        """Weights in 8 bits. The engine then rounds each input to 8 bits as it comes, and runs about twice as fast."""
        weight, bias = (self._weights[f"{name}.{part}"] for part in ("weight", "bias"))
        if min(len(weight), weight.shape[-1]) < _FEWEST_ROUNDED:
            return self._parameters(name)
        rows = weight.reshape(len(weight), -1)
        steps = np.maximum(abs(rows).max(1), 1e-9) / 127
        rounded = self._constant(np.rint(rows / steps[:, None]).astype(np.int8).reshape(weight.shape))
        self.graph.tensors[rounded].quantization = schema.QuantizationParametersT(
            scale=steps.astype(np.float32), zeroPoint=np.zeros(len(steps), np.int64)
        )
        return [rounded, self._constant(bias.astype(np.float32))]

    def _constant(self, values: NDArray[Any]) -> int:
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        return self.tensor(
            values.shape, getattr(schema.TensorType, values.dtype.name.upper()), len(self.model.buffers) - 1
        )

    def _operate(self, operator: str, inputs: list[int], shape: Sequence[int], options: object) -> int:
        code, output = getattr(schema.BuiltinOperator, operator), self.tensor(shape)
        if code not in self._codes:
            self._codes.append(code)
            self.model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code))
        options_type = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self.graph.operators.append(schema.OperatorT(self._codes.index(code), inputs, [output], options_type, options))
        return output


def _activation(relu: bool) -> int:
    return int(schema.ActivationFunctionType.RELU if relu else schema.ActivationFunctionType.NONE)
