"""The few images whose style a table names."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from styleprint.base.console import say
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.data.labels.pairing import Pairing
from styleprint.data.labels.table import LabelTable, plain_name, plain_path
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec

MOST_EXAMPLES, MOST_STYLES = 5000, 500


class Examples(NamedTuple):
    """In the order of their paths."""

    images: list[Pixels]
    styles: list[str]


class ExampleTable:
    def __init__(self, file: Path) -> None:
        self.table = LabelTable(file)
        names = [name for name in self.table.names if name != "split"]
        named = [name for name in names if plain_name(name) == "style"] or names
        if len(named) != 1:
            columns = ", ".join(self.table.names)
            raise UserError(f"{file} must have one column beside the paths, or one named style. It has: {columns}")
        column = self.table.names.index(named[0])
        self.styles = {row: values[column] for row, values in self.table.rows.items() if values[column]}
        if len(self.styles) > MOST_EXAMPLES or len(set(self.styles.values())) > MOST_STYLES:
            raise UserError(f"{file} is past the limit of {MOST_EXAMPLES:,} examples of {MOST_STYLES} styles")
        self.refuse_too_few(self.styles.values(), "")

    def refuse_too_few(self, styles: Iterable[str], which: str) -> None:
        if sum(count > 1 for count in Counter(styles).values()) < 2:
            raise UserError(f"{self.table.path} must name two styles or more, each with two examples or more{which}")

    def find[Found](self, images: Iterable[tuple[str, Found]], root: Path | None) -> dict[str, tuple[str, Found]]:
        """Of `images` by their paths, which are read once, those that are examples, each with its style."""
        pairing, names = Pairing(self.table.path, self.styles, root), {row.rpartition("/")[2] for row in self.styles}
        possible, first = {}, ""
        for path, image in images:
            name, first = plain_path(path).rpartition("/")[2], first or path
            if name in names or os.path.splitext(name)[0] in names:
                pairing.add(path)
                possible[path] = image
        pairing.settle()
        rows = {path: row for path in sorted(possible) if (row := pairing.row_of(path))}
        if not rows:
            raise UserError(f"no row of {self.table.path} names an image. Their paths are like {first}")
        if unused := pairing.unused():
            say(f"{len(unused):,} examples are not among the images, such as {unused[0]}")
        return {path: (self.styles[row], possible[path]) for path, row in rows.items()}

    def read(self, found: Mapping[str, tuple[str, object]], read: Callable[[str], bytes], spec: ImageSpec) -> Examples:
        readable = []
        for path, (style, _) in found.items():
            try:
                readable.append((spec.read(read(path)), style))
            except UnreadableImage as error:
                say(f"The example {path} cannot be read, and is left out: {error}")
        counts = Counter(style for _, style in readable)
        self.refuse_too_few(counts.elements(), " that are among the images and can be read")
        # One image cannot show what its style is, and the model would hold a vector of it.
        if single := [style for style, count in counts.items() if count == 1]:
            say(f"{len(single):,} styles have one example and are left out, such as {single[0]}")
        kept = [pair for pair in readable if counts[pair[1]] > 1]
        return Examples([image for image, _ in kept], [style for _, style in kept])
