"""Run by test_ranks.py: saves each objective's gradients on fixed views, shared out among the ranks."""

import sys

import psutil
import torch
from torch.nn import functional as F

from styleprint.method.gather import gather
from styleprint.method.objectives.hsic import hsic
from styleprint.method.objectives.methods import METHODS
from styleprint.method.objectives.moco import info_nce
from styleprint.training import faster
from styleprint.training.cluster import Cluster
from styleprint.training.runs.recipes import load_config
from styleprint.training.step import Step

cluster = Cluster("fp32")
torch.nn.ReLU = torch.nn.SiLU  # at a kink, one rounding error would change a whole unit's gradient
torch.manual_seed(0)
# The second rank's half is brighter, so statistics of one rank alone would show.
views = torch.rand(2, 16, 1, 32, 32) * torch.linspace(0.2, 1, 16).view(-1, 1, 1, 1)
own = views.chunk(cluster.world, dim=1)[cluster.rank]
queue = F.normalize(torch.randn(7, 5))


class Loss(torch.nn.Module):
    def __init__(self, name):
        super().__init__()
        self.name = name
        if name in ("hsic", "info_nce"):
            self.network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(1024, 5))
        else:
            self.network = METHODS[name](
                load_config("handwriting", ["--contrastive.head_width", "32", "--contrastive.batch_size", "16"])
            )

    def forward(self, first, second):
        if self.name == "hsic":
            return hsic(gather(self.network(first)), gather(second.flatten(1)))
        if self.name == "info_nce":
            return info_nce(F.normalize(self.network(first)), F.normalize(self.network(second)), queue, 0.2)
        return self.network.compare(first, second)["loss"]


results = {"world": cluster.world}
for name in ("simclr", "simsiam", "vicreg", "hsic", "info_nce"):
    torch.manual_seed(1)
    loss = Loss(name)
    wrapped = cluster.accelerator.prepare_model(loss)
    wrapped(*own).backward()
    results[name] = torch.cat([parameter.grad.flatten() for parameter in loss.parameters()])
moco = Loss("moco").network
for _ in range(2):
    moco.compare(*own)
results["queues"] = gather(moco.queue[None, :40])


def moco_of(batch_size):
    torch.manual_seed(2)
    return METHODS["moco"](load_config("handwriting", ["--contrastive.batch_size", str(batch_size)]))


# With 8 for each rank, BatchNorm sees the whole batch. With 16, each image's key returns from whichever rank made it.
results["small batch"] = gather(moco_of(16).compare(*own)["loss"].detach()[None]).mean()
moco, many = moco_of(32), torch.rand(32, 1, 32, 32)
seen = []
moco.key_encoder.register_forward_hook(lambda _, given, made: seen.append((given[0], made)))
torch.manual_seed(cluster.rank)
results["keys"] = moco.keys(many.chunk(cluster.world)[cluster.rank])
dealt, made = map(gather, seen[0])
results["dealt"] = torch.cdist(dealt.flatten(1), many.flatten(1)).argmin(dim=1)
results["made"] = F.normalize(made)


def wrong_loss(model):
    return lambda batch: {"loss": model(batch)["loss"] + 5 * cluster.rank}


def no_compiler(model):
    return lambda batch: [model][cluster.rank](batch)


faster.compile_obstacle = lambda _: None
for faster.compiled in (wrong_loss, no_compiler):  # each goes wrong on the second rank alone
    step = Step(moco := moco_of(32), cluster, compiled=True)
    plain = step.advance
    step({"image": torch.randint(256, (32 // cluster.world, 32, 32, 1), dtype=torch.uint8)})
    results[faster.compiled.__name__] = {"plain": step.advance is plain, "equal": cluster.weights_agree(moco)}
with cluster:
    threads = {thread.id for thread in psutil.Process().threads()}
results["threads ended"] = len(threads - {thread.id for thread in psutil.Process().threads()})
if cluster.main:
    torch.save(results, sys.argv[1])
