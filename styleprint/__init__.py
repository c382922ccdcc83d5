"""Style vectors from unlabelled images: how an image looks, free of what it shows."""

from importlib import import_module
from typing import TYPE_CHECKING

from styleprint.base.release import __version__ as __version__

if TYPE_CHECKING:
    from styleprint.api.collection import Collection
    from styleprint.api.fitting import fit
    from styleprint.api.model import StyleModel
    from styleprint.base.errors import UnreadableImage, UserError
    from styleprint.images.listing import as_name

__all__ = ["Collection", "StyleModel", "UnreadableImage", "UserError", "as_name", "fit"]

# Each name is imported on first use, so that the command starts at once.
_HOMES = {
    "Collection": "api.collection",
    "fit": "api.fitting",
    "StyleModel": "api.model",
    "UnreadableImage": "base.errors",
    "UserError": "base.errors",
    "as_name": "images.listing",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'styleprint' has no attribute {name!r}")
    return getattr(import_module(f"styleprint.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
