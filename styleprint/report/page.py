"""Laying a survey out as one HTML file with its pictures, style and script inside."""

import base64
from pathlib import Path

import jinja2
import numpy as np

from styleprint.images.reader import Pixels, encode
from styleprint.images.spec import resize
from styleprint.report.assignments import write_assignments
from styleprint.report.survey import Survey

THUMBNAIL = 64
SHEET_CELLS = 24
FAILURES_LISTED = 200
PICTURE_WIDTH = 1500
TEMPLATES = jinja2.PackageLoader("styleprint.report")


def table_file(report: Path) -> Path:
    return report.with_suffix(".clusters.csv")


def data_url(picture: Pixels) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(encode(picture, 'JPEG', quality=88)).decode()}"


def figure_url(picture: Pixels) -> str:
    scale = min(1, PICTURE_WIDTH / picture.shape[1])
    return data_url(resize(picture, round(picture.shape[1] * scale), round(picture.shape[0] * scale)))


def sprite(images: Pixels, columns: int) -> Pixels:
    """All thumbnails in one square picture. It is the map, and every other thumbnail is a window onto it."""
    side = min(THUMBNAIL, images.shape[1])
    cells = np.full((columns * columns, side, side, images.shape[3]), 255, np.uint8)
    cells[: len(images)] = [resize(image, side, side).reshape(side, side, -1) for image in images]
    return cells.reshape(columns, columns, side, side, -1).swapaxes(1, 2).reshape(columns * side, columns * side, -1)


def contact_sheets(found: Survey) -> list[list[int]]:
    """For each cluster, cells spread evenly from its centre to its edge, so that a sheet does not flatter it."""
    members, styles = found.members[found.shown.rows], found.rows.styles[found.shown.rows]
    sheets = []
    for cluster, centre in enumerate(found.clusters.centres):
        cells = np.flatnonzero(members == cluster)
        cells = cells[np.argsort(np.linalg.norm(styles[cells] - centre, axis=1))]
        sheets.append(cells[:: max(1, len(cells) // SHEET_CELLS)][:SHEET_CELLS].tolist())
    return sheets


def write_report(found: Survey, page: Path, table: Path, table_name: str) -> None:
    """Write the page and the cluster table. The caller puts them in place together, the table as `table_name`."""
    collection = found.collection
    sizes = write_assignments(found.current, found.clusters.centres, table)
    failures = collection.failures()
    environment = jinja2.Environment(loader=TEMPLATES, autoescape=True, trim_blocks=True)
    environment.filters |= {"count": "{:,}".format, "percent": "{:.0%}".format, "url": figure_url}
    html = environment.get_template("report.html").render(
        title=Path(collection.root.removesuffix("/shards")).name,
        survey=found,
        model=found.model,
        sprite=data_url(sprite(found.shown.images, found.columns)),
        clusters=list(zip(sizes, found.clusters.stability, contact_sheets(found), strict=True)),
        table=table_name,
        failures=failures[:FAILURES_LISTED],
        failure_count=len(failures),
        data={
            "columns": found.columns,
            "paths": found.shown.paths,
            "clusters": (found.members[found.shown.rows] + 1).tolist(),
            "neighbours": {name: cells.tolist() for name, cells in found.neighbours.items()},
        },
    )
    page.write_bytes(html.encode(errors="replace"))
