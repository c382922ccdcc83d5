import errno
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from unittest import mock

import pytest
import torch

from styleprint.base.atomic import locked
from styleprint.base.errors import UserError
from styleprint.method.objectives.simclr import Simclr
from styleprint.training.checkpoint import load_tensors
from styleprint.training.loop import Loop
from styleprint.training.recipes import load_config
from styleprint.training.run import STAGES, Run
from styleprint.training.stages import train_through
from tests.support import TINY, command, refusal, run

LONGER = [*TINY, "--contrastive.steps", "40", "--cvae.steps", "60"]
OFTEN = ["--contrastive.checkpoint_every", "2", "--cvae.checkpoint_every", "2"]


def start_until(arguments, condition):
    job = subprocess.Popen(command("train.cvae", *arguments), stderr=subprocess.PIPE, text=True, start_new_session=True)
    while not condition():
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.005)
    return job


def same_weights(first, second):
    pairs = [[load_tensors(run.weights(stage))[0] for run in (first, second)] for stage in STAGES]
    return all(torch.equal(ours[name], theirs[name]) for ours, theirs in pairs for name in ours)


@pytest.mark.parametrize(
    "data",
    [[], ["--memory_mb", "0", "--workers", "2", "--contrastive.method", "moco", "--contrastive.queue", "100"]],
    ids=["in memory", "streamed"],
)
def test_a_killed_run_ends_bit_identical_to_an_undisturbed_one(shape_shards, tmp_path, data):
    calm, killed = Run(tmp_path / "calm"), Run(tmp_path / "killed")
    run("train.cvae", "--shards", shape_shards, "--run", calm.folder, *LONGER, *data)
    arguments = ["--shards", shape_shards, "--run", killed.folder, *LONGER, *OFTEN, *data]

    job = start_until(arguments, lambda: killed.checkpoints("contrastive"))
    job.kill()
    job.communicate()

    job = start_until(arguments, lambda: killed.checkpoints("cvae"))
    os.killpg(job.pid, signal.SIGTERM)  # as a scheduler does: the loader's workers get it too
    said = job.communicate(timeout=20)[1]
    assert job.returncode != 0 and "stopped after saving" in said and "Traceback" not in said
    assert len(killed.checkpoints("cvae")) <= 2

    assert "Resuming cvae" in run("train.cvae", *arguments).stderr
    assert same_weights(calm, killed)


def train(shards, folder, *overrides):
    train_through("contrastive", Run(folder), load_config("demo", [*TINY, *OFTEN, *overrides]), str(shards))


def stop_at(step, monkeypatch):
    attend = Loop.attend

    def attend_and_stop(loop):
        loop.cluster.terminated = loop.done == step
        attend(loop)

    monkeypatch.setattr(Loop, "attend", attend_and_stop)


def test_a_loss_that_turns_nan_stops_the_run_and_keeps_the_last_good_checkpoint(shape_shards, tmp_path, monkeypatch):
    compare, steps = Simclr.compare, iter(range(100))
    monkeypatch.setattr(
        Simclr, "compare", lambda *a: {"loss": compare(*a)["loss"] * (1 if next(steps) < 5 else torch.nan)}
    )
    with pytest.raises(UserError, match="NaN"):
        train(shape_shards, tmp_path)
    tensors, about = load_tensors(Run(tmp_path).checkpoints("contrastive")[-1])
    assert about["step"] == 4 and all(tensor.isfinite().all() for tensor in tensors.values())


def test_a_full_disk_keeps_the_last_good_checkpoint(shape_shards, tmp_path, monkeypatch):
    write_bytes = Path.write_bytes

    def fill_up(path, data):
        if "000006" in path.name:
            write_bytes(path, data[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space"):
        patch.setattr(Path, "write_bytes", fill_up)
        train(shape_shards, tmp_path)
    assert [load_tensors(file)[1]["step"] for file in sorted((tmp_path / "contrastive").iterdir())] == [2, 4]


def test_a_run_resumes_on_another_layout_but_not_with_other_settings(shape_shards, tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch, pytest.raises(UserError, match="stopped after saving"):
        stop_at(3, patch)
        train(shape_shards, tmp_path, "--memory_mb", "0")
    with pytest.raises(UserError, match="seed was 0, now 5"):
        train(shape_shards, tmp_path, "--memory_mb", "0", "--seed", "5")
    with pytest.raises(UserError, match="data was"):
        train(shape_shards / "train-000000.tar", tmp_path, "--memory_mb", "0")
    train(shape_shards, tmp_path, "--memory_mb", "0", "--workers", "2", "--cvae.steps", "99")
    assert "the data epoch starts again" in capsys.readouterr().err
    train(shape_shards, tmp_path, "--memory_mb", "0")
    assert "already done" in capsys.readouterr().err


def test_checkpoints_are_also_made_by_time(shape_shards, tmp_path, monkeypatch):
    saved = []
    monkeypatch.setattr(Loop, "save", lambda loop: saved.append(loop.done))
    train(shape_shards, tmp_path, "--contrastive.checkpoint_every", "100", "--contrastive.checkpoint_minutes", "1e-9")
    assert saved == list(range(1, 8))


def test_a_time_budget_becomes_steps_once(shape_shards, tmp_path, monkeypatch):
    def stop_once_paced(loop):
        loop.cluster.terminated = True
        attend(loop)

    attend = Loop.attend
    with monkeypatch.context() as patch, pytest.raises(UserError, match="stopped after saving"):
        patch.setattr(Loop, "attend", stop_once_paced)
        train(shape_shards, tmp_path, "--minutes", "0.2")
    budgeted = Run(tmp_path).config().contrastive.steps
    train(shape_shards, tmp_path, "--minutes", "0.2")
    assert load_tensors(Run(tmp_path).weights("contrastive"))[1]["steps"] == budgeted != 8


def test_a_time_budget_gives_stage_two_no_more_than_its_most_steps(shape_shards, tmp_path):
    overrides = [*TINY, "--content.source", "labels", "--minutes", "0.2", "--cvae.most_steps", "3"]
    with mock.patch("styleprint.training.loop.pace", return_value=10_000):
        train_through("cvae", Run(tmp_path), load_config("handwriting", overrides), str(shape_shards))
    assert Run(tmp_path).config().cvae.steps == 3


def test_two_jobs_cannot_share_a_run_folder(shape_shards, tmp_path):
    with locked(tmp_path):
        assert "another job" in refusal("train.cvae", "--shards", shape_shards, "--run", tmp_path)


def test_a_damaged_shard_is_named_before_training(shape_shards, tmp_path):
    shard = shutil.copytree(shape_shards, tmp_path / "shards") / "train-000000.tar"
    shard.write_bytes(shard.read_bytes()[:10240])
    with pytest.raises(UserError, match=r"train-000000\.tar is damaged"):
        train(shard.parent, tmp_path / "run")
