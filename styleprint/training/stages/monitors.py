"""Held-out scores and figures for TensorBoard. Labels, if there are any, are read here and only here."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from styleprint.analysis.gallery import COLUMNS, Embedded, gallery
from styleprint.analysis.labelled.scores import knn_accuracy, neighbour_scores
from styleprint.analysis.labelled.truth import find_truth, label_names
from styleprint.analysis.layouts import tile
from styleprint.base.arrays import Vectors
from styleprint.data.labels.vocabulary import label_codes
from styleprint.data.loading import Loaded
from styleprint.images.reader import Pixels
from styleprint.method.augment.views import to_images, to_pixels
from styleprint.method.batch import Batch
from styleprint.method.config import Config
from styleprint.method.style.examples import augmented_views
from styleprint.method.style.model import StyleNetworks
from styleprint.training.cluster import Cluster
from styleprint.training.data.dataset import as_batch
from styleprint.training.sweep import over_chunks

COLLAPSED = 0.1  # of the deviation that features spread over the sphere have
type Readings = tuple[dict[str, float], dict[str, Pixels]]


def sample_size(config: Config, batch_size: int) -> int:
    """So that scoring costs about as much as a few steps."""
    return min(batch_size * (16 if config.image.size <= 64 else 2), 4096)


def feature_deviation(features: torch.Tensor) -> float:
    """About 1 for features spread over the sphere, 0 for features that are all alike."""
    return float(F.normalize(features).var(dim=0).sum().sqrt())


class ContrastiveMonitor:
    def __init__(self, backbone: nn.Module, known: Loaded, held_out: Loaded, cluster: Cluster) -> None:
        self.backbone, self.known, self.held_out, self.cluster = backbone, known, held_out, cluster

    def features(self, loaded: Loaded) -> torch.Tensor:
        def work(chunk: Batch) -> Batch:
            with self.cluster.autocast():
                return {"features": self.backbone(to_pixels(chunk["image"])).float()}

        return over_chunks(work, as_batch(loaded, None), self.cluster.device)["features"].cpu()

    def __call__(self) -> Readings:
        features = self.features(self.held_out)
        scores = {"feature_deviation": feature_deviation(features)}
        if scores["feature_deviation"] < COLLAPSED:
            self.cluster.say(
                "Warning: the content features have collapsed: all images get nearly one vector. "
                "Train for longer, lower contrastive.learning_rate, or use contrastive.method simclr."
            )
        if names := label_names(self.held_out.labels):
            codes = label_codes([*self.known.labels, *self.held_out.labels], names[0])
            known, asked = codes[: len(self.known.labels)], codes[len(self.known.labels) :]
            if (known >= 0).any():
                bank = self.features(self.known).numpy()[known >= 0]
                scores["knn_accuracy"] = knn_accuracy(
                    bank, known[known >= 0], features.numpy()[asked >= 0], asked[asked >= 0]
                )
        return scores, {}


class CvaeMonitor:
    def __init__(self, networks: StyleNetworks, held_out: Loaded, config: Config, cluster: Cluster) -> None:
        self.networks, self.held_out, self.cluster = networks, held_out, cluster
        sample = as_batch(held_out, networks.prepared.content.vocabulary)
        views = {name: column[:COLUMNS] for name, column in sample.items()}
        views["image"] = augmented_views(views["image"], config)
        self.sample, self.views = (rows | over_chunks(self.frozen, rows, cluster.device) for rows in (sample, views))

    def frozen(self, chunk: Batch) -> Batch:
        pixels, networks = to_pixels(chunk["image"]), self.networks
        with self.cluster.autocast():
            return {"content": networks.content(pixels, chunk.get("label")), "described": networks.describe(pixels)}

    def embedded(self, columns: Batch) -> Embedded:
        def work(chunk: Batch) -> Batch:
            with self.cluster.autocast():
                return {"style": self.networks.style(to_pixels(chunk["image"]), chunk["described"])}

        styles = over_chunks(work, columns, self.cluster.device)["style"]
        return Embedded(*(tensor.cpu().numpy() for tensor in (columns["image"], styles, columns["content"])))

    @torch.no_grad()
    def decode(self, styles: Vectors, contents: Vectors) -> Pixels:
        inputs = (torch.from_numpy(array).to(self.cluster.device) for array in (styles, contents))
        images: Pixels = to_images(self.networks.decode(*inputs)).cpu().numpy()
        return images

    def __call__(self) -> Readings:
        images, labels, _ = self.held_out
        sample, views = self.embedded(self.sample), self.embedded(self.views)
        scores = {"feature_deviation": float(sample.styles.std(axis=0).mean())}
        if sample.styles.std(axis=0).max() < COLLAPSED:
            self.cluster.say("Warning: the style code has collapsed. Train for longer, or lower cvae.kl_weight.")
        if names := label_names(labels):
            rows, truth = find_truth(images, labels, names[0])
            scores |= neighbour_scores(sample.styles[rows], truth) if len(rows) > COLUMNS else {}
        pictures = gallery(self.decode, sample, images[:COLUMNS], views)
        rebuilt = self.decode(sample.styles[:COLUMNS], sample.contents[:COLUMNS])
        pictures["reconstructions"] = tile(np.stack([images[:COLUMNS], rebuilt]))
        return scores, pictures
