"""One optimiser step, with its precision, compilation and graph capture. It never waits for the device."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from styleprint.base.errors import one_line
from styleprint.method.batch import Batch
from styleprint.method.objectives.objective import Objective
from styleprint.training import faster
from styleprint.training.cluster import Cluster
from styleprint.training.faster import Advance, Trial
from styleprint.training.optimisers import build_optimiser


class Step:
    """Calling it trains on one batch and returns the objective's values, in the order of `names`."""

    def __init__(self, objective: Objective, cluster: Cluster, compiled: bool) -> None:
        """If it is to be `compiled`, its first call tries that, and then graph capture."""
        self.cluster, self.untried = cluster, compiled
        self.optimiser = build_optimiser(objective, objective.optimisation, objective.unscheduled())
        self.scaler = torch.amp.GradScaler(cluster.device.type, enabled=cluster.precision == "fp16")
        self.model = cluster.accelerator.prepare_model(objective)
        self.advance: Advance = partial(self.through, self.model)
        self.names: list[str] = []

    def through(self, model: nn.Module, batch: Batch) -> Tensor:
        self.optimiser.zero_grad()
        with self.cluster.autocast():
            values = model(batch)
        self.cluster.accelerator.backward(self.scaler.scale(values["loss"]))
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.names = list(values)
        return torch.stack([value.detach().float() for value in values.values()])

    def __call__(self, batch: Batch) -> Tensor:
        if self.untried:
            self.untried = False
            self.try_faster_paths(batch)
        return self.advance(batch)

    def trial(self, batch: Batch) -> Trial:
        return Trial(self.model, self.optimiser, self.scaler, self.cluster.generator, batch)

    def compiled(self) -> Advance:
        return partial(self.through, faster.compiled(self.model))

    def captured(self, batch: Batch) -> Advance:
        return faster.captured(self.advance, batch, self.cluster.generator)

    def try_faster_paths(self, batch: Batch) -> None:
        cluster, trial = self.cluster, self.trial(batch)

        def anywhere(what: str, fault: str | None) -> bool:
            if failed := bool(cluster.combine(bool(fault))[0]):
                cluster.say(f"Training without {what}: {fault or 'it failed on another rank'}.")
            return failed

        def attempt(what: str, build: Callable[[], Advance]) -> None:
            fault = found = None
            try:
                trial.compare(expected, found := trial.run(advance := build()))
            except Exception as error:  # the compiler and CUDA raise many kinds
                fault = one_line(error)
            if found is None and cluster.world > 1:  # the others may be waiting for this rank's rows
                trial.run(self.advance)
            if not anywhere(what, fault):
                self.advance = advance

        with cluster.accelerator.no_sync(self.model):  # a rank that fails must leave no exchange half done
            expected = trial.run(self.advance)
            if not anywhere("compiling", faster.compile_obstacle(cluster)):
                attempt("compiling", self.compiled)
            if not faster.capture_obstacle(cluster):
                attempt("graph capture", partial(self.captured, batch))
        trial.rewind()
