"""The errors that are the user's to fix."""


class UserError(Exception):
    """A mistake in the input or the settings. Its text names the cause and, if it can, the remedy."""


class UnreadableImage(UserError):
    """Bytes that are no whole image. Commands record the file and go on."""
