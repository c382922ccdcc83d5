"""Which changes a view may make, and how large they are."""

from dataclasses import dataclass, field
from typing import Literal

from jsonargparse.typing import ClosedUnitInterval, NonNegativeFloat, PositiveFloat

Group = Literal["stroke", "geometry", "lighting", "colour", "texture"]


@dataclass(frozen=True, kw_only=True)
class Augment:
    """The content model learns to ignore these changes, which makes them style.

    Args:
        groups: What counts as style. The sizes below apply only to the groups named here.
        stroke: (stroke) Largest blend toward a dilation or an erosion of 1/32 of the side.
        crop: (geometry) Smallest share of the area that a random resized crop keeps; 1 is no crop.
        flip: (geometry) Mirror half of the views.
        zoom: (geometry) Range of the scale factor.
        aspect: (geometry) Largest relative change of width against height.
        shift: (geometry) Largest shift, as a share of half the side.
        shear: (geometry) Largest horizontal shear.
        rotation: (geometry) Largest rotation in degrees.
        perspective: (geometry) Strength of the perspective tilt.
        elastic: (geometry) Deviation of a coarse elastic warp, as a share of half the side.
        brightness: (lighting) Largest relative change of brightness.
        contrast: (lighting) Largest relative change of contrast.
        saturation: (colour) Largest relative change of saturation.
        hue: (colour) Largest turn of the hue, as a share of the full circle.
        jitter_probability: (lighting, colour) Share of the views that get the four changes above.
        grey_probability: (colour) Share of the views that turn grey.
        blur: (texture) Range of the Gaussian blur's sigma, in pixels.
        blur_probability: (texture) Share of the views that are blurred.
    """

    groups: list[Group] = field(default_factory=lambda: ["geometry", "lighting", "texture"])
    stroke: ClosedUnitInterval = 1.0
    crop: ClosedUnitInterval = 1.0
    flip: bool = False
    zoom: tuple[PositiveFloat, PositiveFloat] = (0.74, 1.16)
    aspect: NonNegativeFloat = 0.15
    shift: NonNegativeFloat = 0.15
    shear: NonNegativeFloat = 0.0
    rotation: NonNegativeFloat = 0.0
    perspective: NonNegativeFloat = 0.15
    elastic: NonNegativeFloat = 0.0
    brightness: ClosedUnitInterval = 0.4
    contrast: ClosedUnitInterval = 0.4
    saturation: ClosedUnitInterval = 0.4
    hue: ClosedUnitInterval = 0.1
    jitter_probability: ClosedUnitInterval = 1.0
    grey_probability: ClosedUnitInterval = 0.2
    blur: tuple[PositiveFloat, PositiveFloat] = (0.1, 1.3)
    blur_probability: ClosedUnitInterval = 1.0

    def of_the_hand(self, share: float) -> Augment:
        """Only what differs between writers: stroke, slant and aspect, at a share of their sizes here."""
        return Augment(
            groups=[group for group in self.groups if group in ("stroke", "geometry")],
            stroke=self.stroke * share,
            shear=self.shear * share,
            aspect=self.aspect * share,
            zoom=(1, 1),
            shift=0,
            perspective=0,
        )
