"""How many kinds of content a collection has, such as its characters, found without labels."""

import torch
from torch import Tensor

LOOKED_AT = 4096
FEWEST_OF_A_KIND = 8
AS_GOOD = 0.01  # look-alike kinds, such as O and Q, draw the peak out, so its near end is taken


def share_of_a_kind(places: Tensor) -> Tensor:
    """The share of the images that one kind has, from unit content vectors in random order.

    Among an image's k nearest, the most have it among theirs when k is the size of its kind: a smaller circle
    cuts through the kind, and a larger one reaches into others.
    """
    places = places[:LOOKED_AT]
    count = len(places)
    order = (places @ places.T).argsort(dim=1, descending=True)
    ranks = torch.empty_like(order).scatter_(1, order, torch.arange(count, device=order.device).expand_as(order))
    mutual = torch.maximum(ranks, ranks.T).flatten().bincount(minlength=count).cumsum(dim=0) / count
    sizes = torch.arange(1, count + 1, device=order.device)
    chance = sizes / count
    above_chance = mutual / sizes - chance
    allowed = (sizes >= min(FEWEST_OF_A_KIND, count // 2)) & (chance <= 0.5)
    above_chance = above_chance.masked_fill(~allowed, -1)
    return chance[above_chance >= above_chance.max() - AS_GOOD][:1]


def neighbourhood_share(kind: float) -> float:
    """Within one kind. The more kinds there are, the more alike they look, and the further inside it must stay."""
    return kind * min(0.7, 10 * kind)
