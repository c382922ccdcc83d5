"""From the statistics of an image's parts to a style code, in closed form.

Style is what is the same all over one image and differs between images. So its directions have the largest ratio
of the variance between images to the variance between the parts of one: a generalised eigenproblem.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.networks.frozen import Frozen, exact
from styleprint.method.style.textures import BLOCKS

BLOCK_WIDTH = 128  # directions kept of each block, for the views to choose from
VIEW_WIDTH = 32
VIEWS = {("fine", "coarse", "pixels"): 1.0, ("coarse", "pixels"): 0.8, ("pixels",): 0.6}  # blocks -> weight
RIDGE = 0.005
FEW = 400  # images at which the ridge has doubled
EVEN_WITH_GENERAL = 250  # images at which a collection's own views weigh as much as the general model's
MOST_OVER_GENERAL = 2.5
NEIGHBOURS = 10
OTHER_STYLE = 0.5  # share of the images, the farthest in style, among which an image's content twins are found
CONTENT_PENALTY = 0.15
NEIGHBOUR_PULL = 0.25
ROWS = 1024  # at a time


class Spread(NamedTuple):
    """The covariances [D, D] between images, and between the parts of one image."""

    between: Tensor
    within: Tensor


class View(NamedTuple):
    """Directions along which an image is placed at unit length, and the weight of that in the code."""

    centre: Tensor  # [D]
    axes: Tensor  # [D, width]
    weight: float


class Fusion(Frozen):
    centre: Tensor  # [D]
    axes: Tensor  # [D, K]: those of all views
    offset: Tensor  # [K]
    members: Tensor  # [K, views]: 1 where a column is of a view
    weights: Tensor  # [views]
    rotation: Tensor  # [K, Z]

    @property
    def width(self) -> int:
        return self.rotation.shape[1]

    def views(self, rows: Tensor) -> Tensor:
        with exact(rows):
            placed = (rows - self.centre) @ self.axes + self.offset
            return placed * (self.weights / (placed.square() @ self.members).clamp(min=1e-12).sqrt() @ self.members.T)

    def forward(self, parts: Tensor) -> Tensor:
        """[N, parts, D] to unit codes [N, Z]."""
        with exact(parts):
            return F.normalize(self.views(parts.mean(dim=1)) @ self.rotation)

    def uniform(self, wholes: Tensor) -> Tensor:
        """Along all the directions that the views were chosen from, if they were kept as its `basis`."""
        with exact(wholes):
            placed: Tensor = (wholes - self.centre) @ getattr(self, "basis", self.axes)
            return placed

    def as_views(self, weight: float) -> list[View]:
        """For a fusion whose views have one centre. Together they have the length `weight`."""
        shares = (self.weights * weight / self.weights.norm()).tolist()
        return [
            View(self.centre, self.axes[:, own > 0], share) for own, share in zip(self.members.T, shares, strict=True)
        ]


def side_by_side(views: Sequence[View]) -> Fusion:
    """The code that has every column of every view."""
    centre, members = views[0].centre, torch.block_diag(*(view.axes.new_ones(view.axes.shape[1], 1) for view in views))
    return Fusion(
        centre=centre,
        axes=torch.cat([view.axes for view in views], dim=1),
        offset=torch.cat([(centre - view.centre) @ view.axes for view in views]),
        members=members,
        weights=centre.new_tensor([view.weight for view in views]),
        rotation=torch.eye(len(members), device=centre.device),
    )


def shortened(fusion: Fusion, covariance: Tensor, width: int) -> Fusion:
    """With only the leading principal components of its views, whose `covariance` this is."""
    rotation = torch.linalg.eigh(covariance.double())[1].flip(1)[:, :width].float()
    return Fusion(**fusion.state_dict() | {"rotation": F.pad(rotation, (0, width - rotation.shape[1]))})


def spread_of(parts: Tensor) -> Spread:
    wholes = parts.mean(dim=1)
    residuals, centred = (parts - wholes[:, None]).flatten(0, 1), wholes - wholes.mean(dim=0)
    return Spread(centred.T @ centred / len(centred), residuals.T @ residuals / len(residuals))


def uniform_axes(spread: Spread, count: int, ridge: float) -> Tensor:
    """[D, count]: the directions with the most variance between images for a variance of 1 within one."""
    deviation = spread.between.diagonal().double().sqrt()
    scale = 1 / (deviation + 0.05 * deviation.mean() + 1e-6)  # a nearly constant column is noise
    between, within = (covariance * scale * scale[:, None] for covariance in spread)
    floor = ridge * within.diagonal().mean() + 1e-4 * between.diagonal().mean() + 1e-9  # all parts may be alike
    identity = torch.eye(len(scale), dtype=scale.dtype, device=scale.device)
    whitening = torch.linalg.solve_triangular(torch.linalg.cholesky(within + floor * identity), identity, upper=False)
    directions = torch.linalg.eigh(whitening @ between @ whitening.T)[1].flip(1)[:, :count]
    axes: Tensor = (scale[:, None] * (whitening.T @ directions)).float()
    return axes


def axes_within(spread: Spread, columns: Tensor | slice, count: int, ridge: float) -> Tensor:
    """`uniform_axes` of some columns alone. The others get zeros."""
    found = uniform_axes(Spread(*(covariance[columns][:, columns] for covariance in spread)), count, ridge)
    axes = found.new_zeros(len(spread.between), found.shape[1])
    axes[columns] = found
    return axes


def neighbours_and_twins(codes: Tensor, content: Tensor) -> tuple[Tensor, Tensor]:
    """For each image, the rows nearest in style, and the rows nearest in content of those that are far in style."""
    places, count = F.normalize(content - content.mean(dim=0)), max(1, min(NEIGHBOURS, len(codes) // 50))
    neighbours, twins = [], []
    for some_codes, some_places in zip(codes.split(ROWS), places.split(ROWS), strict=True):
        likeness = some_codes @ codes.T
        alike = likeness >= likeness[:, :1024].quantile(OTHER_STYLE, dim=1, keepdim=True)  # rows are in random order
        neighbours.append(likeness.topk(count + 1).indices[:, 1:])
        twins.append((some_places @ places.T).masked_fill(alike, -2).topk(count).indices)
    return torch.cat(neighbours), torch.cat(twins)


def nuisance(rows: Tensor, neighbours: Tensor, twins: Tensor, content_penalty: float) -> Tensor:
    """A covariance of what is uniform and still not style: what twins share, and what neighbours do not."""
    shared = rows.T @ rows[twins].mean(dim=1) / len(rows)
    amounts, directions = torch.linalg.eigh((shared + shared.T).double() / 2)
    content: Tensor = (directions * amounts.clamp(min=0) @ directions.T).float()
    gaps = (rows[:, None] - rows[neighbours]).flatten(0, 1)
    return content_penalty * content + NEIGHBOUR_PULL * gaps.T @ gaps / (2 * len(gaps))


def fit_fusion(parts: Tensor, content: Tensor, general: Fusion, width: int, subtract_content: bool) -> Fusion:
    """The collection's own views beside the general model's, which count for more the fewer images there are."""
    count, wholes = len(parts), parts.mean(dim=1)
    centre, ridge, kept = wholes.mean(dim=0), RIDGE * (1 + FEW / count), min(BLOCK_WIDTH, count - 1)
    spread = spread_of(parts)
    basis = torch.cat([axes_within(spread, columns, kept, ridge) for columns in BLOCKS.values()], dim=1)
    reduced = (parts - centre) @ basis
    between, within = spread_of(reduced)
    columns_of = dict(zip(BLOCKS, torch.arange(basis.shape[1], device=basis.device).chunk(len(BLOCKS)), strict=True))

    def own_views(unwanted: Tensor) -> list[View]:
        views = []
        for blocks, weight in VIEWS.items():
            columns = torch.cat([columns_of[block] for block in blocks])
            views.append(
                View(centre, basis @ axes_within(Spread(between, unwanted), columns, VIEW_WIDTH, ridge), weight)
            )
        return views

    neighbours, twins = neighbours_and_twins(side_by_side(own_views(within))(parts), content)
    unwanted = within + nuisance(reduced.mean(dim=1), neighbours, twins, CONTENT_PENALTY * subtract_content)
    own = side_by_side(own_views(unwanted)).as_views(min((count / EVEN_WITH_GENERAL) ** 0.5, MOST_OVER_GENERAL))
    fusion = side_by_side([*own, *general.as_views(1)])
    # Few images span few directions. The general model's own fill the rest.
    known = F.pad(general.rotation, (0, 0, len(fusion.rotation) - len(general.rotation), 0))
    prior = known / torch.arange(1, known.shape[1] + 1, device=known.device) @ known.T
    fusion = shortened(fusion, fusion.views(wholes).T.cov() + prior * (10 / count), width)
    return Fusion(**fusion.state_dict(), basis=basis)
