"""Style vectors from unlabelled images: how an image looks, free of what it shows."""

from shards.errors import UnreadableImage, UserError
from styleprint.api import StyleModel

__all__ = ["StyleModel", "UnreadableImage", "UserError"]
