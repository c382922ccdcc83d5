import subprocess
import sys
from pathlib import Path

import pytest
import torch

from styleprint import UserError
from styleprint.training import cluster
from styleprint.training.launch import train_in_processes
from styleprint.training.runs.recipes import load_config
from styleprint.training.runs.run import Run
from tests.support import ROOT, TINY, command, free_port, run

LAUNCH = "accelerate.commands.launch"


def test_two_ranks_give_one_ranks_gradients(tmp_path):
    script = Path(__file__).with_name("rank_gradients.py")
    subprocess.run([sys.executable, script, tmp_path / "one"], check=True)
    launch_file = ROOT / "configs/launch/one-machine.yaml"
    run(LAUNCH, "--config_file", launch_file, "--main_process_port", free_port(), script, tmp_path / "two")
    one, two = torch.load(tmp_path / "one"), torch.load(tmp_path / "two")
    assert (one["world"], two["world"]) == (1, 2)
    for name in ("simclr", "simsiam", "vicreg", "hsic", "info_nce"):
        assert (one[name] - two[name]).norm() < 1e-4 * one[name].norm(), name
    assert torch.equal(*two["queues"])
    assert torch.allclose(one["small batch"], two["small batch"], rtol=1e-4)
    assert sorted(two["dealt"].tolist()) == list(range(32)) and two["dealt"][:16].max() >= 16
    assert torch.allclose(two["keys"][two["dealt"]], two["made"])
    for fault in ("wrong_loss", "no_compiler"):
        assert two[fault] == {"plain": True, "equal": True} and not one[fault]["plain"]
    assert two["threads ended"] >= 2


def test_two_launchers_as_two_machines_train_both_stages_from_a_stream(shape_shards, tmp_path):
    cluster = ["--config_file", ROOT / "configs/launch/several-machines.yaml", "--main_process_ip", "127.0.0.1"]
    cluster += ["--main_process_port", free_port()]
    job = [ROOT / "train/cvae.py", "--shards", shape_shards, "--run", tmp_path, *TINY, "--memory_mb", 0, "--workers", 1]
    job += ["--contrastive.method", "moco", "--contrastive.queue", 100]
    machines = [
        subprocess.Popen(command(LAUNCH, *cluster, "--machine_rank", rank, *job), stderr=subprocess.PIPE, text=True)
        for rank in (0, 1)
    ]
    said = [machine.communicate(timeout=300)[1] for machine in machines]
    assert [machine.returncode for machine in machines] == [0, 0], said
    assert "2 cpu processes" in said[0] or "2 cuda processes" in said[0]
    assert "All 2 ranks hold equal contrastive weights" in said[0] and "All 2 ranks hold equal cvae weights" in said[0]
    assert Run(tmp_path).weights("cvae").exists()


def test_a_program_can_start_several_ranks(shape_shards, tmp_path, capfd):
    config = load_config("handwriting", [*TINY, "--content.source", "labels"])
    train_in_processes(Run(tmp_path), config, str(shape_shards), processes=2)
    assert "All 2 ranks hold equal cvae weights" in capfd.readouterr().err


@pytest.mark.parametrize("rank", [0, 1])
def test_a_rank_whose_gpu_fails_stops_all_ranks_with_its_reason(rank):
    store, obstacles = torch.distributed.HashStore(), ["", "its trial run failed: out of memory."]
    store.set(f"obstacle-{1 - rank}", obstacles[1 - rank])
    with pytest.raises(UserError, match=r"rank 1 cannot .* out of memory"):
        cluster.refuse_mixed_devices(store, rank, 2, obstacles[rank])
    cluster.refuse_mixed_devices(store, rank, 2, obstacles[1 - rank])


@pytest.mark.parametrize(("other", "expected"), [("fp16", "fp16"), ("bf16", "fp32")])
def test_all_ranks_train_in_one_precision(other, expected, monkeypatch):
    def with_other(_, *own):
        return list(map(max, own, (other == name for name in cluster.DTYPES), strict=True))

    monkeypatch.setattr(cluster, "fastest_precision", lambda _: "fp16")
    monkeypatch.setattr(cluster.Cluster, "combine", with_other)
    assert cluster.Cluster("auto").precision == expected
