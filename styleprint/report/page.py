"""Laying a survey out as one HTML file with its pictures, style and script inside."""

import base64
import hashlib
import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

import jinja2
import numpy as np
from markupsafe import Markup

from styleprint.analysis import verdict
from styleprint.analysis.words.descriptions import phrase
from styleprint.answers.audit import MEANINGS
from styleprint.base.data_urls import data_url
from styleprint.images.listing import as_text
from styleprint.images.reader import Pixels, encode
from styleprint.report import wording
from styleprint.report.assignments import write_assignments
from styleprint.report.atlas import pins
from styleprint.report.decoded import LEAST_KEPT
from styleprint.report.payload import payload
from styleprint.report.survey import Survey

FAILURES_LISTED = 200
VALUES_LISTED = 1000  # of each label
TEMPLATES = Path(__file__).with_name("templates")


def table_file(report: Path) -> Path:
    return report.with_suffix(".clusters.csv")


def figure_url(picture: Pixels) -> str:
    return data_url(encode(picture, "JPEG", quality=92, subsampling=0), "image/jpeg")


def import_map() -> str:
    """Lets the scripts import each other from inside the one file."""
    folder = TEMPLATES / "scripts"
    urls = {file: data_url(file.read_bytes(), "text/javascript") for file in sorted(folder.rglob("*.js"))}
    return json.dumps({"imports": {f"report/{file.relative_to(folder)}": url for file, url in urls.items()}})


def browse_address(label: str, value: str, group: int | None = None) -> str:
    return f"#browse?{urlencode(({'group': group} if group else {}) | {f'label.{label}': value})}"


def environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(TEMPLATES)
    made = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    words = (
        wording.sentence,
        wording.percent,
        wording.chance,
        wording.colour,
        wording.shares,
        wording.called,
        wording.strength,
        phrase,
    )
    made.filters |= {function.__name__: function for function in words}
    made.filters |= {"count": "{:,}".format, "url": figure_url, "first_few": itertools.islice, "meaning": MEANINGS.get}
    made.globals |= {
        "browse": browse_address,
        "limits": verdict,
        "least_kept": LEAST_KEPT,
        "faint": wording.FAINT,
        "values_listed": VALUES_LISTED,
    }
    return made


def title_of(root: str) -> str:
    """A folder named images or train says little without the one above it."""
    folder = Path(as_text(root).removesuffix("/shards"))
    common = folder.name.lower() in ("images", "img", "data", "train", "val", "test")
    return "/".join(filter(None, [folder.parent.name * common, folder.name])) or root


def write_report(found: Survey, page: Path, table: Path, table_name: str) -> None:
    """Write the page and the cluster table. The caller puts them in place together, the table as `table_name`."""
    write_assignments(found.grouping.members, table)
    data, scripts, failures = payload(found, page.parent), import_map(), found.current.collection.failures()
    row_of, groups = {path: row for row, path in enumerate(found.shown.paths)}, found.grouping.groups

    def rows_of(paths: Sequence[str], count: int) -> list[int]:
        """Of those that are pictured, some that are spread evenly from the first to the last."""
        rows = [row_of[path] for path in paths if path in row_of]
        return [rows[round(place)] for place in np.linspace(0, len(rows) - 1, min(count, len(rows)))]

    template = environment().get_template("page.html")
    html = template.render(
        title=title_of(found.current.collection.root),
        survey=found,
        data=data,
        groups=groups,
        total=data["total"],
        pictured=len(row_of),
        findings=wording.by_weight(found.audit.findings),
        standing_out=sum(map(wording.stands_out, found.audit.findings)),
        far_off=wording.far_off(found.outliers),
        trust=wording.TRUST[found.verdict.level],
        leading={group.number: wording.leading_values(group, found.ties) for group in groups},
        pins=pins(np.array(data["clusters"][: len(row_of)]), found.columns),
        rows_of=rows_of,
        table=table_name,
        failures=failures[:FAILURES_LISTED],
        failure_count=len(failures),
        import_map=Markup(scripts),
        import_map_hash=f"sha256-{base64.b64encode(hashlib.sha256(scripts.encode()).digest()).decode()}",
    )
    page.write_bytes(html.encode(errors="replace"))
