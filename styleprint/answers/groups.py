"""The looks that a collection falls into: what sets each apart, which labels it holds, and every image's group."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from styleprint.analysis.clusters import FITTED_ON, Clusters, assign, find_clusters
from styleprint.analysis.descriptions import Difference, differences, phrase
from styleprint.answers.sample import Current, Rows
from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.console import progress
from styleprint.base.errors import UserError
from styleprint.base.neighbours import nearest_others
from styleprint.collection.labels import Labels
from styleprint.collection.parts import as_vectors

MOST_GROUPS = 200
DESCRIBED = 600  # images that are measured, and more for a group that has too few among them
FEWEST_DESCRIBED = 30
EXAMPLES = 24


class Group(NamedTuple):
    number: int  # from 1
    size: int
    differences: list[Difference]  # from all other images
    nearest: int | None  # the number of the group that is most like it
    beside_nearest: list[Difference]
    stability: float
    make_up: dict[str, dict[str, int]]  # label -> value -> images, the commonest value first
    examples: list[str]  # spread from its centre to its edge, so that they do not flatter it

    @property
    def description(self) -> str:
        return phrase(self.differences) if self.nearest else "all of the images"


class Groups(NamedTuple):
    groups: list[Group]
    members: Any  # an Arrow table of every current row: path, group, and distance to the group's centre
    centres: Vectors


def placed(styles: Vectors, centres: Vectors) -> tuple[Indices, Vectors]:
    """Each row's cluster, from 0, and its distance to that centre."""
    members = assign(styles, centres)
    return members, np.linalg.norm(styles - centres[members], axis=1)


def place_all(current: Current, centres: Vectors) -> Any:
    tables = []
    with progress("grouping", len(current.collection.parts), "part") as bar:
        for table in map(current.only, current.parts()):
            if len(table):
                members, distances = placed(as_vectors(table["style"]), centres)
                tables.append(pa.table({"path": table["path"], "group": members + 1, "distance": distances}))
            bar.update()
    return pa.concat_tables(tables)


def make_ups(members: Any, labels: Labels, count: int) -> list[dict[str, dict[str, int]]]:
    table = pa.concat_tables(labels.of(paths.to_pylist()) for paths in members["path"].chunks)
    found: list[dict[str, dict[str, int]]] = [{} for _ in range(count)]
    for name in table.column_names:
        column = table[name].combine_chunks().dictionary_encode()
        codes, values = column.indices.fill_null(-1).to_numpy(), column.dictionary.to_pylist()
        for number, make_up in enumerate(found, 1):
            held, sizes = np.unique(codes[(members["group"].to_numpy() == number) & (codes >= 0)], return_counts=True)
            pairs = zip((values[code] for code in held), sizes.tolist(), strict=True)
            make_up[name] = dict(sorted(pairs, key=lambda pair: (-pair[1], pair[0])))
    return found


def measured(current: Current, paths: list[str], members: Indices, count: int) -> list[tuple[Vectors, Vectors]]:
    """For each group, the traits of its images, and of those among them that are part of one fair sample."""
    fair, chosen = sample_rows(len(paths), DESCRIBED), []
    for cluster in range(count):
        own, rows = fair[members[fair] == cluster], np.flatnonzero(members == cluster)
        enough = own if len(own) >= FEWEST_DESCRIBED else np.union1d(own, rows[:FEWEST_DESCRIBED])
        chosen.append([[paths[row] for row in rows] for rows in (enough, own)])
    current.measure([path for enough, _ in chosen for path in enough])
    return [(current.traits(enough), current.traits(own)) for enough, own in chosen]


def spread_out(rows: Indices, distances: Vectors, count: int) -> Indices:
    outwards = rows[np.argsort(distances[rows], kind="stable")]
    return outwards[np.linspace(0, len(rows), min(count, len(rows)), endpoint=False).astype(np.int64)]


def fit_groups(current: Current, count: int | None = None) -> tuple[Rows, Clusters]:
    """The same collection always gives the same centres."""
    if count is not None and not 1 <= count <= MOST_GROUPS:
        raise UserError(f"there can be from 1 to at most {MOST_GROUPS} groups, not {count}")
    rows = current.sample(FITTED_ON)
    return rows, find_clusters(rows.styles, count)


def find_groups(current: Current, labels: Labels, count: int | None = None) -> Groups:
    """`count` groups, or as many as are worth telling apart. The largest is first."""
    rows, (centres, stability) = fit_groups(current, count)
    everyone, count = place_all(current, centres), len(centres)
    sizes = np.bincount(everyone["group"].to_numpy() - 1, minlength=count).tolist()
    members, distances = placed(rows.styles, centres)
    traits, groups = measured(current, rows.paths, members, count), []
    for cluster, make_up in enumerate(make_ups(everyone, labels, count)):
        own, nearest, apart, beside = traits[cluster][0], None, [], []
        if count > 1:
            nearest = int(nearest_others(centres, 1)[cluster, 0]) + 1
            rest = np.concatenate([fair for other, (_, fair) in enumerate(traits) if other != cluster])
            apart, beside = differences(own, rest), differences(own, traits[nearest - 1][0])
        examples = [rows.paths[row] for row in spread_out(np.flatnonzero(members == cluster), distances, EXAMPLES)]
        stable = float(stability[cluster])
        groups.append(Group(cluster + 1, sizes[cluster], apart, nearest, beside, stable, make_up, examples))
    return Groups(groups, everyone, centres)
