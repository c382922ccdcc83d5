"""Everything that a report says, before it is laid out."""

from typing import Any, NamedTuple

import numpy as np

from styleprint.analysis.ties import Tie, find_ties
from styleprint.analysis.verdict import Verdict, judge
from styleprint.analysis.words.traits import measure_traits
from styleprint.answers.audit import Audit, draft_audit
from styleprint.answers.directions import Direction, draft_directions
from styleprint.answers.groups import Groups, draft_groups, placed
from styleprint.answers.outliers import find_outliers
from styleprint.answers.sample import MEASURED, Current, in_reach
from styleprint.base.arrays import Vectors
from styleprint.base.errors import UserError
from styleprint.collection.labels import Labels
from styleprint.collection.stored import Collection
from styleprint.data.labels.labeller import Labeller
from styleprint.report.atlas import grid_order
from styleprint.report.commands import Commands, commands_for
from styleprint.report.decoded import Decoded, draw_decoded
from styleprint.report.shown import Shown, choose, read_shown
from styleprint.runtime.model import Model

TIED_ON = 10_000  # images
PICTURED_OF_A_FINDING = 48
STEPS = 12  # pictures in a row


class Survey(NamedTuple):
    current: Current
    labels: Labels
    commands: Commands
    grouping: Groups
    audit: Audit
    ties: list[Tie]
    outliers: Any  # an Arrow table of path and score
    directions: list[Direction]
    shown: Shown  # in the order of the map's cells
    columns: int  # of the map
    decoded: Decoded
    verdict: Verdict


def traits_as_seen(shown: Shown, current: Current, model: Model) -> Vectors:
    """Of the images as the model sees them. For most models of pictures, the answers have measured many so already."""
    known = current.measured if model.spec == MEASURED else {}
    pairs = zip(shown.paths, shown.images, strict=True)
    return np.stack([known[path] if path in known else measure_traits(image[None])[0] for path, image in pairs])


def worth_showing(grouping: Groups, audited: Audit, outliers: Any, directions: list[Direction]) -> list[list[str]]:
    return [
        outliers["path"].to_pylist(),
        *(direction.paths for direction in directions),
        *(group.examples for group in grouping.groups),
        *(finding.files["path"][:PICTURED_OF_A_FINDING].to_pylist() for finding in audited.findings),
        *(finding.without[:STEPS] for finding in audited.findings),
    ]


def survey(collection: Collection, model: Model, labeller: Labeller, group_count: int | None = None) -> Survey:
    if not in_reach(collection):
        raise UserError(f"the {collection.where_are_they()}")
    current, labels = Current(collection), Labels(collection, labeller)
    groups, findings = draft_groups(current, labels, group_count), draft_audit(current, labels)
    outliers, axes = find_outliers(current), draft_directions(current, steps=STEPS)
    paths, drawn = choose(current, model, worth_showing(groups.answer(), findings.answer(), outliers, axes.answer()))
    to_measure = [*groups.to_measure, *findings.to_measure, *axes.to_measure]
    with collection.gathering([*to_measure, *paths]):
        current.measure(to_measure)
        shown = read_shown(current, model, paths, drawn)
    grouping, audited, directions = groups.answer(), findings.answer(), axes.answer()
    sample = current.sample(TIED_ON)
    ties = find_ties([group.make_up for group in grouping.groups], sample.styles, labels.of(sample.paths).to_pydict())
    order, columns = grid_order(shown.styles, placed(shown.styles, grouping.centres)[0])
    shown = shown.in_order(order)
    fair = shown.in_order(np.flatnonzero(shown.fair if shown.fair.any() else ~shown.fair))
    current.say_left_out()
    return Survey(
        current,
        labels,
        commands_for(collection, labeller, group_count),
        grouping,
        audited,
        ties,
        outliers,
        directions,
        shown,
        columns,
        draw_decoded(model, fair.images, fair.styles, fair.contents, [direction.axis for direction in directions]),
        judge(fair.styles, traits_as_seen(fair, current, model), fair.contents),
    )
