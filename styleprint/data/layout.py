"""Where in another tool's tar reading can start, so that one which is sorted by class can be shuffled."""

from styleprint.data.remote import is_remote

BLOCK = 16  # samples
MAGIC = slice(257, 262)


def can_seek(url: str) -> bool:
    """Whether it is a local tar, and not compressed."""
    if is_remote(url):
        return False
    with open(url, "rb") as file:
        return file.read(MAGIC.stop)[MAGIC] == b"ustar"


class Layout:
    """The offset and count of each block of samples."""

    def __init__(self) -> None:
        self.blocks: list[tuple[int, int]] = []
        self.room = False
        self.look_ahead = False  # an annotation came before its image

    def add(self, offset: int, samples: int) -> None:
        """Members without a sample end a block: they may be annotations that only the whole tar gives away."""
        if samples:
            start, count = self.blocks.pop() if self.room else (offset, 0)
            self.blocks.append((start, count + samples))
        self.room = bool(samples) and self.blocks[-1][1] < BLOCK
