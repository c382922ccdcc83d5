"""How an image of any shape becomes a network's input. A model stores its spec, so every stage fits alike."""

from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np

from styleprint.images.ground import Ground
from styleprint.images.letters import letters_of
from styleprint.images.reader import Pixels, decode

# A JPEG is decoded at no less than this multiple of the input size; closer, its block scaling shows as blur.
DECODE_MARGIN = 1.5
PAGE_SIDE = 512  # the same for letters, which may fill little of their image


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    method = cv2.INTER_AREA if pixels.shape[0] > height else cv2.INTER_LINEAR
    resized: Any = cv2.resize(pixels, (width, height), interpolation=method)
    return resized


@dataclass(frozen=True, kw_only=True)
class ImageSpec:
    """The networks' input.

    Args:
        size: Side of the square, in pixels.
        channels: 1 for grey, 3 for RGB.
        fit: `stretch` resizes the whole image; `pad` keeps all and its proportions, on the median colour of the
            border; `crop` keeps the central square; `letters` finds the ink, cuts it into letters, and gives each
            one colour, size and place.
        ground: What transparent images lie on: `white`, or `visible`, which is grey for those that white would hide.
            A recipe that does not say has `visible`; a stored model or run that does not say has `white`.
    """

    size: int = 32
    channels: Literal[1, 3] = 1
    fit: Literal["crop", "pad", "stretch", "letters"] = "pad"
    ground: Ground = "white"

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size, self.size, self.channels

    @property
    def least_side(self) -> int:
        """An image may be shrunk to this shorter side before it is fitted."""
        return PAGE_SIDE if self.fit == "letters" else int(self.size * DECODE_MARGIN)

    def read(self, data: bytes) -> Pixels:
        return self.read_pieces(data)[0]

    def read_pieces(self, data: bytes) -> list[Pixels]:
        return self.pieces(decode(data, self.least_side, self.ground))

    def fitted(self, pixels: Pixels) -> Pixels:
        """[H, W] or [H, W, 3] to [size, size, channels]. Of a word, it is the letter with the most ink."""
        return self.pieces(pixels)[0]

    def pieces(self, pixels: Pixels) -> list[Pixels]:
        """The inputs whose vectors are pooled into the image's: its letters, or else just one."""
        if self.fit == "letters":
            return [self.in_channels(letter) for letter in letters_of(pixels, self.size)]
        return [
            self.in_channels({"crop": self.cropped, "pad": self.padded, "stretch": self.stretched}[self.fit](pixels))
        ]

    def in_channels(self, square: Any) -> Pixels:
        if square.ndim == 3 and self.channels == 1:
            square = cv2.cvtColor(square, cv2.COLOR_RGB2GRAY)
        elif square.ndim == 2 and self.channels == 3:
            square = cv2.cvtColor(square, cv2.COLOR_GRAY2RGB)
        return square.reshape(self.shape)

    def cropped(self, pixels: Pixels) -> Pixels:
        height, width = pixels.shape[:2]
        side = min(height, width)
        top, left = (height - side) // 2, (width - side) // 2
        return resize(pixels[top : top + side, left : left + side], self.size, self.size)

    def stretched(self, pixels: Pixels) -> Pixels:
        # OpenCV averages by area only if neither axis grows, so shrinking comes first.
        height, width = (min(side, self.size) for side in pixels.shape[:2])
        shrunk: Any = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        return resize(shrunk, self.size, self.size)

    def padded(self, pixels: Pixels) -> Pixels:
        longer = max(pixels.shape[:2])
        height, width = (max(1, round(side * self.size / longer)) for side in pixels.shape[:2])
        small = resize(pixels, width, height)
        if height == width:
            return small
        border = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), axis=0)
        square = np.full((self.size, self.size, *small.shape[2:]), border, np.uint8)
        top, left = (self.size - height) // 2, (self.size - width) // 2
        square[top : top + height, left : left + width] = small
        return square
