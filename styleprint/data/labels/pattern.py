"""Labels read from a path, by a pattern such as '{split}/{character}/{face}.png'."""

import re

from styleprint.base.errors import UserError

MAX_FIELDS = 12


class PathPattern:
    """`{name}` takes a label and `*` any text, both within one folder level; `**/` takes any folders."""

    def __init__(self, pattern: str) -> None:
        pieces = re.split(r"(\{[^{}]*\}|\*\*/|\*)", pattern.removeprefix("./"))
        self.names = [piece[1:-1] for piece in pieces if piece.startswith("{") and piece.endswith("}")]
        if not self.names or not all(self.names) or len(set(self.names)) < len(self.names):
            raise UserError(f"the pattern {pattern!r} needs distinct names in braces, as in '{{category}}/*.jpg'")
        if len(pieces) // 2 > MAX_FIELDS:
            raise UserError(f"the pattern {pattern!r} has more than the limit of {MAX_FIELDS} fields")
        self.text, self.is_absolute = pattern, pattern.startswith("/")
        self.takes_top_folder = "/" in pattern and "{" in pattern.removeprefix("./").partition("/")[0]
        wildcards = {"*": "[^/]*", "**/": "(?:[^/]+/)*"}
        parts = [
            wildcards.get(piece, "([^/]+?)") if place % 2 else re.escape(piece) for place, piece in enumerate(pieces)
        ]
        self.expression = re.compile("".join(parts), re.IGNORECASE)

    def labels(self, path: str) -> dict[str, str] | None:
        match = self.expression.fullmatch(path)
        return dict(zip(self.names, match.groups(), strict=True)) if match else None
