"""The looks that a collection falls into: what sets each apart, which labels it holds, and every image's group."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from styleprint.analysis.clusters import FITTED_ON, Clusters, assign, find_clusters
from styleprint.analysis.words.descriptions import UNSEEN, Difference, differences
from styleprint.analysis.words.group_names import name_groups
from styleprint.answers.sample import Current, Draft, Rows
from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.console import progress
from styleprint.base.errors import UserError
from styleprint.base.neighbours import nearest_others
from styleprint.collection.labels import Labels
from styleprint.collection.parts import as_vectors

MOST_GROUPS = 200
DESCRIBED = 400  # images that are measured
FEWEST_DESCRIBED = 40  # of each group
EXAMPLES = 24


class Group(NamedTuple):
    number: int  # from 1
    size: int
    description: str
    nearest: int | None  # the number of the group that is most like it
    beside_nearest: list[Difference]
    stability: float
    make_up: dict[str, dict[str, int]]  # label -> value -> images, the commonest value first
    examples: list[str]  # spread from its centre to its edge, so that they do not flatter it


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


def to_describe(paths: list[str], members: Indices, count: int) -> list[list[str]]:
    """Equally many images of each group, so that a large one does not set what is usual."""
    each, chosen = max(DESCRIBED // count, FEWEST_DESCRIBED), []
    for cluster in range(count):
        rows = np.flatnonzero(members == cluster)
        chosen.append([paths[row] for row in rows[sample_rows(len(rows), each)]])
    return chosen


def spread_out(rows: Indices, distances: Vectors, count: int) -> Indices:
    outwards = rows[np.argsort(distances[rows], kind="stable")]
    return outwards[np.linspace(0, len(rows), min(count, len(rows)), endpoint=False).astype(np.int64)]


def fit_groups(current: Current, count: int | None = None) -> tuple[Rows, Clusters]:
    """The same collection always gives the same centres."""
    if count is not None and not 1 <= count <= MOST_GROUPS:
        raise UserError(f"there can be from 1 to at most {MOST_GROUPS} groups, not {count}")
    rows = current.sample(FITTED_ON)
    return rows, find_clusters(rows.styles, count)


def draft_groups(current: Current, labels: Labels | None, count: int | None = None) -> Draft[Groups]:
    rows, (centres, stability) = fit_groups(current, count)
    everyone, count = place_all(current, centres), len(centres)
    sizes = np.bincount(everyone["group"].to_numpy() - 1, minlength=count).tolist()
    members, distances = placed(rows.styles, centres)
    described, held = to_describe(rows.paths, members, count), make_ups(everyone, labels, count) if labels else None

    def answer() -> Groups:
        traits, groups = list(map(current.traits_so_far, described)), []
        names = name_groups(traits) if current.measured else [UNSEEN] * len(centres)
        for cluster, name in enumerate(names):
            nearest = int(nearest_others(centres, 1)[cluster, 0]) + 1 if len(centres) > 1 else None
            beside = differences(traits[cluster], traits[nearest - 1]) if nearest else []
            examples = [rows.paths[row] for row in spread_out(np.flatnonzero(members == cluster), distances, EXAMPLES)]
            stable, make_up = float(stability[cluster]), held[cluster] if held else {}
            groups.append(Group(cluster + 1, sizes[cluster], name, nearest, beside, stable, make_up, examples))
        return Groups(groups, everyone, centres)

    return Draft([path for own in described for path in own], answer)


def find_groups(current: Current, labels: Labels | None, count: int | None = None) -> Groups:
    """`count` groups, or as many as are worth telling apart. The largest is first."""
    return current.finish(draft_groups(current, labels, count))
