import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from styleprint.base.errors import UserError
from styleprint.collection import runner
from styleprint.collection.parts import part_file, part_of
from styleprint.collection.reading import Reader
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource, ListSource, ShardSource
from styleprint.collection.stored import Collection
from styleprint.images.listing import as_name
from styleprint.runtime.engines.nvidia import cards
from styleprint.runtime.model import Model
from tests.support import command, encoded, noise, refusal, run, stored_styles, tar_bytes, write

KILLED_MID_WRITE = """
import itertools, os, signal, pyarrow.parquet as pq
from infer.embed import main

def write_table(table, file, *rest, calls=itertools.count(), write=pq.write_table, **options):
    write(table, file, *rest, **options)
    if next(calls) == 5:
        os.truncate(file.fileno(), 100)
        os.kill(os.getpid(), signal.SIGKILL)

pq.write_table = write_table
main()
"""


@pytest.fixture
def images(shapes, tmp_path):
    return shutil.copytree(shapes, tmp_path / "images")


def embed(model, images, out, **options):
    return embed_collection(model, FolderSource(images), out, **options)


def failures(out):
    rows = [json.loads(line) for file in out.glob("_failures*.jsonl") for line in file.read_text().splitlines()]
    return {row["path"]: row["reason"] for row in rows}


def assert_each_row_is_its_file(model, images, out):
    stored = stored_styles(out)
    assert len(stored) + len(failures(out)) == sum(path.is_file() for path in images.rglob("*"))
    for path, style in stored.items():
        alone = model.styles(model.spec.read((images / as_name(path)).read_bytes())[None])[0]
        assert np.abs(style - alone).max() < 1e-4, path


def in_chunks_of_four(model, monkeypatch):
    """Returns a list that fills with the paths of each chunk that is decoded."""
    chunks, decode = [], Reader.decode
    monkeypatch.setattr(model.style_encoder, "rows", 4)
    monkeypatch.setattr("styleprint.images.decoding.CHUNK_PIXELS", 1)
    monkeypatch.setattr(
        Reader, "decode", lambda self, chunk: chunks.append([e.file.path for e in chunk]) or decode(self, chunk)
    )
    return chunks


def test_the_command_says_where_it_runs_and_its_output_opens_in_pandas(model_folder, shapes, tmp_path):
    said = run("infer.embed", "--images", shapes, "--model", model_folder, "--with-content", cwd=tmp_path).stderr
    assert ("on CUDA" if cards() else "on the CPU") in said and "240 embedded, 0 unchanged, 0 failed, 0 ignored" in said
    frame = pd.read_parquet(tmp_path / "embeddings").set_index("path")
    row, status = frame.loc["arc/1_00.png"], (shapes / "arc/1_00.png").stat()
    assert (len(frame), row["size"], row["modified"].value) == (240, status.st_size, status.st_mtime_ns)
    assert row["style"].dtype == np.float32 and len(row["content"]) == 128


def test_bad_files_first_last_and_filling_a_batch_shift_no_rows(model, images, tmp_path, monkeypatch):
    chunks = in_chunks_of_four(model, monkeypatch)
    crowd = [name for name in (f"bad/{number}.png" for number in range(1500)) if part_of(name) == 0][:9]
    for name in ("!first.jpg", "zz_last.jpg", *crowd):
        write(images / name, encoded(noise(0), "JPEG")[:700])
    write(images / "empty.png", b"")
    write(images / os.fsdecode(b"caf\xe9.png"), encoded(noise(1)))
    embed(model, images, tmp_path / "out")
    assert_each_row_is_its_file(model, images, tmp_path / "out")
    assert len(failures(tmp_path / "out")) == 12 and failures(tmp_path / "out")["empty.png"] == "the file is empty"
    assert max(map(len, chunks)) == 4 and any(len(chunk) == 4 and set(chunk) <= set(crowd) for chunk in chunks)
    assert "caf\\xe9.png" in stored_styles(tmp_path / "out")


