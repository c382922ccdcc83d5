"""DAISO-100. Its file layout is not assumed: the labels come from the user's pattern or table."""

from collections.abc import Iterator

from styleprint.base.errors import UserError
from styleprint.data.datasets.source import Origin
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.plan import Item


def items(source: Origin) -> Iterator[Item]:
    root = source.required("the folder of its photos")
    if not (source.labels or source.pattern):
        raise UserError("daiso100 needs --labels TABLE, or a --pattern such as '{item}/{lighting}_{angle}.jpg'")
    return folder_items(root, Labeller(source.labels, source.pattern))
