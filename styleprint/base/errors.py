"""The errors that are the user's to fix."""

from styleprint.base.redaction import redacted


class UserError(Exception):
    """A mistake in the input or the settings. Its text names the cause and, if it can, the remedy."""

    def __init__(self, cause: object) -> None:
        super().__init__(redacted(str(cause)))


class UnreadableImage(UserError):
    """Bytes that are no whole image. Commands record the file and go on."""


def one_line(error: BaseException) -> str:
    """Another library's error, short enough to be a part of one of our messages."""
    return " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
