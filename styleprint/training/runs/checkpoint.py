"""Weights and checkpoints as single safetensors files, written atomically and never unpickled."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import nn
from torch.optim import Optimizer

from styleprint.base.atomic import replacing
from styleprint.base.errors import UserError
from styleprint.base.records import VERSIONS, parse_record
from styleprint.method.batch import Tensors, under
from styleprint.training.runs.upgrades import upgraded_tensors


def save_tensors(path: Path, tensors: Tensors, about: dict[str, Any]) -> None:
    dense = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    metadata = {"styleprint": json.dumps({"format_version": VERSIONS["run"], **about})}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(dense, metadata))


def load_tensors(path: Path) -> tuple[Tensors, dict[str, Any]]:
    try:
        with safe_open(path, "np") as file:  # for torch, it opens only names that are UTF-8
            about = parse_record((file.metadata() or {}).get("styleprint", "").encode(), "run", path)
        return upgraded_tensors(safetensors.torch.load(path.read_bytes())), about
    except SafetensorError as error:
        raise UserError(f"{path} is damaged ({error}). Delete it to go on from an earlier checkpoint.") from None


def training_state(module: nn.Module, optimiser: Optimizer) -> Tensors:
    tensors = {f"model/{name}": tensor for name, tensor in module.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in state.items()}
    return tensors


def restore_optimiser(optimiser: Optimizer, tensors: Tensors) -> None:
    state: dict[int, Tensors] = defaultdict(dict)
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    for key, tensor in under("optimiser/", tensors).items():
        index, name = key.split("/")
        parameter = parameters[int(index)]
        # Fused optimisers walk raw memory, so the state needs its parameter's layout.
        like_parameter = tensor.shape == parameter.shape
        state[int(index)][name] = parameter.detach().clone().copy_(tensor) if like_parameter else tensor
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
