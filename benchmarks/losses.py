"""Our four contrastive losses beside lightly's, on the same tensors. It fails if a value or a gradient differs."""

from collections.abc import Callable

import lightly.loss
import torch
from torch import Tensor
from torch.nn import functional as F

from benchmarks.inputs.workspace import print_table
from styleprint.method.objectives.moco import info_nce
from styleprint.method.objectives.simclr import nt_xent
from styleprint.method.objectives.simsiam import negative_cosine
from styleprint.method.objectives.vicreg import vicreg

type Loss = Callable[[Tensor, Tensor], Tensor]


def main() -> None:
    torch.manual_seed(0)
    first, second = torch.randn(64, 128, requires_grad=True), torch.randn(64, 128)
    queue = F.normalize(torch.randn(512, 128))
    with_queue = lightly.loss.NTXentLoss(0.2, memory_bank_size=tuple(queue.shape))
    with_queue.memory_bank.bank.copy_(queue)
    pairs: dict[str, tuple[Loss, Loss]] = {
        "MoCo v2": (lambda q, k: info_nce(F.normalize(q), F.normalize(k), queue, 0.2), with_queue),
        "SimCLR": (lambda a, b: nt_xent(a, b, 0.1), lightly.loss.NTXentLoss(0.1)),
        "SimSiam": (negative_cosine, lightly.loss.NegativeCosineSimilarity()),
        "VICReg": (lambda a, b: vicreg(a, b)["loss"], lightly.loss.VICRegLoss()),
    }
    rows = []
    for name, losses in pairs.items():
        values = [loss(first, second) for loss in losses]
        torch.testing.assert_close(*values)
        torch.testing.assert_close(*(torch.autograd.grad(value, first) for value in values))
        rows.append([name, *(f"{value.item():.6f}" for value in values)])
    print_table(["loss", "ours", "lightly"], rows)


if __name__ == "__main__":
    main()
