"""What the page's script knows, as JSON. A row is a file: first those pictured, by the map's cells, then any others."""

import base64
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from styleprint.analysis import likeness
from styleprint.base.arrays import Vectors
from styleprint.base.data_urls import data_url
from styleprint.base.neighbours import nearest_others
from styleprint.collection.strangers import Gaps
from styleprint.images.listing import as_text
from styleprint.images.reader import encode
from styleprint.report import wording
from styleprint.report.assignments import in_folder
from styleprint.report.atlas import mosaic
from styleprint.report.survey import Survey

NEIGHBOURS = 12
LISTED_BYTES = 700_000  # of all paths, up to which the page lists the files that it does not picture too


def packed(vectors: Vectors) -> str:
    return base64.b64encode(np.asarray(vectors, "<f4").tobytes()).decode()


def listed_rows(found: Survey) -> Any:
    """Of the table of members."""
    members = found.grouping.members
    rows = pc.index_in(found.shown.paths, members["path"].combine_chunks()).to_numpy()
    others = np.setdiff1d(np.arange(len(members)), rows) if members["path"].nbytes <= LISTED_BYTES else rows[:0]
    return members.take(np.concatenate([rows, others]))


def label_columns(found: Survey, paths: list[str]) -> list[dict[str, Any]]:
    tied, labels = {tie.label for tie in found.ties}, []
    for name, column in found.labels.of(paths).to_pydict().items():
        if name in tied:
            values = sorted(set(column) - {None})
            code_of = {value: code for code, value in enumerate(values)}
            labels.append({"name": name, "values": values, "codes": [code_of.get(value, -1) for value in column]})
    return labels


def likeness_settings(found: Survey) -> dict[str, Any]:
    sample = Gaps(found.current.collection, "style").sample
    centred = sample.astype(np.float64) - sample.mean(axis=0)
    return {
        "centre": packed(sample.mean(axis=0)),
        "covariance": packed((centred.T @ centred / max(len(sample) - 1, 1)).astype(np.float32)),
        "fromExamples": likeness.FROM_EXAMPLES,
        "ridge": likeness.RIDGE,
        "awayFromUnlike": likeness.AWAY_FROM_UNLIKE,
    }


def payload(found: Survey, folder: Path) -> dict[str, Any]:
    """For a page that lies in `folder`."""
    collection, shown, listed = found.current.collection, found.shown, listed_rows(found)
    paths = listed["path"].to_pylist()
    cells = np.stack([thumbnail.cell for thumbnail in shown.thumbnails])

    def rows_of(files: Any) -> Any:
        return pc.index_in(files["path"], listed["path"].combine_chunks())

    def some_of(files: Any) -> dict[str, Any]:
        return {"rows": rows_of(files).drop_null().to_pylist(), "total": len(files)}

    def scored(files: Any) -> dict[str, Any]:
        scores = files["score"].filter(rows_of(files).is_valid()).to_pylist()
        return some_of(files) | wording.of_outliers(files) | {"scores": [round(score, 1) for score in scores]}

    return {
        "total": len(found.grouping.members),
        "complete": len(listed) == len(found.grouping.members),
        "root": as_text(collection.root) if in_folder(collection) else None,
        "rootFromPage": as_text(os.path.relpath(collection.root, folder.resolve())) if in_folder(collection) else None,
        "commands": found.commands._asdict(),
        "columns": found.columns,
        "paths": paths,
        "clusters": listed["group"].to_pylist(),
        "distances": listed["distance"].to_numpy().astype(np.float64).round(2).tolist(),
        "labels": label_columns(found, paths),
        "groups": [wording.of_group(group) for group in found.grouping.groups],
        "findings": [wording.of_finding(finding) | some_of(finding.files) for finding in found.audit.findings],
        "outliers": scored(found.outliers),
        "farOff": scored(found.outliers[: wording.far_off(found.outliers)]),
        "directions": [
            wording.of_direction(number, direction) | {"rows": np.argsort(shown.styles @ direction.axis).tolist()}
            for number, direction in enumerate(found.directions, 1)
        ],
        "styles": packed(shown.styles),
        "likeness": likeness_settings(found),
        "byContent": None if shown.contents is None else nearest_others(shown.contents, NEIGHBOURS).tolist(),
        "mosaic": data_url(encode(mosaic(cells, found.columns), "WEBP", quality=50, method=0), "image/webp"),
        "oblong": [row for row, thumbnail in enumerate(shown.thumbnails) if thumbnail.oblong],
        "pictures": [thumbnail.url for thumbnail in shown.thumbnails],
    }
