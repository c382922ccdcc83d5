"""This process's place in a job that torchrun or SLURM's srun started."""

import os


def first_set(*names: str, default: int) -> int:
    return next((int(os.environ[name]) for name in names if name in os.environ), default)


def rank_and_world() -> tuple[int, int]:
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    # Only srun sets the step's task count. A batch script alone has SLURM_NTASKS too, but is one process.
    world = first_set("SLURM_STEP_NUM_TASKS", default=1)
    return first_set("SLURM_PROCID", default=0) if world > 1 else 0, world


def local_rank() -> int:
    return first_set("LOCAL_RANK", "SLURM_LOCALID", default=0)
