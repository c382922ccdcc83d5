"""Cutting ink into letters, and giving each one size and place."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from styleprint.images.ink import at_full_strength, at_most, ink_of
from styleprint.images.reader import Pixels

SPAN = 0.625  # of the square's side, taken by a letter's longer side
KEPT_SPAN = 0.06  # a letter this near to that is not resampled, which would blur it
SMALLEST_IN_CELL = 0.28  # of the side
OFF_CENTRE = 0.1  # of the side
MOST_PIXELS = 2**21
MOST_LETTERS = 64

INK = 64  # of 255
SPECK = 0.02  # of the largest mark's area
BODY = 0.4  # of the tallest mark's height; less is a dot, an accent or punctuation
WORD = 1.45  # width over height. Letters of several parts, such as % and い, are narrower
JOINED = 2.4  # the same, of one mark: no letter is as wide
MANY = 6  # more large parts than a letter has
GROW = np.ones((3, 3), np.uint8)


class Mark(NamedTuple):
    """Joined ink, or several such that make a letter."""

    labels: tuple[int, ...]
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top


def union(marks: list[Mark]) -> Mark:
    labels, lefts, tops, rights, bottoms = zip(*marks, strict=True)
    return Mark(sum(labels, ()), min(lefts), min(tops), max(rights), max(bottoms))


def letters_of(pixels: Pixels, size: int) -> list[Pixels]:
    """Squares of white ink on black, the letter with the most ink first. There is always one."""
    ink = ink_of(at_most(pixels, MOST_PIXELS))
    if max(ink.shape) <= size:  # no room for a word
        return [placed(ink, size, cell=ink.shape == (size, size))]
    letters = [placed(letter, size) for letter in sorted(cut(ink), key=lambda letter: -int(letter.sum()))]
    return letters[:MOST_LETTERS] or [np.zeros((size, size), np.uint8)]


def placed(ink: Pixels, size: int, cell: bool = False) -> Pixels:
    """In a `cell` of the model's own size, how much a letter fills is part of its style, and is kept."""
    left, top, width, height = cv2.boundingRect(cv2.threshold(ink, INK, 255, cv2.THRESH_BINARY)[1])
    span = max(width, height, 1)
    scale = SPAN * size / span
    across, down = left + width / 2, top + height / 2
    if cell and span >= SMALLEST_IN_CELL * size:
        if max(abs(across - size / 2), abs(down - size / 2)) <= OFF_CENTRE * size:
            return ink
        scale = 1
    if abs(scale - 1) > KEPT_SPAN:
        edge = span // 8 + 1  # or a tight crop would be resampled as if its ink went on
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        scaled: Any = cv2.resize(np.pad(ink, edge), None, fx=scale, fy=scale, interpolation=method)
        ink, across, down = at_full_strength(scaled), (across + edge) * scale, (down + edge) * scale
    left, top = round(across - size / 2), round(down - size / 2)
    part = ink[max(top, 0) : top + size, max(left, 0) : left + size]
    square, left, top = np.zeros((size, size), np.uint8), max(-left, 0), max(-top, 0)
    square[top : top + len(part), left : left + part.shape[1]] = part
    return square


def cut(ink: Pixels) -> list[Pixels]:
    labels, boxes = cv2.connectedComponentsWithStats((ink > INK).view(np.uint8))[1:3]
    if len(boxes) == 1:
        return []
    areas = boxes[1:, cv2.CC_STAT_AREA]
    large = 1 + np.argsort(-areas, kind="stable")[: min((areas >= SPECK * areas.max()).sum(), 4 * MOST_LETTERS)]
    found = zip(large.tolist(), boxes[large].tolist(), strict=True)
    marks = without_slivers([Mark((label,), x, y, x + w, y + h) for label, (x, y, w, h, _) in found], *ink.shape)
    whole, letters = union(marks), grouped(marks)
    tallest = max(mark.height for mark in marks)
    one_line = whole.width >= WORD * whole.height and tallest >= whole.height / 2
    if len(letters) == 1 or not (one_line or len(letters) >= MANY):
        return parted(alone(ink, labels, whole, set(large.tolist())), JOINED * whole.height)
    others = set(large.tolist())
    return [part for letter in letters for part in parted(alone(ink, labels, letter, others), WORD * tallest)]


def without_slivers(marks: list[Mark], height: int, width: int) -> list[Mark]:
    """A crop through a line of text leaves pieces of letters at its sides."""
    whole = union(marks)
    inner = [mark for mark in marks if mark.left > 0 and mark.right < width]
    roomy = whole.top > 0 and whole.bottom < height
    return inner if roomy and any(mark.height > whole.height / 2 for mark in inner) else marks


def grouped(marks: list[Mark]) -> list[Mark]:
    """Each body with its dots, its accents and what lies within it. Marks come largest first."""
    tallest = max(mark.height for mark in marks)
    letters: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: mark.height < BODY * tallest):
        body = mark.height >= BODY * tallest
        fits = {}
        for place, letter in enumerate(letters):
            shared = (min(mark.right, letter.right) - max(mark.left, letter.left)) / mark.width
            gap = max(mark.top - letter.bottom, letter.top - mark.bottom) / tallest
            if (shared > 0.8 and gap < 0) if body else (shared > 0.3 and gap < BODY):
                fits[place] = shared - max(gap, 0)
        if fits:
            place = max(fits, key=fits.__getitem__)
            letters[place] = union([letters[place], mark])
        elif body:
            letters.append(mark)
    return letters


def alone(ink: Pixels, labels: Any, letter: Mark, marks: set[int]) -> Pixels:
    """The letter with its soft edge, and without its neighbours or the paper's dirt."""
    edge = 2 + letter.height // 16
    box = np.s_[max(letter.top - edge, 0) : letter.bottom + edge, max(letter.left - edge, 0) : letter.right + edge]
    own = cv2.dilate(np.isin(labels[box], letter.labels).view(np.uint8), GROW, iterations=edge)
    if others := list(marks.difference(letter.labels)):
        near = cv2.dilate(np.isin(labels[box], others).view(np.uint8), GROW)
        own[(near > 0) & ~np.isin(labels[box], letter.labels)] = 0
    kept: Any = ink[box] * own
    return at_full_strength(kept)


def parted(ink: Pixels, widest: float) -> list[Pixels]:
    """Letters that touch are cut where the least ink joins them."""
    left, _, width, height = cv2.boundingRect((ink > INK).view(np.uint8))
    if width <= max(widest, 4):
        return [ink]
    columns, narrowest = ink.sum(axis=0)[left : left + width], max(min(height, width) * 2 // 5, 1)
    at = narrowest + int(columns[narrowest:-narrowest].argmin())
    if columns[at] > columns.max() / 2 or width > MOST_LETTERS * height:  # a rule or a dash
        return [ink]
    widest = min(widest, WORD * height)
    return [*parted(ink[:, : left + at], widest), *parted(ink[:, left + at :], widest)]
