"""Reading what runs of format version 1 stored. Later runs pass through unchanged."""

import re
from dataclasses import replace
from typing import Any, TypeVar

from styleprint.base.console import say
from styleprint.images.spec import ImageSpec

Value = TypeVar("Value")

# Within stage two's networks: what a tensor's name began with, and what it begins with now.
RENAMED = {
    "encoder.descriptor.projections.": "prepared.descriptor.projections.",
    "encoder.descriptor.": "prepared.descriptor.measure.",
    "content.": "prepared.content.",
    "condition.": "prepared.condition.",
    "target.": "prepared.target.",
}
OLD_NAME = re.compile(rf"^(networks/|model/networks\.)({'|'.join(map(re.escape, RENAMED))})")


def upgraded_tensors(tensors: dict[str, Value]) -> dict[str, Value]:
    return {OLD_NAME.sub(lambda old: old[1] + RENAMED[old[2]], name): value for name, value in tensors.items()}


def upgraded_recipe(values: dict[str, Any]) -> dict[str, Any]:
    match values:
        case {"cvae": {"anchor": {"protect_style": share, **anchor}, **cvae}}:
            return values | {"cvae": {"protect_style": share, **cvae, "anchor": anchor}}
    return values


def reading_kept(stored: ImageSpec, wanted: ImageSpec) -> ImageSpec:
    """Version 1's shipped recipes cropped photos and had a white ground. Its runs go on so under the same names."""
    if (stored.ground, wanted.ground) != ("white", "visible"):
        return wanted
    fit = "crop" if (stored.fit, wanted.fit) == ("crop", "stretch") else wanted.fit
    say(f"This run began with image.ground white and image.fit {stored.fit}, and keeps them.")
    return replace(wanted, ground="white", fit=fit)
