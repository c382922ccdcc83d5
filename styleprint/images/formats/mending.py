"""A second try at a file that its decoder refused: the picture alone, apart from the metadata that shows it right."""

import io
import re
import struct
import zlib
from contextlib import suppress
from typing import Any

from PIL import Image

from styleprint.images.formats.signs import JPEG_START, PNG_START

type Info = dict[str, Any]  # as in Pillow's `Image.info`

JPEG_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
JPEG_END = b"\xff\xd9"
JPEG_2000_STARTS = (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")
PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
MOST_INFLATED = 2**26


def mended(data: bytes) -> tuple[bytes, Info]:
    if data.startswith(JPEG_START):
        bare, info = bare_jpeg(data)
        return bare + JPEG_END if lacks_only_its_end(bare) else bare, info
    if data.startswith(PNG_START):
        return bare_png(data)
    if data[8:12] == b"WEBP":
        return bare_webp(data)
    if data[4:8] == b"ftyp":  # AVIF and HEIC: an item of an unknown type is passed over, and holds no orientation
        return data.replace(b"\0\0Exif", b"\0\0skip", 1), {}
    if data.startswith(JPEG_2000_STARTS) and not data.endswith(JPEG_END):  # its decoder checks each tile's length
        return data.removesuffix(b"\xff") + JPEG_END, {}
    return data, {}


def bare_jpeg(data: bytes) -> tuple[bytes, Info]:
    kept, profile, place = [JPEG_START], [], 2
    info: Info = {}
    while (segment := JPEG_SEGMENT.search(data, place)) and segment[1] != b"\xda":
        place = segment.end() + max(int.from_bytes(segment[2]) - 2, 0)
        body = data[segment.end() : place]
        # Of the application segments, JFIF's and Adobe's say how the colours are coded.
        if segment[1] < b"\xe0" or (body.startswith((b"JFIF\0", b"Adobe")) and len(body) >= 12):
            kept.append(segment[0] + body)
        elif body.startswith(b"Exif\0\0"):
            info.setdefault("exif", body)
        elif body.startswith(b"http://ns.adobe.com/xap/1.0/\0"):
            info["xmp"] = body
        elif body.startswith(b"ICC_PROFILE\0"):
            profile.append(body)
    info["icc_profile"] = b"".join(part[14:] for part in sorted(profile))
    return b"".join(kept) + data[place:], info


def lacks_only_its_end(jpeg: bytes) -> bool:
    """libjpeg makes up what is missing, without an error. If nothing is, what follows the file changes no pixel."""
    scans = jpeg[jpeg.find(b"\xff\xda") :]
    if JPEG_END in scans:
        return False
    finished = 0  # coefficients that have reached their last bit
    for scan in re.finditer(rb"\xff\xda..(.)", scans, re.DOTALL):
        first, last, bit = struct.unpack_from("BBB", scans, scan.end() + 2 * scan[1][0])
        finished += scan[1][0] * (last - first + 1) * (bit & 15 == 0)
    pictures = []
    # A file may stop at a restart marker, and libjpeg reads on after at least one of these three.
    for filler, restart in ((b"\0", b"\xff\xd0"), (b"\xa5", b"\xff\xd3"), (b"\xfe", b"\xff\xd6")):
        tail = filler * 64 + restart + filler * 64 + JPEG_END
        image = Image.open(io.BytesIO(jpeg.removesuffix(b"\xff") + tail), formats=["JPEG"])
        pictures.append(zlib.crc32(image.tobytes()))
    return finished >= 64 * len(image.getbands()) and len(set(pictures)) == 1


def bare_png(data: bytes) -> tuple[bytes, Info]:
    kept, place = [data[:8]], 8
    info: Info = {}
    while place + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, place)
        chunk, place = data[place : place + length + 12], place + length + 12
        name, _, text = chunk[8:-4].partition(b"\0")
        with suppress(zlib.error, IndexError):
            if kind in (b"IHDR", b"PLTE", b"tRNS", b"IDAT"):
                kept.append(chunk)
            elif kind == b"eXIf":
                info["exif"] = chunk[8:-4]
            elif kind == b"iCCP":
                info["icc_profile"] = inflated(text[1:])
            elif kind == b"iTXt" and name == b"XML:com.adobe.xmp":
                info["xmp"] = inflated(text[2:].split(b"\0", 2)[2]) if text[0] else text
            elif kind == b"zTXt" and name == b"Raw profile type exif":
                info[name.decode()] = inflated(text[1:]).decode("latin-1")
    return b"".join(kept) + PNG_END * (place <= len(data) or kind != b"IDAT"), info


def inflated(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, MOST_INFLATED)


def bare_webp(data: bytes) -> tuple[bytes, Info]:
    kept, place = [b"WEBP"], 12
    info: Info = {}
    while place + 8 <= len(data):
        kind, length = struct.unpack_from("<4sI", data, place)
        chunk = data[place : place + 8 + length + length % 2]
        place += len(chunk)
        if key := {b"EXIF": "exif", b"ICCP": "icc_profile", b"XMP ": "xmp"}.get(kind):
            info[key] = chunk[8 : 8 + length]
        else:
            kept.append(chunk)
    body = b"".join(kept)
    return b"RIFF" + struct.pack("<I", len(body)) + body, info
