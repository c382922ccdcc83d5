"""Everything that a report says, before it is laid out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from styleprint.analysis import layouts
from styleprint.analysis.clusters import Clusters, assign, find_clusters
from styleprint.analysis.gallery import rows_and_columns
from styleprint.analysis.ties import Tie, find_ties
from styleprint.analysis.traits import measure_traits
from styleprint.analysis.verdict import Verdict, judge
from styleprint.answers.sample import Current, Rows
from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.errors import UserError
from styleprint.base.neighbours import nearest_others
from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller
from styleprint.images.reader import Pixels
from styleprint.report.atlas import flatten, grid_order
from styleprint.report.samples import Shown, find_outliers, random_rows, read_images, read_rows
from styleprint.runtime.model import Model

MAX_CLUSTERS = 200
WALKS = 4
NEIGHBOURS = 12
COMPUTED_CONTENT = 1000  # images shown, if a large content encoder has to run on each


class Survey(NamedTuple):
    collection: Collection
    current: Current
    model: Model
    rows: Rows
    clusters: Clusters
    members: Indices  # each row's cluster
    shown: Shown  # in the order of the map's cells, which the indices below refer to
    columns: int  # of the map
    neighbours: dict[str, Indices]  # by "style" and by "content"
    outliers: list[int]
    figures: dict[str, list[Pixels]]
    ties: list[Tie]
    verdict: Verdict


def draw_figures(model: Model, images: Pixels, styles: Vectors, contents: Vectors) -> dict[str, list[Pixels]]:
    rows, columns = rows_and_columns(contents, styles)
    full = model.contents(images[rows])
    return {
        "transfer": [layouts.transfer(model.decode, images[rows], full, images[columns], styles[columns])],
        "walks": [layouts.walk(model.decode, full[:4], axis) for axis in layouts.main_directions(styles, WALKS)],
    }


def survey(collection: Collection, model: Model, labeller: Labeller, cluster_count: int | None = None) -> Survey:
    if cluster_count and cluster_count > MAX_CLUSTERS:
        raise UserError(f"a report shows at most {MAX_CLUSTERS} clusters")
    current = Current(collection)
    rows = read_rows(current)
    root = None if collection.manifest["source"] == "shards" else Path(collection.root)
    labels = list(labeller(rows.paths, root, sample=len(rows.paths) < len(current)))
    clusters = find_clusters(rows.styles, cluster_count)
    members = assign(rows.styles, clusters.centres)

    drawn, outliers = random_rows(rows, model), find_outliers(rows.styles)
    if rows.contents is None and model.has_content and model.spec.size > 64:
        drawn = drawn[sample_rows(len(drawn), COMPUTED_CONTENT)]
    shown = read_images(collection, model, rows, np.union1d(drawn, outliers))
    order, columns = grid_order(flatten(rows.styles[shown.rows]))
    shown = Shown(shown.rows[order], [shown.paths[cell] for cell in order], shown.images[order], shown.missing)
    cell_of = {row: cell for cell, row in enumerate(shown.rows.tolist())}

    styles, contents = rows.styles[shown.rows], None
    if rows.contents is not None:
        contents = rows.contents[shown.rows]
    elif model.has_content:
        contents = model.short_contents(model.contents(shown.images))
    vectors = {"style": styles} | ({} if contents is None else {"content": contents})
    fair = np.isin(shown.rows, drawn)  # without the outliers that were added
    return Survey(
        collection,
        current,
        model,
        rows,
        clusters,
        members,
        shown,
        columns,
        {name: nearest_others(values, NEIGHBOURS) for name, values in vectors.items()},
        [cell_of[row] for row in outliers.tolist() if row in cell_of],
        {} if contents is None else draw_figures(model, shown.images, styles, contents),
        find_ties(rows.styles, members, labels),
        judge(styles[fair], measure_traits(shown.images)[fair], None if contents is None else contents[fair]),
    )
