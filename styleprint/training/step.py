"""One optimiser step, with its precision, compilation and graph capture. It never waits for the device."""

import torch
from torch import Tensor

from styleprint.method.batch import Batch
from styleprint.method.objectives.objective import Objective
from styleprint.training.cluster import Cluster
from styleprint.training.optimisers import build_optimiser

EAGER_STEPS = 3  # before capture: they compile, pick kernels and make the optimiser's state


class Step:
    """Calling it trains on one batch and returns the objective's values, in the order of `names`."""

    def __init__(self, objective: Objective, cluster: Cluster, compiled: bool) -> None:
        self.cluster = cluster
        self.optimiser = build_optimiser(objective, objective.optimisation, objective.unscheduled())
        self.scaler = torch.amp.GradScaler(cluster.device.type, enabled=cluster.precision == "fp16")
        self.model = cluster.accelerator.prepare_model(objective)
        if compiled:
            self.model = torch.compile(self.model, dynamic=False)
        self.names: list[str] = []

    def __call__(self, batch: Batch) -> Tensor:
        self.optimiser.zero_grad()
        with self.cluster.autocast():
            values = self.model(batch)
        self.cluster.accelerator.backward(self.scaler.scale(values["loss"]))
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.names = list(values)
        return torch.stack([value.detach().float() for value in values.values()])


class CapturedStep(Step):
    """The whole step as one CUDA graph, replayed on a fixed copy of each batch."""

    def __init__(self, objective: Objective, cluster: Cluster) -> None:
        super().__init__(objective, cluster, compiled=True)
        self.stream = torch.cuda.Stream()
        self.eager_steps = 0
        self.graph = torch.cuda.CUDAGraph()
        self.batch: Batch = {}

    def __call__(self, batch: Batch) -> Tensor:
        if self.eager_steps < EAGER_STEPS:
            self.eager_steps += 1
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                values = super().__call__(batch)
            torch.cuda.current_stream().wait_stream(self.stream)
            return values
        if not self.batch:
            self.batch = {name: column.clone() for name, column in batch.items()}
            # Only this thread is captured: the loader's pinning thread goes on calling CUDA.
            with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
                self.values = super().__call__(self.batch)
        for name, column in batch.items():
            self.batch[name].copy_(column)
        self.graph.replay()
        return self.values


def build_step(objective: Objective, cluster: Cluster, compiled: bool) -> Step:
    if compiled and cluster.device.type == "cuda" and cluster.world == 1 and cluster.precision == "bf16":
        return CapturedStep(objective, cluster)
    return Step(objective, cluster, compiled)
