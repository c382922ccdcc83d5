import numpy as np
import pytest
from PIL import Image

from styleprint.data.catalogue import measured
from styleprint.data.shard import Shard, read_shard
from tests.support import encoded, noise, tar_bytes, write

JPEG, PNG = encoded(noise(0), "JPEG"), encoded(noise(1))
MASK, DEPTH = encoded(Image.new("P", (24, 24))), encoded(Image.fromarray(np.ones((24, 24), np.uint16)))


@pytest.mark.parametrize(
    ("members", "samples"),
    [
        ({"0.img": JPEG, "0.cls": b"1"}, ["0.img"]),
        ({"0.input": PNG, "0.npy": b"\x93NUMPY", "0.txt": b"GIF89a is a format"}, ["0.input"]),
        ({"0.img": b"broken"}, ["0.img"]),
        ({"0": JPEG}, ["0"]),
        ({"0.jpg": JPEG, "0.mask.png": MASK, "0.depth_map.png": DEPTH, "0.normals.png": PNG}, ["0.jpg"]),
        ({"0.seg.png": PNG, "0.photo": JPEG}, ["0.photo"]),
        ({"0.jpg": JPEG, "0.png": MASK, "0.z.png": DEPTH, "0.exr": b"v/1\x01"}, ["0.jpg"]),
        ({"0.left.jpg": JPEG, "0.right.png": PNG}, ["0.left.jpg", "0.right.png"]),
        ({"0.depth.png": DEPTH}, ["0.depth.png"]),
        ({"0.jpg": JPEG, "0_mask.png": MASK, "1-depth.png": DEPTH, "1.jpg": JPEG}, ["0.jpg", "1.jpg"]),
        ({"0_depth.png": DEPTH, "0_rgb.png": PNG, "0_seg.png": MASK}, ["0_rgb.png"]),
        ({"1.jpg": JPEG, "10.jpg": JPEG, "10_mask.png": MASK, "1_mask.png": MASK}, ["1.jpg", "10.jpg"]),
        ({"images/0.jpg": JPEG, "images/1.jpg": JPEG, "masks/0.png": MASK}, ["images/0.jpg", "images/1.jpg"]),
        (
            {"annotations/0.png": MASK, "annotations/1.png": MASK, "images/0.jpg": JPEG, "images/1.jpg": JPEG},
            ["images/0.jpg", "images/1.jpg"],
        ),
        ({"depth_set/0.jpg": JPEG, "depth_set/0_depth.png": DEPTH}, ["depth_set/0.jpg"]),
        ({"0.json": b"{}", "0_depth.png": DEPTH, "1_depth.png": DEPTH}, ["0_depth.png", "1_depth.png"]),
        ({"bold/0.png": PNG, "normal/0.png": PNG, "mask/0.jpg": JPEG}, ["bold/0.png", "normal/0.png", "mask/0.jpg"]),
        ({"0.svg": b"<svg/>"}, ["0.svg"]),
        ({"a/0.jpg": JPEG, "a/@eaDir/0.jpg/THUMB.jpg": JPEG, "#recycle/1.jpg": JPEG}, ["a/0.jpg"]),
    ],
)
@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_samples_image_is_found_under_any_name_and_its_annotations_are_not_samples(tmp_path, members, samples, mode):
    shard = Shard(str(write(tmp_path / "a.tar", tar_bytes(members, mode))), "a.tar")
    assert {sample.path: sample.data for sample in read_shard(shard)} == {f"a.tar/{n}": members[n] for n in samples}
    assert measured(shard).count == len(list(read_shard(measured(shard)))) == len(samples)
