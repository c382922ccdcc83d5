"""Reading what runs of format version 1 stored. Later runs pass through unchanged."""

import re
from typing import Any

# Within stage two's networks: what a tensor's name began with, and what it begins with now.
RENAMED = {
    "encoder.descriptor.projections.": "prepared.descriptor.projections.",
    "encoder.descriptor.": "prepared.descriptor.measure.",
    "content.": "prepared.content.",
    "condition.": "prepared.condition.",
    "target.": "prepared.target.",
}
OLD_NAME = re.compile(rf"^(networks/|model/networks\.)({'|'.join(map(re.escape, RENAMED))})")


def upgraded_tensors[Value](tensors: dict[str, Value]) -> dict[str, Value]:
    return {OLD_NAME.sub(lambda old: old[1] + RENAMED[old[2]], name): value for name, value in tensors.items()}


def upgraded_recipe(values: dict[str, Any]) -> dict[str, Any]:
    match values:
        case {"cvae": {"anchor": {"protect_style": _, **anchor}, **cvae}}:  # what it shaped is among a run's tensors
            return values | {"cvae": cvae | {"anchor": anchor}}
    return values