def test_a_second_run_does_only_the_changes_and_leaves_what_a_fresh_run_would(model, images, tmp_path):
    write(images / "mended.png", b"")
    embed(model, images, tmp_path / "out")
    shutil.rmtree(images / "arc")
    for name in ("mended.png", "new.png", "line/1_00.png"):
        write(images / name, encoded(noise(len(name))))
    write(images / "line/1_01.png", b"broken")
    counts = embed(model, images, tmp_path / "out")
    assert counts == {"embedded": 3, "unchanged": 178, "failed": 1, "removed": 60}
    embed(model, images, tmp_path / "fresh")
    assert sorted(os.listdir(tmp_path / "out")) == sorted(os.listdir(tmp_path / "fresh"))
    assert pq.read_table(tmp_path / "out").drop("style") == pq.read_table(tmp_path / "fresh").drop("style")
    assert_each_row_is_its_file(model, images, tmp_path / "out")


def test_a_missing_or_empty_root_never_wipes_the_output(model, images, tmp_path):
    embed(model, images, tmp_path / "out")
    shutil.rmtree(images)
    for _ in ("missing", "empty"):
        with pytest.raises(UserError, match=r"does not exist|no images"):
            embed(model, images, tmp_path / "out")
        images.mkdir(exist_ok=True)
    assert len(stored_styles(tmp_path / "out")) == 240


def test_rows_under_a_disk_that_is_not_mounted_are_kept(model, images, tmp_path):
    (images / "arc").rename(tmp_path / "disk")
    (images / "arc").symlink_to(tmp_path / "disk")
    embed(model, images, tmp_path / "out")
    (tmp_path / "disk").rename(tmp_path / "away")
    assert embed(model, images, tmp_path / "out") == {"unchanged": 180, "failed": 1}
    assert len(stored_styles(tmp_path / "out")) == 240


def test_an_output_that_a_rank_has_yet_to_fill_is_known_as_unfinished(model, shapes, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        embed(model, shapes, tmp_path)
        assert ("32 of the 64 parts" in capsys.readouterr().err) == (rank == "0")
        with pytest.raises(UserError, match="32 of the 64 parts") if rank == "0" else nullcontext():
            Collection(tmp_path)


def test_an_update_that_a_rank_has_yet_to_make_is_known_as_unfinished(model, images, tmp_path, monkeypatch):
    embed(model, images, tmp_path / "out")
    write(images / next(name for name in map("{}.png".format, range(99)) if part_of(name) % 2), encoded(noise(0)))
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "0")
    embed(model, images, tmp_path / "out")
    with pytest.raises(UserError, match="1 of the 64 parts"):
        Collection(tmp_path / "out")


def test_a_command_typed_in_sruns_shell_embeds_everything_and_its_own_tasks_share(model, shapes, tmp_path, monkeypatch):
    for name, value in {"STEP_NUM_TASKS": 4, "PROCID": 0, "PTY_PORT": 4000, "TASK_PID": os.getppid()}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert embed(model, shapes, tmp_path / "typed")["embedded"] == 240
    monkeypatch.setenv("SLURM_TASK_PID", str(os.getpid()))
    assert embed(model, shapes, tmp_path / "task")["embedded"] == sum(
        part_of(path) % 4 == 0 for path in stored_styles(tmp_path / "typed")
    )


def test_another_model_or_folder_aimed_at_an_output_is_refused(model, shapes, images, tmp_path):
    embed(model, images, tmp_path / "out")
    other = Model(model.folder)
    other.identity = "other"
    with pytest.raises(UserError, match="model was"):
        embed(other, images, tmp_path / "out")
    other = Model(model.folder)
    other.spec = replace(model.spec, fit="crop")
    with pytest.raises(UserError, match=r"image\.fit was"):
        embed(other, images, tmp_path / "out")
    for number, file in enumerate(shapes.rglob("*.png")):
        write(tmp_path / "unrelated" / file.relative_to(shapes), encoded(noise(number)))
    for prune in (False, True):
        with pytest.raises(UserError, match=r"other images \(--images was"):
            embed(model, tmp_path / "unrelated", tmp_path / "out", prune=prune)


