"""Kill training and embedding at random moments. It fails unless the results equal an undisturbed run's."""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import torch

from benchmarks.inputs.workspace import Workspace
from benchmarks.jobs.commands import command, timed
from styleprint.collection.parts import as_vectors
from styleprint.training.runs.checkpoint import load_tensors
from styleprint.training.runs.run import STAGES, Run

KILLS = 20
JOB = [
    *("--config=handwriting", "--contrastive.method=moco", "--contrastive.queue=1000", "--memory_mb=0", "--workers=1"),
    *(f"--{stage}.{key}" for stage in STAGES for key in ("steps=120", "batch_size=32", "checkpoint_every=3")),
    "--cvae.bank=256",
]
draws = random.Random(0)


def wait_for(job: subprocess.Popen[bytes], condition: Callable[[], object]) -> None:
    while not condition():
        if job.poll() is not None:
            sys.exit(f"the job ended, with status {job.returncode}, before it could be killed")
        time.sleep(0.001)


def newest_step(run: Run) -> int:
    """Counted through both stages."""
    steps = [
        int(file.stem.rpartition("-")[2]) + 120 * place
        for place, stage in enumerate(STAGES)
        for file in run.checkpoints(stage)
    ]
    return max(steps, default=120 * run.weights("contrastive").exists())


def require_equal_weights(first: Run, second: Run) -> None:
    for stage in STAGES:
        torch.testing.assert_close(*(load_tensors(run.weights(stage))[0] for run in (first, second)), rtol=0, atol=0)


def training(space: Workspace, scratch: Path) -> str:
    calm, killed = Run(scratch / "calm"), Run(scratch / "killed")
    job, while_saving = ["--shards", space.shards("glyphs"), *JOB], 0
    timed("train.cvae", *job, "--run", calm.folder)
    for kill, step in enumerate(sorted(draws.sample(range(200), KILLS))):
        before = max(step, newest_step(killed))
        process = subprocess.Popen(command("train.cvae", *job, "--run", killed.folder), stderr=subprocess.DEVNULL)
        wait_for(process, lambda: newest_step(killed) > before)  # noqa: B023
        time.sleep(draws.uniform(0, 0.15))
        if kill % 2:
            wait_for(process, lambda: any(killed.folder.glob("*/_tmp-checkpoint*")))
        process.kill()
        process.wait()
        while_saving += any(killed.folder.glob("*/_tmp-checkpoint*"))
    reached = newest_step(killed)
    timed("train.cvae", *job, "--run", killed.folder)
    require_equal_weights(calm, killed)
    return f"bit-identical after {KILLS} kills ({while_saving} while saving) in the first {reached} of 240 steps"


def restart(space: Workspace, scratch: Path) -> str:
    calm, killed = Run(scratch / "calm"), Run(scratch / "killed")
    launch = ["accelerate.commands.launch", "--multi_gpu", "--num_processes=2", "--max_restarts=3", "-m", "train.cvae"]
    launch += ["--shards", space.shards("glyphs"), *JOB]
    timed(*launch, "--run", str(calm.folder))
    process = subprocess.Popen(command(*launch, "--run", killed.folder), stderr=subprocess.DEVNULL)
    for rank, step in ((1, 30), (0, 150)):
        wait_for(process, lambda: newest_step(killed) >= step)  # noqa: B023
        next(
            child for child in psutil.Process(process.pid).children() if child.environ().get("RANK") == str(rank)
        ).kill()
    if process.wait():
        sys.exit("the ranks did not rejoin")
    require_equal_weights(calm, killed)
    return "bit-identical after each of two ranks was killed once and rejoined"


def embedding(space: Workspace, scratch: Path) -> str:
    timed("train.cvae", "--shards", space.shards("glyphs"), *JOB, "--run", scratch / "run")
    timed("export.onnx", "--run", scratch / "run")
    job = ["infer.embed", "--images", str(space.images("glyphs")), "--model", str(scratch / "run/model"), "--out"]
    timed(*job, str(scratch / "calm"))
    out = scratch / "killed"
    for _ in range(KILLS):
        before = set(out.glob("part-*"))
        process = subprocess.Popen(command(*job, out), stderr=subprocess.DEVNULL)
        wait_for(process, lambda: set(out.glob("part-*")) - before)  # noqa: B023
        time.sleep(draws.uniform(0, 0.05))
        process.kill()
        process.wait()
        pq.read_table(out)  # whatever is there can be read
    timed(*job, str(out))
    calm, killed = pq.read_table(scratch / "calm"), pq.read_table(out)
    np.testing.assert_array_equal(calm["path"], killed["path"])
    np.testing.assert_allclose(as_vectors(calm["style"]), as_vectors(killed["style"]), atol=1e-5)
    return f"one right row for each of {len(calm):,} files after {KILLS} kills"


def main() -> None:
    soaks = {"training": training, "restart": restart, "embedding": embedding}
    space = Workspace(__doc__, *soaks)
    for name in space.names:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name}: {soaks[name](space, Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
