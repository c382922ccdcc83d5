import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from styleprint.base.errors import UnreadableImage
from styleprint.images.reader import decode
from styleprint.images.spec import ImageSpec
from tests.support import encoded, noise

UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    6: Image.Transpose.ROTATE_90,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", UPRIGHT)
def test_exif_orientation_is_applied_once(kind, orientation):
    image, exif = noise(0, 30, 20), Image.Exif()
    exif[0x0112] = orientation
    data = encoded(image.transpose(UPRIGHT[orientation]), kind, exif=exif, lossless=True)
    assert np.array_equal(decode(data), np.asarray(image))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_black_ink_on_a_transparent_ground_lies_over_white(mode):
    image = Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    image.putpixel((3, 3), (0, 0, 0, 255))
    pixels = decode(encoded(image.convert(mode)))
    assert (pixels[0, 0] == 255).all() and (pixels[3, 3] == 0).all()


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.uint16([[0, 32896, 65535]]), "PNG"),
        (np.uint16([[0, 32896, 65535]]), "TIFF"),
        (np.int32([[0, 128, 255]]), "TIFF"),
        (np.float32([[0, 0.502, 1]]), "TIFF"),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(values, kind):
    assert decode(encoded(Image.fromarray(values), kind)).tolist() == [[0, 128, 255]]


def test_a_malformed_exif_block_is_passed_over():
    assert np.array_equal(decode(encoded(noise(0), exif=b"Exif\0\0garbage!")), np.asarray(noise(0)))


def test_a_colour_profile_is_applied():
    # sRGB's profile with its red and blue primaries exchanged.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"tXYZ").replace(b"bXYZ", b"rXYZ").replace(b"tXYZ", b"bXYZ")
    profile = profile.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    pixel = decode(encoded(Image.new("RGB", (4, 4), (255, 0, 0)), icc_profile=profile))[0, 0]
    assert np.abs(pixel.astype(int) - [0, 0, 255]).max() <= 2


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_the_quick_png_path_gives_pillows_pixels(mode):
    image = noise(1, 17, 9).convert(mode)
    assert np.array_equal(decode(encoded(image)), np.asarray(image))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "BMP"])
def test_a_truncated_file_is_refused(kind):
    data = encoded(noise(2, 64, 64), kind)
    with pytest.raises(UnreadableImage):
        decode(data[: len(data) * 2 // 3])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_an_image_past_the_pixel_limit_is_refused_from_its_header():
    data = bytearray(encoded(Image.new("L", (1, 1))))
    data[16:24] = struct.pack(">II", 20_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(UnreadableImage, match="300,000,000 pixels"):
        decode(bytes(data))


@given(
    st.integers(1, 90),
    st.integers(1, 90),
    st.sampled_from([1, 3]),
    st.sampled_from(["crop", "pad", "stretch"]),
    st.booleans(),
)
def test_any_plain_image_fits_to_the_spec_and_keeps_its_colour(width, height, channels, fit, grey):
    spec = ImageSpec(size=16, channels=channels, fit=fit)
    pixels = spec.read(encoded(Image.new("RGB", (width, height), (90, 90, 90)).convert("L" if grey else "RGB")))
    assert pixels.shape == spec.shape and (pixels == 90).all()


def test_every_real_format_reads_as_a_viewer_shows_it(unpacked):
    root, spec = unpacked("formats"), ImageSpec(size=64, channels=3, fit="crop")
    read = {}
    for file in root.rglob("*.*"):
        if file.suffix != ".txt" and not file.name.startswith(("x", "PngSuite.")):  # x...: damaged on purpose
            read[file.name] = spec.read(file.read_bytes()).astype(int)
    assert len(read) > 60

    def difference(first, second):
        return np.abs(read[first] - read[second]).mean()

    assert all(difference("Landscape_1.jpg", f"Landscape_{turn}.jpg") < 4 for turn in range(9))
    for twin in (
        "hopper.bmp",
        "hopper.gif",
        "hopper.avif",
        "hopper_lzw.tif",
        "hopper.Lab.tif",
        "hopper_orientation_6.webp",
    ):
        assert difference("hopper.ppm", twin) < 12, twin
    assert difference("pil_sample_rgb.jpg", "pil_sample_cmyk.jpg") < 12
    assert np.abs(read["L_16__128x128.png"] - read["L_12__128x128.heif"][::-1]).mean() < 4  # opposite ramps
    assert np.ptp(read["10ct_32bit_128.tiff"]) > 200
    assert decode((root / "pillow/12bit.cropped.tif").read_bytes()).max() == round(30 / 4095 * 255)  # a dark image
