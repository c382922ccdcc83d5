"""MoCo v2 (Chen et al. 2020)."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from train.config import Config
from train.gather import gather
from train.networks.batchnorm import SplitBatchNorm, replace_batchnorm
from train.networks.frozen import exact
from train.networks.heads import mlp
from train.objectives.siamese import Siamese
from train.optimisers import Recipe

KEY_DIM = 128


def info_nce(q: Tensor, k: Tensor, queue: Tensor, temperature: float) -> Tensor:
    """Eq. 4, from unit queries [N, D], their keys [N, D] and the negative keys [K, D]."""
    q = q / temperature
    positive = (q * k).sum(dim=1)
    return (torch.logaddexp(positive, (q @ queue.T).logsumexp(dim=1)) - positive).mean()


class Moco(Siamese):
    published = Recipe("sgd", 0.03, 1e-4)
    queue: Tensor
    cursor: Tensor
    waiting: Tensor  # the last step's keys: a queue that changed after its use would spoil the backward pass

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        replace_batchnorm(self.backbone, SplitBatchNorm)
        self.head = mlp(self.backbone.width, self.settings.head_width or self.backbone.width, KEY_DIM)
        self.key_encoder = copy.deepcopy(nn.Sequential(self.backbone, self.head)).requires_grad_(False)
        self.register_buffer("queue", F.normalize(torch.randn(self.settings.queue, KEY_DIM)))
        self.register_buffer("waiting", F.normalize(torch.randn(self.settings.batch_size, KEY_DIM)))
        self.register_buffer("cursor", torch.zeros((), dtype=torch.int64))

    def compare(self, first: Tensor, second: Tensor) -> dict[str, Tensor]:
        q, k = F.normalize(self.head(self.backbone(first)).float()), self.keys(second)
        self.enqueue(self.waiting)
        self.waiting.copy_(gather(k))
        with exact(q):
            return {"loss": info_nce(q, k, self.queue, self.settings.temperature or 0.2)}

    @torch.no_grad()
    def keys(self, views: Tensor) -> Tensor:
        leaders: list[Tensor] = [*self.backbone.parameters(), *self.head.parameters()]
        torch._foreach_lerp_(list(self.key_encoder.parameters()), leaders, 1 - self.settings.momentum)
        order = torch.rand(len(views), device=views.device).argsort()  # other company in BatchNorm than its query
        return F.normalize(self.key_encoder(views[order]).float())[order.argsort()]

    @torch.no_grad()
    def enqueue(self, keys: Tensor) -> None:
        keys = keys[-len(self.queue) :]
        self.queue[(self.cursor + torch.arange(len(keys), device=keys.device)) % len(self.queue)] = keys
        self.cursor.copy_((self.cursor + len(keys)) % len(self.queue))
