"""Pretrain the tracker's trunk and shared layers on many domains: `python -m training.nose_tracker STILLS`.

Every domain has a branch of its own, as in MDNet. Here the branch is solved for on two frames of the domain and
scored on a third, so the shared layers learn to serve a branch that has seen little, and no domain is met twice.
The box regressor is treated in the same way.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import grid_sample, softplus

from facetrail.geometry.plane import box_overlap
from facetrail.networks.layers import Layers
from facetrail.tracking.nose import samples
from facetrail.tracking.nose.classifier import BRANCH_GAIN, BRANCH_RIDGE, SHARED_LAYERS, WIDTH
from facetrail.tracking.nose.light import evenly_lit
from facetrail.tracking.nose.regression import REGRESSION_RIDGE
from facetrail.tracking.nose.trunk import FEATURES, GRID, describe_trunk, to_cells
from training.arguments import training_arguments
from training.domains import VIEW_SIZE, Stock, draw_domain, draw_view
from training.torch_layers import Optimiser, TorchNetwork
from training.upright import Upright, read_upright

DOMAINS, VIEWS = 12, 3
POSITIVES, NEGATIVES, NEAR_MISSES = 8, 44, 20
_LABELLED = POSITIVES + NEGATIVES
_OTHER_VIEWS = [[other for other in range(VIEWS) if other != view] for view in range(VIEWS)]


def describe(layers: Layers, crops: Tensor, boxes: Tensor) -> list[Tensor]:
    """The pooled features and the shared layers' output, each (domains, views, boxes, width)."""
    (cells,) = describe_trunk(layers, crops)
    on_map = to_cells(boxes.numpy(), (VIEW_SIZE - 1) * (0.5 + 0.5j), 1, cells.shape[1])
    places = np.stack(np.meshgrid(*[np.linspace(0, 1, GRID, dtype=np.float32)] * 2), -1).reshape(-1, 2)
    grid = torch.from_numpy(on_map[..., None, :2] + on_map[..., None, 2:] * places) * 2 / (cells.shape[1] - 1) - 1
    pooled = grid_sample(cells.permute(0, 3, 1, 2), grid, padding_mode="border", align_corners=True)
    x = features = pooled.permute(0, 2, 3, 1).reshape(-1, VIEWS, boxes.shape[1], FEATURES)
    for name in SHARED_LAYERS:
        x = layers.dense(name, x, WIDTH, relu=True)
    return [features, x]


def batch(stock: Stock, random: Generator) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Crops, their sample boxes, each box's offset to the target, and its overlap with it."""
    kinds = (samples.positives, POSITIVES), (samples.first_negatives, NEGATIVES), (samples.near_misses, NEAR_MISSES)
    domains = [draw_domain(stock, random) for _ in range(DOMAINS)]
    views, targets = zip(*(draw_view(domain, stock, random) for domain in domains for _ in range(VIEWS)), strict=True)
    boxes = np.array([np.concatenate([draw(target, count, random) for draw, count in kinds]) for target in targets])
    targets = np.array(targets)[:, None]
    return (
        torch.from_numpy(np.array([evenly_lit(view) for view in views])),
        torch.from_numpy(boxes),
        torch.from_numpy(samples.box_offsets(boxes, targets)).unflatten(0, (DOMAINS, VIEWS)),
        torch.from_numpy(box_overlap(boxes, targets)).unflatten(0, (DOMAINS, VIEWS)),
    )


def from_other_views(values: Tensor) -> Tensor:
    """For each view of (domains, views, boxes, width), the boxes of the domain's other views."""
    return values[:, _OTHER_VIEWS].flatten(2, 3)


def branch_losses(shared: Tensor, overlaps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """How badly the branches tell target from background, rank boxes by overlap, and reject other domains."""
    x = torch.cat([shared, torch.ones_like(shared[..., :1])], -1)
    labels = torch.tensor([1.0] * POSITIVES + [-1.0] * NEGATIVES).repeat(VIEWS - 1)[:, None]
    known = from_other_views(x[:, :, :_LABELLED])
    weighted = known * torch.where(labels > 0, 1 / POSITIVES, 1 / NEGATIVES) / (2 * (VIEWS - 1))
    gram = weighted.mT @ known + BRANCH_RIDGE * torch.eye(WIDTH + 1)
    branches = BRANCH_GAIN * torch.linalg.solve(gram, weighted.mT @ labels)
    scores, strangers = (x @ branches)[..., 0], (x.roll(1, 0) @ branches)[..., 0]
    hardest = scores[..., POSITIVES:_LABELLED].topk(NEGATIVES // 8).values
    telling = softplus(-scores[..., :POSITIVES]).mean() + softplus(hardest).mean()
    ranking = -((12 * overlaps).softmax(-1) * scores.log_softmax(-1)).sum(-1).mean()
    return telling, ranking, softplus(strangers[..., :_LABELLED].topk(NEGATIVES // 8).values).mean()


def regression_loss(features: Tensor, offsets: Tensor) -> Tensor:
    features, offsets = features[:, :, _LABELLED:], offsets[:, :, _LABELLED:]
    known, answers = from_other_views(features), from_other_views(offsets)
    middle, usual = known.mean(2, keepdim=True), answers.mean(2, keepdim=True)
    known = known - middle
    kernel = known @ known.mT
    ridge = REGRESSION_RIDGE * kernel.diagonal(dim1=2, dim2=3).sum(-1)[..., None, None] + 1e-3
    dual = torch.linalg.solve(kernel + ridge * torch.eye(kernel.shape[-1]), answers - usual)
    return ((features - middle) @ (known.mT @ dual) + usual - offsets).abs().mean()


def train(faces: list[Upright], steps: int, output: Path) -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    stock = Stock(faces, random)
    network = TorchNetwork(describe, *batch(stock, random)[:2])
    optimiser, history = Optimiser(network, steps), []
    for step in range(1, steps + 1):
        crops, boxes, offsets, overlaps = batch(stock, random)
        features, shared = network(crops, boxes)
        losses = torch.stack([*branch_losses(shared, overlaps), regression_loss(features, offsets)])
        optimiser.step(losses @ torch.tensor([1, 0.5, 0.4, 12]))
        history.append(losses.tolist())
        if step % 250 == 0:
            print(f"step {step}: losses {np.mean(history[-250:], 0).round(4)}", flush=True)
    network.save(output)


def main() -> None:
    arguments = training_arguments(__doc__, steps=7000)
    faces = [either for _, face in read_upright(arguments.stills) for either in (face, face.mirrored())]
    train(faces, arguments.steps, arguments.output / "nose_tracker.npz")


if __name__ == "__main__":
    main()
