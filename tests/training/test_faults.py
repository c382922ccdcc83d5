import errno
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from styleprint.base.atomic import locked
from styleprint.base.errors import UserError
from styleprint.method.objectives.simclr import Simclr
from styleprint.training.loop import Loop
from styleprint.training.runs.checkpoint import load_tensors
from styleprint.training.runs.recipes import load_config
from styleprint.training.runs.run import STAGES, Run
from styleprint.training.stages.sequence import train_through
from tests.support import TINY, refusal, run

LONGER = [*TINY, "--contrastive.steps", "40", "--cvae.steps", "60"]
OFTEN = ["--contrastive.checkpoint_every", "2", "--cvae.checkpoint_every", "2"]


SIGNALLED = """
import os, sys
from styleprint.commands.training import train_command
from styleprint.commands.program import run_command
from styleprint.training.loop import Loop

stage, step, number = sys.argv.pop(1), int(sys.argv.pop(1)), int(sys.argv.pop(1))
attend = Loop.attend

def signal_then_attend(loop):
    if (loop.job.name, loop.done) == (stage, step):
        os.killpg(0, number)  # as a scheduler does: the loader's workers get it too
    attend(loop)

Loop.attend = signal_then_attend
run_command(lambda: train_command("cvae", None))
"""


def signalled(stage, step, number, arguments):
    program = [sys.executable, "-c", SIGNALLED, *map(str, (stage, step, int(number), *arguments))]
    return subprocess.run(program, stderr=subprocess.PIPE, text=True, start_new_session=True, timeout=300)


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

    assert signalled("contrastive", 7, signal.SIGKILL, arguments).returncode == -signal.SIGKILL
    assert len(killed.checkpoints("contrastive")) == 2

    job = signalled("cvae", 11, signal.SIGTERM, arguments)
    assert job.returncode != 0 and "stopped after saving cvae step 11" in job.stderr and "Traceback" not in job.stderr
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


def test_what_a_killed_save_left_is_removed(shape_shards, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(UserError, match="stopped after saving"):
        stop_at(3, patch)
        train(shape_shards, tmp_path)
    for left in ("_tmp-checkpoint-000000005.safetensors", "checkpoint-000000006.safetensors"):
        (tmp_path / "contrastive" / left).write_bytes(b"cut short")
        train(shape_shards, tmp_path)
        assert [file.name for file in (tmp_path / "contrastive").iterdir()] == ["weights.safetensors"]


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


@pytest.fixture
def step_clock(monkeypatch):
    """Time passes only in training steps, at a tenth of a second each."""
    clock, advance = SimpleNamespace(now=1000.0), Loop.advance

    def timed_advance(*arguments):
        clock.now += 0.1
        advance(*arguments)

    monkeypatch.setattr(Loop, "advance", timed_advance)
    for module in ("budget", "stages.sequence"):
        monkeypatch.setattr(f"styleprint.training.{module}.time", SimpleNamespace(monotonic=lambda: clock.now))


def steps_taken(folder, stage):
    return load_tensors(Run(folder).weights(stage))[1]["steps"]


def test_a_time_budget_becomes_steps_once(shape_shards, tmp_path, monkeypatch, step_clock):
    with monkeypatch.context() as patch, pytest.raises(UserError, match="stopped after saving"):
        stop_at(20, patch)
        train(shape_shards, tmp_path, "--minutes", "0.2")
    budgeted = Run(tmp_path).config().contrastive.steps
    assert 55 <= budgeted <= 60  # half of 12 s
    train(shape_shards, tmp_path, "--minutes", "0.2")
    assert steps_taken(tmp_path, "contrastive") == budgeted


@pytest.mark.parametrize("most", [3, 120])
def test_a_time_budget_gives_stage_two_no_more_than_its_most_steps(shape_shards, tmp_path, step_clock, most):
    overrides = [*TINY, "--content.source", "labels", "--minutes", "5", "--cvae.most_steps", str(most)]
    train_through("cvae", Run(tmp_path), load_config("handwriting", overrides), str(shape_shards))
    assert steps_taken(tmp_path, "cvae") == Run(tmp_path).config().cvae.steps == most


def test_two_jobs_cannot_share_a_run_folder(shape_shards, tmp_path):
    with locked(tmp_path):
        assert "another job" in refusal("train.cvae", "--shards", shape_shards, "--run", tmp_path)


def test_a_damaged_shard_is_named_before_training(shape_shards, tmp_path):
    shard = shutil.copytree(shape_shards, tmp_path / "shards") / "train-000000.tar"
    shard.write_bytes(shard.read_bytes()[:10240])
    with pytest.raises(UserError, match=r"train-000000\.tar is damaged"):
        train(shard.parent, tmp_path / "run")
