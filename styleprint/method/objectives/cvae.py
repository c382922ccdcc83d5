"""The conditional VAE with its critic (the paper's section 3), and the terms that the default recipes add."""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.augment.refit import refitted
from styleprint.method.augment.views import random_view, resized, to_images, to_pixels
from styleprint.method.batch import Batch
from styleprint.method.config import Config
from styleprint.method.gather import gather
from styleprint.method.networks.frozen import exact
from styleprint.method.objectives.hsic import hsic
from styleprint.method.objectives.mine import Critic, InformationMeter
from styleprint.method.objectives.objective import Objective, Optimisation
from styleprint.method.style.descriptors import Descriptor
from styleprint.method.style.model import StyleNetworks

ACTIVE_VARIANCE = 0.01
METER_WIDTH = 128


def kl_from_prior(mean: Tensor, log_variance: Tensor) -> Tensor:
    """The KL term of Eq. 3 with its sign put right: summed over dimensions, averaged over the batch."""
    return (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2


def squared_error(decoded: Tensor, pixels: Tensor, values: int | None) -> Tensor:
    """The reconstruction term of Eq. 3, summed over an image as if it had `values` values."""
    return F.mse_loss(decoded, pixels) * (values or pixels[0].numel())


def step_pixels(images: Tensor, config: Config) -> Tensor:
    """What the frozen networks are shown of uint8 images."""
    return random_view(images, config.augment, config.image.size) if config.cvae.augment else to_pixels(images)


def refitted_views(images: Tensor, descriptor: Descriptor, count: int) -> Batch:
    """`count` views of each image for the steps to draw from, since describing a view costs more than its step."""
    views = [to_images(refitted(to_pixels(images))) for _ in range(count)]
    described = [descriptor(to_pixels(view)) for view in views]
    return {"refit_image": torch.stack(views, dim=1), "refit_descriptor": torch.stack(described, dim=1)}


class ConditionalVae(Objective):
    def __init__(self, config: Config, networks: StyleNetworks, cached: bool) -> None:
        """If the givens are `cached`, each batch brings its own, and no frozen network runs in a step."""
        super().__init__()
        self.config, self.networks, self.cached = config, networks, cached
        settings, condition_width = config.cvae, networks.prepared.condition.width
        self.critic = Critic(settings.style_dim, condition_width, settings.critic_width)
        self.meter = InformationMeter(settings.style_dim, condition_width, METER_WIDTH)
        self.optimisation = Optimisation("adamw", settings.learning_rate, 0.0)
        self.weights = {
            "reconstruction": 1.0,
            "kl": settings.kl_weight,
            "hsic": settings.hsic_weight,
            "anchor": settings.anchor.weight,
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        config, settings, networks = self.config, self.config.cvae, self.networks
        images = batch["image"]
        pixels = step_pixels(images, config)
        given = batch if self.cached else networks.prepared(pixels, batch.get("label"))
        condition = given["condition"]  # [N, C]
        if settings.variation:  # style that the condition cannot know, so the code must carry it alike for all content
            pixels = random_view(images, config.augment.of_the_hand(settings.variation), config.image.size)

        mean, log_variance = networks.encoder(*self.encoder_inputs(pixels, given))  # [N, Z] each
        z_sd = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        decoded = networks.painter(torch.cat([z_sd, condition], dim=1))
        bound = self.critic(z_sd, condition, settings.mine_weight)
        meter_bound, information = self.meter(z_sd, condition)

        with exact(mean):
            terms = {
                "reconstruction": squared_error(decoded, resized(pixels, decoded.shape[-1]), settings.error_values),
                "kl": kl_from_prior(mean, log_variance),
            }
            if settings.hsic_weight:
                terms["hsic"] = hsic(gather(mean), gather(condition))
            if settings.anchored:
                terms["anchor"] = F.mse_loss(mean, given["target"])
        loss = sum((self.weights[name] * term for name, term in terms.items()), -bound - meter_bound)
        active = (mean.detach().var(dim=0) > ACTIVE_VARIANCE).sum()
        logged = {"critic_bound": bound, "mutual_information": information, "active_dimensions": active}
        return {"loss": loss, **terms, **logged}

    def encoder_inputs(self, pixels: Tensor, given: Batch) -> tuple[Tensor, Tensor]:
        """The first rows lose their size and keep their target, so that a scan finds the glyphs of its face."""
        descriptors = given["descriptor"]
        if not (count := round(self.config.cvae.refit * len(pixels))):
            return pixels, descriptors
        with torch.no_grad():
            if "refit_image" in given:
                rows = torch.arange(count, device=pixels.device)
                drawn = torch.randint_like(rows, given["refit_image"].shape[1])
                seen, described = to_pixels(given["refit_image"][rows, drawn]), given["refit_descriptor"][rows, drawn]
            else:
                seen = refitted(pixels[:count])
                described = self.networks.describe(seen)
            descriptors = torch.cat([described, descriptors[count:]])
            return torch.cat([seen, pixels[count:]]).contiguous(memory_format=torch.channels_last), descriptors

    def kept(self) -> dict[str, Tensor]:
        return {f"networks/{name}": tensor for name, tensor in self.networks.state_dict().items()}

    def about(self) -> dict[str, Any]:
        return {"content": asdict(self.networks.prepared.content.plan)}
