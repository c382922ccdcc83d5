"""Which files are images, by name and by content, and which of those cannot be read."""

import re

READABLE = frozenset(
    "jpg jpeg jpe jfif mpo png apng gif bmp dib webp tif tiff avif heic heif hif jxl jp2 j2k jpf jpx "  # noqa: SIM905
    "ppm pgm pbm pnm pfm psd ico icns tga qoi pcx dds sgi".split()
)
UNREADABLE = {
    extension: name
    for name, extensions in {
        "camera raw": "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq k25 kdc mef mos mrw nef nrw orf ori pef raf raw "
        "rw2 rwl sr2 srf srw x3f",
        "SVG": "svg svgz",
        "PostScript": "eps ai",
        "Windows metafile": "wmf emf",
        "OpenEXR": "exr",
        "Radiance HDR": "hdr rgbe",
        "JPEG XR": "jxr wdp hdp",
        "JPEG-LS": "jls",
        "DICOM": "dcm dicom",
        "FITS": "fits fit fts",
        "layered artwork": "psb xcf kra ora pdn clip procreate afphoto cdr ase aseprite",
        "microscope": "czi nd2 lif oib vsi",
        "map raster": "ecw sid",
        "texture": "ktx ktx2 astc",
        "film frame": "dpx cin",
        "bitmap": "bpg cur djvu flif iff jb2 jbig jng pam pct pict ras wbmp xbm xpm",
    }.items()
    for extension in extensions.split()
}

HEAD = 32  # bytes, enough for any signature
JPEG_START = b"\xff\xd8"
PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
JPEG_XL = re.compile(rb"\xff\x0a|\0\0\0\x0cJXL ")
# Camera raw files start like a TIFF, so only these signatures overrule a file's name.
CERTAIN = re.compile(
    rb"\xff\xd8\xff(?!\xf7)|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftyp(avi[fs]|hei[cxms]|m[is]f1)|\0\0\0\x0c(JXL|jP ) "
    rb"|BM....\0{4}..\0\0.\0\0\0|P[56]\s+\d+\s+\d+\s|8BPS\0\x01|qoif",
    re.DOTALL,
)
UNREADABLE_STARTS = {
    "camera raw": rb"II\*\0....CR|IIR[OS]|IIU\0|FUJIFILMCCD|....ftypcrx ",
    "OpenEXR": rb"v/1\x01",
    "Radiance HDR": rb"#\?R(ADIANCE|GBE)",
    "SVG": rb"(<\?xml.{0,400}?)?<svg",
    "deep or large Photoshop": rb"8BPS",
}


def extension_of(name: str) -> str:
    return name.rpartition(".")[2].lower()


def has_image_name(name: str) -> bool:
    extension = extension_of(name)
    return extension in READABLE or (extension in UNREADABLE and "." in name)


def starts_like_image(head: bytes) -> bool:
    return bool(CERTAIN.match(head) or TIFF.match(head) or JPEG_XL.match(head) or unreadable_by_content(head))


def unreadable_by_name(name: str) -> str | None:
    extension = extension_of(name)
    return f"{UNREADABLE[extension]} (.{extension})" if extension in UNREADABLE and "." in name else None


def unreadable_by_content(data: bytes) -> str | None:
    return next((name for name, start in UNREADABLE_STARTS.items() if re.match(start, data, re.DOTALL)), None)


def cannot_read(format_name: str) -> str:
    return f"{format_name} files cannot be read: convert it to PNG, JPEG or TIFF"
