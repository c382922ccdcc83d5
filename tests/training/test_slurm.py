"""The shipped SLURM file, run by stand-ins for SLURM's commands, and the ranks' choice of a network."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from torch.distributed import HashStore

from styleprint.training import network
from styleprint.training.runs.run import Run
from tests.support import ROOT, TINY, free_port, users_project, write

SCONTROL = """
case "$1 $2" in
    "show hostnames") printf 'node1\\nnode2\\n' ;;
    "show node") echo "   NodeAddr=127.0.0.1 NodeHostName=$3" ;;
    *) echo "scontrol $*" ;;
esac
"""
SRUN = """
while [[ $1 == --* ]]; do echo "$1"; shift; done
SLURM_NODEID=1 "$@" & SLURM_NODEID=0 "$@" && wait $!
"""


def sbatch(folder, arguments=(), **commands):
    for name, text in ({"scontrol": SCONTROL} | commands).items():
        write(folder / "bin" / name, f"#!/bin/bash\n{text}".encode()).chmod(0o755)
    job = {"JOB_ID": 7, "JOB_NODELIST": "node[1-2]", "NNODES": 2, "GPUS_ON_NODE": 1, "CPUS_PER_TASK": 3}
    environment = os.environ | {f"SLURM_{name}": str(value) for name, value in job.items()}
    environment["PATH"] = f"{folder / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment["MASTER_PORT"] = str(free_port())
    script = ["bash", ROOT / "configs/launch/slurm.sbatch", *map(str, arguments)]
    return subprocess.run(script, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)


def test_two_nodes_train_from_a_users_own_folder(shape_shards, tmp_path):
    arguments = ["--shards", shape_shards, "--run", "run", *TINY, "--content.source", "labels"]
    job = sbatch(users_project(tmp_path), arguments, srun=SRUN)
    assert job.returncode == 0 and "All 2 ranks hold equal cvae weights" in job.stderr, job.stderr
    assert "--cpus-per-task=3" in job.stdout and "requeue" not in job.stdout
    assert Run(tmp_path / "run").weights("cvae").exists()


def test_a_job_that_runs_out_of_time_saves_and_then_is_requeued(tmp_path):
    os.mkfifo(tmp_path / "signal")
    srun = "kill -USR1 $PPID; cat signal; echo saved; exit 1"
    job = sbatch(tmp_path, srun=srun, scancel='echo "scancel $*" > signal')
    assert job.stdout.splitlines() == ["scancel --signal=TERM 7", "saved", "scontrol requeue 7"]


def test_a_job_that_fails_is_not_requeued(tmp_path):
    job = sbatch(tmp_path, srun="exit 3")
    assert (job.returncode, job.stdout) == (3, "")


@pytest.mark.parametrize(
    ("own", "peer", "interface"),
    [("127.0.0.1", "127.0.0.1", "lo"), ("192.0.2.1", "192.0.2.2", "eth1"), ("127.0.0.1", "192.0.2.2", "eth1")],
)
def test_ranks_listen_on_the_route_to_each_other_whatever_the_host_is_called(monkeypatch, own, peer, interface):
    addresses = {"lo": "127.0.0.1", "eth0": "198.51.100.1", "eth1": "192.0.2.1"}
    interfaces = {name: [SimpleNamespace(address=address)] for name, address in addresses.items()}
    monkeypatch.setattr(network.psutil, "net_if_addrs", lambda: interfaces)
    monkeypatch.setattr(network, "address_towards", {"first": own, "192.0.2.2": "192.0.2.1"}.get)
    monkeypatch.setenv("MASTER_ADDR", "first")
    store = HashStore()
    store.set("address-1", peer)
    assert network.shared_interface(store, 0, 2) == interface
