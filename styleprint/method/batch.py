"""What a step is given."""

from torch import Tensor

# "image": uint8 [N, H, W, C]; "label": int64 [N] if labels are the condition; and what was worked out beforehand.
type Batch = dict[str, Tensor]
type Tensors = dict[str, Tensor]  # weights, by name


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
