"""Scores that train a classifier: the content probes, and the judge of swapped images."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from styleprint.base.arrays import Indices, Vectors

PROBE_IMAGES = 10_000
PASSES_BUDGET = 300_000  # images that a network sees in all, whatever their number


def fitted(classifier: Any, inputs: Vectors, labels: Indices) -> Any:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return classifier.fit(inputs, labels)


def network(count: int, width: int, budget: int = PASSES_BUDGET) -> Any:
    """One hidden layer."""
    passes = min(max(budget // count, 5), 300)
    return MLPClassifier((width,), batch_size=min(256, count), learning_rate_init=2e-3, max_iter=passes, random_state=0)


def content_probes(vectors: Vectors, content: Indices) -> dict[str, float]:
    """How well content can be read from `vectors`: trained on one random half, tested on the other."""
    train, test = np.array_split(np.random.default_rng(0).permutation(len(vectors))[:PROBE_IMAGES], 2)
    if len(np.unique(content[train])) < 2:
        return {}
    deviation = vectors[train].std(axis=0)
    centre, scale = vectors[train].mean(axis=0), deviation + 0.01 * deviation.mean() + 1e-12
    known, asked = (vectors[train] - centre) / scale, (vectors[test] - centre) / scale
    probes = {
        "linear_probe": LogisticRegression(max_iter=100),
        "mlp_probe": network(len(train), 128, PASSES_BUDGET // 2),
    }
    return {
        name: float(fitted(probe, known, content[train]).score(asked, content[test])) for name, probe in probes.items()
    }


def train_judge(pixels: Vectors, content: Indices) -> Any:
    """A classifier that knows only real images and their labels."""
    return fitted(network(len(pixels), 256), pixels, content)
