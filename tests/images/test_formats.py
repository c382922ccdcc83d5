"""TIFF, JPEG XL, and the formats that cannot be read."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from styleprint.base.errors import UnreadableImage
from styleprint.images.listing import ImageFolder, read_listed
from styleprint.images.reader import decode
from tests.support import encoded, noise, write

RGB = np.asarray(noise(0, 32, 20))
GREY = RGB[..., 0]
ALPHA = np.tile(np.uint8([0, 128, 255, 255]), (20, 8))
COVER = ALPHA / 255


def tiff(values, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, values, **options)
    return buffer.getvalue()


def deep(values):
    return (values.astype(float) * 257).round().astype(np.uint16)


def over_white(values):
    cover = COVER if values.ndim == 2 else COVER[..., None]
    return values * cover + 255 * (1 - cover)


FLOATS = np.float32(RGB / 255)
CASES = {
    "float": (tiff(FLOATS, photometric="rgb"), RGB),
    "half": (tiff(np.float16(FLOATS), photometric="rgb"), RGB),
    "double": (tiff(GREY / 255), GREY),
    "float to 255": (tiff(np.float32(RGB), photometric="rgb"), RGB),
    "planar tiles": (
        tiff(FLOATS.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", tile=(16, 16), compression="lzw"),
        RGB,
    ),
    "big": (tiff(deep(RGB), photometric="rgb", bigtiff=True, byteorder=">", compression="zstd"), RGB),
    "white is zero": (tiff(deep(255 - GREY), photometric="miniswhite"), GREY),
    "white is zero, 8 bits": (tiff(255 - GREY, photometric="miniswhite"), GREY),
    "grey and alpha": (
        tiff(deep(np.dstack([GREY, ALPHA])), photometric="minisblack", extrasamples=["unassalpha"]),
        over_white(GREY),
    ),
    "premultiplied": (
        tiff(deep(np.dstack([RGB * COVER[..., None], ALPHA])), photometric="rgb", extrasamples=["assocalpha"]),
        over_white(RGB),
    ),
    "bands": (tiff(deep(np.dstack([RGB, RGB])), photometric="minisblack", planarconfig="contig"), RGB),
    "inks": (tiff(deep(np.dstack([255 - RGB, 0 * GREY])), photometric="separated"), RGB),
    "turned": (tiff(np.rot90(FLOATS), photometric="rgb", extratags=[(274, "H", 1, 6)]), RGB),
    "turned, 8 bits": (tiff(np.rot90(RGB), photometric="rgb", extratags=[(274, "H", 1, 6)]), RGB),
    "jxl": (imagecodecs.jpegxl_encode(RGB, lossless=True), RGB),
    "jxl, grey": (imagecodecs.jpegxl_encode(GREY.copy(), lossless=True, usecontainer=True), GREY),
    "jxl, alpha": (imagecodecs.jpegxl_encode(np.dstack([RGB, ALPHA]), lossless=True), over_white(RGB)),
    "jxl, frames": (imagecodecs.jpegxl_encode(np.stack([RGB, 255 - RGB]), lossless=True), RGB),
    **{kind: (encoded(Image.fromarray(RGB), kind), RGB) for kind in ("TGA", "QOI", "PCX", "DDS", "SGI")},
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_reads_as_a_viewer_shows_it_unless_it_is_cut_short(name):
    data, expected = CASES[name]
    assert np.abs(decode(bytes(data)) - expected.astype(float)).max() <= 1
    with pytest.raises(UnreadableImage):
        decode(bytes(data[: len(data) // 3]))


@pytest.mark.parametrize(
    ("kind", "blank", "declared"),
    [("f4", -9999, True), ("i2", -32768, True), ("f4", np.nan, False), ("f4", -3.4e38, False), ("f8", -1e308, False)],
)
def test_no_data_is_transparent_and_does_not_flatten_the_rest(kind, blank, declared):
    tags = [(42113, "s", 0, str(blank))] if declared else []
    assert decode(tiff(np.array([[100, 200, 600, blank]], kind), extratags=tags)).tolist() == [[0, 51, 255, 255]]


def test_a_few_highlights_do_not_darken_a_float_photo():
    bright = FLOATS.copy()
    bright[0, 0] = 40
    assert np.array_equal(decode(tiff(bright, photometric="rgb"))[1:], RGB[1:])


def test_a_thumbnail_is_never_taken_for_the_picture():
    def after_thumbnail(values, **options):
        buffer = io.BytesIO()
        with tifffile.TiffWriter(buffer) as file:
            file.write(RGB[:4, :4], subfiletype=1, subifds=1)
            file.write(values, **options)
        return buffer.getvalue()

    assert np.array_equal(decode(after_thumbnail(RGB)), RGB)
    with pytest.raises(UnreadableImage, match="camera raw"):
        decode(after_thumbnail(deep(GREY), photometric="cfa"))


def test_a_recompressed_jpeg_reads_as_its_original():
    turned = Image.Exif()
    turned[274] = 6
    jpeg = encoded(Image.fromarray(RGB), "JPEG", exif=turned)
    assert np.array_equal(decode(bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))), decode(jpeg))


def test_a_format_that_cannot_be_read_is_listed_and_named(tmp_path):
    files = {
        "a.NEF": (tiff(RGB), "camera raw"),
        "b.svg": (b"<svg/>", "SVG"),
        "c.exr": (b"v/1\x01", "OpenEXR"),
        "d": (b"v/1\x01", "OpenEXR"),
        "e.png": (b'<?xml version="1.0"?>\n<svg/>', "SVG"),
    }
    for name, (data, _) in files.items():
        write(tmp_path / name, data)
    listed = list(ImageFolder(tmp_path))
    assert len(listed) == len(files)
    for file in listed:
        with pytest.raises(UnreadableImage, match=files[file.path][1]):
            decode(read_listed(str(tmp_path), file))


def test_ordinary_real_files_read_as_expected(unpacked):
    root = unpacked("ordinary")
    for file in (root / "files").iterdir():
        expected = np.asarray(Image.open(root / "expected" / f"{file.stem}.png").convert("RGB"), int)
        assert np.abs(np.atleast_3d(decode(file.read_bytes())) - expected).mean() < 2, file.name


@pytest.mark.parametrize("samples", [np.full((8, 8, 3), 0.2, np.float32), np.full((8, 8), 51 * 257, np.uint16)])
def test_a_jpeg_xl_files_colour_space_applies(samples):
    linear = bytes(
        imagecodecs.jpegxl_encode(samples, lossless=True, transfer=imagecodecs.JPEGXL.TRANSFER_FUNCTION.LINEAR)
    )
    assert np.abs(decode(linear).astype(int) - 124).max() <= 1
