"""Questions about stored embeddings, for programs and notebooks. They need no torch."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from operator import index
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, get_args

import pyarrow as pa

from styleprint.answers.audit import LISTED, audit
from styleprint.answers.directions import COUNT, STEPS, find_directions
from styleprint.answers.drift import drift, embedded
from styleprint.answers.groups import find_groups
from styleprint.answers.outliers import find_outliers
from styleprint.answers.sample import Current
from styleprint.answers.search import By, search
from styleprint.api.answers import AuditResult, DriftResult
from styleprint.api.display import pictured
from styleprint.api.indexing import numbered_source
from styleprint.api.inputs import Images, LabelsLike, Place, each_image, label_file, plain_image, users_mistakes
from styleprint.base.errors import UserError
from styleprint.base.ownership import place_now
from styleprint.collection import stored
from styleprint.collection.labels import Labels
from styleprint.collection.query import Asked
from styleprint.collection.sources import open_images
from styleprint.data.labels.labeller import Labeller
from styleprint.images.formats.signs import has_image_name

HITS = pa.schema([("path", pa.string()), ("distance", pa.float32())])
DIRECTIONS = pa.schema(
    {
        "path": pa.string(),
        "direction": pa.int64(),
        "place": pa.float32(),
        "share": pa.float32(),
        "description": pa.string(),
    }
)


def positive(name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or index(value) < 1:
        raise UserError(f"{name} must be a whole number above 0, not {value!r}")
    return index(value)


class Collection:
    """A folder of embeddings. Open one with `Collection.load`, or make one with `StyleModel.index`."""

    def __init__(self, folder: Path, model_folder: Path | None = None) -> None:
        self._home, self._model_folder = folder, model_folder
        self._opened = stored.Collection(folder, model_folder)

    @classmethod
    def load(cls, folder: Place, model: Place | None = None) -> Self:
        """`model` is the folder of the model that made the embeddings, if it has moved."""
        given = None if model is None else Path(model)
        return cls(Path(folder).absolute(), given.absolute() if given and given.exists() else given)

    @property
    def folder(self) -> Path:
        """It changes if its run is steered meanwhile, since these embeddings are then set aside."""
        return place_now(self._home, self._opened.manifest["model"])

    def __len__(self) -> int:
        return len(Current(self._stored()))

    def __repr__(self) -> str:
        return f"<styleprint.Collection of {len(self):,} images in {self.folder}>"

    def search(
        self, query: Images, k: int = 10, unlike: Images | None = None, by: By = "style", other_content: bool = False
    ) -> Any:
        """An Arrow table of `path` and `distance`: the images most like one, or like what several have in common.

        An image may also be the `path` of a row. Those that were given are left out.
        """
        if by not in get_args(By):
            raise UserError(f"a search is by style or by content, not by {by!r}")
        collection, avoided = self._stored(), self._asked(() if unlike is None else unlike)
        with users_mistakes():
            hits = search(collection, self._asked(query), positive("k", k), by, other_content, avoided)
        return pictured(collection, pa.Table.from_pylist([hit._asdict() for hit in hits], HITS))

    def groups(self, count: int | None = None) -> Any:
        """Every image's `path`, `group`, `distance` to the group's centre, and the group's `description`.

        Groups count from 1, the largest first, each with its most typical images first.
        """
        with self._asking() as current:
            found = find_groups(current, None, None if count is None else positive("count", count))
        table = found.members.sort_by([("group", "ascending"), ("distance", "ascending")])
        descriptions = pa.array([group.description for group in found.groups]).take(table["group"].to_numpy() - 1)
        return pictured(current.collection, table.append_column("description", descriptions))

    def outliers(self, k: int | None = None) -> Any:
        """The `path` and `score` of the `k` most off-style images: by default 100, or a tenth of fewer."""
        with self._asking() as current:
            return pictured(current.collection, find_outliers(current, None if k is None else positive("k", k)))

    def directions(self, count: int = COUNT, steps: int = STEPS) -> Any:
        """For each main `direction`, the `path` and `place` of images from end to end, and its `description`."""
        with self._asking() as current:
            found = find_directions(current, positive("count", count), positive("steps", steps))
        rows = [
            dict(zip(DIRECTIONS.names, (path, number, place, one.share, one.span), strict=True))
            for number, one in enumerate(found, 1)
            for path, place in zip(one.paths, one.places, strict=True)
        ]
        return pictured(current.collection, pa.Table.from_pylist(rows, DIRECTIONS))

    def audit(
        self, labels: LabelsLike | None = None, pattern: str | None = None, findings: int = LISTED
    ) -> AuditResult:
        """Which looks go with which label, and the off-style images. By default, folders and columns are the labels."""
        if labels is not None and pattern is not None:
            raise UserError("give labels or a pattern, not both")
        with self._asking() as current, label_file(labels) as file:
            found = audit(current, Labels(current.collection, Labeller(file, pattern)), positive("findings", findings))
            return AuditResult(current.collection, found, find_outliers(current))

    def drift(self, images: Images | Collection) -> DriftResult:
        """Whether new images look like these: a folder, a zip, Parquet files, a `Collection`, or some images.

        An image that has no path goes by its index, as text.
        """
        with self._asking() as old, ExitStack() as stack:
            if isinstance(images, Collection):
                return DriftResult.of(new := images._stored(), drift(old, Current(new)), {})
            model, names = old.collection.model(), dict[str, str]()
            if isinstance(images, str | os.PathLike) and not (os.path.isfile(images) and has_image_name(str(images))):
                source = open_images(Path(images))
            else:
                folder = Path(stack.enter_context(TemporaryDirectory(prefix="styleprint-")))
                source, names = numbered_source(each_image(images), folder, model.spec.ground)
            new = stack.enter_context(embedded(model, source))
            return DriftResult.of(new, drift(old, Current(new)), names)

    @contextmanager
    def _asking(self) -> Iterator[Current]:
        with users_mistakes():
            yield (current := Current(self._stored()))
        current.say_left_out()

    def _stored(self) -> stored.Collection:
        """As it is now: the images may have changed, or been embedded again, while this object lived."""
        fresh = stored.Collection(self.folder)
        fresh.model_folder = self._model_folder or fresh.model_folder
        if fresh.manifest["model"] == self._opened.manifest["model"] and "cpu_model" in vars(self._opened):
            fresh.cpu_model = self._opened.cpu_model
        self._opened = fresh
        return fresh

    def _asked(self, images: Images) -> list[Asked]:
        ground = self._opened.manifest.get("image", {}).get("ground", "white")
        plain = (plain_image(image, ground) for image in each_image(images))
        return [Path(image) if isinstance(image, str) else image for image in plain]
