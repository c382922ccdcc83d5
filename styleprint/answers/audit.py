"""Which looks go with which label, and in which files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from styleprint.analysis.shortcuts.findings import Kind, Shortcut, find_shortcuts
from styleprint.analysis.shortcuts.scan import SMALLEST
from styleprint.analysis.words.descriptions import Difference, differences, phrase
from styleprint.answers.outliers import highest
from styleprint.answers.sample import Current, Draft, Rows
from styleprint.base.arrays import Flags, Indices
from styleprint.base.console import progress
from styleprint.collection.labels import Labels
from styleprint.collection.parts import as_vectors

SAMPLE = 30_000
LISTED = 30
DESCRIBED = (60, 25)  # images with the look, and as many without: for the first findings, and for the rest
FIRST = 3
EXAMPLES = 24
MATCHED: dict[Kind, float] = {"shared": 1, "own": 0.5, "gradual": 0}  # the share of a contrast that is within values
MEANINGS: dict[Kind, str] = {
    "shared": "A distinct look that turns up under other values too: a likely shortcut.",
    "own": "A distinct look that few other values have: a shortcut, or what these images show.",
    "gradual": "A look that shades into the other images': most often what these images show.",
}


class Finding(NamedTuple):
    label: str
    value: str
    strength: float
    p_value: float
    kind: Kind
    differences: list[Difference]  # from images without the look, of the same values where there are any
    measured: bool  # or the images are out of reach
    share: float  # of the value's images, that have the look
    elsewhere: float  # of the others
    files: Any  # an Arrow table of path and score: the value's images that have the look, the surest first
    without: list[str]  # some of the value's images that lack it

    @property
    def description(self) -> str:
        return phrase(self.differences, self.measured)

    def summary(self) -> dict[str, Any]:
        names = ("label", "value", "strength", "p_value", "description", "kind", "share", "elsewhere")
        return {name: getattr(self, name) for name in names}

    def sentence(self) -> str:
        shares = f"{self.share:.0%} of its images, against {self.elsewhere:.0%} of the others"
        return f"{self.label} = {self.value}: {shares}, are {self.description}."


class Audit(NamedTuple):
    findings: list[Finding]  # strongest first
    unlisted: int  # weaker ones
    untested: list[str] | None  # the labels, if none of them could be tested

    @property
    def why_none(self) -> str:
        if self.untested is None:
            return "No look goes with any label."
        if not self.untested:
            return "These images have no labels: give a table or a pattern to find the looks that go with them."
        return (
            f"{', '.join(self.untested)} could not be tested: a label needs two values or more, one of them with"
            f" {SMALLEST} different images. Label the other images too, or put numbers into ranges."
        )


def has_label(table: Any) -> Flags:
    """A split alone may come from a folder's name, and so not be what was asked about."""
    names = [name for name in table.column_names if name != "split"] or table.column_names
    flags: Flags = np.any([table[name].is_valid().to_numpy() for name in names], axis=0)
    return flags


def labelled_sample(current: Current, labels: Labels) -> Rows:
    if not labels.of([]).num_columns:
        return current.sample(1)
    return current.sample(SAMPLE, lambda paths: has_label(labels.of(paths)))


def contrasted(shortcut: Shortcut, codes: Indices, count: int) -> tuple[Indices, Indices]:
    """Rows with the look, and rows without it that are of the same values, so that the subjects cancel.

    A look of one value alone is set against the other values instead, which is what a finding compares it with.
    """
    has, own, rows = shortcut.has_look(codes), codes[shortcut.rows] == shortcut.code, shortcut.rows
    shared, without = shortcut.kind == "shared", rows[~has]
    others = rows[has & ~own][: count // 2 * shared]
    inside = np.concatenate([rows[has & own][: count - len(others)], others])
    values, sizes = np.unique(codes[inside], return_counts=True)
    pairs = zip(values, (sizes * MATCHED[shortcut.kind]).astype(int), strict=True)
    matched = np.concatenate([without[codes[without] == value][:size] for value, size in pairs])
    return inside, np.concatenate([matched, rows[~has & ~own][::-1][: count - len(matched)]])


def files_of(current: Current, labels: Labels, rows: Rows, found: Sequence[tuple[Shortcut, str, Indices]]) -> list[Any]:
    """The sample's rows were placed in the fit. All others are placed here, a part at a time."""
    tables = []
    for shortcut, _, codes in found:
        own = shortcut.has_look(codes) & (codes[shortcut.rows] == shortcut.code)
        tables.append(
            [pa.table({"path": pa.array(rows.paths).take(shortcut.rows[own]), "score": shortcut.places[own]})]
        )
    if found and not rows.whole:
        sampled, axes = pa.array(rows.paths), np.stack([shortcut.axis for shortcut, *_ in found], axis=1)
        for table in progress("listing files", len(current.collection.parts), "part", iterable=current.parts()):
            places, values = as_vectors(table["style"]) @ axes, labels.of(table["path"].to_pylist())
            is_new = ~pc.is_in(table["path"], sampled).to_numpy()
            for (shortcut, value, _), column, own in zip(found, places.T, tables, strict=True):
                scores = column + shortcut.offset
                wanted = is_new & pc.equal(values[shortcut.label], value).fill_null(False).to_numpy()
                listed = table.append_column("score", pa.array(scores)).filter(wanted & (scores > shortcut.least))
                own.append(current.only(listed).select(["path", "score"]))
    return [highest(table, len(table)) for table in map(pa.concat_tables, tables)]


def draft_audit(current: Current, labels: Labels, count: int = LISTED) -> Draft[Audit]:
    rows = labelled_sample(current, labels)
    table = labels.of(rows.paths)
    columns = {name: table[name].combine_chunks().dictionary_encode() for name in table.column_names}
    codes = {name: column.indices.fill_null(-1).to_numpy().astype(np.int64) for name, column in columns.items()}
    shortcuts = find_shortcuts(rows.styles, codes)
    if shortcuts is None:
        return Draft([], lambda: Audit([], 0, table.column_names))
    found = [(one, columns[one.label].dictionary[one.code].as_py(), codes[one.label]) for one in shortcuts[:count]]

    def paths(chosen: Indices) -> list[str]:
        return [rows.paths[row] for row in chosen]

    sides = [contrasted(one, own, DESCRIBED[rank >= FIRST]) for rank, (one, _, own) in enumerate(found)]
    findings = []
    for (one, value, own), files in zip(found, files_of(current, labels, rows, found), strict=True):
        has, of_value = one.has_look(own), own[one.rows] == one.code
        findings.append(
            Finding(
                label=one.label,
                value=value,
                strength=one.strength,
                p_value=one.p_value,
                kind=one.kind,
                differences=[],
                measured=False,
                share=float(has[of_value].mean()),
                elsewhere=float(has[~of_value].mean()),
                files=files,
                without=paths(one.rows[~has & of_value][:EXAMPLES]),
            )
        )

    def described(finding: Finding, pair: tuple[Indices, Indices]) -> Finding:
        inside, outside = (current.traits_so_far(paths(side)) for side in pair)
        return finding._replace(differences=differences(inside, outside), measured=bool(current.measured))

    return Draft(
        [path for pair in sides for side in pair for path in paths(side)],
        lambda: Audit(list(map(described, findings, sides, strict=True)), len(shortcuts) - len(findings), None),
    )


def audit(current: Current, labels: Labels, count: int = LISTED) -> Audit:
    return current.finish(draft_audit(current, labels, count))
