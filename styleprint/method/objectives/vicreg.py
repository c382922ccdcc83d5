"""VICReg (Bardes, Ponce and LeCun 2022)."""

from torch import Tensor
from torch.nn import functional as F

from styleprint.method.config import Config
from styleprint.method.gather import gather
from styleprint.method.networks.batchnorm import normalise_over_ranks
from styleprint.method.networks.frozen import exact
from styleprint.method.networks.heads import mlp
from styleprint.method.objectives.objective import Optimisation
from styleprint.method.objectives.siamese import Siamese


def variance_term(z: Tensor) -> Tensor:
    """How far the deviation of each dimension of z [N, D] falls short of 1."""
    return F.relu(1 - (z.var(dim=0) + 1e-4).sqrt()).mean()


def covariance_term(z: Tensor) -> Tensor:
    """The squared off-diagonal covariances over D. The smaller of z'z and zz' has the same sum of squares."""
    z = (z - z.mean(dim=0)) / (len(z) - 1) ** 0.5
    product = z @ z.T if len(z) < z.shape[1] else z.T @ z
    return (product.square().sum() - z.square().sum(dim=0).square().sum()) / z.shape[1]


def vicreg(first: Tensor, second: Tensor) -> dict[str, Tensor]:
    """Variance and covariance are over the embeddings of all ranks."""
    invariance = F.mse_loss(first, second)
    first, second = gather(first), gather(second)
    variance = (variance_term(first) + variance_term(second)) / 2
    covariance = covariance_term(first) + covariance_term(second)
    loss = 25 * invariance + 25 * variance + covariance
    return {"loss": loss, "invariance": invariance, "variance": variance, "covariance": covariance}


class Vicreg(Siamese):
    published = Optimisation("lars", 0.2, 1e-6)

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        width = self.settings.head_width or 8192
        self.expander = mlp(self.backbone.width, width, width, width, normalised=True)
        normalise_over_ranks(self)

    def compare(self, first: Tensor, second: Tensor) -> dict[str, Tensor]:
        z1, z2 = (self.expander(self.backbone(view)).float() for view in (first, second))
        with exact(z1):
            return vicreg(z1, z2)
