"""Telling ink from paper, whatever their colours, the light and the noise."""

from typing import Any

import cv2
import numpy as np

from styleprint.images.reader import Pixels

JUDGED_PIXELS = 96 * 96  # paper is smooth, so a small copy shows it
PLAIN_BORDER = 0.9  # a border with this share of one level is all paper
STRAY = 0.2  # of the contrast: a pixel that is further from the paper is ink
NOISE_FLOOR = 2.0  # deviations
FAINTEST = 12  # grey levels from the paper: anything fainter is its grain, and must not be raised to ink
NOISY = 0.03  # of the contrast
INKINESS = (4.8, -4.8, -5.6, -1.7)  # by logistic regression on tight crops of glyphs and words; right for 98%


def ink_of(pixels: Pixels) -> Pixels:
    """[H, W], in which paper is 0 and the strongest ink 255."""
    grey = pixels if pixels.ndim == 2 else along_edges(pixels)
    rim = border(grey).tobytes()
    paper = rim[0]
    if rim.count(paper) < PLAIN_BORDER * len(rim):
        return at_full_strength(off_uneven_paper(grey))
    low, high = cv2.minMaxLoc(grey)[:2]
    if paper == 0 and high == 255:
        return grey
    contrast = high - paper if high - paper >= paper - low else low - paper
    gain = 255 / contrast if abs(contrast) >= FAINTEST else 0
    ink: Any = cv2.addWeighted(grey, gain, grey, 0, -paper * gain)
    return ink


def at_full_strength(ink: Pixels) -> Pixels:
    peak = cv2.minMaxLoc(ink)[1]
    strong: Any = ink if peak in (0, 255) else cv2.convertScaleAbs(ink, alpha=255 / peak)
    return strong


def border(levels: Any) -> Any:
    return np.concatenate((levels[0], levels[-1], levels[:, 0], levels[:, -1]))


def at_most(levels: Any, count: int) -> Any:
    """A copy of about `count` pixels, if there are more."""
    height, width = levels.shape[:2]
    if (scale := (count / (height * width)) ** 0.5) >= 1:
        return levels
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(levels, size, interpolation=cv2.INTER_AREA)


def along_edges(pixels: Pixels) -> Pixels:
    """Grey along the axis of colour in which neighbouring pixels differ most: red on green may be equally bright."""
    small = at_most(pixels, JUDGED_PIXELS).astype(np.float32)
    steps = np.concatenate([np.diff(small, axis=axis).reshape(-1, 3) for axis in (0, 1)])
    axis = np.linalg.eigh(steps.T @ steps)[1][:, -1]
    axis /= np.abs(axis).sum()
    grey: Any = cv2.transform(pixels, np.append(axis, -255 * axis.clip(max=0).sum())[None])
    return grey


def shading(levels: Any, paper: Any) -> Any:
    """The quadratic surface through the pixels marked as `paper`. It stays flat where they say little."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in levels.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=2)
    known = terms[paper]
    stiffness = np.diag([1e-6, 1, 1, 1, 1, 1]) * (1e-3 * len(known) + 1e-3)
    return terms @ np.linalg.solve(known.T @ known + stiffness, known.T @ levels[paper]).astype(np.float32)


def inkiness(marked: Any) -> float:
    """How much these pixels of a tight crop look like strokes: thin, joined and clear of the border."""
    shape = np.pad(marked, 1).view(np.uint8)
    thickness = cv2.distanceTransform(shape, cv2.DIST_L2, 3).max()
    pieces = cv2.connectedComponents(shape)[0]
    return float(np.dot((marked.mean(), border(marked).mean(), np.log1p(thickness), np.log(pieces)), INKINESS))


def above_paper(levels: Any) -> tuple[int, Any]:
    """1 for light ink and -1 for dark, and roughly how far each pixel lies from the paper toward the ink."""
    rim = np.ones(levels.shape, bool)
    rim[1:-1, 1:-1] = False
    level = levels - shading(levels, rim)
    low, high = level.min(), level.max()
    if (np.abs(level[rim]) < STRAY * (high - low) / 2).mean() > 0.97:
        sign = 1 if high > -low else -1
        return sign, sign * level
    light = levels > (levels.min() + levels.max()) / 2
    sign = 1 if inkiness(light) > inkiness(~light) else -1
    return sign, sign * (levels - np.median(levels[light != (sign > 0)]))


def off_uneven_paper(grey: Pixels) -> Pixels:
    small = at_most(grey, JUDGED_PIXELS).astype(np.float32)
    sign, level = above_paper(small)
    for _ in range(2):
        paper = level <= STRAY * level.max()
        clear = cv2.erode(paper.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        paper = clear if clear.mean() > 0.1 else level <= np.quantile(level[paper], 0.5)
        surface = shading(small, paper)
        level = sign * (small - surface)
    size = grey.shape[::-1]
    ink = sign * (grey - cv2.resize(surface, size))
    if ink.max() < FAINTEST:
        return np.zeros_like(grey)
    on_paper = cv2.resize(paper.view(np.uint8), size, interpolation=cv2.INTER_NEAREST).view(bool)
    if grey.size > JUDGED_PIXELS and ink[on_paper].std() > NOISY * level.max():
        ink = cv2.medianBlur(ink, 3)
    floor = min(NOISE_FLOOR * ink[on_paper].std(), level.max() / 2)
    # Ink is taken no higher than the bulk of it, so that noise does not show within a stroke either.
    top = max(ink.max() - 2 * floor, level.max() - floor, floor + 1)
    cleaned: Pixels = ((ink - floor) * (255 / (top - floor))).clip(0, 255).round().astype(np.uint8)
    return cleaned
