"""torchvision's ColorJitter and RandomGrayscale, with factors and their order drawn per image."""

import torch
from torch import Tensor

from styleprint.method.augment.draws import around_zero, between, coin
from styleprint.method.augment.settings import Augment


def luma(images: Tensor) -> Tensor:
    if images.shape[1] == 1:
        return images
    return (0.2989 * images[:, :1]).add(images[:, 1:2], alpha=0.587).add(images[:, 2:], alpha=0.114)


def blend(images: Tensor, change: Tensor) -> Tensor:
    """Apply relative changes [N, 3] of brightness, contrast and saturation, at most one per image."""
    brightness, contrast, saturation = change[..., None, None, None].unbind(1)
    grey = luma(images)
    offset = torch.addcmul(-contrast * grey.mean(dim=(2, 3), keepdim=True), grey, -saturation)
    return torch.addcmul(offset, images, 1 + brightness + contrast + saturation).clamp(0, 1)


def turn_hue(images: Tensor, turn: Tensor) -> Tensor:
    """Turn the hue by shares [N] of the circle, keeping saturation and value."""
    red, green, blue = images.split(1, dim=1)
    value = red.maximum(green).maximum(blue)
    chroma = value - red.minimum(green).minimum(blue)
    sector = torch.where(
        value == red,
        green - blue,
        torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma),
    )
    hue = sector / chroma.clamp(min=1e-8) + 6 * turn.view(-1, 1, 1, 1)  # in sixths of the circle
    away = hue - 2 * torch.arange(3, device=images.device).view(3, 1, 1)  # from each primary
    away = (away - 6 * (away / 6).round()).abs()
    return torch.addcmul(value, chroma, (away - 1).clamp(0, 1), value=-1)


def jitter(images: Tensor, settings: Augment) -> Tensor:
    lighting = "lighting" in settings.groups
    colour = "colour" in settings.groups and images.shape[1] == 3
    chosen = coin(settings.jitter_probability, images)
    limits = (settings.brightness * lighting, settings.contrast * lighting, settings.saturation * colour)
    change = torch.stack([around_zero(limit, images) * chosen for limit in limits], dim=1)
    blends = 3 if colour else 2
    order = between(0, 1, images, blends).argsort(dim=1)
    # One change per image and step: [blends, N, 3].
    steps = (order.T[..., None] == torch.arange(3, device=images.device)) * change
    if not colour:
        return blend(blend(images, steps[0]), steps[1])
    hue_place = between(0, blends + 1, images, 1).floor()
    for place, step in enumerate(steps):
        images = blend(images, step * (place < hue_place))
    images = turn_hue(images, around_zero(settings.hue, images) * chosen)
    for place, step in enumerate(steps):
        images = blend(images, step * (place >= hue_place))
    return images.lerp(luma(images), coin(settings.grey_probability, images, 1, 1, 1).to(images.dtype))