def test_embedding_nothing_is_an_error(model, tmp_path):
    with pytest.raises(UserError, match="no image could be embedded"):
        embed(model, write(tmp_path / "images/a.png", b"no").parent, tmp_path / "out")


@pytest.mark.skipif(bool(cards()), reason="needs a machine without a GPU")
def test_asking_for_cuda_without_it_fails_loudly(model_folder, shapes, tmp_path):
    assert "CUDA is not in use" in refusal(
        "infer.embed", "--images", shapes, "--model", model_folder, "--device", "cuda", cwd=tmp_path
    )


def test_lists_and_shards_give_the_folders_vectors(model, shapes, shape_shards, trained, tmp_path, monkeypatch):
    expected = stored_styles(trained[0] / "embeddings")
    monkeypatch.chdir(shapes)
    listed = write(
        tmp_path / "list.txt", "\r\n".join([*(f"./{path}" for path in expected), "", "gone.png"]).encode("utf-8-sig")
    )
    for source in (ListSource(listed), ShardSource(str(shape_shards))):
        embed_collection(model, source, tmp_path / source.kind)
        found = stored_styles(tmp_path / source.kind)
        assert found.keys() == expected.keys()
        assert all(np.allclose(found[path], expected[path], atol=1e-4) for path in expected)
        assert embed_collection(model, source, tmp_path / source.kind)["unchanged"] == 240
    assert list(failures(tmp_path / "list")) == ["gone.png"]


def test_shards_that_break_midway_keep_old_rows_and_saved_new_ones(model, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "SAVE_BYTES", 0)
    in_chunks_of_four(model, monkeypatch)

    def shard(name, count):
        return write(tmp_path / "shards" / name, tar_bytes({f"{n}.png": encoded(noise(n)) for n in range(count)}))

    last = shard("c.tar", 5)
    embed_collection(model, ShardSource(str(last.parent)), tmp_path / "out")
    shard("a.tar", 400)
    write(last.parent / "b.tar", b"garbage")
    with pytest.raises(UserError, match=r"b\.tar"):
        embed_collection(model, ShardSource(str(last.parent)), tmp_path / "out")
    assert {path[0] for path in stored_styles(tmp_path / "out")} == {"a", "c"}
    (last.parent / "b.tar").unlink()
    embed_collection(model, ShardSource(str(last.parent)), tmp_path / "out")
    assert len(stored_styles(tmp_path / "out")) == 405


def test_two_ranks_fill_one_output(model, images, tmp_path):
    arguments = command("infer.embed", "--images", images, "--model", model.folder, "--out", tmp_path / "out")
    ranks = [subprocess.Popen(arguments, env=os.environ | {"RANK": rank, "WORLD_SIZE": "2"}) for rank in "01"]
    assert [rank.wait() for rank in ranks] == [0, 0]
    assert_each_row_is_its_file(model, images, tmp_path / "out")


def test_after_a_kill_a_full_disk_or_a_damaged_part_a_rerun_gives_each_file_one_right_row(
    model, images, tmp_path, monkeypatch
):
    out = tmp_path / "out"
    job = subprocess.run(
        [sys.executable, "-c", KILLED_MID_WRITE, "--images", images, "--model", model.folder, "--out", out]
    )
    assert job.returncode == -signal.SIGKILL and 0 < len(stored_styles(out)) < 60 and any(out.glob("_tmp-*"))

    def fill_up(table, file, *_, **__):
        file.write(b"PAR1")
        raise OSError(errno.ENOSPC, "No space left on device")

    write(images / "new.png", encoded(noise(0)))
    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space"):
        patch.setattr(pq, "write_table", fill_up)
        embed(model, images, out)
    assert stored_styles(out)
    write(part_file(out, 1), b"damaged")
    embed(model, images, out)
    assert_each_row_is_its_file(model, images, out)
    write(out / "_tmp-part-02.parquet", b"of an update that is no longer needed")
    embed(model, images, out)
    assert not any(out.glob("_tmp-*"))
