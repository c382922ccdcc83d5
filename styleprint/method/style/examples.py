"""What a finished run keeps of its data, so that export needs no shards."""

import torch
from torch import Tensor

from styleprint.method.augment.views import random_view, to_images
from styleprint.method.batch import Batch, Tensors
from styleprint.method.config import Config
from styleprint.method.style.projection import principal_axes

IMAGES = 17
CONTENT_DIM = 128  # of the content vectors that are stored with embeddings


def augmented_views(images: Tensor, config: Config) -> Tensor:
    """One uint8 view of each image, the same at every call."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        return to_images(random_view(images.cpu(), config.augment, config.image.size)).contiguous()


def keep_examples(reference: Batch, content: Tensor, config: Config) -> Tensors:
    """A few real images with a view of each, and the content's principal axes [D + 1, <= 128], offset last."""
    examples = {name: column[:IMAGES].clone() for name, column in reference.items()}
    torch.manual_seed(config.seed)
    centre = content.mean(dim=0, keepdim=True)
    axes = principal_axes(content - centre, min(CONTENT_DIM, content.shape[1]))
    return examples | {
        "view": augmented_views(examples["image"], config),
        "content_axes": torch.cat([axes, -centre @ axes]),
    }
