"""The training loop of the large networks: seeded by step, in half precision, and resumable."""

import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator

from training.torch_layers import HALF, Optimiser, TorchNetwork

_SAVE_EVERY = 500  # steps


def begin() -> None:
    """Seed, and keep to one core: two trainings side by side are faster than one after the other on both."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def run_steps(
    network: TorchNetwork,
    optimiser: Optimiser,
    steps: int,
    loss_of_batch: Callable[[Generator], torch.Tensor],
    check: Callable[[], str],
    checkpoint: Path,
) -> None:
    """Train until `steps`, going on from the checkpoint if there is one. `check` describes the progress."""
    done, started, losses = 0, time.process_time(), []
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.restore(saved["optimiser"])
        done = saved["step"]
    for step in range(done + 1, steps + 1):
        optimiser.step(loss := loss_of_batch(np.random.default_rng(step)))
        losses.append(loss.item())
        if step % _SAVE_EVERY == 0 or step == steps:
            with torch.no_grad():
                network.eval()
                print(f"step {step}, {time.process_time() - started:.0f} s: loss {np.mean(losses):.4f}, {check()}")
                network.train()
            losses.clear()
            draft = checkpoint.with_suffix(".draft")
            torch.save({"network": network.state_dict(), "optimiser": optimiser.state(), "step": step}, draft)
            draft.replace(checkpoint)
    network.eval()


def in_half_precision(network: TorchNetwork, *inputs: torch.Tensor) -> list[torch.Tensor]:
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.bfloat16 == HALF):
        return [output.float() for output in network(*inputs)]
