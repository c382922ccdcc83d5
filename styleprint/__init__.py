"""Style vectors from unlabelled images: how an image looks, free of what it shows."""

from styleprint.api.model import StyleModel
from styleprint.base.errors import UnreadableImage, UserError

__all__ = ["StyleModel", "UnreadableImage", "UserError"]
