"""Capital letters in the fonts that matplotlib ships, each in many weights, slants, widths and sizes."""

import random
import string
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.data.datasets.glyph import Face, draw_glyph
from styleprint.data.datasets.source import Source
from styleprint.data.plan import Item

FONTS = (
    *(f"DejaVu{family}{weight}" for family in ("Sans", "SansMono", "Serif") for weight in ("", "-Bold")),
    *("DejaVuSerif-Italic", "STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic"),
    *("cmb10", "cmr10", "cmss10", "cmtt10"),
)
VARIANTS = 24
HELD_OUT_VARIANTS = 4


def font_folder() -> Path:
    package = find_spec("matplotlib")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'matplotlib', whose fonts the demo draws")
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"


def items(source: Source) -> Iterator[Item]:
    if source.path:
        raise UserError("the demo takes no --source; for your own fonts, prepare `fonts`")
    folder, draws = font_folder(), random.Random(0)
    for font in FONTS:
        for variant in range(VARIANTS):
            face = Face(
                str(folder / f"{font}.ttf"),
                em=draws.uniform(0.65, 0.9),
                outline=draws.randint(0, 2 if "Bol" in font else 4),
                slant=draws.uniform(-0.25, 0.3),
                width=draws.uniform(0.75, 1.15),
            )
            split, name = "test" if variant < HELD_OUT_VARIANTS else "train", f"{font}-{variant:02d}"
            for character in string.ascii_uppercase:
                labels = {"split": split, "character": character, "face": name}
                yield Item(f"{split}/{character}/{name}.png", labels, partial(draw_glyph, face, character))
