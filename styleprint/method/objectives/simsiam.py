"""SimSiam (Chen and He 2021)."""

from collections.abc import Iterable

from torch import Tensor, nn
from torch.nn import functional as F

from styleprint.method.config import Config
from styleprint.method.networks.batchnorm import normalise_over_ranks
from styleprint.method.networks.heads import mlp
from styleprint.method.objectives.objective import Optimisation
from styleprint.method.objectives.siamese import Siamese


def negative_cosine(prediction: Tensor, projection: Tensor) -> Tensor:
    """No gradient reaches the projection: that is what holds off collapse."""
    return -F.cosine_similarity(prediction.float(), projection.detach().float()).mean()


class Simsiam(Siamese):
    published = Optimisation("sgd", 0.05, 1e-4)

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        width = self.settings.head_width or 2048
        self.projector = mlp(self.backbone.width, width, width, width, normalised=True)
        self.projector.append(nn.BatchNorm1d(width, affine=False))
        self.predictor = mlp(width, max(1, width // 4), width, normalised=True)
        normalise_over_ranks(self)

    def compare(self, first: Tensor, second: Tensor) -> dict[str, Tensor]:
        z1, z2 = (self.projector(self.backbone(view)) for view in (first, second))
        return {"loss": (negative_cosine(self.predictor(z1), z2) + negative_cosine(self.predictor(z2), z1)) / 2}

    def unscheduled(self) -> Iterable[nn.Parameter]:
        return self.predictor.parameters()
