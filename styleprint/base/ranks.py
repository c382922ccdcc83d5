"""This process's place in a job that torchrun, Accelerate or SLURM's srun started."""

import os
from typing import NamedTuple


class Place(NamedTuple):
    rank: int = 0
    world: int = 1
    local_rank: int = 0  # among the ranks of its machine
    local_world: int = 1


def launched_place() -> Place:
    """As torchrun and Accelerate give it. Only such ranks can talk to each other, as training needs."""
    if not {"RANK", "WORLD_SIZE"} <= os.environ.keys():
        return Place()
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
    return Place(*(int(os.environ.get(name, default)) for name, default in zip(names, Place(), strict=True)))


def typed_in_a_shell() -> bool:
    """`srun --pty bash` leaves its shell the variables of task 0. What is typed there has no fellow tasks."""
    terminal = any(name.startswith("SLURM_PTY_") for name in os.environ)
    return (
        terminal and os.environ.get("SLURM_PROCID", "0") == "0" and os.environ.get("SLURM_TASK_PID") != str(os.getpid())
    )


def own_place() -> Place:
    """That, or else the place among the tasks of srun, which gives each its own cores."""
    # Only srun sets the step's task count. A batch script alone has SLURM_NTASKS too, but is one process.
    tasks = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))
    if tasks == 1 or "WORLD_SIZE" in os.environ or typed_in_a_shell():
        return launched_place()
    return Place(int(os.environ.get("SLURM_PROCID", 0)), tasks, int(os.environ.get("SLURM_LOCALID", 0)))
