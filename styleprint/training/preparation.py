"""Fitting a style model's frozen parts before training, and running them once over data held in memory."""

import torch

from styleprint.base.console import progress
from styleprint.method.augment.views import random_view, resized, to_images, to_pixels
from styleprint.method.config import Config
from styleprint.method.networks.frozen import over_chunks
from styleprint.method.style.model import StyleNetworks
from styleprint.training.cluster import Cluster
from styleprint.training.data.feed import Batch


def observe_all(networks: StyleNetworks, columns: Batch, config: Config, cluster: Cluster, derive: bool) -> Batch:
    def work(chunk: Batch) -> Batch:
        images = chunk["image"]
        pixels = random_view(images, config.augment, config.image.size) if config.cvae.augment else to_pixels(images)
        with cluster.autocast():
            observed = networks.observe(pixels, chunk)
        bar.update(len(images))
        return networks.derive(observed) if derive else observed

    with progress("content features", len(columns["image"]), disable=not cluster.main) as bar:
        return over_chunks(work, columns, cluster.device)


def fit_frozen(networks: StyleNetworks, reference: Batch, config: Config, cluster: Cluster, fitted: bool) -> Batch:
    """Returns what was observed of the reference images. Networks from a checkpoint are `fitted` already."""
    if networks.encoder.descriptor and not fitted:
        networks.encoder.descriptor.prime(reference["image"][:1024].to(cluster.device))
        cluster.share_state(networks.encoder.descriptor)
    torch.manual_seed(config.seed)
    observed = observe_all(networks, reference, config, cluster, derive=False)
    if not fitted:
        networks.fit(observed)
        cluster.share_state(networks)
    return observed


def with_frozen_outputs(
    networks: StyleNetworks, columns: Batch, observed: Batch, config: Config, cluster: Cluster
) -> Batch:
    """`columns` with the frozen networks' outputs for every row. Its first rows were `observed` already."""
    seen = len(observed["content"])

    def derive_seen(chunk: Batch) -> Batch:
        return networks.derive({name: chunk[name] for name in observed})

    def shrink(chunk: Batch) -> Batch:
        return {"image": to_images(resized(to_pixels(chunk["image"]), networks.decode_size))}

    parts = [over_chunks(derive_seen, {"image": columns["image"][:seen], **observed}, cluster.device)]
    if len(columns["image"]) > seen:
        rest = {name: column[seen:] for name, column in columns.items()}
        parts.append(observe_all(networks, rest, config, cluster, derive=True))
    if not networks.encoder.backbone:  # then a step needs the images only as the decoder draws them
        columns = columns | over_chunks(shrink, columns, cluster.device)
    return columns | {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
