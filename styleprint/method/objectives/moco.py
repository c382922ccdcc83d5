"""MoCo v2 (Chen et al. 2020)."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from styleprint.method.config import Config
from styleprint.method.gather import gather, own_rank, world_size
from styleprint.method.networks.batchnorm import normalise_in_groups
from styleprint.method.networks.heads import mlp
from styleprint.method.objectives.objective import Optimisation
from styleprint.method.objectives.siamese import Siamese

KEY_DIM = 128
QUEUE_BLOCK = 4096


def log_sum_exp(q: Tensor, queue: Tensor) -> Tensor:
    """log sum_i exp(q . k_i) [N], a block of keys at a time, so that the logits [N, K] never leave the cache.

    The keys are constants, so the gradient is their softmax-weighted mean, which the same pass finds.
    """
    with torch.no_grad():
        logs, means = [], []
        for keys in queue.split(QUEUE_BLOCK):
            logits = (q @ keys.T).float()
            top = logits.amax(dim=1, keepdim=True)
            weights = logits.sub_(top).mul_(math.log2(math.e)).exp2_()  # `exp` takes some CPUs three times as long
            total = weights.sum(dim=1, keepdim=True)
            logs.append(top + total.log())
            means.append((weights @ keys) / total)
        log_totals = torch.stack(logs)  # [blocks, N, 1]
        gradient = (log_totals.softmax(dim=0) * torch.stack(means)).sum(dim=0)
    return log_totals.logsumexp(dim=0)[:, 0] + ((q - q.detach()) * gradient).sum(dim=1)


def info_nce(q: Tensor, k: Tensor, queue: Tensor, temperature: float) -> Tensor:
    """Eq. 4, from unit queries [N, D], their keys [N, D] and the negative keys [K, D]."""
    q = q / temperature
    positive = (q * k).sum(dim=1)
    return (torch.logaddexp(positive, log_sum_exp(q, queue)) - positive).mean()


class Moco(Siamese):
    """BatchNorm's statistics would give a query's own key away, so keys are shuffled among its groups on all ranks."""

    published = Optimisation("sgd", 0.03, 1e-4)
    queue: Tensor
    cursor: Tensor
    waiting: Tensor  # the last step's keys: compiled code may read the queue at any point after its update

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        normalise_in_groups(self.backbone, self.settings.batch_size)
        self.head = mlp(self.backbone.width, self.settings.head_width or self.backbone.width, KEY_DIM)
        self.key_encoder = copy.deepcopy(nn.Sequential(self.backbone, self.head)).requires_grad_(False)
        self.register_buffer("queue", F.normalize(torch.randn(self.settings.queue, KEY_DIM)))
        self.register_buffer("waiting", F.normalize(torch.randn(self.settings.batch_size, KEY_DIM)))
        self.register_buffer("cursor", torch.zeros((), dtype=torch.int64))

    def compare(self, first: Tensor, second: Tensor) -> dict[str, Tensor]:
        q, keys = F.normalize(self.head(self.backbone(first)).float()), self.keys(second)
        self.enqueue(self.waiting)
        self.waiting.copy_(keys)
        k = keys.chunk(world_size())[own_rank()]
        return {"loss": info_nce(q, k, self.queue, self.settings.temperature or 0.2)}

    @torch.no_grad()
    def keys(self, views: Tensor) -> Tensor:
        """The keys of all ranks' views, in rank order."""
        leaders: list[Tensor] = [*self.backbone.parameters(), *self.head.parameters()]
        torch._foreach_lerp_(list(self.key_encoder.parameters()), leaders, 1 - self.settings.momentum)
        order = gather(torch.rand(len(views), device=views.device)).argsort()
        dealt = gather(views)[order.chunk(world_size())[own_rank()]]
        return gather(F.normalize(self.key_encoder(dealt).float()))[order.argsort()]

    @torch.no_grad()
    def enqueue(self, keys: Tensor) -> None:
        keys = keys[-len(self.queue) :]
        self.queue[(self.cursor + torch.arange(len(keys), device=keys.device)) % len(self.queue)] = keys
        self.cursor.copy_((self.cursor + len(keys)) % len(self.queue))
