"""Making the style vector follow a few named examples.

Kernel ridge regression gives each image a score for each named style. The scores go beside the unsteered vector, so
the decoder reads what it always read, and looks that no example names stay apart.
"""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.batch import Tensors
from styleprint.method.networks.frozen import Frozen, exact

# The weights of the cues in each kernel that is tried, the safest first. A model has only some of the cues.
KERNELS: tuple[dict[str, float], ...] = (
    {"style": 1, "uniform": 1, "described": 1},
    {"whole": 0.3, "layout": 1},
    {"style": 0.3, "uniform": 0.5, "whole": 0.5, "layout": 1},
)
RAW = ("whole", "layout")  # cues whose columns are each in a unit of their own
RIDGE = 0.15
SOFTNESS = 0.3  # of the usual length of scores
DOUBT = 1.5  # standard errors, that are taken off a share before it may beat another
NEIGHBOURS = 10
TRIAL_WEIGHT = 2.0
WEIGHTS = (0.3, 3.0)  # of the scores, against the unsteered vector
EXAMPLES_FOR_EVEN = 11  # of each style, at which scores that do no better than the unsteered vector weigh as much


class Figures(NamedTuple):
    """The share of an example's nearest others that have its style, with its scores fitted without it."""

    steered: float
    unsteered: float
    chance: float


def capped(scores: Tensor, softness: Tensor) -> Tensor:
    """Clear scores all get nearly unit length, and those of an image that is like no named style stay short."""
    shortened: Tensor = scores / (scores.square().sum(dim=1, keepdim=True) + softness.square()).sqrt()
    return shortened


class Steering(Frozen):
    """It has a `{cue}_centre`, `{cue}_scale` and `{cue}_axes` for each cue that it reads."""

    length: Tensor
    softness: Tensor

    def __init__(self, **fitted: Tensor) -> None:
        super().__init__(**fitted)
        self.cues = sorted(name.removesuffix("_axes") for name in fitted if name.endswith("_axes"))
        self.width = fitted[f"{self.cues[0]}_axes"].shape[1]

    def forward(self, cues: Mapping[str, Tensor]) -> Tensor:
        """The steered vectors [N, Z + width]."""
        with exact(cues["style"]):
            parts = []
            for cue in self.cues:
                centre, scale, axes = (self.get_buffer(f"{cue}_{part}") for part in ("centre", "scale", "axes"))
                parts.append(F.normalize((cues[cue] - centre) * scale) @ axes)
            return torch.cat([cues["style"], self.length * capped(sum(parts[1:], parts[0]), self.softness)], dim=1)


def layout_of(parts: Tensor) -> Tensor:
    """[N, 4, D] to [N, 3D]: left against right, top against bottom, and one diagonal against the other."""
    a, b, c, d = parts.unbind(1)
    return torch.cat([a - b + c - d, a + b - c - d, a - b - c + d], dim=1)


def same_share(vectors: Tensor, codes: Tensor) -> float:
    others = codes.bincount()[codes] - 1
    distances = torch.cdist(vectors, vectors).fill_diagonal_(torch.inf)
    count = int(others.median().clamp(max=NEIGHBOURS))
    return float((codes[distances.topk(count, largest=False).indices] == codes[:, None]).float().mean())


def regression(kernel: Tensor, codes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each example's weights [N, styles], its scores as they would be had it been left out, and their softness."""
    targets = F.one_hot(codes).double() / codes.bincount().sqrt()  # or a style with more examples would draw more
    targets -= targets.mean(dim=0)
    inverse = torch.linalg.inv(kernel.double() + RIDGE * torch.eye(len(codes)))
    weights = inverse @ targets
    scores = (targets - weights / inverse.diagonal()[:, None]).float()
    softness = SOFTNESS * scores.norm(dim=1).median() + 1e-6
    return weights.float(), capped(scores, softness), softness


def fit_steering(cues: Mapping[str, Tensor], codes: Tensor) -> tuple[Steering, Figures]:
    """From the examples' cues, and their styles, counted from 0. Each style has two or more."""
    fitted: Tensors = {}
    placed = {}
    for name, rows in cues.items():
        deviation = rows.std(dim=0) if name in RAW else torch.ones(rows.shape[1])
        centre, scale = rows.mean(dim=0), 1 / (deviation + 0.05 * deviation.mean() + 1e-8)
        fitted |= {f"{name}_centre": centre, f"{name}_scale": scale}
        placed[name] = F.normalize((rows - centre) * scale)
    kernels = {name: rows @ rows.T for name, rows in placed.items()}
    spread = cues["style"].var(dim=0).sum().sqrt().clamp(min=1e-8)

    def share_with(scores: Tensor, weight: float) -> float:
        return same_share(torch.cat([cues["style"] / spread, weight * scores], dim=1), codes)

    def at_least(share: float) -> float:
        return float(share - DOUBT * (share * (1 - share) / len(codes)) ** 0.5)

    best = -1.0
    for tried in KERNELS if "layout" in cues else KERNELS[:1]:
        total = sum(weight for name, weight in tried.items() if name in cues)
        mix = {name: weight / total for name, weight in tried.items() if name in cues}
        solved = regression(torch.stack([weight * kernels[name] for name, weight in mix.items()]).sum(dim=0), codes)
        if at_least(share := share_with(solved[1], TRIAL_WEIGHT)) > best:
            best, chosen, (weights, scores, softness) = share, mix, solved

    # Among a whole collection the unsteered vector finds nearer neighbours than among a few examples, and so does
    # better than it seems to. The scores weigh much only if there are many examples, or if they gain a great deal.
    sizes, unsteered = codes.bincount().float(), share_with(scores, 0)
    chance = float((sizes[codes] - 1).mean() / (len(codes) - 1))
    gain = (at_least(best) + 0.05) / (unsteered + 0.05) * (at_least(best) > chance)
    weight = min(max(float(sizes.median()) / EXAMPLES_FOR_EVEN * gain**3, WEIGHTS[0]), WEIGHTS[1])
    kept = {name: tensor for name, tensor in fitted.items() if name.rpartition("_")[0] in chosen}
    axes = {f"{name}_axes": share * placed[name].T @ weights for name, share in chosen.items()}
    steering = Steering(**kept, **axes, length=weight * spread, softness=softness)
    return steering, Figures(share_with(scores, weight), unsteered, chance)
