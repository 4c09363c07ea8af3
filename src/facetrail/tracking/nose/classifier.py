"""The part of MDNet that learns online: the pretrained shared layers, and one new branch on top of them."""

import numpy as np
from numpy.random import Generator

from facetrail.runtime.arrays import Floats

SHARED_LAYERS = ("fc4", "fc5")
WIDTH = 64
BRANCH_RIDGE, BRANCH_GAIN = 0.05, 5.0
BATCH_POSITIVES, BATCH_NEGATIVES, MINED_FROM = 32, 96, 1024
_MOMENTUM = 0.9
_BRANCH_SPEEDUP = 10
_LARGEST_GRADIENT = 10.0
_RATE = 0.001
_SETTLED = 0.5  # a gradient this short, on newly mined negatives, leaves nothing to learn
MINE_EVERY = 3  # steps; mining costs three times as much as the step itself


class Classifier:
    """Gives the log-odds that a box's features show the target."""

    def __init__(self, weights: dict[str, Floats], mined_from: int = MINED_FROM) -> None:
        self._mined_from = mined_from
        shared = [(weights[f"{name}.weight"].T.copy(), weights[f"{name}.bias"].copy()) for name in SHARED_LAYERS]
        self.layers = [*shared, (np.zeros((WIDTH, 1), np.float32), np.zeros(1, np.float32))]
        """The weights (inputs, outputs) and the bias of each layer; the last is the branch."""
        self._velocities = [np.zeros_like(part) for layer in self.layers for part in layer]

    def scores(self, features: Floats) -> Floats:
        return self._activations(features)[-1][:, 0]

    def start_branch(self, positives: Floats, negatives: Floats) -> None:
        """Solve for the branch as pretraining does: least squares, with both classes weighing the same."""
        gram, moment = BRANCH_RIDGE * np.eye(WIDTH + 1), np.zeros(WIDTH + 1)
        for features, label in ((positives, 1), (negatives, -1)):
            x = np.pad(self._activations(features)[-2], ((0, 0), (0, 1)), constant_values=1)
            gram += x.T @ x / (2 * len(x))
            moment += label * x.mean(0) / 2
        branch = (BRANCH_GAIN * np.linalg.solve(gram, moment)).astype(np.float32)
        self.layers[-1] = branch[:-1, None], branch[-1:]

    def train(self, positives: Floats, negatives: Floats, steps: int, random: Generator) -> None:
        """Gradient descent with momentum, each step on some positives and the hardest of many negatives."""
        labels = np.repeat(np.array([1, 0], np.float32), [BATCH_POSITIVES, BATCH_NEGATIVES])
        parameters = [part for layer in self.layers for part in layer]
        for step in range(steps):
            if step % MINE_EVERY == 0:
                hardest = self.hard_negatives(negatives, random)
            chosen = positives[random.integers(len(positives), size=BATCH_POSITIVES)]
            gradients = self.gradients(np.concatenate([chosen, hardest]), labels)
            length = sum(float(np.vdot(gradient, gradient)) for gradient in gradients) ** 0.5
            if length < _SETTLED and step % MINE_EVERY == 0:
                break
            rate = _RATE * _LARGEST_GRADIENT / max(length, _LARGEST_GRADIENT)
            for k, (parameter, velocity) in enumerate(zip(parameters, self._velocities, strict=True)):
                velocity *= _MOMENTUM
                velocity += gradients[k] * (rate if k < 2 * len(SHARED_LAYERS) else rate * _BRANCH_SPEEDUP)
                parameter -= velocity

    def hard_negatives(self, negatives: Floats, random: Generator) -> Floats:
        """Of many negatives drawn at random, those that score highest."""
        drawn = negatives.take(random.integers(len(negatives), size=self._mined_from), 0)
        return np.asarray(drawn[np.argpartition(self.scores(drawn), -BATCH_NEGATIVES)[-BATCH_NEGATIVES:]])

    def gradients(self, features: Floats, labels: Floats) -> list[Floats]:
        """Of the mean cross-entropy, for each layer's weights and then its bias."""
        *inputs, scores = self._activations(features)
        error = (0.5 + 0.5 * np.tanh(scores / 2) - labels[:, None]) / len(labels)
        gradients: list[Floats] = []
        for k in reversed(range(len(self.layers))):
            gradients[:0] = inputs[k].T @ error, error.sum(0)
            if k:
                error = (error @ self.layers[k][0].T) * (inputs[k] > 0)
        return gradients

    def _activations(self, features: Floats) -> list[Floats]:
        """The input of each layer, and then the scores."""
        values = [features]
        for k, (weights, bias) in enumerate(self.layers):
            x = values[-1] @ weights
            x += bias
            values.append(np.maximum(x, 0, out=x) if k < len(SHARED_LAYERS) else x)
        return values
