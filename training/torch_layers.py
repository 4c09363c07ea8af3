"""PyTorch behind `facetrail.networks.layers.Layers`, and the optimiser that our small networks train with."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

HALF = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
"""A processor that has to emulate half precision takes many times as long."""


class TorchNetwork(nn.Module):
    """Runs `describe(layers, *inputs)`. Layers are made on the first call, so pass an example of the inputs.

    Layers with a ReLU train with batch normalisation, which `save` folds into its weights.
    """

    def __init__(self, describe: Callable[..., Sequence[Tensor]], *example: Tensor) -> None:
        super().__init__()
        self._describe = describe
        self.linear, self.norms, self.tables = nn.ModuleDict(), nn.ModuleDict(), nn.ParameterDict()
        self(*example)

    def forward(self, *inputs: Tensor) -> Sequence[Tensor]:
        return self._describe(self, *inputs)

    def conv(self, name: str, x: Tensor, channels: int, kernel: int, stride: int = 1, relu: bool = True) -> Tensor:
        # A first layer's input is normalised already, and normalising its large output would cost a third of a step.
        key, normalise = _key(name), relu and x.shape[-1] > 3
        if key not in self.linear:
            layer = nn.Conv2d(x.shape[-1], channels, kernel, stride, bias=not normalise)
            self.linear[key] = layer.to(memory_format=torch.channels_last)
        x = self.linear[key](x.permute(0, 3, 1, 2))
        return self._activate(key, (x.relu_() if relu and not normalise else x).permute(0, 2, 3, 1), normalise)

    def padded_conv(
        self, name: str, x: Tensor, channels: int | None, kernel: int, stride: int = 1, relu: bool = True
    ) -> Tensor:
        key, depth = _key(name), x.shape[-1]
        if key not in self.linear:
            margin, groups = (kernel - stride + 1) // 2, 1 if channels else depth
            layer = nn.Conv2d(depth, channels or depth, kernel, stride, margin, groups=groups, bias=False)
            self.linear[key] = layer.to(memory_format=torch.channels_last)
            self.norms[key] = nn.BatchNorm2d(channels or depth, momentum=0.03)
        x = x.permute(0, 3, 1, 2)
        if channels or (kernel, stride) == (3, 1):
            x = self.linear[key](x)
        else:  # in half precision, PyTorch takes up to 40 times as long over these gradients
            with torch.autocast("cpu", enabled=False):
                x = self.linear[key](x.float()).to(x.dtype)
        x = self.norms[key](x)
        return (x.relu_() if relu else x).permute(0, 2, 3, 1)

    def unfold(self, x: Tensor) -> Tensor:
        batch, rows, columns, _ = x.shape
        return x.reshape(batch, rows, columns, 2, -1).transpose(2, 3).reshape(batch, 2 * rows, 2 * columns, -1)

    def softmax(self, x: Tensor) -> Tensor:
        return x.float().softmax(-1)

    def multiply(self, x: Tensor, y: Tensor) -> Tensor:
        return x @ y

    def dense(self, name: str, x: Tensor, channels: int, relu: bool = False) -> Tensor:
        key = _key(name)
        if key not in self.linear:
            self.linear[key] = nn.Linear(x.shape[-1], channels, bias=not relu)
        return self._activate(key, self.linear[key](x), relu)

    def modulate(self, name: str, x: Tensor) -> Tensor:
        key = _key(name)
        if key not in self.tables:
            self.tables[key] = nn.Parameter(torch.stack([torch.ones(x.shape[-2:]), 0.1 * torch.randn(x.shape[-2:])]))
        gain, offset = self.tables[key]
        return torch.addcmul(offset, x, gain)

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        return x + y

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return x.reshape(shape)

    def swap(self, x: Tensor) -> Tensor:
        return x.transpose(1, 2).contiguous()

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights as `build_network` takes them."""
        pairs = {key: tuple(table) for key, table in self.tables.items()}
        for key, layer in self.linear.items():
            weight, bias = layer.weight, layer.bias
            if key in self.norms:
                norm = self.norms[key]
                gain = norm.weight / (norm.running_var + norm.eps).sqrt()
                weight, bias = weight * gain.reshape(-1, *[1] * (weight.ndim - 1)), norm.bias - gain * norm.running_mean
            pairs[key] = weight.movedim(1, -1), bias
        return {
            f"{key.replace('/', '.')}.{part}": np.ascontiguousarray(values.detach().numpy())
            for key, pair in pairs.items()
            for part, values in zip(("weight", "bias"), pair, strict=True)
        }

    def save(self, path: Path) -> None:
        np.savez(path, **{name: values.astype(np.float16) for name, values in self.arrays().items()})

    def _activate(self, key: str, x: Tensor, relu: bool) -> Tensor:
        if not relu:
            return x
        if key not in self.norms:
            self.norms[key] = nn.BatchNorm1d(x.shape[-1], momentum=0.03)
        return self.norms[key](x.reshape(-1, x.shape[-1])).relu_().reshape(x.shape)


def _key(name: str) -> str:
    return name.replace(".", "/")  # PyTorch keeps dots for its own paths


class Optimiser:
    """Orthogonalised momentum (Muon) for the matrices, and Adam for the rest. It needs few steps, which suits a CPU."""

    def __init__(self, network: TorchNetwork, steps: int, rate: float = 4e-3, decay: float = 0.03) -> None:
        self._matrices = [layer.weight for layer in network.linear.values() if min(layer.weight.shape[:2]) > 8]
        self._momenta = [torch.zeros_like(matrix) for matrix in self._matrices]
        others = [p for p in network.parameters() if all(p is not matrix for matrix in self._matrices)]
        self._adam = torch.optim.Adam(others, rate, betas=(0.9, 0.98), fused=True)
        self._network, self._steps, self._rate, self._decay, self._taken = network, steps, rate, decay, 0

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta, "taken": self._taken}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        self._momenta, self._taken = state["momenta"], state["taken"]

    def step(self, loss: Tensor) -> None:
        self._network.zero_grad()
        loss.backward()
        self._taken += 1
        rate = self._rate * min(self._taken / 50, 1, 1.25 * (1 - self._taken / self._steps) + 0.005)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        with torch.no_grad():
            for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
                if matrix.grad is None:  # frozen
                    continue
                momentum.lerp_(matrix.grad, 0.07)
                update = _orthogonalised(matrix.grad.lerp(momentum, 0.93).reshape(len(matrix), -1))
                matrix.mul_(1 - rate * self._decay)
                matrix.sub_(update.reshape(matrix.shape), alpha=0.2 * rate * max(update.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring the singular values near 1 by Newton-Schulz iterations."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = ((matrix.T if tall else matrix) / (matrix.norm() + 1e-12)).to(HALF)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x
