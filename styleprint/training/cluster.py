"""The processes of a job and the device and precision that each trains in."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Self

import torch
import torch.distributed as dist
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import nn

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.ranks import launched_place
from styleprint.method.batch import Tensors
from styleprint.method.config import Precision
from styleprint.method.networks.small_maps import convolve_by_products
from styleprint.training.hardware import DTYPES, fastest_precision, training_gpus, tune_for_speed, why_no_gpu
from styleprint.training.network import shared_interface

PATIENCE = timedelta(hours=2)  # ranks wait while the first one counts foreign shards or scores a model


def refuse_mixed_devices(store: dist.Store, rank: int, world: int, obstacle: str | None) -> None:
    """Ranks with and without a GPU would join by different libraries, and wait for each other for hours."""
    store.set(f"obstacle-{rank}", obstacle or "")
    without = {peer: found for peer in range(world) if (found := store.get(f"obstacle-{peer}").decode())}
    if 0 < len(without) < world:
        raise UserError(
            f"rank {min(without)} cannot train on its GPU, as others can: {without[min(without)]}\n"
            "Leave that machine out, or that card, with CUDA_VISIBLE_DEVICES."
        )


def join_ranks() -> None:
    """Each restart gets its own corner of the store; in the old one, ranks would dial their dead peers' ports."""
    gpus, local_rank = training_gpus(), launched_place().local_rank
    if gpus and local_rank >= gpus:
        raise UserError(f"more processes were launched on this machine than its {gpus} GPUs")
    store, rank, world = next(dist.rendezvous("env://", timeout=PATIENCE))
    attempt = dist.PrefixStore(f"attempt-{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", store)
    refuse_mixed_devices(attempt, rank, world, why_no_gpu())
    # Gloo would listen where the host's name leads, which is often nowhere, or to the loopback.
    if "GLOO_SOCKET_IFNAME" not in os.environ and (interface := shared_interface(attempt, rank, world)):
        os.environ["GLOO_SOCKET_IFNAME"] = interface
    if gpus:
        torch.cuda.set_device(local_rank)
    backend = "nccl" if gpus else "gloo"
    dist.init_process_group(backend, store=attempt, rank=rank, world_size=world, timeout=PATIENCE)


class Cluster:
    def __init__(self, precision: Precision) -> None:
        launched = launched_place().world
        if launched > 1 and not dist.is_initialized():
            join_ranks()
        # Precision is ours, not Accelerate's: the recipe owns it, and so the fp16 scaler runs on a CPU too.
        self.accelerator = Accelerator(
            cpu=not training_gpus(),
            mixed_precision="no",
            dynamo_backend="no",
            kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
        )
        self.device: torch.device = self.accelerator.device
        self.rank: int = self.accelerator.process_index
        self.world: int = self.accelerator.num_processes
        if self.world != launched:
            raise UserError(f"{launched} processes were launched, but Accelerate joined {self.world}")
        self.main = self.rank == 0
        on_cpu = self.device.type == "cpu"
        self.generator = torch.default_generator if on_cpu else torch.cuda.default_generators[self.device.index or 0]
        # Decisions travel between hosts, so that agreeing on them never waits for a GPU.
        self.hosts: Any = dist.new_group(backend="gloo", timeout=PATIENCE) if self.world > 1 else None
        self.precision = self.common_precision() if precision == "auto" else precision
        self.terminated = False
        tune_for_speed()

    def common_precision(self) -> Precision:
        """Ranks on unlike hardware still exchange tensors, and average gradients that fp16 would have scaled."""
        own = fastest_precision(self.device)
        if sum(self.combine(*(own == name for name in DTYPES))) == 1:
            return own
        self.say("Training in fp32, since the ranks have no faster precision in common.")
        return "fp32"

    def autocast(self) -> torch.autocast:
        half = self.precision != "fp32"
        return torch.autocast(self.device.type, DTYPES[self.precision] if half else None, enabled=half)

    def say(self, message: str) -> None:
        if self.main:
            say(message)

    def on_main[Result](self, work: Callable[[], Result]) -> Result:
        """Do `work` on the first rank; all ranks get its result, or its error."""
        if self.world == 1:
            return work()
        outcome: list[Any] = [None, None]
        if self.main:
            try:
                outcome[0] = work()
            except (UserError, OSError) as error:
                outcome[1] = str(error)
        dist.broadcast_object_list(outcome, group=self.hosts)
        if outcome[1] is not None:
            raise UserError(outcome[1])
        result: Result = outcome[0]
        return result

    def from_all(self, tensors: Tensors) -> list[Tensors]:
        """Each rank's tensors, of any shapes, on this rank's device."""
        if self.world == 1:
            return [tensors]
        parts: list[Any] = [None] * self.world
        dist.all_gather_object(parts, {name: tensor.cpu() for name, tensor in tensors.items()}, self.hosts)
        return [{name: tensor.to(self.device) for name, tensor in part.items()} for part in parts]

    def combine(self, *values: float, by: Any = dist.ReduceOp.MAX) -> list[float]:
        combined = torch.tensor(values, dtype=torch.float64)
        if self.world > 1:
            dist.all_reduce(combined, by, group=self.hosts)
        return combined.tolist()

    def mean(self, *values: float) -> list[float]:
        return [total / self.world for total in self.combine(*values, by=dist.ReduceOp.SUM)]

    def place[Module: nn.Module](self, module: Module) -> Module:
        module.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if self.device.type == "cpu":
            convolve_by_products(module)
        return module

    def shared[Module: nn.Module](self, module: Module) -> Module:
        """The module on this rank's device, with the first rank's weights and buffers."""
        self.place(module)
        for tensor in module.state_dict().values() if self.world > 1 else ():
            shared = tensor.contiguous()
            dist.broadcast(shared, 0)
            tensor.copy_(shared)
        return module

    def weights_agree(self, module: nn.Module) -> bool:
        sums = [parameter.detach().double().sum().item() for parameter in module.parameters()]
        return self.combine(*sums) == self.combine(*sums, by=dist.ReduceOp.MIN)

    @contextmanager
    def deferring_termination(self) -> Iterator[None]:
        """Within the block, SIGTERM and Ctrl-C only set `terminated`."""

        def note(*_: object) -> None:
            self.terminated = True

        before = {number: signal.signal(number, note) for number in (signal.SIGTERM, signal.SIGINT)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Gloo's threads end with the last reference to their group. One that is busy as Python ends aborts it."""
        if self.hosts is None:
            return
        if not failure:
            dist.barrier(self.hosts)
        dist.destroy_process_group(self.hosts if failure else None)  # NCCL would wait for the other ranks
        self.hosts = None
