import json
import os
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import webdataset

from styleprint.base.errors import UserError
from styleprint.data import writer
from styleprint.data.catalogue import open_shards, total
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.shard import read_shards
from styleprint.data.writer import Packing, write_shards
from styleprint.images.reader import decode, read_file
from tests.support import draw_shapes, encoded, noise, refusal, run, write


def pack(images, out, **packing):
    write_shards(folder_items(images, Labeller()), out, Packing(**packing))
    return open_shards(str(out))


def test_stock_webdataset_reads_every_file_with_its_bytes_unchanged(tmp_path):
    files = {
        name: encoded(noise(len(name)), "PNG" if "png" in name else "JPEG") for name in ("a.b.jpg", "a.jpg", "a.png")
    }
    for name, data in files.items():
        write(tmp_path / "images" / name, data)
    urls = [shard.url for shard in pack(tmp_path / "images", tmp_path / "out").shards]
    samples = list(webdataset.WebDataset(urls, shardshuffle=False))
    assert {json.loads(s["json"])["path"]: s.get("jpg") or s["png"] for s in samples} == files


def test_splits_come_from_top_folders_or_else_from_a_seeded_share(shapes, tmp_path):
    held = pack(shapes, tmp_path / "held")
    assert {name: total(shards) for name, shards in held.splits.items()} == {"train": 216, "val": 24}
    first = [sample.labels["folder"] for sample in read_shards(held.splits["train"])][:40]
    assert len(set(first)) == 4  # shuffled
    for name in ("train/x/1.png", "Validation/x/2.png", "test/y/3.png"):
        write(tmp_path / "split" / name, encoded(noise(0)))
    assert set(pack(tmp_path / "split", tmp_path / "given").splits) == {"train", "val", "test"}


def test_a_large_photo_is_scaled_down_without_visible_loss(tmp_path):
    photo = encoded(noise(0, 60, 40).resize((1200, 800)), "JPEG", quality=95)
    write(tmp_path / "images" / "a.jpg", photo)
    (sample,) = read_shards(pack(tmp_path / "images", tmp_path / "out", max_side=200).shards)
    expected = decode(photo).reshape(200, 4, 300, 4, 3).mean(axis=(1, 3))
    assert np.abs(decode(sample.data) - expected).mean() < 2


def test_an_unreadable_image_is_recorded_and_skipped(tmp_path):
    write(tmp_path / "images" / "good.png", encoded(noise(0)))
    write(tmp_path / "images" / "empty.png", b"")
    assert total(pack(tmp_path / "images", tmp_path / "out").shards) == 1
    assert json.loads((tmp_path / "out" / "_failures.jsonl").read_text()) == {
        "path": "empty.png",
        "reason": "the file is empty",
    }


def test_files_that_were_unreadable_are_packed_once_they_are_mended(shapes, tmp_path):
    images, out = shutil.copytree(shapes, tmp_path / "images"), tmp_path / "out"
    write(images / "arc/1_00.png", b"")
    denied = partial(read_file, tmp_path / "denied")
    items = (item._replace(load=denied) if "line" in item.path else item for item in folder_items(images, Labeller()))
    write_shards(items, out, Packing())
    notes = write(out / "notes.txt", b"")
    assert total(open_shards(str(out)).shards) == 179 and total(pack(images, out).shards) == 239
    shutil.copy(shapes / "arc/1_00.png", images / "arc")
    assert pack(images, out).shards == [replace(s, url=str(out / s.name)) for s in pack(shapes, tmp_path / "b").shards]
    assert notes.exists() and not (out / "_failures.jsonl").exists()


def test_packed_images_are_known_by_their_bytes_and_not_by_size_and_time(tmp_path, capsys):
    def unzip(folder, seeds, time):
        for number, seed in enumerate(seeds):
            os.utime(write(folder / f"{number}.bmp", encoded(noise(seed), "BMP")), (time, time))
        return folder

    pack(unzip(tmp_path / "images", [0, 1, 2], 1e9), tmp_path / "out")
    pack(unzip(tmp_path / "copy", [0, 1, 2], 2e9), tmp_path / "out")
    assert "already packed" in capsys.readouterr().err
    with pytest.raises(UserError, match="bytes"):
        pack(unzip(tmp_path / "images", [1, 0, 2], 1e9), tmp_path / "out")


def test_interrupted_packing_resumes_to_the_same_shards(tmp_path, monkeypatch):
    images = draw_shapes(tmp_path / "images", per_look=50)
    whole = pack(images, tmp_path / "whole")

    def one_shard_then_stop(work, jobs):
        yield work(next(jobs))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writer, "map_in_processes", one_shard_then_stop)
        pack(images, tmp_path / "cut")
    with pytest.raises(UserError, match="did not finish"):
        open_shards(str(tmp_path / "cut"))
    first = tmp_path / "cut" / "train-000000.tar"
    before = first.stat().st_ino
    assert [s.sha256 for s in pack(images, tmp_path / "cut").shards] == [s.sha256 for s in whole.shards]
    assert first.stat().st_ino == before


def test_other_data_or_foreign_files_at_the_output_are_refused(shapes, tmp_path):
    pack(shapes, tmp_path / "out")
    assert "already packed" in run("shards.pack", "--images", shapes, "--out", tmp_path / "out").stderr
    assert "seed was 0, now 1" in refusal("shards.pack", "--images", shapes, "--out", tmp_path / "out", "--seed", 1)
    write(tmp_path / "mine" / "thesis.tex", b"")
    assert "thesis.tex" in refusal("shards.pack", "--images", shapes, "--out", tmp_path / "mine")
    assert "is a file" in refusal("shards.pack", "--images", shapes, "--out", tmp_path / "mine/thesis.tex")


def test_an_empty_folder_is_refused_and_nothing_is_written(tmp_path):
    assert "no images" in refusal("shards.pack", "--images", tmp_path, "--out", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_verify_names_a_shard_with_one_changed_bit(shape_shards, tmp_path):
    copy = shutil.copytree(shape_shards, tmp_path / "copy")
    assert run("shards.verify", copy).stdout == "ok\n"
    data = bytearray((copy / "val-000000.tar").read_bytes())
    data[560] ^= 1
    (copy / "val-000000.tar").write_bytes(data)
    assert "val-000000.tar is damaged" in run("shards.verify", copy, ok=False).stdout


def test_a_newer_format_is_refused(shape_shards, tmp_path):
    index = json.loads((shape_shards / "index.json").read_text())
    write(tmp_path / "index.json", json.dumps(index | {"format_version": 99}).encode())
    with pytest.raises(UserError, match="upgrade"):
        open_shards(str(tmp_path))
