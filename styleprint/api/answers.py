"""What an audit and a test for drift give to a program."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from styleprint.answers.audit import MEANINGS, Audit
from styleprint.answers.drift import Drift
from styleprint.api.display import IN_A_STRIP, Strip, as_html, pictured
from styleprint.base.errors import UserError
from styleprint.collection.stored import Collection

FINDINGS_SHOWN = 5
FINDING = pa.schema(
    [
        *((name, pa.string()) for name in ("label", "value")),
        *((name, pa.float64()) for name in ("strength", "p_value")),
        *((name, pa.string()) for name in ("description", "kind")),
        *((name, pa.float64()) for name in ("share", "elsewhere")),
    ]
)


class AuditResult:
    """`findings` has a row for each, the strongest first, with its `paths`. `outliers` has `path` and `score`."""

    def __init__(self, collection: Collection, found: Audit, outliers: Any) -> None:
        self._collection, self._found = collection, found
        summaries = pa.Table.from_pylist([finding.summary() for finding in found.findings], FINDING)
        lists = [
            pa.ListArray.from_arrays([0, len(one.files)], one.files["path"].combine_chunks()) for one in found.findings
        ]
        self.findings = summaries.append_column("paths", pa.chunked_array(lists, pa.list_(pa.string())))
        self.outliers = pictured(collection, outliers)

    def files(self, finding: int = 0) -> Any:
        """The `path` and `score` of the images of that row of `findings`, the surest first."""
        if not 0 <= finding < len(self.findings):
            raise UserError(f"there is no finding {finding}: the audit has {len(self.findings)}, counted from 0")
        return pictured(self._collection, self._found.findings[finding].files)

    def __repr__(self) -> str:
        lines = [f"{one.sentence()} Strength {one.strength:.2f}." for one in self._found.findings]
        return "\n".join(lines or [self._found.why_none])

    def _repr_html_(self) -> str:
        strips = [
            Strip(f"{one.sentence()} Strength {one.strength:.2f}. {MEANINGS[one.kind]}", one.files)
            for one in self._found.findings[:FINDINGS_SHOWN]
        ]
        heading = "Off-style images." if strips else f"{self._found.why_none} These images are the most off-style."
        return as_html(self._collection, [*strips, Strip(heading, self.outliers)], IN_A_STRIP)


@dataclass(frozen=True, repr=False)
class DriftResult:
    """`files` has the `path` and `score` of the new images that make the difference, the surest first."""

    drifted: bool
    p_value: float
    description: str
    files: Any
    unreadable: list[dict[str, str]]
    _sentence: str
    _html: str = field(compare=False)

    @classmethod
    def of(cls, new: Collection, found: Drift, names: dict[str, str]) -> DriftResult:
        """The pictures are made at once, as the new images may be temporary. Then `names` are what to call them."""
        html, files = as_html(new, [Strip(found.sentence(), found.files)], names=names), found.files
        if not names:
            files = pictured(new, files)
        else:
            files = files.set_column(0, "path", pa.array(map(names.get, files["path"].to_pylist()), pa.string()))
        unreadable = [one | {"path": names.get(one["path"], one["path"])} for one in found.unreadable]
        return cls(found.drifted, found.p_value, found.description, files, unreadable, found.sentence(), html)

    @property
    def paths(self) -> list[str]:
        paths: list[str] = self.files["path"].to_pylist()
        return paths

    def __bool__(self) -> bool:
        return self.drifted

    def __repr__(self) -> str:
        return self._sentence

    def _repr_html_(self) -> str:
        return self._html
