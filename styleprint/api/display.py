"""Results as pictures in a notebook."""

import html
import itertools
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from styleprint.base.data_urls import data_url
from styleprint.base.errors import UserError
from styleprint.collection.stored import Collection
from styleprint.images.reader import encode
from styleprint.images.spec import ImageSpec

THUMBNAIL = ImageSpec(size=112, channels=3, fit="pad", ground="visible")
SHOWN, IN_A_STRIP, STRIPS = 24, 8, 24
MARK = b"styleprint.collection"
HEADINGS = ("group", "direction")  # columns by which a table is shown in strips
IN_HEADINGS = ("description", "share")
CAPTION = 40  # characters of a value

# A table names its collection, and only one that this process has answered for is opened to show it.
answered: dict[bytes, Collection] = {}


class Strip(NamedTuple):
    heading: str
    files: Any  # an Arrow table with a path column; the others give the captions


def thumbnails(collection: Collection, paths: Sequence[str]) -> dict[str, str]:
    """Data URLs, of the images that can be read."""
    try:
        images = [pair for part in collection.images(paths, THUMBNAIL) for pair in zip(*part[:2], strict=True)]
    except UserError, OSError:
        return {}
    return {path: data_url(encode(image, "JPEG"), "image/jpeg") for path, image in images}


def figure(row: Mapping[str, Any], url: str | None, names: Mapping[str, str]) -> str:
    path, side = html.escape(names.get(row["path"], row["path"])), THUMBNAIL.size
    others = (value for name, value in row.items() if name not in ("path", *HEADINGS, *IN_HEADINGS))
    shown = (f"{value:.2f}" if isinstance(value, float) else str(value)[:CAPTION] for value in others)
    caption = html.escape(" ".join(shown))
    picture = f'<img src="{url}" alt="{path}" width="{side}" height="{side}">' if url else ""
    return (
        f'<figure title="{path}" style="margin:0;width:{side}px;font-size:11px;overflow-wrap:anywhere">'
        f"{picture}<figcaption><b>{caption}</b> {path}</figcaption></figure>"
    )


def as_html(
    collection: Collection, strips: Iterable[Strip], count: int = SHOWN, names: Mapping[str, str] | None = None
) -> str:
    shown = [(strip, strip.files.slice(0, count).to_pylist()) for strip in itertools.islice(strips, STRIPS)]
    urls, blocks = thumbnails(collection, [row["path"] for _, rows in shown for row in rows]), []
    for (heading, files), rows in shown:
        more = f" The first {len(rows)} of {len(files):,} images:" * (len(files) > len(rows))
        figures = "".join(figure(row, urls.get(row["path"]), names or {}) for row in rows)
        blocks.append(
            f'<p>{html.escape(heading)}{more}</p><div style="display:flex;flex-wrap:wrap;gap:6px">{figures}</div>'
        )
    # The classes keep a notebook from reading the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def table_html(collection: Collection, table: Any) -> str:
    import pyarrow.compute as pc

    heading = next((name for name in HEADINGS if name in table.column_names), None)
    if heading is None:
        return as_html(collection, [Strip("", table)])
    parts = (table.filter(pc.equal(table[heading], value)) for value in table[heading].unique())
    words = [name for name in (heading, "description") if name in table.column_names]
    strips = (Strip(f"{heading.title()} {': '.join(str(part[name][0]) for name in words)}.", part) for part in parts)
    return as_html(collection, strips, IN_A_STRIP)


@cache
def teach(shell: Any) -> None:
    """Arrow's tables cannot be subclassed, so the notebook is told how to show ours. It shows others as before."""

    def formatted(table: Any) -> Any:
        collection = answered.get((table.schema.metadata or {}).get(MARK, b""))
        if collection and len(table) and "path" in table.column_names:
            return table_html(collection, table)
        return before(table) if before else None

    before = shell.display_formatter.formatters["text/html"].for_type("pyarrow.lib.Table", formatted)


def pictured(collection: Collection, table: Any) -> Any:
    """The table, which a notebook now shows as its images, also after it is filtered or sorted."""
    if not (shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython()):
        return table
    teach(shell)
    answered[key := str(hash(collection.folder.absolute())).encode()] = collection
    return table.replace_schema_metadata({MARK: key})
