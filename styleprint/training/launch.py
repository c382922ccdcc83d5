"""Starting one training process for each GPU from within a program."""

from functools import partial

from torch.distributed.elastic.multiprocessing.api import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.launcher.api import LaunchConfig, elastic_launch

from styleprint.base.console import run_plainly, say
from styleprint.base.errors import UserError
from styleprint.method.config import Config
from styleprint.runtime.trial import Remembered
from styleprint.training.hardware import training_gpus
from styleprint.training.runs.run import Run
from styleprint.training.stages.sequence import train_through


def train_in_processes(run: Run, config: Config, shards: str, processes: int) -> Remembered:
    work = partial(train_through, "cvae", run, config, shards)
    if processes <= 1:
        return work()
    here = "127.0.0.1"  # by its number, since the host's name need not resolve
    launch = LaunchConfig(
        1,
        1,
        processes,
        run_id="styleprint",
        rdzv_backend="c10d",
        rdzv_endpoint=f"{here}:0",
        max_restarts=0,
        rdzv_configs={"is_host": True},
        local_addr=here,
    )
    try:
        elastic_launch(launch, run_plainly)(work)
    except ChildFailedError, SignalException:
        raise UserError("training stopped, for the reason above. The same command resumes.") from None
    return {}


def train_on_all_gpus(run: Run, config: Config, shards: str) -> Remembered:
    """As many GPUs as share the batches evenly."""
    gpus = training_gpus()
    batches = (config.contrastive.batch_size, config.cvae.batch_size)
    usable = max((count for count in range(1, gpus + 1) if not any(size % count for size in batches)), default=1)
    if usable < gpus:
        say(f"Using {usable} of the {gpus} GPUs. For all, give batch sizes that are multiples of {gpus}.")
    return train_in_processes(run, config, shards, usable)
