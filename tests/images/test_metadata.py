"""Metadata never costs the picture, its orientation or its colours."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from styleprint.base.errors import UnreadableImage
from styleprint.images.reader import decode
from tests.support import encoded, noise

PHOTO = noise(0, 12, 9).resize((72, 40))
SIDEWAYS = PHOTO.transpose(Image.Transpose.ROTATE_90)
TURNED = struct.pack("<HHII", 274, 3, 1, 6)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def exif(*entries):
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4)


def with_chunk(png, kind, body, checksum=None):
    checksum = zlib.crc32(kind + body) if checksum is None else checksum
    return png[:33] + struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum) + png[33:]


def with_segment(jpeg, marker, body):
    return jpeg[:2] + bytes([255, marker]) + struct.pack(">H", len(body) + 2) + body + jpeg[2:]


def is_photo(data):
    return np.abs(decode(data).astype(int) - np.asarray(PHOTO)).mean() < 9


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "block",
    [
        exif(TURNED, struct.pack("<HHI4s", 282, 2, 3, b"72")),
        exif(struct.pack("<HHII", 271, 2, 99, 60_000), TURNED),
        exif(TURNED, struct.pack("<HHII", 34665, 4, 1, 60_000)),
        exif(TURNED, TURNED)[:-9],
    ],
    ids=["resolution as text", "make out of reach", "directory out of reach", "cut short"],
)
def test_odd_exif_keeps_its_orientation(kind, block):
    assert is_photo(encoded(SIDEWAYS, kind, exif=block, quality=95))


@pytest.mark.parametrize(
    "chunk",
    [
        (b"zTXt", b"History\0\0" + zlib.compress(bytes(3_000_000))),
        (b"iCCP", b"Huge\0\0" + zlib.compress(bytes(3_000_000))),
        (b"iCCP", b"Odd\0\x07"),
        (b"tEXt", b"Title\0x", 1),
        (b"pHYs", b"\0"),
    ],
    ids=["huge text", "huge profile", "odd profile", "bad checksum", "short resolution"],
)
def test_a_png_outlives_any_chunk_that_is_not_its_picture(chunk):
    data = with_chunk(encoded(SIDEWAYS, exif=exif(TURNED)), *chunk)
    assert np.array_equal(decode(data), np.asarray(PHOTO))
    with pytest.raises(UnreadableImage):
        decode(data[:-200])


def test_an_orientation_in_huge_xmp_is_applied():
    xmp = zlib.compress(b'<x tiff:Orientation="6"/>' + b" " * 3_000_000)
    assert is_photo(with_chunk(encoded(SIDEWAYS), b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + xmp))


@pytest.mark.parametrize(
    "segment", [(0xE0, b"JFIF"), (0xEE, b"Adobe"), (0xE2, b"ICC_PROFILE\0"), (0xED, b"Photoshop 3.0\x008BIM\4\4")]
)
def test_a_jpeg_outlives_a_short_segment(segment):
    assert is_photo(with_segment(encoded(SIDEWAYS, "JPEG", exif=exif(TURNED), quality=95), *segment))


def test_webp_and_avif_outlive_damaged_exif():
    assert is_photo(encoded(SIDEWAYS, "WEBP", exif=exif(TURNED), lossless=True)[:-3])
    avif = encoded(SIDEWAYS, "AVIF", exif=exif(struct.pack("<HHI4s", 271, 2, 2, b"x"), TURNED), quality=95)
    assert is_photo(avif.replace(b"II*\0", b"????").replace(b"MM\0*", b"????"))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_a_jpeg_may_lack_its_end_marker_but_none_of_its_pixels(options):
    data = encoded(SIDEWAYS, "JPEG", exif=exif(TURNED), quality=90, **options)
    whole = decode(data)
    assert np.array_equal(decode(data[:-1]), whole) and np.array_equal(decode(data[:-2]), whole)
    for length in range(2, len(data) - 4):
        with pytest.raises(UnreadableImage):
            decode(data[:length])


@pytest.mark.parametrize(("kind", "marker"), [("PNG", 12), ("PNG", 5), ("GIF", 1), ("JPEG2000", 2)])
def test_other_formats_may_lack_their_end_marker(kind, marker):
    data = encoded(PHOTO, kind)
    assert np.array_equal(decode(data[:-marker]), decode(data))
    with pytest.raises(UnreadableImage):
        decode(data[: -marker - 30])


def linear(kind):
    if kind == "gray":
        return imagecodecs.cms_profile("gray", gamma=1.0)
    curve = SRGB.index(b"para") + 8  # its name still says sRGB
    return SRGB[:curve] + struct.pack(">HHI", 0, 0, 0x10000) + SRGB[curve + 8 :]


@pytest.mark.parametrize(
    ("mode", "kind"),
    [*(("RGB", kind) for kind in ("PNG", "JPEG", "TIFF", "WEBP", "AVIF")), ("P", "PNG"), ("RGBA", "PNG")],
)
def test_a_profile_applies_though_it_is_called_srgb(mode, kind):
    data = encoded(Image.new("RGB", (8, 8), (51, 51, 51)).convert(mode), kind, icc_profile=linear("rgb"))
    assert np.abs(decode(data).astype(int) - 124).max() <= 2


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize(("mode", "level"), [("L", 51), ("LA", (51, 255)), ("I;16", 51 * 257)])
def test_a_grey_profile_applies(mode, level, kind):
    pixels = decode(encoded(Image.new(mode, (8, 8), level), kind, icc_profile=linear("gray")))
    assert pixels.ndim == 2 and np.abs(pixels.astype(int) - 124).max() <= 2


def test_a_profile_given_by_code_points_applies():
    png = encoded(Image.new("RGB", (4, 4), (234, 51, 35)))  # sRGB's red, in Display P3
    assert np.abs(decode(with_chunk(png, b"cICP", bytes([12, 13, 0, 1])))[0, 0] - np.array([255, 0, 0])).max() <= 4


def test_srgb_itself_changes_no_pixel():
    assert np.array_equal(decode(encoded(PHOTO, icc_profile=SRGB)), np.asarray(PHOTO))
