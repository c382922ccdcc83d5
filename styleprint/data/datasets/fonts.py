"""Digits, Latin letters and hiragana from a Google Fonts checkout or any font folder, split by family."""

import logging
import string
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fontTools.ttLib import TTCollection, TTFont

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.hashing import stable_hash
from styleprint.data.datasets.glyph import Face, draw_glyph
from styleprint.data.datasets.source import Origin
from styleprint.data.plan import Item

HIRAGANA = "あいうえおかきくけこさしすせそたちつてとなにぬねのはひふへほまみむめもやゆよらりるれろわをん"
CHARACTERS = string.digits + string.ascii_letters + HIRAGANA
TEST_SHARE = 0.1


class Typeface(NamedTuple):
    family: str
    name: str
    characters: str
    face: Face


def drawn_characters(font: TTFont) -> str:
    """The characters with a glyph of their own. One glyph for very many is a placeholder box."""
    table = font.getBestCmap() or {}
    glyphs = {character: table.get(ord(character)) for character in CHARACTERS}
    shared = list(glyphs.values())
    missing = (None, font.getGlyphName(0))
    return "".join(c for c, glyph in glyphs.items() if glyph not in missing and shared.count(glyph) <= 3)


def typefaces(file: Path) -> Iterator[Typeface]:
    collection = file.suffix.lower() in (".ttc", ".otc")
    for index, font in enumerate(TTCollection(file, lazy=True).fonts if collection else [TTFont(file, lazy=True)]):
        family = font["name"].getBestFamilyName() or file.stem
        style = font["name"].getBestSubFamilyName() or "Regular"
        characters, italic = drawn_characters(font), bool(font["head"].macStyle & 2)
        axes = font["fvar"].axes if "fvar" in font else []
        weights = [
            weight
            for axis in axes
            for weight in range(100, 1000, 100)
            if axis.axisTag == "wght" and axis.minValue <= weight <= axis.maxValue
        ]
        for weight in weights:
            face = Face(str(file), index, tuple(weight if a.axisTag == "wght" else a.defaultValue for a in axes))
            name = f"{family} {weight}{' Italic' * italic}"
            yield Typeface(family, name, characters, face)
        if not weights:
            yield Typeface(family, f"{family} {style}", characters, Face(str(file), index))


def font_files(root: Path) -> list[Path]:
    """A `static` folder beside a variable font repeats its weights, and is left out."""
    files = [path for path in root.rglob("*") if path.suffix.lower() in (".ttf", ".otf", ".ttc", ".otc")]
    variable = {path.parent for path in files if "[" in path.name or "VariableFont" in path.name}
    repeats = {folder / "static" for folder in variable}
    return sorted(path for path in files if not repeats.intersection(path.parents) and path.name[0] != ".")


def items(source: Origin) -> Iterator[Item]:
    root = source.required("a Google Fonts checkout or a folder of fonts")
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    found: dict[str, Typeface] = {}
    for file in font_files(root):
        try:
            found |= {face.name: face for face in typefaces(file) if face.characters}
        except Exception as error:  # fontTools raises many kinds for a damaged font
            say(f"Skipping {file}: {error}")
    if not found:
        raise UserError(f"no font in {root} has digits, Latin letters or hiragana")
    families = sorted({face.family for face in found.values()}, key=stable_hash)
    held_out = set(families[: max(round(len(families) * TEST_SHARE), len(families) > 1)])
    for family, name, characters, face in found.values():
        split = "test" if family in held_out else "train"
        stamp = Path(face.file).stat().st_size
        for character in characters:
            path = f"{split}/u{ord(character):04x}/{name.replace('/', '-')}.png"
            labels = {"split": split, "character": character, "face": name}
            yield Item(path, labels, partial(draw_glyph, face, character), stamp)
