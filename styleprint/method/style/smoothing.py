"""The target for a descriptor that is a style code already: the code, moved toward its look-alikes'."""

from torch import Tensor
from torch.nn import functional as F

from styleprint.method.networks.frozen import Frozen, exact

LOOK_ALIKES = 8  # the image itself among them, if it is in the bank
IMAGES_FOR_EACH = 200  # among few images, the nearest are of other styles


class SmoothedTarget(Frozen):
    codes: Tensor  # of the reference images

    def __init__(self, share: float, **fitted: Tensor) -> None:
        super().__init__(**fitted)
        self.share = share

    def forward(self, codes: Tensor) -> Tensor:
        """Targets [N, Z] whose values have a mean square of 1, like the prior's."""
        count = max(1, min(LOOK_ALIKES, len(self.codes) // IMAGES_FOR_EACH))
        with exact(codes):
            nearest = self.codes[(codes @ self.codes.T).topk(count, sorted=False).indices].mean(dim=1)
            scaled: Tensor = F.normalize(codes.lerp(nearest, self.share)) * codes.shape[1] ** 0.5
            return scaled
