"""Compiling a step and capturing it as a CUDA graph, and the trial that each must pass against the plain step."""

import os
import shutil
import sysconfig
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch._functorch.config
from torch import Tensor, nn
from torch.optim import Optimizer

from styleprint.method.batch import Batch
from styleprint.runtime.engines.engine import Unusable
from styleprint.training.cluster import Cluster

type Advance = Callable[[Batch], Tensor]  # trains on a batch, and gives the loss and then the other values

EAGER_STEPS = 3  # before capture: they compile, pick kernels and make the optimiser's state
SAME_LOSS = 0.05
# In half precision an untrained network's gradients are chaotic, so only their size and their sense are compared.
SAME_CHANGE = 1.5  # as a factor
OPPOSED = 0.25  # minus a cosine


def compile_obstacle(cluster: Cluster) -> str | None:
    on_gpu = cluster.device.type == "cuda"
    variable, compilers = ("CC", ("gcc", "clang")) if on_gpu else ("CXX", ("g++",))
    if not (os.environ.get(variable) or any(map(shutil.which, compilers))):
        return f"it needs {compilers[0]}"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "it needs Python.h, which packages such as python3-dev have"
    return "it needs Triton" if on_gpu and not find_spec("triton") else None


def compiled(model: nn.Module) -> Any:
    """It draws the same random numbers as `model`, so that the two can be compared.

    Its backward pass is compiled at once too, so a compiler that fails does so before the ranks exchange anything.
    """
    at_once = torch._functorch.config.patch(force_non_lazy_backward_lowering=True)
    return at_once(partial(torch.compile(model, dynamic=False, options={"fallback_random": True})))


def capture_obstacle(cluster: Cluster) -> str | None:
    if cluster.device.type != "cuda" or cluster.world > 1:
        return "it is for a single GPU"
    return "fp16's loss scaler waits for the GPU" if cluster.precision == "fp16" else None


def captured(advance: Advance, batch: Batch, generator: torch.Generator) -> Advance:
    """The whole step as one CUDA graph, replayed on a fixed copy of each batch. Making it trains some steps."""
    stream, graph, spare = torch.cuda.Stream(), torch.cuda.CUDAGraph(), generator.clone_state()
    fixed = {name: column.clone() for name, column in batch.items()}
    stream.wait_stream(torch.cuda.current_stream())
    try:
        with torch.cuda.stream(stream):  # a capture that fails does not leave its stream by itself
            for _ in range(EAGER_STEPS):
                advance(fixed)
            # Only this thread is captured: the loader's pinning thread goes on calling CUDA.
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                values = advance(fixed)
    except Exception:
        generator.graphsafe_set_state(spare)  # or it would stay in its capturing mode, and refuse to draw
        raise
    finally:
        torch.cuda.current_stream().wait_stream(stream)

    def replay(batch: Batch) -> Tensor:
        for name, column in batch.items():
            fixed[name].copy_(column)
        graph.replay()
        return values

    return replay


class Outcome(NamedTuple):
    losses: Tensor
    change: Tensor  # of all trained weights


class Trial:
    """Two steps from the present state, which is put back in place after them. Its copy stays off the GPU."""

    def __init__(
        self, model: nn.Module, optimiser: Optimizer, scaler: Any, generator: torch.Generator, batch: Batch
    ) -> None:
        self.model, self.optimiser, self.scaler, self.generator = model, optimiser, scaler, generator
        self.batches = [batch, {name: column.roll(1, 0) for name, column in batch.items()}]
        self.saved = {tensor: tensor.detach().to("cpu", copy=True) for tensor in self.tensors()}
        self.scale, self.draws = scaler.state_dict(), generator.get_state()

    def tensors(self) -> Iterator[Tensor]:
        yield from self.model.state_dict(keep_vars=True).values()
        for state in self.optimiser.state.values():
            yield from filter(torch.is_tensor, state.values())

    @torch.no_grad()
    def rewind(self) -> None:
        for tensor in self.tensors():
            if tensor in self.saved:
                tensor.copy_(self.saved[tensor])
            else:  # an optimiser makes its state in its first step
                tensor.zero_()
        self.scaler.load_state_dict(self.scale)
        self.generator.set_state(self.draws)

    def run(self, advance: Advance) -> Outcome:
        self.rewind()
        losses = torch.stack([advance(batch)[0].to("cpu", copy=True) for batch in self.batches])
        trained = [weights for weights in self.model.parameters() if weights.requires_grad]
        return Outcome(losses, torch.cat([(now.detach().cpu() - self.saved[now]).flatten() for now in trained]))

    def compare(self, expected: Outcome, found: Outcome) -> None:
        if not torch.allclose(found.losses, expected.losses, SAME_LOSS, SAME_LOSS / 5):
            raise Unusable(f"its loss is {found.losses[-1]:.4g}, and the plain step's {expected.losses[-1]:.4g}")
        less, more = sorted(float(outcome.change.norm()) for outcome in (found, expected))
        skipped = self.scaler.is_enabled() and not less  # fp16's first steps may overflow
        opposed = found.change @ expected.change < -OPPOSED * less * more
        if opposed or not (skipped or more <= SAME_CHANGE * less):
            raise Unusable("it changes the weights otherwise than the plain step")
