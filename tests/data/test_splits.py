"""What is held out is not trained on, and a sample stands for the whole."""

import json
import os
import shutil

import pytest

from styleprint.base.hashing import stable_hash
from styleprint.data.catalogue import open_shards, with_counts
from styleprint.data.labels.labeller import Labeller
from styleprint.data.loading import load_images
from styleprint.data.packing import folder_items
from styleprint.data.plan import Plan
from styleprint.images.spec import ImageSpec
from tests.support import encoded, noise, run, tar_bytes, write


def draw(folder, numbers):
    for number in numbers:
        write(folder / f"{number}.bmp", encoded(noise(number, 4, 4), "BMP"))
    return folder


def planned(folder):
    plan = Plan(folder_items(folder, Labeller()), seed=0, held_out=0.2)
    splits = {"train": [], "val": []}
    for name, items in plan.shards():
        splits[name.partition("-")[0]] += items
    return plan, splits["train"], splits["val"]


@pytest.mark.parametrize("copy", [shutil.copy, os.link, os.symlink])
def test_copies_of_an_image_stay_on_one_side(tmp_path, copy):
    for file in list(draw(tmp_path, range(50)).iterdir()):
        copy(file, tmp_path / f"again {file.name}")
    _, train, val = planned(tmp_path)
    assert (len(train), len(val)) == (80, 20)
    assert not {item.load() for item in train} & {item.load() for item in val}


def test_a_placeholder_with_many_copies_is_not_the_held_out_split(tmp_path):
    for number in range(18):
        shutil.copy(draw(tmp_path, range(82)) / "0.bmp", tmp_path / f"missing {number}.bmp")
    assert len({item.load() for item in planned(tmp_path)[2]}) == 20


@pytest.mark.parametrize("copies", [False, True])
def test_a_plan_has_its_released_fingerprint_only_if_it_has_the_released_split(tmp_path, copies):
    draw(tmp_path / "a", range(30)), draw(tmp_path / "b", range(30) if copies else range(30, 60))
    plan, train, val = planned(tmp_path)
    released = 0
    for item in train + val:
        released ^= stable_hash(item.path, "train", item.labels, item.stamp)
    first = sorted((item.path for item in train + val), key=lambda path: stable_hash(0, path))[:12]
    assert (plan.fingerprint == released) == ([item.path for item in val] == first) == (not copies)


def test_the_users_own_splits_stay_and_their_copies_are_named(tmp_path, capsys):
    draw(tmp_path / "train", range(5)), draw(tmp_path / "val", range(4, 7))
    _, train, val = planned(tmp_path)
    assert (len(train), len(val)) == (5, 3)
    assert "1 held-out images are copies of training images, such as val/4.bmp" in capsys.readouterr().err


def test_folders_with_latin_1_names_are_packed_and_labelled(tmp_path):
    odd = os.fsdecode(b"caf\xe9")
    draw(tmp_path / odd / odd, range(2))
    write(tmp_path / "labels.csv", b"path,x\n0.bmp,a\n1.bmp,b\n")
    out = tmp_path / f"{odd} shards"
    run("shards.pack", "--images", tmp_path / odd, "--labels", tmp_path / "labels.csv", "--out", out)
    assert json.loads((out / "index.json").read_text())["labels"] == ["x"]


def test_a_held_out_name_is_a_split_only_beside_training_tars(tmp_path):
    for name in ("both/train-0", "both/eval-0", "alone/eval-0"):
        write(tmp_path / f"{name}.tar", tar_bytes({"0.png": encoded(noise(0))}))
    assert set(open_shards(str(tmp_path / "both")).splits) == {"train", "val"}
    assert set(open_shards(str(tmp_path / "alone")).splits) == {"train"}


@pytest.mark.parametrize("tars", [1, 100])
def test_a_sample_of_tars_sorted_by_class_is_random(tmp_path, tars):
    image = encoded(noise(0, 4, 4))
    for tar in range(tars):
        rows = range(tar * 2000 // tars, (tar + 1) * 2000 // tars)
        members = {f"{row}.{end}": data for row in rows for end, data in (("png", image), ("cls", b"%d" % (row // 20)))}
        write(tmp_path / f"{tar}.tar", tar_bytes(members))
    labels = load_images(with_counts(open_shards(str(tmp_path)).shards), ImageSpec(size=16), 500).labels
    assert len(labels) == 500 and len({row["cls"] for row in labels}) > 95
    assert len({row["cls"] for row in labels[:50]}) > 30
