"""Capital letters in fourteen free fonts, each in many weights, slants, widths and sizes."""

import random
import string
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.data.datasets.glyph import Face, draw_glyph
from styleprint.data.datasets.source import Origin
from styleprint.data.plan import Item

FOLDER = Path(__file__).with_name("demo_fonts")
FONTS = (
    *(f"DejaVu{family}{weight}" for family in ("Sans", "SansMono", "Serif") for weight in ("", "-Bold")),
    *("DejaVuSerif-Italic", "Roman", "Roman-Bold", "Roman-Italic"),
    *("cmb10", "cmr10", "cmss10", "cmtt10"),
)
VARIANTS = 24
HELD_OUT_VARIANTS = 4


def items(source: Origin) -> Iterator[Item]:
    if source.path:
        raise UserError("the demo takes no --source; for your own fonts, prepare `fonts`")
    draws = random.Random(0)
    for font in FONTS:
        for variant in range(VARIANTS):
            face = Face(
                str(FOLDER / f"{font}.ttf"),
                em=draws.uniform(0.65, 0.9),
                outline=draws.randint(0, 2 if "Bol" in font else 4),
                slant=draws.uniform(-0.25, 0.3),
                width=draws.uniform(0.75, 1.15),
            )
            split, name = "test" if variant < HELD_OUT_VARIANTS else "train", f"{font}-{variant:02d}"
            for character in string.ascii_uppercase:
                labels = {"split": split, "character": character, "face": name}
                yield Item(f"{split}/{character}/{name}.png", labels, partial(draw_glyph, face, character))
