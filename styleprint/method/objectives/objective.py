"""What the training loop asks of an objective."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from torch import Tensor, nn

from styleprint.method.config import Optimiser


class Optimisation(NamedTuple):
    name: Optimiser
    learning_rate: float
    weight_decay: float


class Objective(nn.Module):
    """`forward(batch)` gives named scalars. The one to minimise is "loss"; all are logged."""

    optimisation: Optimisation

    def unscheduled(self) -> Iterable[nn.Parameter]:
        """Parameters whose learning rate does not decay."""
        return ()

    def kept(self) -> dict[str, Tensor]:
        """The weights that outlive training."""
        raise NotImplementedError

    def about(self) -> dict[str, Any]:
        """What is needed beside the config to rebuild the kept networks."""
        return {}
